//! A race with the outcomes that its law allows, and the rows that are made of such races.

use std::sync::Arc;

use jobtree_checked::{Semantics, set_last_resort};
use jobtree_engines::{Loads, Search, Violation};
use jobtree_spec::Law;

use jobtree_harness::{Case, Check, Engine, Subject, Tier, applied};

/// How much searching a scenario can afford.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// Exhaustive in every tier.
    Small,
    /// Exhaustive, except in the quick tier.
    Medium,
    /// Exhaustive only in the deep tier.
    Large,
    /// Never exhaustive.
    Huge,
    /// As `Huge`, and with stale loads it can afford no preemption.
    Vast,
}

/// Sets up, races some threads, and says in a few words what came of it.
#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    law: Law,
    pub allowed: Vec<String>,
    pub size: Size,
    /// One of its threads sleeps until another has acted, so a frozen thread rightly holds it up.
    sleeps: bool,
    /// The law and the outcomes that take the place of the above under Rust's semantics.
    under_rust: Option<(Law, Vec<String>)>,
    pub body: Arc<dyn Fn() -> String + Send + Sync>,
}

impl Scenario {
    /// Any outcome but those `allowed` breaks `law`. A test shows that each of them does occur.
    pub fn new(
        name: impl Into<String>,
        law: Law,
        allowed: &[impl AsRef<str>],
        body: impl Fn() -> String + Send + Sync + 'static,
    ) -> Self {
        let body = Arc::new(move || {
            // Failures are planned here. A scenario that is about reports brings its own handler.
            set_last_resort(drop);
            body()
        });
        let (name, allowed) = (name.into(), owned(allowed));
        Self { name, law, allowed, size: Size::Small, sleeps: false, under_rust: None, body }
    }

    pub fn size(self, size: Size) -> Self {
        Self { size, ..self }
    }

    /// For a scenario that states one of Kotlin's laws, which `law` overrides under Rust's semantics.
    pub fn but_under_rust(self, law: Law, allowed: &[impl AsRef<str>]) -> Self {
        Self { under_rust: Some((law, owned(allowed))), ..self }
    }

    pub fn sleeping(self) -> Self {
        Self { sleeps: true, ..self }
    }

    pub fn judge(&self, outcome: &String) -> Result<(), Violation> {
        applied(self.law);
        if self.allowed.contains(outcome) {
            return Ok(());
        }
        let message = format!("the outcome is {outcome:?}, and only {:?} may be", self.allowed);
        Err(Violation::new(self.law.id(), message))
    }

    fn is_exhaustive_in(&self, tier: Tier) -> bool {
        self.size <= tier.pick(Size::Small, Size::Medium, Size::Large)
    }

    /// Threads that sleep make long executions.
    fn preemptions(&self, tier: Tier) -> u8 {
        tier.pick(1, 2, if self.sleeps { 2 } else { 3 })
    }

    fn case(&self, search: Search) -> Case {
        let name = match search {
            Search::Loom { loads, .. } => format!("{}; {loads:?} loads", self.name),
            _ => self.name.clone(),
        };
        let scenario = self.clone();
        Case::threads(name, search, move || scenario.judge(&(scenario.body)()))
    }
}

fn owned(outcomes: &[impl AsRef<str>]) -> Vec<String> {
    outcomes.iter().map(|outcome| outcome.as_ref().to_owned()).collect()
}

/// Each scenario under Kotlin's semantics, and again under Rust's, which is otherwise the only one.
pub fn under_both_semantics(scenarios: Vec<Scenario>) -> Vec<Scenario> {
    let both = |mut rust: Scenario| {
        let (kotlin, body) = (rust.clone(), rust.body.clone());
        rust.name += "; Rust's semantics";
        if let Some(overriding) = rust.under_rust.take() {
            (rust.law, rust.allowed) = overriding;
        }
        [Scenario { body: Arc::new(move || Semantics::Kotlin.apply(|| body())), ..kotlin }, rust]
    };
    scenarios.into_iter().flat_map(both).collect()
}

/// Scenarios on one theme, which share a row of exhaustive searches.
#[derive(Clone, Copy)]
pub struct Family {
    pub name: &'static str,
    pub about: &'static str,
    /// Those that it checks besides the law of each scenario.
    pub laws: &'static [Law],
    pub scenarios: fn() -> Vec<Scenario>,
}

/// An exhaustive row for each family, and then three rows for them all: the scenarios that were
/// too large for that, weak memory, and progress.
pub fn rows(prefix: &str, subject: Subject, families: &'static [Family]) -> Vec<Check> {
    type Searches = fn(&Scenario, Tier) -> Vec<Search>;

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
        row(family.name, Engine::Shuttle, std::slice::from_ref(family), family.about, exhaustive)
    };
    let mut rows: Vec<_> = families.iter().map(own_row).collect();
    let shared_rows: [(_, _, _, Searches); 3] = [
        ("bounded", Engine::Shuttle, "the races that are too large to exhaust", bounded),
        ("loom", Engine::Loom, "all these races, with weak memory", loom),
        ("progress", Engine::Progress, "with one thread frozen, the others finish", progress),
    ];
    for (name, engine, about, searches) in shared_rows {
        rows.push(row(name, engine, families, about, searches));
    }
    rows
}

fn exhaustive(scenario: &Scenario, tier: Tier) -> Vec<Search> {
    scenario.is_exhaustive_in(tier).then_some(Search::Exhaustive).into_iter().collect()
}

fn bounded(scenario: &Scenario, tier: Tier) -> Vec<Search> {
    let search = Search::Bounded { preemptions: scenario.preemptions(tier) };
    (!scenario.is_exhaustive_in(tier)).then_some(search).into_iter().collect()
}

/// Stale loads cost about as much as a preemption, so the larger scenarios give one up for them.
fn loom(scenario: &Scenario, tier: Tier) -> Vec<Search> {
    let latest = scenario.preemptions(tier);
    let stale = latest - u8::from(scenario.size >= Size::Large || scenario.sleeps);
    let stale = if scenario.size == Size::Vast { 0 } else { stale };
    let search = |(loads, bound)| Search::Loom { preemptions: Some(bound), loads };
    [(Loads::Stale, stale), (Loads::Latest, latest)].map(search).into()
}

fn progress(scenario: &Scenario, tier: Tier) -> Vec<Search> {
    let search = Search::Progress { preemptions: tier.pick(0, 0, 1) };
    (!scenario.sleeps).then_some(search).into_iter().collect()
}
