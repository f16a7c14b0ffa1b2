//! What each thread may still do from a state, and which of that conflicts with a step.

use crate::clock::{MAX_THREADS, ThreadSet};
use crate::step::{Access, Dependence, Footprint, Rule};

/// The footprints of some steps, with a bit for each object.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Accesses {
    reads: u64,
    writes: u64,
    calls: bool,
    returns: bool,
}

/// Gives objects their bits, in the order of their first use. If there are too many, some share a
/// bit, which only makes more steps conflict.
#[derive(Default)]
pub struct Bits {
    by_object: Vec<u64>,
    given: u32,
}

/// By thread, all its steps on the paths from some state.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Futures([Accesses; MAX_THREADS]);

impl Bits {
    /// A change to a reference count is taken as a write.
    pub fn accesses(
        &mut self,
        &Footprint { object, access, calls, returns, .. }: &Footprint,
    ) -> Accesses {
        let (reads, writes) = match access {
            Access::None => (0, 0),
            Access::Read => (self.bit(object as usize), 0),
            Access::Write | Access::CountUp | Access::CountDown => (0, self.bit(object as usize)),
        };
        Accesses { reads, writes, calls, returns }
    }

    fn bit(&mut self, object: usize) -> u64 {
        self.by_object.resize(self.by_object.len().max(object + 1), 0);
        if self.by_object[object] == 0 {
            self.by_object[object] = 1_u64.rotate_left(self.given);
            self.given += 1;
        }
        self.by_object[object]
    }
}

impl Accesses {
    fn conflicts(&self, other: &Self, rules: &Dependence) -> bool {
        let read_written = (self.reads & other.writes) | (self.writes & other.reads);
        let in_history = (self.calls && other.returns) || (self.returns && other.calls);
        (self.writes & other.writes != 0 && rules.heeds(Rule::WriteWrite))
            || (read_written != 0 && rules.heeds(Rule::ReadWrite))
            || (in_history && rules.heeds(Rule::CallReturn))
    }
}

impl Futures {
    pub fn add(&mut self, thread: usize, step: &Accesses) {
        let own = &mut self.0[thread];
        own.reads |= step.reads;
        own.writes |= step.writes;
        own.calls |= step.calls;
        own.returns |= step.returns;
    }

    pub fn join(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(thread, steps)| self.add(thread, steps));
    }

    /// The other threads that may yet take a step which conflicts with this step of `thread`.
    pub fn rivals(&self, thread: usize, step: &Accesses, rules: &Dependence) -> ThreadSet {
        (0..MAX_THREADS).filter(|&it| it != thread && self.0[it].conflicts(step, rules)).collect()
    }
}
