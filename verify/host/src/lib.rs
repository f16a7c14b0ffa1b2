//! Runs a Kotlin program on the Rust runtime, for `jobtree run` and for the checks.

mod monitor;
mod spin;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jobtree_eval::{Fault, Program};
use jobtree_spec::coroutine::Hang;
use jobtree_spec::explore;
use jobtree_spec::job::Semantics;

pub use monitor::{Monitor, Transcript};

/// The host on the library as it is shipped.
#[path = "."]
pub mod shipped {
    use jobtree as runtime;
    use std::sync::atomic::AtomicUsize as SharedStep;
    use std::time::{Instant, SystemTime};

    mod host;
    pub use host::{run, run_watched};

    fn real_wall_clock() -> i64 {
        SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64)
    }
}

/// The host on the checked build, for the body of a search.
///
/// After a run on [`Clock::Real`], call `jobtree_checked::end_shared_threads`. There a program that
/// never finishes is a deadlock, and bare statements and `runTest` need a virtual clock.
#[path = "."]
pub mod checked {
    use jobtree_checked as runtime;
    use jobtree_engines::sys::{AtomicUsize as SharedStep, Instant};

    #[allow(clippy::duplicate_mod, reason = "one source serves both builds")]
    mod host;
    pub use host::run;

    /// A search must be able to repeat each execution.
    fn real_wall_clock() -> i64 {
        jobtree_eval::WALL_CLOCK_START
    }
}

/// The clock of a run. It also decides what runs the tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// One thread and one queue.
    Virtual {
        /// Picks the order of tasks that real threads would race. With none, it is that of arrival.
        seed: Option<u64>,
    },
    /// The real scheduler and clock.
    Real,
}

/// The limits at which a run is stopped. All lie well above real use.
pub struct Limits;

impl Limits {
    /// Instructions of the evaluator, on a virtual clock.
    pub const STEPS: u64 = 100_000_000;
    /// What each job that is made adds to [`Self::STEPS`].
    pub const STEPS_PER_JOB: u64 = 200;
    /// Jobs made. The same holds for completion handlers, and for dispatchers.
    pub const JOBS: usize = 1_500_000;
    /// Exceptions made. The same holds for shared variables.
    pub const OBJECTS: usize = 2_000_000;
    /// Bytes printed, with those for standard error and the reports of uncaught exceptions.
    pub const OUTPUT: usize = 32 << 20;
    /// Bytes of the coroutine names that are given to the library, and of the messages that it makes.
    pub const KEPT_TEXT: usize = 256 << 20;
    /// Scopes, handlers and undispatched bodies open at once on one thread.
    pub const NESTED_BODIES: usize = 2_000;
}

/// All that can be seen of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The lines that it printed.
    pub stdout: Vec<String>,
    /// What reached the last resort, then what main threw.
    pub uncaught: Vec<String>,
    /// How it ended.
    pub ending: Ending,
}

impl Outcome {
    /// This outcome in the spec's terms, unless the program was stopped.
    pub fn seen(&self) -> Option<explore::Outcome> {
        let shared = |lines: &[String]| lines.iter().map(|line| line.as_str().into()).collect();
        let (stdout, uncaught) = (shared(&self.stdout), shared(&self.uncaught));
        let seen = explore::Outcome { stdout, uncaught, exit: self.ending.status() };
        (!matches!(self.ending, Ending::Fault(_))).then_some(seen)
    }
}

/// How a run ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Main returned.
    Returned,
    /// Main threw.
    Threw,
    /// Main waits, and nothing can ever run again.
    Hung(Arc<Hang>),
    /// The program was stopped.
    Fault(Fault),
}

impl Ending {
    /// The command's exit status.
    pub fn status(&self) -> u8 {
        match self {
            Ending::Returned => 0,
            Ending::Threw => 1,
            Ending::Fault(_) => 2,
            Ending::Hung(_) => 3,
        }
    }
}

/// Runs a program on the shipped library and a virtual clock, and prints nothing.
pub fn simulate(program: &Arc<Program>, seed: Option<u64>) -> Outcome {
    jobtree_kotlin::on_large_stack(|| {
        shipped::run(program, Semantics::Kotlin, Clock::Virtual { seed })
    })
}
