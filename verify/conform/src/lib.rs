//! The conformance kit: tests which of the laws of structured concurrency a runtime keeps.
//!
//! A Rust runtime implements [`Runtime`], and tests itself:
//!
//! ```no_run
//! # fn test(mut runtime: impl jobtree_conform::Runtime) {
//! let report = jobtree_conform::Kit::new().programs(500).test(&mut runtime);
//! assert!(report.passed, "{report}");
//! # }
//! ```

mod blame;
mod deviations;
mod generate;
mod lines;
mod program;
mod race;
mod race_kotlin;
mod report;
mod session;
mod subject;
mod suite;
#[cfg(test)]
mod tests;
mod text;
mod trial;
mod vectors;

use jobtree_spec::Law;
use jobtree_spec::protocol::Task;
pub use jobtree_spec::protocol::{Attach, Runtime};

pub use deviations::Deviations;
pub use report::{Finding, LawResult, Problem, Report, Verdict};
use session::Settings;
use subject::{InProcess, Subject};

/// What `jobtree conform` and the driver of adapters need beyond the kit's interface. It changes freely.
#[doc(hidden)]
pub mod internal {
    pub use crate::generate::race as generated_race;
    pub use crate::lines::printable;
    pub use crate::race::{Recorded, from_spec, to_spec};
    pub use crate::report::json_name;
    pub use crate::session::{RACES, ROUNDS};
    pub use crate::subject::{Fault, Subject};
    pub use crate::text::note;
    pub use crate::vectors::export;
}

/// What to test a runtime with: the litmus scenarios, and then generated ones.
#[derive(Clone, Debug)]
#[must_use]
pub struct Kit(Settings);

impl Kit {
    /// The defaults of `jobtree conform`.
    pub fn new() -> Kit {
        Kit(Settings {
            programs: None,
            queues: false,
            races: session::RACES,
            rounds: session::ROUNDS,
            seed: 0,
            shard: None,
            attach: None,
            deviations: Deviations::default(),
        })
    }

    /// How many programs to generate. The default is 2,000, or 300 at the portable level.
    pub fn programs(self, programs: u64) -> Kit {
        Kit(Settings { programs: Some(programs), ..self.0 })
    }

    /// Whether the generated programs are mostly of locks, channels and `select`. By default they have none.
    pub fn queues(self, queues: bool) -> Kit {
        Kit(Settings { queues, ..self.0 })
    }

    /// How many races to generate.
    pub fn races(self, races: u64) -> Kit {
        Kit(Settings { races, ..self.0 })
    }

    /// How often to run a generated race. A litmus race runs 20 times as often. With 0, no race runs.
    pub fn rounds(self, rounds: u32) -> Kit {
        Kit(Settings { rounds, ..self.0 })
    }

    /// Picks the generated scenarios.
    pub fn seed(self, seed: u64) -> Kit {
        Kit(Settings { seed, ..self.0 })
    }

    /// Splits the generated scenarios into `count` parts, and runs only the one numbered `index`.
    ///
    /// # Panics
    /// Unless `index` is from 1 to `count`.
    pub fn shard(self, index: usize, count: usize) -> Kit {
        assert!((1..=count).contains(&index), "there is no shard {index} of {count}");
        Kit(Settings { shard: Some((index, count)), ..self.0 })
    }

    /// Holds races to this kind of attach, whatever the runtime says of itself.
    pub fn attach(self, attach: Attach) -> Kit {
        Kit(Settings { attach: Some(attach), ..self.0 })
    }

    /// Lets a run pass in spite of these known deviations.
    pub fn deviations(self, deviations: Deviations) -> Kit {
        Kit(Settings { deviations, ..self.0 })
    }

    /// Tests a runtime on this thread. A panic counts as a crash. Nothing here can end a hang.
    pub fn test(&self, runtime: &mut impl Runtime) -> Report {
        self.test_subject(&mut InProcess::new(runtime), |_, _| ())
    }

    /// Before each generated scenario, `progress` is told how many have run and about how many will.
    #[doc(hidden)]
    pub fn test_subject(&self, subject: &mut dyn Subject, progress: impl Fn(u64, u64)) -> Report {
        session::run(&self.0, subject, progress)
    }

    /// Runs one saved scenario, as if it were a litmus scenario of `law`. It is an error if the
    /// subject lacks a feature that the scenario needs.
    #[doc(hidden)]
    pub fn replay(
        &self,
        subject: &mut dyn Subject,
        task: &Task,
        law: Option<Law>,
    ) -> anyhow::Result<Report> {
        session::replay(&self.0, subject, task, law)
    }
}

impl Default for Kit {
    fn default() -> Kit {
        Kit::new()
    }
}
