//! The ways in which a whole program is run on the runtime.

use std::sync::Arc;

use jobtree_engines::{Coverage, Failure, Options, Search, Violation};
use jobtree_eval::Program;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits, NEVER_FINISHES, Outcome};
use jobtree_spec::job::Semantics;

use super::corpus::Race;
use jobtree_host::{self as host, Clock};

/// How a program is run, and how often.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Schedules {
    /// Once with tasks in order of arrival, and then shuffled by each of `seeds` consecutive seeds.
    VirtualTime { seeds: u64, first_seed: u64 },
    /// Under PCT, on the checked build.
    RealScheduler { schedules: u64, seed: u64 },
}

impl Schedules {
    /// A race whose outputs are known exactly tests one rare interleaving, so PCT gets more schedules.
    pub(super) fn for_race(self, race: &Race) -> Schedules {
        match self {
            Schedules::RealScheduler { schedules, seed } if race.exact => {
                Schedules::RealScheduler { schedules: schedules * 20, seed }
            }
            how => how,
        }
    }

    /// If only one outcome is allowed, a few schedules show as well as many that they change nothing.
    pub(super) fn for_one_outcome(self) -> Schedules {
        match self {
            Schedules::VirtualTime { seeds, first_seed } => {
                Schedules::VirtualTime { seeds: seeds.min(2), first_seed }
            }
            Schedules::RealScheduler { schedules, seed } => {
                Schedules::RealScheduler { schedules: schedules.div_ceil(4), seed }
            }
        }
    }

    pub(super) fn is_checked(self) -> bool {
        matches!(self, Schedules::RealScheduler { .. })
    }

    /// A search of the spec that allows all that these schedules may do, and gives up after `states`.
    pub(super) fn explorer(
        self,
        program: &Program,
        semantics: Semantics,
        states: usize,
    ) -> Explorer<'_> {
        // Under the checker a timer may fire at any step.
        let freedom = Freedom { any_order: false, any_timing: self.is_checked() };
        let limits = Limits { states, outcomes: 10_000, ..Limits::default() };
        Explorer::new(program, freedom)
            .under(semantics)
            .without_one_step_completion()
            .within(limits)
    }

    /// The checker takes a program that never finishes for a deadlock of the runtime.
    pub(super) fn may_deadlock(self, allowed: &[Outcome]) -> bool {
        self.is_checked() && allowed.iter().any(|it| it.exit == NEVER_FINISHES)
    }

    /// Runs the program under each schedule, until `judge` objects to an outcome. Gives the number of
    /// runs, or none if the checker gave up, as it does past its limit of threads.
    pub(super) fn run(
        self,
        program: &Arc<Program>,
        semantics: Semantics,
        mut judge: impl FnMut(Outcome) -> Result<(), String> + Send,
    ) -> Result<Option<u64>, Box<Failure>> {
        let mut judge = |outcome: host::Outcome| {
            judge(
                outcome
                    .seen()
                    .ok_or_else(|| format!("the run was stopped: {:?}", outcome.ending))?,
            )
        };
        match self {
            Schedules::VirtualTime { seeds, first_seed } => {
                let shuffled = (0..seeds).map(|n| Some(first_seed.wrapping_add(n)));
                for seed in [None].into_iter().chain(shuffled) {
                    judge(host::shipped::run(program, semantics, Clock::Virtual { seed }))
                        .map_err(|why| {
                            Violation::unlabelled(format!("with seed {seed:?}, {why}"))
                        })?;
                }
                Ok(Some(seeds + 1))
            }
            Schedules::RealScheduler { schedules: executions, seed } => {
                let mut options = Options::new(Search::Pct { depth: 3, executions, seed });
                options.max_steps = u16::MAX;
                let report = jobtree_engines::explore(&options, || {
                    let outcome = host::checked::run(program, semantics, Clock::Real);
                    jobtree_checked::end_shared_threads();
                    judge(outcome).map_err(Violation::unlabelled)
                });
                Ok((!matches!(report.result?, Coverage::CutShort(_))).then_some(report.executions))
            }
        }
    }
}
