//! A race with its judge.
//!
//! Where the spec models what a race is about, the spec is the judge. Elsewhere the race states an
//! invariant. Only races of dispatchers and timers list their outcomes.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use jobtree_checked::{Semantics, set_last_resort};
use jobtree_engines::{Options, Search, Violation, join_all};
use jobtree_harness::{Case, applied};
use jobtree_spec::Law;
use jobtree_spec::job::Semantics as SpecSemantics;

use super::fixtures::end_threads_at_once;
use super::program::Race;

/// Roughly how many states a scenario has, which decides how each tier searches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// Thousands.
    Small,
    /// Tens of thousands.
    Medium,
    /// Up to a million, with reclaiming postponed.
    Large,
    /// More than that, at least under Rust's semantics.
    Huge,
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
    pub law: Law,
    allowed: Allowed,
    pub size: Size,
    /// What replaces `size` under Kotlin's semantics, if it runs under both.
    size_under_kotlin: Option<Size>,
    /// One of its threads sleeps until another has acted, so a frozen thread rightly holds it up.
    pub sleeps: bool,
    /// It blocks, refuses or shuts down the threads that the whole process shares.
    pub is_on_shared_threads: bool,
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
            size_under_kotlin: None,
            sleeps: false,
            is_on_shared_threads: false,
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

    pub fn size_under_kotlin(self, size: Size) -> Self {
        Self { size_under_kotlin: Some(size), ..self }
    }

    pub fn sleeping(self) -> Self {
        Self { sleeps: true, ..self }
    }

    pub fn on_shared_threads(self) -> Self {
        Self { is_on_shared_threads: true, ..self }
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

    pub fn case(&self, options: Options) -> Case {
        let name = match options.search {
            Search::Loom { loads, .. } => format!("{}; {loads:?} loads", self.name),
            _ => self.name.clone(),
        };
        let (scenario, is_on_loom) = (self.clone(), matches!(options.search, Search::Loom { .. }));
        Case::threads(name, options, move || {
            if is_on_loom {
                end_threads_at_once();
            }
            scenario.run().map(drop)
        })
    }
}

/// Each scenario under Kotlin's semantics, and again under Rust's, which is otherwise the only one.
pub fn under_both_semantics(scenarios: Vec<Scenario>) -> Vec<Scenario> {
    let both = |mut rust: Scenario| {
        let size = rust.size_under_kotlin.unwrap_or(rust.size);
        let mut kotlin = Scenario { semantics: Semantics::Kotlin, size, ..rust.clone() };
        if let Allowed::Spec(_, semantics, _) = &mut kotlin.allowed {
            *semantics = vec![SpecSemantics::Kotlin];
        }
        let (law, allowed) = std::mem::take(&mut rust.under_rust);
        let (law, allowed) = (law.unwrap_or(rust.law), allowed.unwrap_or(rust.allowed));
        [kotlin, Scenario { name: rust.name + "; Rust's semantics", law, allowed, ..rust }]
    };
    scenarios.into_iter().flat_map(both).collect()
}
