//! The Job's rows. `docs/evidence/job-checks.md` gives their bounds and limits.

mod execution;
mod families;
mod judge;
mod memory;
mod model;
pub mod random;
#[cfg(test)]
mod tests;

use jobtree_engines::{Loads, MemoryModel, Options, Search};
use jobtree_spec::Law;
use jobtree_spec::job::check::{CASES, LAWS, RUST_CASES, RUST_LAWS, Race, Scenario, races};

use execution::Handles;
use jobtree_harness::{Case, Check, Engine, Memory, Subject, Tier};
use judge::case;

const KEPT: &[Handles] = &[Handles::Kept];
const MEMORY: &[Law] = &[Law::Mem1, Law::Mem2, Law::Mem3];
const LIFETIME: &[Law] = &[Law::Rust2, Law::Rust7];

/// The spec's own rows, and then those of the real Job.
pub fn checks() -> Vec<Check> {
    [model::checks(), named(), generated(), under_rust()].into_iter().flatten().collect()
}

fn row(
    (name, engine): (&str, Engine),
    laws: &[Law],
    about: &str,
    cases: impl Fn(Tier) -> Vec<Case> + 'static,
) -> Check {
    Check::new(name, Subject::Job, engine, laws, about, cases)
}

/// Every state, with each thread frozen in each.
fn states() -> Options {
    Search::StatesWithFreezes.into()
}

/// As [`states`] if there are at most so many, and otherwise a search bounded by `preemptions`.
fn states_or_bounded((max_states, preemptions): (u64, u8)) -> Options {
    let mut options = Options::new(Search::States(MemoryModel::Sc));
    (options.max_states, options.preemptions_if_too_large) = (max_states, Some(preemptions));
    options
}

fn rc11() -> Options {
    Search::States(MemoryModel::Rc11).into()
}

fn bounded(preemptions: u8) -> Options {
    Search::Bounded { preemptions }.into()
}

/// Stale loads multiply the executions, so they get one preemption fewer.
fn loom(preemptions: u8) -> [Options; 2] {
    [(Loads::Stale, preemptions - 1), (Loads::Latest, preemptions)]
        .map(|(loads, bound)| Search::Loom { preemptions: Some(bound), loads }.into())
}

/// Each scenario, with each way of holding handles, under each search.
fn cases(scenarios: Vec<Scenario>, handles: &[Handles], searches: &[Options]) -> Vec<Case> {
    let mut cases = Vec::new();
    for scenario in scenarios {
        for &handles in handles {
            cases.extend(searches.iter().map(|search| case("", scenario.clone(), handles, search)));
        }
    }
    cases
}

fn races_named(prefix: &str) -> impl Iterator<Item = Race> {
    races().into_iter().filter(move |race| race.name.starts_with(prefix))
}

fn race_cases(prefix: &str, searches: &[Options]) -> Vec<Case> {
    let mut cases = Vec::new();
    for Race { name, scenario, .. } in races_named(prefix) {
        for search in searches {
            cases.push(case(name, scenario.clone(), Handles::Kept, search));
            // A removed child is freed only if no handle keeps it, so these run without handles too.
            if name.starts_with("R5") {
                let unfinished = Scenario { finish: Vec::new(), ..scenario.clone() };
                cases.push(case(name, unfinished, Handles::RootKept, search));
            }
        }
    }
    cases
}

fn named() -> Vec<Check> {
    let race = |name, prefix: &'static str, about| {
        let laws = races_named(prefix).map(|race| race.law);
        let laws: Vec<_> = laws.chain((prefix == "R5").then_some(Law::Rust7)).collect();
        row((name, Engine::States), &laws, about, move |_| race_cases(prefix, &[states()]))
    };
    let raced: Vec<_> = races().iter().map(|race| race.law).collect();
    vec![
        row(
            ("job-cases", Engine::Shuttle),
            &[LAWS, RUST_LAWS].concat(),
            "each law's case, on the real Job",
            |_| {
                let run = |it: &jobtree_spec::job::check::Case| {
                    case(it.law.id(), it.scenario(), Handles::Kept, &Search::Exhaustive.into())
                };
                CASES.iter().chain(RUST_CASES).map(run).collect()
            },
        ),
        race("job-r1-late-child", "R1", "a child attaches as its parent finishes"),
        race("job-r2-join-failed-child", "R2", "a parent joins a child that is failing"),
        race("job-r3-start-or-cancel", "R3", "a lazy job is started and cancelled at once"),
        race("job-r4-two-failures", "R4", "two siblings fail at once"),
        race("job-r5-list-removal", "R5", "a node leaves a list that is being added to or walked"),
        race("job-r6-lost-wake-up", "R6", "a waiter registers as its job is cancelled"),
        race("job-odd-races", "odd", "results that Kotlin allows, and windows inside a finish"),
        row(
            ("job-races-rc11", Engine::States),
            &raced,
            "the named races, with weak memory",
            |_| race_cases("", &[rc11()]),
        )
        .under(Memory::Rc11),
        row(
            ("job-races-loom", Engine::Loom),
            &raced,
            "the named races, with weak memory",
            |tier| race_cases("", &loom(tier.pick(2, 2, 3))),
        ),
    ]
}

fn generated() -> Vec<Check> {
    // Generated races have no handler that throws.
    let laws: Vec<_> = LAWS.iter().copied().filter(|&law| law != Law::Job8).collect();
    vec![
        row(
            ("job-pairs", Engine::States),
            &laws,
            "every pair of operations, from every kind of state of small trees",
            |tier| cases(families::pairs(tier), KEPT, &[states()]),
        ),
        row(
            ("job-pairs-rc11", Engine::States),
            &[&laws, MEMORY].concat(),
            "pairs of operations, with weak memory",
            |tier| cases(families::loom_pairs(tier), KEPT, &[rc11()]),
        )
        .under(Memory::Rc11),
        row(
            ("job-pairs-wide", Engine::Shuttle),
            &laws,
            "pairs of operations on more kinds of tree, and larger ones",
            |tier| cases(families::wide_pairs(tier), KEPT, &[bounded(tier.pick(1, 1, 2))]),
        ),
        row(
            ("job-pairs-loom", Engine::Loom),
            &[&laws, MEMORY].concat(),
            "pairs of operations, with weak memory",
            |tier| cases(families::loom_pairs(tier), KEPT, &loom(tier.pick(1, 2, 3))),
        ),
        row(("job-triples", Engine::Shuttle), &laws, "triples of operations", |tier| {
            cases(families::triples(tier), KEPT, &[bounded(tier.pick(1, 1, 2))])
        }),
        row(
            ("job-drops", Engine::States),
            LIFETIME,
            "pairs of operations whose threads then drop the last handles",
            |tier| {
                let handles = [Handles::Dropped, Handles::RootKept];
                let limits = tier.pick((100, 1), (100, 2), (1_000, 3));
                cases(families::drops(tier), &handles, &[states_or_bounded(limits)])
            },
        ),
        row(
            ("job-drops-loom", Engine::Loom),
            LIFETIME,
            "the last handles are dropped, with weak memory",
            |tier| {
                let scenarios = families::drops(tier.pick(Tier::Quick, Tier::Quick, Tier::Default));
                cases(scenarios, &[Handles::Dropped], &loom(tier.pick(1, 2, 3)))
            },
        ),
        row(
            ("job-address-reuse", Engine::Shuttle),
            &[Law::Job3, Law::Job4, Law::Job6],
            "a node leaves a list and a new one takes its address, during another operation",
            |tier| {
                let mut options = bounded(tier.pick(2, 3, 5));
                options.reuses_addresses = true;
                cases(families::replacements(), &[Handles::RootKept], &[options])
            },
        ),
        row(
            ("job-joins-loom", Engine::Loom),
            &[Law::Mem2, Law::Mem3],
            "whoever finds a job final sees what every body beneath it wrote",
            |tier| cases(families::joins(), KEPT, &loom(tier.pick(1, 1, 2))),
        ),
        row(
            ("job-handovers-loom", Engine::Loom),
            &[Law::Can1, Law::Job6, Law::Mem2],
            "whoever acts on a change to a list or a node sees what led to it",
            |tier| cases(families::handovers(), KEPT, &loom(tier.pick(2, 2, 4))),
        ),
        row(
            ("job-progress", Engine::Progress),
            &laws,
            "with one thread of a pair frozen at any step, the other's call returns",
            |tier| {
                let search = Search::Progress { preemptions: tier.pick(0, 0, 1) };
                cases(families::progress(tier), KEPT, &[search.into()])
            },
        ),
        row(
            ("job-random", Engine::Proptest),
            &[LAWS, RUST_LAWS].concat(),
            "random programs on larger trees, whose handlers call back or throw, under both semantics",
            |tier| {
                let property = |seed| {
                    let name = format!("programs from seed {seed}");
                    Case::property(name, 250, seed, random::programs, random::test)
                };
                (0..tier.pick(1, 4, 200)).map(property).collect()
            },
        ),
    ]
}

/// The rows above follow Kotlin's semantics, unless they say otherwise. These follow Rust's.
fn under_rust() -> Vec<Check> {
    let safeguards = |searches: &[Options]| cases(families::safeguards(), KEPT, searches);
    vec![
        row(
            ("job-rust-pairs", Engine::States),
            RUST_LAWS,
            "every pair of operations under Rust's semantics, with dropping a handle as one",
            |tier| {
                let limits = tier.pick((100, 1), (500, 2), (20_000, 3));
                cases(families::rust_pairs(tier), KEPT, &[states_or_bounded(limits)])
            },
        ),
        row(
            ("job-rust-races", Engine::States),
            RUST_LAWS,
            "a parent against its child's handlers, and a failure against its last handle",
            move |tier| {
                let limits = tier.pick((2_000, 2), (20_000, 4), (5_000_000, 5));
                safeguards(&[states_or_bounded(limits)])
            },
        ),
        row(
            ("job-rust-loom", Engine::Loom),
            RUST_LAWS,
            "those races, with weak memory",
            move |tier| safeguards(&loom(tier.pick(2, 2, 3))),
        ),
        row(
            ("job-rust-progress", Engine::Progress),
            RUST_LAWS,
            "in those races, with one thread frozen at any step, the other's call returns",
            move |tier| safeguards(&[Search::Progress { preemptions: tier.pick(0, 0, 1) }.into()]),
        ),
    ]
}
