//! What the threads may still do from a state, and which of them are rivals of a step.
//!
//! A step that is ready can be overtaken only by what the others do while its own thread stands still.
//! So the futures are kept once for each thread, over just the paths on which that thread takes no step.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::accesses::{Accesses, Effect};
use super::hazards::Threats;
use crate::clock::{MAX_THREADS, ThreadSet};
use crate::step::{Access, Dependence, Rule};

/// What each thread does, on some of the paths from a state.
#[derive(Clone, Copy, Default)]
struct Paths {
    /// Only these have accesses. The other entries are left over.
    active: ThreadSet,
    accesses: [Accesses; MAX_THREADS],
}

/// All that the search needs to know of the paths from a state.
#[derive(Default)]
pub struct Futures {
    /// How many threads the state has.
    threads: usize,
    /// For each thread, the paths on which it takes no step.
    without: [Paths; MAX_THREADS],
    /// What each thread touches on any path.
    pub touched: Threats,
}

/// Many states have the same futures, and still more agree in part. So each part is stored once.
#[derive(Default)]
pub struct StoredFutures {
    accesses: Numbered<Accesses>,
    /// For each thread, 1 + the number of its accesses, or 0 for none.
    paths: Numbered<[u32; MAX_THREADS]>,
    touched: Numbered<Threats>,
    futures: Numbered<(u8, [u32; MAX_THREADS], u32)>,
}

type Numbered<T> = IndexSet<T, FxBuildHasher>;

fn number<T: Hash + Eq>(set: &mut Numbered<T>, value: T) -> u32 {
    set.insert_full(value).0 as u32
}

impl Paths {
    fn of(&mut self, thread: usize) -> &mut Accesses {
        if !self.active.contains(thread) {
            self.active.insert(thread);
            self.accesses[thread] = Accesses::default();
        }
        &mut self.accesses[thread]
    }

    fn iter(&self) -> impl Iterator<Item = (usize, &Accesses)> {
        self.active.iter().map(|thread| (thread, &self.accesses[thread]))
    }
}

impl Futures {
    /// Makes these the futures of a state that has so many threads, and no path.
    pub fn clear(&mut self, threads: usize) {
        (self.threads, self.touched) = (threads, Threats::default());
        (0..threads).for_each(|thread| self.clear_without(thread));
    }

    /// Forgets the paths on which `thread` takes no step.
    pub fn clear_without(&mut self, thread: usize) {
        self.without[thread].active = ThreadSet::NONE;
    }

    /// Notes that these threads cannot run before `thread` does.
    pub fn hold_back(&mut self, held: ThreadSet, thread: usize) {
        self.without[thread].active = self.without[thread].active - held;
    }

    /// Puts a step before all the paths. Those without its own thread stay as they are, which is
    /// right if the step has no rival.
    pub fn prepend(&mut self, thread: usize, step: &Effect) {
        self.touched[thread].join(step.touched);
        for absent in 0..self.threads {
            if step.footprint.follows_all {
                // Nothing from this step on can overtake a thread that is ready.
                self.clear_without(absent);
            } else if absent != thread {
                self.without[absent].of(thread).prepend(step);
            }
        }
    }

    /// Adds the paths of `other`, except those without any of the threads `left_out`.
    pub fn join(&mut self, other: &Self, left_out: ThreadSet) {
        self.touched.iter_mut().zip(other.touched).for_each(|(own, other)| own.join(other));
        for absent in (0..self.threads).filter(|&absent| !left_out.contains(absent)) {
            for (thread, accesses) in other.without[absent].iter() {
                self.without[absent].of(thread).join(accesses);
            }
        }
    }

    /// The threads that could overtake this step of `thread` with one that conflicts with it. These
    /// are the futures of the state after the step.
    pub fn rivals(&self, thread: usize, step: &Effect, rules: &Dependence) -> ThreadSet {
        let others = || self.without[thread].iter();
        // Adding a reference is a fault if the others could first have removed all that there were.
        let revives = step.footprint.access == Access::CountUp
            && rules.heeds(Rule::Revival)
            && others().map(|(_, it)| it.lowering(step)).sum::<u32>() + 1
                >= step.footprint.count.into();
        let is_rival = |steps: &Accesses| {
            steps.conflict_with(step, rules) || (revives && steps.lowering(step) > 0)
        };
        others().filter(|(_, steps)| is_rival(steps)).map(|(other, _)| other).collect()
    }
}

impl StoredFutures {
    /// Returns their number.
    pub fn store(&mut self, futures: &Futures) -> u32 {
        let mut without = [0; MAX_THREADS];
        for (stored, paths) in without.iter_mut().zip(&futures.without[..futures.threads]) {
            let mut numbers = [0; MAX_THREADS];
            for (thread, &accesses) in paths.iter() {
                numbers[thread] = 1 + number(&mut self.accesses, accesses);
            }
            *stored = number(&mut self.paths, numbers);
        }
        let touched = number(&mut self.touched, futures.touched);
        number(&mut self.futures, (futures.threads as u8, without, touched))
    }

    pub fn load(&self, number: u32, futures: &mut Futures) {
        let (threads, without, touched) = self.futures[number as usize];
        futures.clear(threads.into());
        futures.touched = self.touched[touched as usize];
        for (paths, stored) in futures.without[..threads.into()].iter_mut().zip(without) {
            let numbers = self.paths[stored as usize].into_iter().enumerate();
            for (thread, number) in numbers.filter(|&(_, number)| number != 0) {
                paths.active.insert(thread);
                paths.accesses[thread] = self.accesses[number as usize - 1];
            }
        }
    }
}
