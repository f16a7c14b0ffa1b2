//! The runtime against the spec, on whole programs.
//!
//! A loose spec would pass anything, so each case also says how many of the allowed outcomes the runtime reached.

use std::collections::BTreeSet;
use std::sync::Arc;

use jobtree_engines::{Coverage, Failure, Report, Violation};
use jobtree_eval::Program;
use jobtree_spec::Litmus;
use jobtree_spec::explore::Outcome;
use jobtree_spec::job::Semantics;

use super::corpus::{Generated, Race, read};
use super::schedules::Schedules;
use super::{in_source, json, note_laws};
use jobtree_harness::{Case, Tier};
use jobtree_kotlin::on_large_stack;

/// The most statements in a generated scenario with threads.
const SIZE: u8 = 14;

/// What some programs have shown.
#[derive(Default)]
struct Tally {
    programs: usize,
    /// Programs that were skipped: they have too many states or, for the real scheduler, too many threads
    /// or a way never to finish.
    passed_over: usize,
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
        scenarios().map(move |it| match semantics {
            // These go through their Kotlin, so that a row tests the printing of scenarios too.
            Semantics::Kotlin => it.test(|it| test_source(&it.source(), semantics, how, tier)),
            Semantics::Rust => test_generated(&it, semantics, how, tier),
        })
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
        Litmus::all()
            .iter()
            .filter(suits)
            .map(move |it| test_source(it.source, semantics, how, tier))
    };
    let races = move || {
        Race::all()
            .iter()
            .map(move |race| test_source(&race.source, semantics, how.for_race(race), tier))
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
fn test_generated(
    generated: &Generated,
    semantics: Semantics,
    how: Schedules,
    tier: Tier,
) -> Result<Tally, Box<Failure>> {
    generated.test(|it| {
        test(&it.lowered(), semantics, how, tier)
            .map_err(|failure| in_source(failure, &it.source()))
    })
}

fn test_source(
    source: &str,
    semantics: Semantics,
    how: Schedules,
    tier: Tier,
) -> Result<Tally, Box<Failure>> {
    test(&read(source)?, semantics, how, tier).map_err(|failure| in_source(failure, source))
}

fn test(
    program: &Arc<Program>,
    semantics: Semantics,
    how: Schedules,
    tier: Tier,
) -> Result<Tally, Box<Failure>> {
    let mut explorer = how.explorer(program, semantics, tier.pick(1_000, 6_000, 500_000));
    let found = explorer.explore().map_err(|fault| Violation::unlabelled(fault.to_string()))?;
    let passed_over = Tally { passed_over: 1, ..Tally::default() };
    if found.cut.is_some() || how.may_deadlock(&found.outcomes) {
        return Ok(passed_over);
    }

    note_laws(&explorer);
    let (allowed, mut reached) = (&found.outcomes, BTreeSet::new());
    let how = if allowed.len() == 1 { how.for_one_outcome() } else { how };
    let runs = how.run(program, semantics, |seen| {
        let index =
            allowed.binary_search(&seen).map_err(|index| forbidden(&seen, allowed, index))?;
        reached.insert(index);
        Ok(())
    })?;
    let Some(runs) = runs else { return Ok(passed_over) };
    Ok(Tally { programs: 1, passed_over: 0, runs, allowed: allowed.len(), reached: reached.len() })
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
