//! The rows of `jobtree verify`.

mod coroutine;
mod dispatcher;
pub mod evidence;
pub mod job;
mod litmus;
pub mod programs;
mod properties;
mod queue;
mod scheduler;
mod searches;
#[expect(unsafe_code, reason = "it reads the checkers' cells")]
mod stack;
mod waiting;

use jobtree_harness::Check;

/// Every check, in the order of the table.
pub fn all() -> Vec<Check> {
    let groups: &[fn() -> Vec<Check>] = &[
        job::checks,
        coroutine::checks,
        dispatcher::checks,
        waiting::checks,
        queue::checks,
        stack::checks,
        scheduler::checks,
        programs::checks,
        litmus::checks,
        properties::checks,
    ];
    groups.iter().flat_map(|group| group()).collect()
}
