//! The partial order of an execution's steps, and the races in it.

use crate::clock::{Clock, MAX_THREADS, ThreadSet};
use crate::step::{Access, Dependence, Rule, Step, StepNumber};

pub struct PartialOrder {
    pub dependence: Dependence,
    /// For each step, the number of each thread's last step that precedes it or is that step.
    clocks: Vec<Clock>,
    /// For each step, the one before it on the same object.
    previous_on_object: Vec<StepNumber>,
    /// For each object, the last step on it.
    last_on_object: Vec<StepNumber>,
    /// The indices of the steps with a call or a return, and of those that change a reference count.
    recorded: Vec<usize>,
    counts: Vec<usize>,
    /// Pairs of conflicting steps of two threads, with no step bound to come between.
    pub races: Vec<(usize, usize)>,
}

impl PartialOrder {
    pub fn new(dependence: Dependence) -> Self {
        Self {
            dependence,
            clocks: Vec::new(),
            previous_on_object: Vec::new(),
            last_on_object: Vec::new(),
            recorded: Vec::new(),
            counts: Vec::new(),
            races: Vec::new(),
        }
    }

    /// Orders `steps`, and finds the races whose later step is at `first_changed` or after. The steps
    /// before that are as in the last call.
    ///
    /// Returns false if this execution shows that changes to a reference count must not commute.
    /// `self.dependence` then says so, and the search must start again with it.
    #[must_use]
    pub fn analyse(&mut self, steps: &[Step], first_changed: usize) -> bool {
        self.clocks.truncate(first_changed);
        self.previous_on_object.clear();
        self.last_on_object.fill(0);
        self.recorded.clear();
        self.counts.clear();
        self.races.clear();
        let mut last_of_thread = Clock::default();
        for (index, step) in steps.iter().enumerate() {
            self.index_by_object(index, step);
            if index >= self.clocks.len() {
                let mut causes = step.enabled_by;
                causes[step.thread] = last_of_thread[step.thread];
                self.add_clock(steps, index, causes);
            }
            last_of_thread[step.thread] = index as StepNumber + 1;
            if step.footprint.calls || step.footprint.returns {
                self.recorded.push(index);
            }
        }
        let counts_commute = self.dependence.counts_commute;
        let wrong = counts_commute
            && self.dependence.heeds(Rule::Revival)
            && self.counts.iter().any(|&index| self.may_revive(steps, index));
        self.dependence.counts_commute &= !wrong;
        !wrong
    }

    fn index_by_object(&mut self, index: usize, step: &Step) {
        let object = step.footprint.object as usize;
        if object >= self.last_on_object.len() {
            self.last_on_object.resize(object + 1, 0);
        }
        self.previous_on_object.push(match step.footprint.access {
            Access::None => 0,
            _ => std::mem::replace(&mut self.last_on_object[object], index as StepNumber + 1),
        });
        if step.footprint.is_count() {
            self.counts.push(index);
        }
    }

    /// Computes a step's clock, from the steps in `causes` and those that it conflicts with. These are
    /// visited latest first, so that a conflict which the clock does not yet cover is a race.
    fn add_clock(&mut self, steps: &[Step], index: usize, causes: Clock) {
        let step = &steps[index];
        let mut clock = Clock::default();
        for thread in (0..MAX_THREADS).filter(|&thread| causes[thread] != 0) {
            clock.join(&self.clocks[usize::from(causes[thread]) - 1]);
        }
        let is_recorded = step.footprint.calls || step.footprint.returns;
        let mut recorded = if is_recorded { &self.recorded[..] } else { &[] };
        let mut on_object = usize::from(self.previous_on_object[index]).checked_sub(1);
        while let Some(earlier) = on_object.max(recorded.last().copied()) {
            let other = &steps[earlier];
            if on_object == Some(earlier) {
                // All earlier steps on the object are ordered before a write.
                let previous = usize::from(self.previous_on_object[earlier]).checked_sub(1);
                on_object = previous.filter(|_| other.footprint.access != Access::Write);
            }
            recorded = recorded.strip_suffix(&[earlier]).unwrap_or(recorded);
            if usize::from(clock[other.thread]) <= earlier
                && self.dependence.conflict(&other.footprint, &step.footprint)
            {
                self.races.push((earlier, index));
                clock.join(&self.clocks[earlier]);
            }
        }
        clock[step.thread] = index as StepNumber + 1;
        self.clocks.push(clock);
    }

    fn is_ordered(&self, steps: &[Step], earlier: usize, later: usize) -> bool {
        earlier < usize::from(self.clocks[later][steps[earlier].thread])
    }

    /// Whether this step adds a reference to a count that some reordering brings to zero first.
    fn may_revive(&self, steps: &[Step], index: usize) -> bool {
        let footprint = &steps[index].footprint;
        if footprint.access != Access::CountUp {
            return false;
        }
        // Undo the changes that are not ordered with this step. Then stop each thread at the point
        // where its changes have lowered the count most.
        let mut count = i32::from(footprint.count) - 1;
        let mut sums = [0; MAX_THREADS];
        let mut lowest = [0; MAX_THREADS];
        for &other in &self.counts {
            let Step { thread, footprint: theirs, .. } = &steps[other];
            if theirs.object != footprint.object
                || self.is_ordered(steps, other.min(index), other.max(index))
            {
                continue;
            }
            let change = if theirs.access == Access::CountUp { 1 } else { -1 };
            count -= if other < index { change } else { 0 };
            sums[*thread] += change;
            lowest[*thread] = lowest[*thread].min(sums[*thread]);
        }
        count + lowest.iter().sum::<i32>() <= 0
    }

    /// The threads that can go first, in place of step `earlier`, in an execution that reverses a race.
    ///
    /// The later step's own thread is left out if another will do, as that step may do something
    /// else once it is moved.
    pub fn initials(&self, steps: &[Step], (earlier, later): (usize, usize)) -> ThreadSet {
        let mut seen = ThreadSet::only(steps[earlier].thread);
        let mut initials = ThreadSet::NONE;
        for (step, clock) in steps[..later].iter().zip(&self.clocks).skip(earlier + 1) {
            if !seen.contains(step.thread) {
                seen.insert(step.thread);
                let mut others = (0..MAX_THREADS).filter(|&other| other != step.thread);
                if others.all(|other| usize::from(clock[other]) <= earlier) {
                    initials.insert(step.thread);
                }
            }
        }
        if initials.is_empty() { ThreadSet::only(steps[later].thread) } else { initials }
    }
}
