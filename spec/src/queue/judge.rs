//! Searches for an order of steps that explains a history.

use std::collections::HashSet;

use super::{Item, Machine, Op, Progress, Reply};

/// One finished call of a history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// What was called.
    pub op: Op,
    /// What it returned.
    pub reply: Reply,
    /// The indices of the calls that returned before this one began.
    pub after: Vec<usize>,
}

/// Whether the steps of `calls` can interleave so that each returns what it did, and `left` remain.
pub fn allows<M: Machine>(start: M, calls: &[Call], left: &[Item]) -> bool {
    let begun: Vec<_> = calls.iter().map(|call| Progress::Then(call.op)).collect();
    let (mut open, mut seen) = (vec![(start, begun)], HashSet::new());
    while let Some((machine, progress)) = open.pop() {
        let has_returned = |index: usize| matches!(progress[index], Progress::Return(_));
        if (0..calls.len()).all(has_returned) && machine.items() == left {
            return true;
        }
        for (index, call) in calls.iter().enumerate() {
            let Progress::Then(op) = progress[index] else { continue };
            if !call.after.iter().copied().all(has_returned) {
                continue;
            }
            for (machine, outcome) in machine.step(op) {
                if !matches!(outcome, Progress::Return(reply) if reply != call.reply) {
                    let mut next = (machine, progress.clone());
                    next.1[index] = outcome;
                    open.extend(seen.insert(next.clone()).then_some(next));
                }
            }
        }
    }
    false
}
