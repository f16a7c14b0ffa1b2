//! Holds `explore` to real Kotlin in both directions: `cargo bench -p jobtree-verify --bench reach`.
//!
//! For each outcome that the spec allows the threaded programs of `verify`, and some races on locks and
//! channels, it seeks a *witness*: an execution of real Kotlin that has that outcome. After `--`, a word
//! picks the programs that have it in their names.

mod queue_races;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use jobtree_checks::programs::corpus::{Generated, Race};
use jobtree_explain::kotlin::outcome_of;
use jobtree_jvm::{Compiled, Explore, Toolchain, Version};
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits, Outcome};

const SCENARIOS: u64 = 150;
/// A program gets the next number of executions only while an allowed outcome has no witness.
const EXECUTIONS: [u64; 3] = [500, 20_000, 600_000];
const MEGABYTES: usize = 4_000;
const TIME: Duration = Duration::from_secs(120);

/// The spec leaves out the rest of these messages, which names the library's own objects.
const SHORTENED: [&str; 2] =
    ["Exception in completion handler", "Fatal exception in coroutines machinery"];

/// A JVM may end a park for no reason, and `DISP-9` allows for that, but the search never does. So a
/// scenario gets a second try with this, which wakes main whenever one of its timers can be due.
const SPURIOUS_WAKE_UPS: &str = "val waker = Thread.currentThread().let { main ->
    kotlin.concurrent.thread(isDaemon = true) {
        repeat(40) { java.util.concurrent.locks.LockSupport.unpark(main); Thread.sleep(100) }
    }
}";

/// A *kind* is an outcome up to the order of its lines.
#[derive(Debug, Default)]
struct Tally {
    programs: usize,
    exhausted: usize,
    allowed_outcomes: usize,
    witnessed_outcomes: usize,
    allowed_kinds: usize,
    witnessed_kinds: usize,
    witnessed_only_with_spurious_wake_ups: usize,
    forbidden_outcomes: usize,
    /// Allowed, and not shown by a search that ended.
    impossible_outcomes: usize,
}

fn main() -> Result<ExitCode> {
    let word = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let toolchain = Toolchain::prepare(&Version::DEFAULT.parse()?)?;
    let races = Race::all().iter().map(|race| (race.name.clone(), race.source.clone()));
    let scenario = |seed| (format!("scenario {seed}"), Generated::new(seed, 14).source());
    let families: [(_, Vec<_>); 3] = [
        ("races", races.collect()),
        ("scenarios", (0..SCENARIOS).map(scenario).collect()),
        ("queues", queue_races::all()),
    ];

    let mut differences = 0;
    for (family, mut programs) in families {
        programs.retain(|(name, _)| format!("{family}/{name}").contains(&word));
        let compiled = toolchain.compile(&Vec::from_iter(programs.iter().map(|it| &*it.1)))?;
        let mut tally = Tally::default();
        for ((name, source), compiled) in programs.iter().zip(compiled) {
            let compiled = compiled.map_err(|errors| anyhow!("{name}: {:?}", errors[0]))?;
            let allowed = allowed(source).context(name.clone())?;
            let (mut seen, is_exhausted) = search(&toolchain, &compiled, &allowed)?;
            if family != "queues" && !allowed.is_subset(&seen) {
                let woken =
                    toolchain.compile(&[&format!("{source}\n{SPURIOUS_WAKE_UPS}")])?.remove(0);
                let woken = woken.map_err(|errors| anyhow!("{name}: {:?}", errors[0]))?;
                let (more, _) = search(&toolchain, &woken, &(&allowed - &seen))?;
                tally.witnessed_only_with_spurious_wake_ups += (&more - &seen).len();
                seen.extend(more);
            }
            if tally.add(name, &allowed, &seen, is_exhausted) {
                println!("{source}");
            }
        }
        println!("{family}: {tally:#?}");
        differences += tally.forbidden_outcomes + tally.impossible_outcomes;
    }
    Ok(u8::from(differences > 0).into())
}

fn allowed(source: &str) -> Result<BTreeSet<Outcome>> {
    let program = jobtree_kotlin::read(source).map_err(|error| anyhow!("{error}"))?;
    let limits = Limits { states: 500_000, ..Limits::default() };
    let found = Explorer::new(&program, Freedom::default()).within(limits).explore()?;
    anyhow::ensure!(found.cut.is_none(), "the spec's search is cut short");
    Ok(found.outcomes.into_iter().collect())
}

/// The outcomes that Kotlin shows, and whether those are all.
fn search(
    toolchain: &Toolchain,
    compiled: &Compiled,
    allowed: &BTreeSet<Outcome>,
) -> Result<(BTreeSet<Outcome>, bool)> {
    let (mut session, mut seen) = (toolchain.start(compiled, MEGABYTES)?, BTreeSet::new());
    for executions in EXECUTIONS {
        let request = Explore { executions, steps: u64::MAX >> 1, output: None };
        let searched = session.explore(&request, TIME, |found| {
            seen.insert(shortened(outcome_of(&found)));
            let is_enough = executions > EXECUTIONS[0] && allowed.is_subset(&seen);
            if is_enough { Err("each outcome has a witness".to_owned()) } else { Ok(()) }
        })?;
        if searched.doubt.is_none() || allowed.is_subset(&seen) || !session.is_open() {
            return Ok((seen, searched.doubt.is_none()));
        }
    }
    Ok((seen, false))
}

fn shortened(mut outcome: Outcome) -> Outcome {
    for line in &mut outcome.uncaught {
        if let Some(end) = SHORTENED.iter().find_map(|start| Some(line.find(start)? + start.len()))
        {
            *line = line[..end].into();
        }
    }
    outcome
}

impl Tally {
    /// Prints an example of each difference, and gives whether there was one.
    fn add(
        &mut self,
        name: &str,
        allowed: &BTreeSet<Outcome>,
        seen: &BTreeSet<Outcome>,
        is_exhausted: bool,
    ) -> bool {
        let (witnessed, unseen, forbidden) = (allowed & seen, allowed - seen, seen - allowed);
        self.programs += 1;
        self.exhausted += usize::from(is_exhausted);
        self.allowed_outcomes += allowed.len();
        self.witnessed_outcomes += witnessed.len();
        self.allowed_kinds += kinds(allowed).len();
        self.witnessed_kinds += kinds(&witnessed).len();
        self.forbidden_outcomes += forbidden.len();
        self.impossible_outcomes += if is_exhausted { unseen.len() } else { 0 };

        let report = |what: &str, outcomes: &BTreeSet<Outcome>| {
            let Some(first) = outcomes.first() else { return };
            let first = serde_json::to_string(first).expect("plain data");
            println!("{name}: {} {what}, such as {first}", outcomes.len());
        };
        report("FORBIDDEN", &forbidden);
        report(if is_exhausted { "IMPOSSIBLE" } else { "with no witness" }, &unseen);
        report("kinds with no witness", &(&kinds(allowed) - &kinds(&witnessed)));
        allowed != seen
    }
}

fn kinds(outcomes: &BTreeSet<Outcome>) -> BTreeSet<Outcome> {
    let kind = |outcome: &Outcome| {
        let mut kind = outcome.clone();
        kind.stdout.sort_unstable();
        kind.uncaught.sort_unstable();
        kind
    };
    outcomes.iter().map(kind).collect()
}
