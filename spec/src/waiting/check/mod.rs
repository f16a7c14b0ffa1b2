//! Races on a [`World`](super::World): how they are listed, and the model check of one.

mod invariants;
mod menu;
#[cfg(test)]
mod tests;

use std::fmt::{self, Display, Formatter};

pub use invariants::model_check;
pub use menu::{Calls, Menu};

use super::{Objects, Op};

/// Some calls that lead to a state, and the threads that then race.
///
/// A thread passes over a call on a future that has ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scenario {
    /// What the calls are made on.
    pub objects: Objects,
    /// Made one after another.
    pub setup: Vec<Op>,
    /// The calls of each thread.
    pub threads: Vec<Vec<Op>>,
}

impl Scenario {
    /// Every call.
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.setup.iter().chain(self.threads.iter().flatten())
    }

    /// One more than the highest waiter that it names.
    pub fn waiters(&self) -> usize {
        let waiter = |op: &Op| if let Op::Cancel(it) = *op { Some(it) } else { op.future() };
        self.ops().filter_map(waiter).max().map_or(0, |highest| usize::from(highest) + 1)
    }
}

impl Display for Scenario {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let list = |ops: &Vec<Op>| Vec::from_iter(ops.iter().map(Op::to_string)).join(", ");
        let threads = Vec::from_iter(self.threads.iter().map(list)).join(" ‖ ");
        match self.setup.is_empty() {
            true => write!(f, "{}: {threads}", self.objects),
            false => write!(f, "{}; {}: {threads}", self.objects, list(&self.setup)),
        }
    }
}
