//! The runtime against the spec, on whole programs.
//!
//! A loose spec would pass anything, so each case also says how many of the allowed outcomes the runtime reached.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use jobtree_engines::{Coverage, Failure, Options, Report, Search, Violation};
use jobtree_eval::Program;
use jobtree_spec::Litmus;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits, NEVER_FINISHES, Outcome};
use jobtree_spec::job::Semantics;

use super::corpus::{Generated, Race, read};
use super::{json, note_laws, violation};
use jobtree_harness::{Case, Tier};
use jobtree_host::{self as host, Clock};
use jobtree_kotlin::on_large_stack;

/// The most statements in a generated scenario with threads.
const SIZE: u8 = 14;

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
    fn for_race(self, race: &Race) -> Schedules {
        match self {
            Schedules::RealScheduler { schedules, seed } if race.exact => {
                Schedules::RealScheduler { schedules: schedules * 20, seed }
            }
            how => how,
        }
    }
}

/// What some programs have shown.
#[derive(Default)]
pub struct Tally {
    programs: usize,
    /// Programs that were skipped: they have too many states or, for the real scheduler, may never finish.
    pub passed_over: usize,
    runs: u64,
    allowed: usize,
    reached: usize,
}

pub(super) fn in_virtual_time(semantics: Semantics, tier: Tier) -> Vec<Case> {
    let how = Schedules::VirtualTime { seeds: tier.pick(5, 20, 1_000), first_seed: 0 };
    let mut cases = cases(semantics, how, tier, tier.pick(50, 150, 20_000));
    let count = tier.pick(150, 1_000, 50_000);
    let scenarios = move || (0..count).map(Generated::on_one_thread);
    cases.push(case("scenarios on one thread", move || {
        scenarios().map(move |it| test_generated(&it, semantics, how, tier))
    }));
    cases
}

pub(super) fn on_real_scheduler(semantics: Semantics, tier: Tier) -> Vec<Case> {
    cases(
        semantics,
        Schedules::RealScheduler { schedules: tier.pick(4, 24, 1_000), seed: 1 },
        tier,
        tier.pick(20, 100, 1_000),
    )
}

fn cases(semantics: Semantics, how: Schedules, tier: Tier, scenarios: u64) -> Vec<Case> {
    // The checkers cannot follow the host's own queue for `runTest`, which has only Kotlin's
    // semantics. Nor can they tell when bare statements are idle, and a busy loop stops their clock.
    let suits = move |litmus: &&Litmus| {
        let is_test = litmus.source.contains("runTest");
        let spins = ["clocks/poll-", "clocks/spin-"].iter().any(|it| litmus.name.starts_with(it));
        match how {
            Schedules::VirtualTime { .. } => !is_test || semantics == Semantics::Kotlin,
            Schedules::RealScheduler { .. } => {
                !is_test && !spins && litmus.source.contains("fun main(")
            }
        }
    };
    let litmus = move || {
        Litmus::all().iter().filter(suits).map(move |it| test(it.source, semantics, how, tier))
    };
    let races = move || {
        Race::all().iter().map(move |race| test(&race.source, semantics, how.for_race(race), tier))
    };
    let generated = move || {
        (0..scenarios)
            .map(move |seed| test_generated(&Generated::new(seed, SIZE), semantics, how, tier))
    };
    vec![
        case("litmus programs", litmus),
        case("race programs", races),
        case("scenarios with threads", generated),
    ]
}

fn case<I: Iterator<Item = Result<Tally, Box<Failure>>>>(
    name: &'static str,
    tests: impl Fn() -> I + Send + Sync + 'static,
) -> Case {
    Case::custom(name, move || {
        let mut sum = Tally::default();
        let mut add = |tally: Tally| {
            sum.programs += tally.programs;
            sum.passed_over += tally.passed_over;
            sum.runs += tally.runs;
            sum.allowed += tally.allowed;
            sum.reached += tally.reached;
        };
        let result = on_large_stack(|| tests().try_for_each(|tally| tally.map(&mut add)));
        let Tally { programs, passed_over, runs, allowed, reached } = sum;
        let share = 100 * reached / allowed.max(1);
        let rest = if passed_over > 0 {
            format!(" ({passed_over} more passed over)")
        } else {
            String::new()
        };
        let sample =
            format!("{programs} {name}{rest} reach {reached} of {allowed} outcomes, {share}%");
        Report { executions: runs, result: result.map(|()| Coverage::Sampled(sample)) }
    })
}

/// Holds the runtime to the spec on one scenario. A failure shows the smallest that also fails.
pub fn test_generated(
    generated: &Generated,
    semantics: Semantics,
    how: Schedules,
    tier: Tier,
) -> Result<Tally, Box<Failure>> {
    generated.test(|source| test(source, semantics, how, tier))
}

fn test(
    source: &str,
    semantics: Semantics,
    how: Schedules,
    tier: Tier,
) -> Result<Tally, Box<Failure>> {
    let program = read(source)?;
    // Under the checker a timer may fire at any step.
    let any_timing = matches!(how, Schedules::RealScheduler { .. });
    let limits =
        Limits { states: tier.pick(1_000, 6_000, 500_000), outcomes: 10_000, ..Limits::default() };
    let mut explorer = Explorer::new(&program, Freedom { any_order: false, any_timing })
        .under(semantics)
        .within(limits);
    let found = explorer.explore().map_err(|fault| violation(source, fault.to_string()))?;
    let allowed = &found.outcomes;
    // The checker takes a program that never finishes for a deadlock of the runtime.
    if found.cut.is_some() || (any_timing && allowed.iter().any(|it| it.exit == NEVER_FINISHES)) {
        return Ok(Tally { passed_over: 1, ..Tally::default() });
    }

    note_laws(&explorer);
    let reached = Mutex::new(BTreeSet::new());
    let judge = |outcome: host::Outcome| {
        let seen =
            outcome.seen().ok_or_else(|| format!("the run was stopped: {:?}", outcome.ending))?;
        let index =
            allowed.binary_search(&seen).map_err(|index| forbidden(&seen, allowed, index))?;
        reached.lock().expect("nothing panics under it").insert(index);
        Ok::<_, String>(())
    };
    let runs = match how {
        Schedules::VirtualTime { seeds, first_seed } => {
            // With one outcome, a few seeds show as well as many that they change nothing.
            let seeds = if allowed.len() == 1 { seeds.min(2) } else { seeds };
            for seed in
                [None].into_iter().chain((0..seeds).map(|n| Some(first_seed.wrapping_add(n))))
            {
                let outcome = host::shipped::run(&program, semantics, Clock::Virtual { seed });
                judge(outcome)
                    .map_err(|why| violation(source, format!("with seed {seed:?}, {why}")))?;
            }
            seeds + 1
        }
        Schedules::RealScheduler { schedules, seed } => {
            let schedules = if allowed.len() == 1 { schedules.div_ceil(4) } else { schedules };
            let report = under_pct(&program, semantics, schedules, seed, |it| {
                judge(it).map_err(Violation::unlabelled)
            });
            report.result.map_err(|mut failure| {
                failure.violation.message = violation(source, &failure.violation.message).message;
                failure
            })?;
            report.executions
        }
    };
    let reached = reached.into_inner().expect("nothing panics under it").len();
    Ok(Tally { programs: 1, passed_over: 0, runs, allowed: allowed.len(), reached })
}

fn under_pct(
    program: &Arc<Program>,
    semantics: Semantics,
    executions: u64,
    seed: u64,
    judge: impl Fn(host::Outcome) -> Result<(), Violation> + Sync,
) -> Report {
    let mut options = Options::new(Search::Pct { depth: 3, executions, seed });
    options.max_steps = u16::MAX;
    jobtree_engines::explore(&options, || {
        let outcome = host::checked::run(program, semantics, Clock::Real);
        jobtree_checked::end_shared_threads();
        judge(outcome)
    })
}

/// `index` is where the outcome would stand among those allowed.
fn forbidden(seen: &Outcome, allowed: &[Outcome], index: usize) -> String {
    let nearest =
        allowed.iter().skip(index.saturating_sub(1)).take(2).map(json).collect::<Vec<_>>();
    format!(
        "the runtime did\n{}\nand the nearest that the spec allows are\n{}",
        json(seen),
        nearest.join("\n")
    )
}
