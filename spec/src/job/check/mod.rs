//! Checks of the model itself, and the scenarios that it yields for checking a runtime.

mod cases;
mod invariants;
mod model;
mod races;
mod refinement;
mod scenario;
mod starts;
#[cfg(test)]
mod tests;
mod world;

pub use cases::{CASES, Case, RUST_CASES};
pub use model::{Bounds, model_check};
pub use races::{Race, races};
pub use refinement::{refinement_scenarios, refines, two_attachers};
pub use scenario::{Reaction, Scenario, ops};
pub use starts::{Alphabet, Start, starts, trees};
pub use world::{Outcome, kotlin_outcomes, outcomes};

use crate::Law;
use crate::search::Broken;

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

/// The further laws that they apply under Rust's semantics.
pub const RUST_LAWS: &[Law] = &[Law::Rust10, Law::Rust11, Law::Rust14];
