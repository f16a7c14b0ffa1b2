//! The jobtree runtime as `jobtree conform` sees it. It uses only the library's public API.

mod exception;
mod handle;
mod observation;
mod program;
mod queues;
mod race;

use jobtree::Semantics;
use jobtree_spec::protocol::race::{History, Race};
use jobtree_spec::protocol::{Hello, Level, Run, Runtime};
use jobtree_spec::scenario::{Feature, Scenario};

pub use observation::Observation;
pub use program::run;

/// The runtime, with Kotlin's semantics.
pub struct Jobtree;

impl Runtime for Jobtree {
    fn hello(&self) -> Hello {
        let name = concat!("jobtree ", env!("CARGO_PKG_VERSION"));
        // The library's locks have no owners.
        let features = Feature::ALL.iter().copied().filter(|it| *it != Feature::MutexOwners);
        Hello::new(name, Level::Kotlin, features)
    }

    fn run(&mut self, program: &Scenario) -> Run {
        Semantics::Kotlin.apply(|| run(program, |_| ()))
    }

    fn race(&mut self, race: &Race) -> Vec<History> {
        Semantics::Kotlin.apply(|| race::run(race))
    }
}
