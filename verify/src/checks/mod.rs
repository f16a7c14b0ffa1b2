//! The rows of `jobtree verify`.

mod coroutine;
mod dispatcher;
mod job;
pub mod programs;
mod queue;
mod scheduler;
mod searches;

use crate::verify::Check;

/// Every check, in the order of the table.
pub fn all() -> Vec<Check> {
    let groups: &[fn() -> Vec<Check>] = &[
        job::checks,
        coroutine::checks,
        dispatcher::checks,
        queue::checks,
        scheduler::checks,
        programs::checks,
    ];
    groups.iter().flat_map(|group| group()).collect()
}
