//! The coroutine cell's rows. `docs/coroutine-checks.md` gives their bounds and limits.

mod handovers;
mod joins;
mod leaves;
mod lifetimes;
mod resumes;
pub(super) mod scenario;
mod scopes;
#[expect(unsafe_code, reason = "unguarded cells show a missing ordering")]
pub(super) mod stage;
#[cfg(test)]
mod tests;
mod wakes;

use jobtree_spec::Law;

use crate::verify::{Check, Subject};
use scenario::{Family, rows};

const FAMILIES: &[Family] = &[
    Family {
        name: "wakes",
        about: "a wake against a poll: none is lost, and one thread polls at a time",
        laws: &[Law::Mem4, Law::Rust5],
        scenarios: wakes::scenarios,
    },
    Family {
        name: "resumes",
        about: "a resume against a cancel, and R6",
        laws: &[Law::Mem4],
        scenarios: resumes::scenarios,
    },
    Family {
        name: "leaves",
        about: "a coroutine that lists nothing waits, is cancelled and ends",
        laws: &[],
        scenarios: leaves::scenarios,
    },
    Family {
        name: "joins",
        about: "join, await and await_all against completion and cancellation",
        laws: &[Law::Can5, Law::Can6, Law::Can12],
        scenarios: joins::scenarios,
    },
    Family {
        name: "scopes",
        about: "a scope's return against its last child",
        laws: &[Law::Mem2, Law::Exc4],
        scenarios: scopes::scenarios,
    },
    Family {
        name: "lifetimes",
        about: "a body and its value are dropped once, however it ends, and R3",
        laws: &[],
        scenarios: lifetimes::scenarios,
    },
    Family {
        name: "handovers",
        about: "memory passes between threads with no wake or dispatch to order it",
        laws: &[],
        scenarios: handovers::scenarios,
    },
];

pub fn checks() -> Vec<Check> {
    rows("coroutine", Subject::Coroutine, FAMILIES)
}
