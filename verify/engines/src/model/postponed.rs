//! A cheaper model of epochs, which reclaims after a race but checks as if it had reclaimed at once.
//!
//! Interleaving pins, deferrals and the reclaiming code multiplies a search many times over. Here
//! they are not steps, and are only noted. Garbage is sure to wait for a pin only if some step after
//! that pin comes before the deferral in every equivalent execution. So the reclaiming code is
//! ordered after the deferral and after the ends of those pins, and after nothing more. Any other
//! use could have come after the free, and shows as a data race.

use super::epoch::Reclaim;
use crate::clock::{Clock, ThreadSet, View};
use crate::step::{Dependence, Step, StepNumber};

#[derive(Default)]
pub struct Postponed {
    pins: Vec<Pin>,
    deferrals: Vec<Deferral>,
}

struct Pin {
    thread: usize,
    /// The thread's last step before it pinned.
    after: StepNumber,
    /// What the thread released as it unpinned.
    end: View,
}

struct Deferral {
    /// The thread's last step before it deferred.
    after: StepNumber,
    /// The index of the pin that the thread held.
    pin: usize,
    reclaim: Reclaim,
}

impl Postponed {
    pub fn pin(&mut self, thread: usize, after: StepNumber) {
        self.pins.push(Pin { thread, after, end: View::default() });
    }

    pub fn unpin(&mut self, thread: usize, released: View) {
        let pin = self.held_by(thread);
        self.pins[pin].end = released;
    }

    pub fn defer(&mut self, thread: usize, after: StepNumber, reclaim: Reclaim) {
        self.deferrals.push(Deferral { after, pin: self.held_by(thread), reclaim });
    }

    /// Each piece of garbage, with all that is sure to have happened when it is reclaimed.
    pub fn into_garbage(self, steps: &[Step]) -> Vec<(View, Reclaim)> {
        let pinners = self.pins.iter().map(|pin| pin.thread).collect();
        let garbage = self.deferrals.into_iter().map(|deferral| {
            let preceding = predecessors(&steps[..usize::from(deferral.after)], pinners);
            let mut view = self.pins[deferral.pin].end;
            for awaited in self.pins.iter().filter(|pin| preceding[pin.thread] > pin.after) {
                view.join(&awaited.end);
            }
            (view, deferral.reclaim)
        });
        garbage.collect()
    }

    fn held_by(&self, thread: usize) -> usize {
        self.pins.iter().rposition(|pin| pin.thread == thread).expect("the thread is pinned")
    }
}

/// For each of `threads`, the number of its latest step that cannot follow the last of `steps`.
fn predecessors(steps: &[Step], threads: ThreadSet) -> Clock {
    let (dependence, mut latest) = (Dependence::new(), Clock::default());
    for (index, step) in steps.iter().enumerate().rev() {
        if threads.iter().all(|thread| index < usize::from(latest[thread])) {
            break;
        }
        let precedes = |index: usize| index < usize::from(latest[steps[index].thread]);
        let conflicts = |later: usize| {
            dependence.conflict_on_object(&step.footprint, &steps[later].footprint)
                && precedes(later)
        };
        if index + 1 == steps.len() || precedes(index) || (index + 1..steps.len()).any(conflicts) {
            latest[step.thread] = latest[step.thread].max(index as StepNumber + 1);
            latest.join(&step.enabled_by);
        }
    }
    latest
}
