//! Whole programs: the spec against real Kotlin, its search against itself, and the runtime against the spec.

pub mod corpus;
pub mod observed;
mod recordings;
mod reduction;
mod runtime;
pub mod schedules;

use jobtree_engines::{Failure, Violation};
use jobtree_spec::Law;
use jobtree_spec::explore::{Explorer, Outcome};
use jobtree_spec::job::Semantics;

use jobtree_harness::{Check, Engine, Subject, applied};

const RUST_LAWS: &[Law] = &[Law::Rust9, Law::Rust10, Law::Rust11, Law::Rust12, Law::Rust14];

/// The rows.
pub fn checks() -> Vec<Check> {
    let is_modelled = |law: &Law| {
        ["JOB", "CAN", "EXC", "CTX", "START", "DISP"]
            .iter()
            .any(|group| law.id().starts_with(group))
    };
    // No program of the subset has an executor that rejects tasks.
    let laws: Vec<_> =
        Law::ALL.iter().copied().filter(is_modelled).filter(|&law| law != Law::Disp7).collect();
    let row = |name, engine, about, cases| {
        Check::new(name, Subject::Coroutine, engine, &laws, about, cases)
    };
    vec![
        row(
            "spec-recordings",
            Engine::Spec,
            "the spec allows what Kotlin did, and on one thread nothing else",
            recordings::cases as fn(_) -> _,
        ),
        row(
            "spec-reduction",
            Engine::Spec,
            "the reduced search finds just what the unreduced one does",
            reduction::cases,
        ),
        row(
            "programs-virtual-time",
            Engine::Proptest,
            "programs on the runtime, in virtual time with random seeds, do only what the spec allows",
            |tier| runtime::in_virtual_time(Semantics::Kotlin, tier),
        ),
        row(
            "programs-real-scheduler",
            Engine::Shuttle,
            "programs on the real scheduler and timers do only what the spec allows",
            |tier| runtime::on_real_scheduler(Semantics::Kotlin, tier),
        ),
        Check::new(
            "programs-rust-virtual-time",
            Subject::Coroutine,
            Engine::Proptest,
            RUST_LAWS,
            "the same programs in virtual time, with the runtime and the spec under Rust's semantics",
            |tier| runtime::in_virtual_time(Semantics::Rust, tier),
        ),
        Check::new(
            "programs-rust-scheduler",
            Subject::Coroutine,
            Engine::Shuttle,
            RUST_LAWS,
            "the same on the real scheduler and timers",
            |tier| runtime::on_real_scheduler(Semantics::Rust, tier),
        ),
    ]
}

/// Notes each law that the spec applied while it listed a program's outcomes.
fn note_laws(explorer: &Explorer) {
    explorer.fired().filter(|&(_, count)| count > 0).for_each(|(law, _)| applied(law));
}

fn violation(source: &str, complaint: impl AsRef<str>) -> Violation {
    Violation::unlabelled(format!("{}\n\n{}", complaint.as_ref(), source.trim_end()))
}

/// Adds the program to a failure's message.
fn in_source(mut failure: Box<Failure>, source: &str) -> Box<Failure> {
    failure.violation.message = violation(source, &failure.violation.message).message;
    failure
}

fn json(outcome: &Outcome) -> String {
    serde_json::to_string(outcome).expect("an outcome is plain data")
}
