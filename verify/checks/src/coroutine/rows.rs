//! The rows that are made of families of races, and how much each tier searches them.

use jobtree_engines::{Options, Search};
use jobtree_harness::{Check, Engine, Memory, Subject, Tier};
use jobtree_spec::Law;

use super::scenario::{Scenario, Size};
use crate::searches::{FREEZES, RC11, SC, or_bounded, postponing};

/// Scenarios on one theme, which share a row.
#[derive(Clone, Copy)]
pub struct Family {
    pub name: &'static str,
    pub about: &'static str,
    /// The laws that its row checks, besides the law of each scenario.
    pub laws: &'static [Law],
    pub scenarios: fn() -> Vec<Scenario>,
}

type Searches = fn(&Scenario, Tier) -> Vec<Options>;

/// A search of states for each family. Then four rows for them all: one under weak memory, and
/// three that search executions.
pub fn rows(prefix: &str, subject: Subject, families: &'static [Family]) -> Vec<Check> {
    let row = |name: &str, engine, families: &'static [Family], about: &str, searches: Searches| {
        let scenarios = move || families.iter().flat_map(|family| (family.scenarios)());
        let besides = families.iter().flat_map(|family| family.laws.iter().copied());
        let laws: Vec<_> = scenarios().map(|scenario| scenario.law).chain(besides).collect();
        Check::new(format!("{prefix}-{name}"), subject, engine, &laws, about, move |tier| {
            let mut scenarios: Vec<_> = scenarios().collect();
            scenarios.sort_by_key(|scenario| scenario.size);
            let cases = |it: Scenario| searches(&it, tier).into_iter().map(move |s| it.case(s));
            scenarios.into_iter().flat_map(cases).collect()
        })
    };
    let own_row = |family: &'static Family| {
        row(family.name, Engine::States, std::slice::from_ref(family), family.about, states)
    };
    let shared_row = |name, engine, about, searches| row(name, engine, families, about, searches);
    let mut rows: Vec<_> = families.iter().map(own_row).collect();
    rows.extend([
        shared_row("rc11", Engine::States, "these races under weak memory", rc11)
            .under(Memory::Rc11),
        shared_row("bounded", Engine::Shuttle, "all these races on shuttle", bounded),
        shared_row("loom", Engine::Loom, "all these races on loom", loom),
        shared_row(
            "progress",
            Engine::Progress,
            "on shuttle, with one thread frozen, the others finish",
            progress,
        ),
    ]);
    rows
}

fn states(scenario: &Scenario, tier: Tier) -> Vec<Options> {
    let search = if scenario.sleeps { SC } else { FREEZES };
    match (scenario.size, tier) {
        (Size::Small, Tier::Quick) => vec![search.into()],
        (_, Tier::Quick) => Vec::new(),
        (Size::Small, _) => vec![with_room_to_fall_back(search)],
        (Size::Medium, _) | (Size::Large, Tier::Deep) => vec![search.into()],
        (Size::Large, Tier::Default) => vec![postponing(search)],
        (Size::Huge, Tier::Default) => vec![postponing(or_bounded(SC, (60_000, 2)))],
        (Size::Huge, Tier::Deep) => vec![postponing(or_bounded(SC, (20_000_000, 3)))],
    }
}

/// A race that unwinds is searched by executions, and the largest has about 50,000.
fn with_room_to_fall_back(search: Search) -> Options {
    let mut options = Options::new(search);
    options.max_fallback_executions = 100_000;
    options
}

fn rc11(scenario: &Scenario, tier: Tier) -> Vec<Options> {
    let is_searched = match tier {
        Tier::Quick => scenario.size == Size::Small && !scenario.sleeps,
        Tier::Default => scenario.size == Size::Small,
        Tier::Deep => scenario.size <= Size::Medium,
    };
    is_searched.then(|| RC11.into()).into_iter().collect()
}

/// The bound of a search of executions. It is lower where threads sleep, as that makes them long.
fn preemptions(scenario: &Scenario, tier: Tier) -> u8 {
    tier.pick(1, 2, if scenario.sleeps { 2 } else { 3 })
}

fn bounded(scenario: &Scenario, tier: Tier) -> Vec<Options> {
    vec![Search::Bounded { preemptions: preemptions(scenario, tier) }.into()]
}

/// Stale loads cost about as much as a preemption, so the larger scenarios give one up for them.
fn loom(scenario: &Scenario, tier: Tier) -> Vec<Options> {
    let latest = preemptions(scenario, tier);
    let stale = latest - u8::from(scenario.size > Size::Small || scenario.sleeps);
    let stale = if scenario.is_on_shared_threads { 0 } else { stale };
    crate::searches::loom(stale, latest).map(Options::new).into()
}

fn progress(scenario: &Scenario, tier: Tier) -> Vec<Options> {
    let search = Search::Progress { preemptions: tier.pick(0, 0, 1) };
    (!scenario.sleeps).then(|| search.into()).into_iter().collect()
}
