//! How loose the spec is: `cargo bench -p jobtree-verify --bench reach`.
//!
//! For each outcome that the spec allows the threaded programs of `verify`, it seeks a *witness*: a run
//! that has that outcome. It tries far more schedules than those rows can afford, and prints the
//! outcomes with no witness for a person to judge.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use jobtree_checks::programs::corpus::{Generated, Race};
use jobtree_engines::{Options, Search};
use jobtree_eval::Program;
use jobtree_host::{self as host, Clock};
use jobtree_kotlin as kotlin;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits, NEVER_FINISHES, Outcome};
use jobtree_spec::job::Semantics;

const SCENARIOS: u64 = 150;
const SEEDS: u64 = 3_000;
/// The real scheduler gets so many rounds, each of one random and two PCT searches.
const ROUNDS: u64 = 8;
const SCHEDULES: u64 = 200;
const WITNESSES: [&str; 3] = ["virtual time", "or the real scheduler", "or Kotlin"];

/// Outcomes, and *kinds*: outcomes up to the order of their lines.
#[derive(Clone, Copy, Default)]
struct Count {
    outcomes: usize,
    kinds: usize,
}

#[derive(Default)]
struct Tally {
    programs: usize,
    allowed: Count,
    /// What still has no witness after each of [`WITNESSES`] has been tried.
    unseen: [Count; 3],
}

fn main() {
    let (mut races, mut scenarios) = (Tally::default(), Tally::default());
    for race in Race::all() {
        races.add(&race.name, &race.source, &race.observed);
    }
    for seed in 0..SCENARIOS {
        scenarios.add(&format!("scenario {seed}"), &Generated::new(seed, 14).source(), &[]);
    }
    races.print("race programs");
    scenarios.print("scenarios");
}

impl Tally {
    fn add(&mut self, name: &str, source: &str, recorded: &[Vec<Arc<str>>]) {
        let program = read(source);
        let Some(allowed) = allowed(&program, false) else { return };
        let mut unseen = allowed.clone();
        let mut note = |witness: usize, unseen: &BTreeSet<Outcome>| {
            self.unseen[witness].outcomes += unseen.len();
            self.unseen[witness].kinds += unseen_kinds(&allowed, unseen).len();
        };
        in_virtual_time(&program, &mut unseen);
        note(0, &unseen);
        on_real_scheduler(source, &mut unseen);
        // The real Default has two threads, while the spec gives it one for each task, as IO has.
        on_real_scheduler(&source.replace("Dispatchers.Default", "Dispatchers.IO"), &mut unseen);
        note(1, &unseen);
        unseen.retain(|outcome| !recorded.contains(&outcome.stdout));
        note(2, &unseen);

        self.programs += 1;
        self.allowed.outcomes += allowed.len();
        self.allowed.kinds += kinds(&allowed).len();
        if !unseen.is_empty() {
            println!("{name}: {} of {} outcomes have no witness", unseen.len(), allowed.len());
        }
        let missing = unseen_kinds(&allowed, &unseen);
        for outcome in missing.iter().flat_map(|it| unseen.iter().find(|one| kind(one) == *it)) {
            println!("  in no order: {}", serde_json::to_string(outcome).expect("plain data"));
        }
        if !missing.is_empty() {
            println!("{source}");
        }
    }

    fn print(&self, subject: &str) {
        let Count { outcomes, kinds } = self.allowed;
        println!(
            "\n{} {subject} have {outcomes} outcomes of {kinds} kinds. Seen in:",
            self.programs
        );
        for (witness, unseen) in WITNESSES.iter().zip(self.unseen) {
            let (outcomes, kinds) = (outcomes - unseen.outcomes, kinds - unseen.kinds);
            println!("  {witness:<24}{outcomes:>6} outcomes{kinds:>6} kinds");
        }
    }
}

fn read(source: &str) -> Arc<Program> {
    Arc::new(kotlin::read(source).expect("it is in the subset"))
}

/// `None` if there are too many states.
fn allowed(program: &Program, any_timing: bool) -> Option<BTreeSet<Outcome>> {
    let limits = Limits { states: 500_000, ..Limits::default() };
    let mut explorer =
        Explorer::new(program, Freedom { any_order: false, any_timing }).within(limits);
    let found = explorer.explore().expect("it stays in the subset");
    found.cut.is_none().then(|| found.outcomes.into_iter().collect())
}

fn in_virtual_time(program: &Arc<Program>, unseen: &mut BTreeSet<Outcome>) {
    for seed in (0..SEEDS).map(Some) {
        let outcome = host::shipped::run(program, Semantics::Kotlin, Clock::Virtual { seed });
        unseen.remove(&outcome.seen().expect("it is not stopped"));
        if unseen.is_empty() {
            return;
        }
    }
}

fn on_real_scheduler(source: &str, unseen: &mut BTreeSet<Outcome>) {
    let program = &read(source);
    // Under the checker a timer may fire at any step, and a program that hangs is a deadlock.
    let always_ends = |all: BTreeSet<Outcome>| all.iter().all(|it| it.exit != NEVER_FINISHES);
    if unseen.is_empty() || !allowed(program, true).is_some_and(always_ends) {
        return;
    }
    let unseen = Mutex::new(unseen);
    let left = || unseen.lock().expect("nothing panics under it");
    let searches = (0..ROUNDS).flat_map(|seed| {
        let pct = |depth| Search::Pct { depth, executions: SCHEDULES, seed };
        [Search::Random { executions: SCHEDULES, seed }, pct(3), pct(12)]
    });
    for search in searches.take_while(|_| !left().is_empty()) {
        let mut options = Options::new(search);
        options.max_steps = u16::MAX;
        let report = jobtree_engines::explore(&options, || {
            let outcome = host::checked::run(program, Semantics::Kotlin, Clock::Real);
            jobtree_checked::end_shared_threads();
            left().remove(&outcome.seen().expect("it is not stopped"));
            Ok(())
        });
        if let Err(failure) = report.result {
            panic!("{source}\n{search:?}: {failure}");
        }
    }
}

fn kind(outcome: &Outcome) -> Outcome {
    let mut kind = outcome.clone();
    kind.stdout.sort_unstable();
    kind.uncaught.sort_unstable();
    kind
}

fn kinds<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> BTreeSet<Outcome> {
    outcomes.into_iter().map(kind).collect()
}

fn unseen_kinds(allowed: &BTreeSet<Outcome>, unseen: &BTreeSet<Outcome>) -> BTreeSet<Outcome> {
    &kinds(unseen) - &kinds(allowed.difference(unseen))
}
