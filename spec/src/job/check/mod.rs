//! Checks of the model itself, and the scenarios that it yields for checking a runtime.

mod cases;
mod invariants;
mod races;
mod refinement;
mod scenario;
mod search;
mod starts;
#[cfg(test)]
mod tests;
mod world;

pub use cases::{CASES, Case, RUST_CASES};
pub use races::{Race, races};
pub use refinement::{refinement_scenarios, refines, two_attachers};
pub use scenario::{Reaction, Scenario, ops};
pub use search::{Bounds, Counts, model_check};
pub use starts::{Alphabet, Start, starts, trees};
pub use world::{Outcome, outcomes};

use crate::Law;

/// The laws that the model's steps apply.
pub const LAWS: &[Law] = &[
    Law::Job1,
    Law::Job2,
    Law::Job3,
    Law::Job4,
    Law::Job5,
    Law::Job6,
    Law::Job7,
    Law::Job8,
    Law::Job9,
    Law::Job10,
    Law::Can1,
    Law::Can2,
    Law::Can3,
    Law::Exc1,
    Law::Exc2,
    Law::Exc3,
    Law::Exc4,
    Law::Exc5,
    Law::Exc6,
    Law::Exc8,
    Law::Disp3,
];

/// Those that they apply besides, under Rust's semantics.
pub const RUST_LAWS: &[Law] = &[Law::Rust10, Law::Rust11, Law::Rust14];

/// A claim about the model that does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broken {
    /// The law that makes the claim.
    pub law: Law,
    /// What is wrong.
    pub message: String,
    /// The steps that lead there.
    pub trace: Vec<String>,
    /// How many states or outcomes were visited, the wrong one included.
    pub visited: u64,
}

impl Broken {
    fn new(law: Law, message: impl Into<String>) -> Self {
        Self { law, message: message.into(), trace: Vec::new(), visited: 1 }
    }
}
