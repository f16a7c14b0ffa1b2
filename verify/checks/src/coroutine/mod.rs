//! The rows that race threads on coroutines, through the public API of the checked build.

#[expect(unsafe_code, reason = "unguarded cells show a missing ordering")]
pub(super) mod fixtures;
mod handovers;
mod joins;
mod leaves;
mod lifetimes;
mod program;
mod reports;
mod resumes;
pub(super) mod rows;
pub(super) mod scenario;
mod scopes;
mod strays;
#[cfg(test)]
mod tests;
mod timeouts;
mod wakes;

use jobtree_spec::Law;

use jobtree_harness::{Check, Subject};
use rows::{Family, rows};
use scenario::under_both_semantics;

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
        scenarios: || under_both_semantics(resumes::scenarios()),
    },
    Family {
        name: "leaves",
        about: "a coroutine with no child or handler waits, is cancelled and ends",
        laws: &[],
        scenarios: || under_both_semantics(leaves::scenarios()),
    },
    Family {
        name: "joins",
        about: "join, await and await_all against completion and cancellation",
        laws: &[Law::Can5, Law::Can6, Law::Can12],
        scenarios: || under_both_semantics(joins::scenarios()),
    },
    Family {
        name: "scopes",
        about: "a scope's return against its last child",
        laws: &[Law::Mem2, Law::Exc4],
        scenarios: || under_both_semantics(scopes::scenarios()),
    },
    Family {
        name: "lifetimes",
        about: "a body and its value are dropped once, however it ends, and R3",
        laws: &[],
        scenarios: || under_both_semantics(lifetimes::scenarios()),
    },
    Family {
        name: "handovers",
        about: "memory passes between threads with no wake or dispatch to order it",
        laws: &[],
        scenarios: handovers::scenarios,
    },
    Family {
        name: "reports",
        about: "a failure against whoever could take it: it is delivered or reported, once",
        laws: &[],
        scenarios: reports::scenarios,
    },
    Family {
        name: "strays",
        about: "work that ends early has failed, unless a cancel was on its way",
        laws: &[],
        scenarios: strays::scenarios,
    },
    Family {
        name: "timeouts",
        about: "a timeout keeps a value, and drops a body that waits on a foreign future",
        laws: &[],
        scenarios: timeouts::scenarios,
    },
];

pub fn checks() -> Vec<Check> {
    rows("coroutine", Subject::Coroutine, FAMILIES)
}
