//! A race with its judge, and the rows that are made of such races.
//!
//! Where the spec models what a race is about, the spec is the judge. Elsewhere the race states an
//! invariant. Only races of dispatchers and timers list their outcomes.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use jobtree_checked::{Semantics, set_last_resort};
use jobtree_engines::{Search, Violation, join_all};
use jobtree_harness::{Case, Check, Engine, Subject, Tier, applied};
use jobtree_spec::Law;
use jobtree_spec::job::Semantics as SpecSemantics;

use super::program::Race;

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

/// What came of one execution, in a few words, or else how it broke an invariant.
pub type Verdict = Result<String, String>;

/// Gives `outcome` if `invariant` holds.
pub fn require(invariant: &str, holds: bool, outcome: String) -> Verdict {
    if holds { Ok(outcome) } else { Err(format!("{invariant}; but the outcome is {outcome:?}")) }
}

/// Which outcomes a race may have. A test shows that each of them does occur.
#[derive(Clone)]
pub enum Allowed {
    /// Those that the spec finds under any of these semantics. It is asked when the race first runs.
    Spec(Arc<Race>, Vec<SpecSemantics>, OnceLock<Result<BTreeSet<String>, String>>),
    /// Any that keeps the race's invariant, which this many do.
    Invariant(#[cfg_attr(not(test), expect(dead_code, reason = "only that test counts"))] usize),
    Listed(BTreeSet<String>),
}

impl Allowed {
    pub fn listed(outcomes: &[impl AsRef<str>]) -> Self {
        Self::Listed(outcomes.iter().map(|outcome| outcome.as_ref().to_owned()).collect())
    }

    fn set(&self) -> Option<&BTreeSet<String>> {
        match self {
            Self::Spec(race, semantics, found) => {
                let explore = || {
                    let sets: Result<Vec<_>, _> =
                        semantics.iter().map(|it| race.allowed(*it)).collect();
                    Ok(sets?.into_iter().flatten().collect())
                };
                let found = found.get_or_init(explore).as_ref();
                Some(found.unwrap_or_else(|why| panic!("{why}\n\n{}", race.to_kotlin())))
            }
            Self::Invariant(_) => None,
            Self::Listed(outcomes) => Some(outcomes),
        }
    }
}

/// Sets up, races some threads, and judges what came of it.
#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    /// The law that a wrong outcome breaks.
    law: Law,
    allowed: Allowed,
    size: Size,
    /// One of its threads sleeps until another has acted, so a frozen thread rightly holds it up.
    sleeps: bool,
    semantics: Semantics,
    /// What replaces `law` and `allowed` under Rust's semantics, if it runs under both.
    under_rust: (Option<Law>, Option<Allowed>),
    body: Arc<dyn Fn() -> Verdict + Send + Sync>,
}

impl Scenario {
    fn new(
        name: impl Into<String>,
        law: Law,
        allowed: Allowed,
        body: impl Fn() -> Verdict + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            law,
            allowed,
            size: Size::Small,
            sleeps: false,
            semantics: Semantics::Rust,
            under_rust: (None, None),
            body: Arc::new(body),
        }
    }

    /// A race that may have just the outcomes that the spec finds for it.
    pub fn from_spec(name: impl Into<String>, law: Law, race: Race) -> Self {
        let race = Arc::new(race);
        let allowed = Allowed::Spec(race.clone(), vec![SpecSemantics::Rust], OnceLock::new());
        Self::new(name, law, allowed, move || Ok(race.run()))
    }

    /// A race whose body [requires](require) an invariant, which `outcomes` different outcomes keep.
    pub fn invariant(
        name: impl Into<String>,
        law: Law,
        outcomes: usize,
        body: impl Fn() -> Verdict + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, law, Allowed::Invariant(outcomes), body)
    }

    /// A race whose invariant is that it ends in this way, whichever thread wins.
    pub fn always(
        name: impl Into<String>,
        law: Law,
        outcome: &str,
        body: impl Fn() -> String + Send + Sync + 'static,
    ) -> Self {
        Self::listed(name, law, &[outcome], body)
    }

    /// A race that may have just these outcomes.
    pub fn listed(
        name: impl Into<String>,
        law: Law,
        outcomes: &[impl AsRef<str>],
        body: impl Fn() -> String + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, law, Allowed::listed(outcomes), move || Ok(body()))
    }

    pub fn size(self, size: Size) -> Self {
        Self { size, ..self }
    }

    pub fn sleeping(self) -> Self {
        Self { sleeps: true, ..self }
    }

    /// For a race that is about one of Kotlin's laws, which `law` overrides under Rust's semantics.
    pub fn but_under_rust(self, law: Law) -> Self {
        Self { under_rust: (Some(law), None), ..self }
    }

    /// As [`but_under_rust`](Self::but_under_rust), where the spec is not the judge.
    pub fn but_under_rust_only(self, law: Law, allowed: Allowed) -> Self {
        Self { under_rust: (Some(law), Some(allowed)), ..self }
    }

    /// Under Rust's semantics, also allows what the spec finds under Kotlin's.
    pub fn or_as_in_kotlin(mut self) -> Self {
        if let Allowed::Spec(_, semantics, _) = &mut self.allowed {
            semantics.push(SpecSemantics::Kotlin);
        }
        self
    }

    /// Runs it once, under a checker, and gives its outcome if that is allowed.
    pub fn run(&self) -> Result<String, Violation> {
        // Failures are planned here. A race that is about reports brings its own handler.
        set_last_resort(drop);
        let verdict = self.semantics.apply(|| (self.body)());
        join_all();
        applied(self.law);
        let broken = |message| Violation::new(self.law.id(), message);
        let outcome = verdict.map_err(broken)?;
        match self.allowed.set() {
            Some(allowed) if !allowed.contains(&outcome) => {
                Err(broken(format!("the outcome is {outcome:?}, and only {allowed:?} may be")))
            }
            _ => Ok(outcome),
        }
    }

    #[cfg(test)]
    pub fn count_allowed(&self) -> usize {
        match self.allowed {
            Allowed::Invariant(count) => count,
            _ => self.allowed.set().map_or(0, BTreeSet::len),
        }
    }

    fn is_exhaustive_in(&self, tier: Tier) -> bool {
        self.size <= tier.pick(Size::Small, Size::Medium, Size::Large)
    }

    /// The bound of a search. It is lower where threads sleep, as that makes executions long.
    fn preemptions(&self, tier: Tier) -> u8 {
        tier.pick(1, 2, if self.sleeps { 2 } else { 3 })
    }

    fn case(&self, search: Search) -> Case {
        let name = match search {
            Search::Loom { loads, .. } => format!("{}; {loads:?} loads", self.name),
            _ => self.name.clone(),
        };
        let scenario = self.clone();
        Case::threads(name, search, move || scenario.run().map(drop))
    }
}

/// Each scenario under Kotlin's semantics, and again under Rust's, which is otherwise the only one.
pub fn under_both_semantics(scenarios: Vec<Scenario>) -> Vec<Scenario> {
    let both = |mut rust: Scenario| {
        let mut kotlin = Scenario { semantics: Semantics::Kotlin, ..rust.clone() };
        if let Allowed::Spec(_, semantics, _) = &mut kotlin.allowed {
            *semantics = vec![SpecSemantics::Kotlin];
        }
        let (law, allowed) = std::mem::take(&mut rust.under_rust);
        let (law, allowed) = (law.unwrap_or(rust.law), allowed.unwrap_or(rust.allowed));
        [kotlin, Scenario { name: rust.name + "; Rust's semantics", law, allowed, ..rust }]
    };
    scenarios.into_iter().flat_map(both).collect()
}

/// Scenarios on one theme, which share a row of exhaustive searches.
#[derive(Clone, Copy)]
pub struct Family {
    pub name: &'static str,
    pub about: &'static str,
    /// The laws that its row checks, besides the law of each scenario.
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
    crate::searches::loom(stale, latest).into()
}

fn progress(scenario: &Scenario, tier: Tier) -> Vec<Search> {
    let search = Search::Progress { preemptions: tier.pick(0, 0, 1) };
    (!scenario.sleeps).then_some(search).into_iter().collect()
}
