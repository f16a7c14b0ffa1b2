//! The Job's rows. `docs/evidence/job-checks.md` gives their bounds and limits.

#[cfg(test)]
mod agreement;
mod execution;
mod families;
mod judge;
mod memory;
mod model;
pub mod random;
#[cfg(test)]
mod tests;

use jobtree_engines::{Options, Search};
use jobtree_spec::Law;
use jobtree_spec::job::check::{CASES, LAWS, RUST_CASES, RUST_LAWS, Race, Scenario, races};

use crate::searches::{FREEZES, RC11, SC, or_bounded, postponing};
use execution::Handles;
pub use families::pairs;
use jobtree_harness::{Case, Check, Engine, Memory, Subject, Tier};
use judge::{WITH_LISTS, case};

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
        .once_named(|name| name.replace(WITH_LISTS, ""))
}

/// Every state, with freezes. The quick tier can afford that only for small scenarios.
fn all_states(tier: Tier) -> Options {
    if tier == Tier::Quick { or_bounded(SC, (300, 1)) } else { FREEZES.into() }
}

/// For the rows of pairs. Only the deep tier can afford the race to allocate a list in every one.
fn kept_in(tier: Tier) -> &'static [Handles] {
    tier.pick(KEPT, &[Handles::KeptWithLists], KEPT)
}

fn bounded(preemptions: u8) -> Options {
    Search::Bounded { preemptions }.into()
}

/// Stale loads multiply the executions, so they get one preemption fewer.
fn loom(preemptions: u8) -> [Options; 2] {
    crate::searches::loom(preemptions - 1, preemptions).map(Options::new)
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
        row((name, Engine::States), &laws, about, move |_| race_cases(prefix, &[FREEZES.into()]))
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
            |tier| race_cases(tier.pick("R5", "", ""), &[RC11.into(), postponing(RC11)]),
        )
        .under(Memory::Rc11),
        row(("job-races-shuttle", Engine::Shuttle), &raced, "the named races on shuttle", |tier| {
            race_cases("", &[bounded(tier.pick(2, 3, 4))])
        }),
        row(("job-races-loom", Engine::Loom), &raced, "the named races on loom", |tier| {
            race_cases("", &loom(tier.pick(2, 2, 3)))
        }),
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
            |tier| cases(families::pairs(tier), kept_in(tier), &[all_states(tier)]),
        ),
        row(
            ("job-pairs-rc11", Engine::States),
            &[&laws, MEMORY].concat(),
            "pairs of operations, with weak memory",
            |tier| {
                let pairs = families::weak_pairs(tier).into_iter().step_by(tier.pick(7, 1, 1));
                cases(pairs.collect(), kept_in(tier), &[RC11.into()])
            },
        )
        .under(Memory::Rc11),
        row(
            ("job-pairs-wide", Engine::States),
            &laws,
            "pairs of operations on more kinds of tree, and larger ones",
            |tier| cases(families::wide_pairs(tier), kept_in(tier), &[all_states(tier)]),
        ),
        row(
            ("job-pairs-loom", Engine::Loom),
            &[&laws, MEMORY].concat(),
            "pairs of operations on loom",
            |tier| cases(families::weak_pairs(tier), KEPT, &loom(tier.pick(1, 2, 3))),
        ),
        row(("job-triples", Engine::States), &laws, "triples of operations", |tier| {
            let limits = tier.pick((1_000, 1), (2_000, 1), (3_000_000, 2));
            cases(families::triples(tier), KEPT, &[or_bounded(SC, limits)])
        }),
        row(
            ("job-drops", Engine::States),
            LIFETIME,
            "pairs of operations whose threads then drop the last handles",
            |tier| {
                let handles = [Handles::Dropped, Handles::RootKept];
                let limits = tier.pick((500, 1), (2_000, 2), (3_000_000, 3));
                cases(families::drops(tier), &handles, &[or_bounded(SC, limits)])
            },
        ),
        row(
            ("job-batches", Engine::States),
            &[Law::Job3, Law::Rust7],
            "workers finish children, and take them out of their parent's list in batches",
            |tier| cases(families::batches(), &[Handles::InSeries], &[all_states(tier)]),
        ),
        row(
            ("job-drops-rc11", Engine::States),
            LIFETIME,
            "the last handles are dropped, with weak memory",
            |tier| cases(families::weak_drops(tier), &[Handles::Dropped], &[RC11.into()]),
        )
        .under(Memory::Rc11),
        row(
            ("job-drops-loom", Engine::Loom),
            LIFETIME,
            "the last handles are dropped, on loom",
            |tier| {
                let scenarios = families::drops(tier.pick(Tier::Quick, Tier::Quick, Tier::Default));
                cases(scenarios, &[Handles::Dropped], &loom(tier.pick(1, 2, 3)))
            },
        ),
        row(
            ("job-address-reuse", Engine::States),
            &[Law::Job3, Law::Job4, Law::Job6],
            "a node leaves a list and a new one takes its address, during another operation",
            |_| {
                let mut options = Options::new(SC);
                options.reuses_addresses = true;
                cases(families::replacements(), &[Handles::RootKept], &[options])
            },
        ),
        row(
            ("job-handovers-rc11", Engine::States),
            &[Law::Can1, Law::Job6, Law::Mem2, Law::Mem3],
            "whoever finds a job final, or acts on a change to a list, sees what led to that",
            |tier| {
                let mut joins = families::joins();
                joins.retain(|it| tier > Tier::Quick && it.threads.len() == 2);
                cases([families::handovers(), joins].concat(), KEPT, &[RC11.into()])
            },
        )
        .under(Memory::Rc11),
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
            |tier| cases(families::rust_pairs(tier), kept_in(tier), &[all_states(tier)]),
        ),
        row(
            ("job-rust-races", Engine::States),
            RUST_LAWS,
            "a parent against its child's handlers, and a failure against its last handle",
            move |tier| safeguards(&[all_states(tier)]),
        ),
        row(
            ("job-rust-rc11", Engine::States),
            RUST_LAWS,
            "those races, with weak memory",
            |tier| {
                let mut scenarios = families::safeguards();
                scenarios.retain(|it| tier > Tier::Quick || it.setup.len() < 4);
                cases(scenarios, KEPT, &[RC11.into()])
            },
        )
        .under(Memory::Rc11),
        row(("job-rust-loom", Engine::Loom), RUST_LAWS, "those races on loom", move |tier| {
            safeguards(&loom(tier.pick(2, 2, 3)))
        }),
        row(
            ("job-rust-progress", Engine::Progress),
            RUST_LAWS,
            "in those races, with one thread frozen at any step, the other's call returns",
            move |tier| safeguards(&[Search::Progress { preemptions: tier.pick(0, 0, 1) }.into()]),
        ),
    ]
}
