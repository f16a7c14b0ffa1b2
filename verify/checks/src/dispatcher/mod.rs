//! The rows of limited parallelism, event loops and timers.
//! See `docs/evidence/coroutine-checks.md`.

mod limited;
mod loops;
mod shared_threads;
mod timers;

use jobtree_spec::Law;

use super::coroutine::rows::{Family, rows};
use jobtree_harness::{Check, Subject};
pub(super) use loops::AppLoop;

pub(super) const DISPATCHERS: &[Family] = &[
    Family {
        name: "limited",
        about: "limited parallelism keeps its limit and its order, and strands no task",
        laws: &[],
        scenarios: limited::scenarios,
    },
    Family {
        name: "loops",
        about: "an event loop loses no task or wake-up, as it sleeps or closes",
        laws: &[Law::Rust6],
        scenarios: loops::scenarios,
    },
];

pub(super) const TIMERS: &[Family] = &[
    Family {
        name: "cancels",
        about: "a timer rings or is cancelled, once",
        laws: &[],
        scenarios: timers::against_cancellation,
    },
    Family {
        name: "loops",
        about: "a timer rings on time, though its loop goes to sleep or closes",
        laws: &[Law::Disp2],
        scenarios: timers::against_the_loop,
    },
];

pub fn checks() -> Vec<Check> {
    let mut checks = rows("dispatcher", Subject::Scheduler, DISPATCHERS);
    checks.extend(rows("timer", Subject::Timer, TIMERS));
    checks
}
