//! Holds the spec's Job to real Kotlin in both directions: `cargo bench -p jobtree-verify --bench both_ways`.
//!
//! It takes every pair of `job-pairs` that Kotlin's public API can express, and generated races. Nothing
//! that Kotlin shows may be forbidden, and nothing may be allowed that a finished search never shows.
//! After `--`, `pairs` or `generated` picks one of them, and a number N takes only every Nth race.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use jobtree_adapter_driver::{Adapter, Launcher};
use jobtree_conform::internal::{Recorded, Subject, from_spec, generated_race, to_spec};
use jobtree_harness::Tier;
use jobtree_spec::job::check::{Outcome, kotlin_outcomes};
use jobtree_spec::job::{Event, Reply};
use jobtree_spec::protocol::Task;
use jobtree_spec::protocol::race::Race;

const GENERATED: u64 = 2_000;
/// A race gets the next number of executions only while an allowed outcome has no witness.
const EXECUTIONS: [u32; 3] = [2_000, 30_000, 400_000];

/// Counts of races, unless they say otherwise.
#[derive(Debug, Default)]
struct Tally {
    races: usize,
    exhausted: usize,
    executions: u64,
    allowed_outcomes: usize,
    witnessed_outcomes: usize,
    show_the_forbidden: usize,
    allow_the_impossible: usize,
    /// An allowed outcome has no witness, and the search has not finished.
    undecided: usize,
}

fn main() -> anyhow::Result<ExitCode> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let every = words.iter().find_map(|word| word.parse().ok()).unwrap_or(1);
    let command = [concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/kotlin/run").into()];
    let (limit, interrupted) = (Duration::from_secs(600), &AtomicBool::new(false));
    let mut kotlin = Adapter::start(Launcher { command: &command, limit, interrupted })?;

    let pairs = jobtree_checks::job::pairs(Tier::Default).iter().filter_map(from_spec).collect();
    let generated = (0..GENERATED).filter_map(|number| generated_race(kotlin.hello(), 1, number));
    let families: [(_, Vec<_>); 2] = [("pairs", pairs), ("generated", generated.collect())];
    let is_named = |name: &str| words.iter().any(|word| word == name);
    let wants_all = !families.iter().any(|(name, _)| is_named(name));
    let mut differences = 0;
    for (name, races) in families.iter().filter(|(name, _)| wants_all || is_named(name)) {
        let (mut tally, start) = (Tally::default(), Instant::now());
        races.iter().step_by(every).try_for_each(|race| compare(&mut kotlin, race, &mut tally))?;
        println!("{name}, in {} s: {tally:#?}", start.elapsed().as_secs());
        differences += tally.show_the_forbidden + tally.allow_the_impossible;
    }
    Ok(u8::from(differences > 0).into())
}

fn compare(kotlin: &mut Adapter, race: &Race, tally: &mut Tally) -> anyhow::Result<()> {
    let scenario = to_spec(race);
    let allowed = kotlin_outcomes(&scenario);
    let (mut seen, mut is_exhausted) = (BTreeSet::new(), false);
    for executions in EXECUTIONS {
        let mut race = race.clone();
        race.rounds = executions;
        let answer = kotlin.ask(&Task::Race(race.clone()));
        let answer = answer.map_err(|fault| anyhow::anyhow!("{scenario}: {}", fault.message))?;
        anyhow::ensure!(answer.exhaustive.is_some(), "the adapter does not search races");
        for history in answer.histories.iter().flatten() {
            tally.executions += u64::from(history.rounds);
            seen.insert(outcome_of(Recorded::new(&race, history).map_err(anyhow::Error::msg)?));
        }
        is_exhausted = answer.exhaustive == Some(true);
        if is_exhausted || allowed.is_subset(&seen) {
            break;
        }
    }

    let report = |what: &str, outcome: Option<&Outcome>| {
        outcome.inspect(|outcome| println!("{what}: {scenario}\n    {}", replies(outcome)));
        usize::from(outcome.is_some())
    };
    tally.races += 1;
    tally.exhausted += usize::from(is_exhausted);
    tally.allowed_outcomes += allowed.len();
    tally.witnessed_outcomes += allowed.intersection(&seen).count();
    tally.show_the_forbidden += report("FORBIDDEN", seen.difference(&allowed).next());
    match is_exhausted {
        true => {
            tally.allow_the_impossible += report("IMPOSSIBLE", allowed.difference(&seen).next())
        }
        false => tally.undecided += report("UNDECIDED", allowed.difference(&seen).next()),
    }
    Ok(())
}

/// In the spec, thread 0 has both the set-up and the finish.
fn outcome_of(Recorded(mut parts): Recorded) -> Outcome {
    let finish = parts.pop().expect("a history has a finish");
    parts[0].extend(finish);
    parts
}

/// What each racing thread saw, and then the main one.
fn replies(outcome: &Outcome) -> String {
    let line = |events: &Vec<Event>| {
        let told = events.iter().filter(|it| **it != Event::Return(Reply::Unit));
        told.map(Event::to_string).collect::<Vec<_>>().join(", ")
    };
    outcome[1..].iter().chain(&outcome[..1]).map(line).collect::<Vec<_>>().join("\n    ")
}
