//! A check, which is one row of the report, and its scenarios.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jobtree_engines::{
    Coverage, Failure, Options, Report, Schedule, Search, Statistics, Violation,
};
use jobtree_spec::Law;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use serde::{Deserialize, Serialize};

/// How much work a check may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Part of `cargo test`.
    Quick,
    /// What `jobtree verify` runs.
    Default,
    /// `--deep`.
    Deep,
}

impl Tier {
    pub(crate) const ALL: [Self; 3] = [Self::Quick, Self::Default, Self::Deep];

    /// The one of three values that is for this tier.
    pub fn pick<T>(self, quick: T, default: T, deep: T) -> T {
        match self {
            Self::Quick => quick,
            Self::Default => default,
            Self::Deep => deep,
        }
    }

    /// The name that reports and the command line use.
    pub fn name(self) -> &'static str {
        self.pick("quick", "default", "deep")
    }
}

/// What a check is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Subject {
    Job,
    Coroutine,
    Context,
    Queue,
    Scheduler,
    Timer,
    Waiting,
}

impl Subject {
    /// The name that reports and filters use.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// What runs a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// A search of the spec's own states.
    Spec,
    /// [`Search::Loom`].
    Loom,
    /// [`Search::States`] and [`Search::StatesWithFreezes`].
    States,
    /// Any search that no other engine names.
    Shuttle,
    /// Seeded random inputs that shrink.
    Proptest,
    /// [`Search::Progress`].
    Progress,
}

impl Engine {
    /// The engine that runs this search.
    pub fn of(search: Search) -> Self {
        match search {
            Search::Loom { .. } => Self::Loom,
            Search::Progress { .. } => Self::Progress,
            Search::States(_) | Search::StatesWithFreezes => Self::States,
            _ => Self::Shuttle,
        }
    }

    /// The name that reports and filters use.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Which values a check's loads may return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Memory {
    /// Sequential consistency: the latest.
    Sc,
    /// Those that RC11 allows, or under loom some of those.
    Rc11,
}

impl Memory {
    /// The memory that this search runs under.
    pub fn of(search: Search) -> Self {
        if search.has_weak_memory() { Self::Rc11 } else { Self::Sc }
    }

    /// The name that reports and filters use.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A named set of scenarios, and one row of the report.
pub struct Check {
    /// Lower-case words joined by `-`. Filters and replay tokens use it.
    pub name: String,
    pub(crate) subject: Subject,
    pub(crate) engine: Engine,
    pub(crate) memory: Memory,
    /// The laws that it is meant for, which filters go by. Its report says which were [`applied`](crate::applied()).
    pub laws: Vec<Law>,
    pub(crate) about: String,
    pub(crate) cases: Box<dyn Fn(Tier) -> Vec<Case>>,
    pub(crate) released_name: fn(&str) -> String,
}

impl Check {
    /// `about` says in a line what the check covers.
    ///
    /// `cases` gives at least one case for each tier, smallest first, as the first that fails is
    /// the one reported. It is called only if the check is to run, and should not do the work itself.
    pub fn new(
        name: impl Into<String>,
        subject: Subject,
        engine: Engine,
        laws: &[Law],
        about: impl Into<String>,
        cases: impl Fn(Tier) -> Vec<Case> + 'static,
    ) -> Self {
        let mut laws = laws.to_vec();
        laws.sort_unstable();
        laws.dedup();
        let (name, about, cases) = (name.into(), about.into(), Box::new(cases));
        let memory = if engine == Engine::Loom { Memory::Rc11 } else { Memory::Sc };
        Self { name, subject, engine, memory, laws, about, cases, released_name: str::to_owned }
    }

    /// The same, for scenarios that have been renamed. Stored tokens find them by their `released_name`.
    pub fn once_named(self, released_name: fn(&str) -> String) -> Self {
        Self { released_name, ..self }
    }

    /// The same, for cases that run under this memory. Without it, only loom's is weak.
    pub fn under(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// Whether a filter is part of the name, or is the subject, the engine, the memory or one of the
    /// laws. After `=` it is the whole name.
    pub(crate) fn matches(&self, filter: &str) -> bool {
        let filter = filter.to_lowercase();
        self.name.contains(&filter)
            || filter.strip_prefix('=') == Some(&self.name)
            || [self.subject.name(), self.engine.name(), self.memory.name()].contains(&filter)
            || Law::from_id(&filter).is_some_and(|law| self.laws.contains(&law))
    }
}

/// One scenario and the search to run on it: the unit of parallel work, sharding and replay.
pub struct Case {
    /// Describes the scenario to whoever reads a failure, and is unique in its check.
    pub(crate) name: String,
    work: Work,
}

type Body = dyn Fn() -> Result<(), Violation> + Send + Sync;

enum Work {
    Threads(Options, Box<Body>),
    Custom(Box<dyn Fn() -> Report + Send + Sync>),
}

impl Case {
    /// Runs `body` under [`jobtree_engines::explore`], given a [`Search`] or its [`Options`].
    pub fn threads(
        name: impl Into<String>,
        options: impl Into<Options>,
        body: impl Fn() -> Result<(), Violation> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), work: Work::Threads(options.into(), Box::new(body)) }
    }

    /// Runs a search of its own, which must be deterministic: a replay just runs it again.
    pub fn custom(
        name: impl Into<String>,
        search: impl Fn() -> Report + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), work: Work::Custom(Box::new(search)) }
    }

    /// Tests `count` inputs from a proptest strategy, and shrinks the first that fails.
    pub fn property<S: Strategy>(
        name: impl Into<String>,
        count: u32,
        seed: u64,
        strategy: impl Fn() -> S + Send + Sync + 'static,
        test: impl Fn(&S::Value) -> Result<(), Violation> + Send + Sync + 'static,
    ) -> Self {
        Self::custom(name, move || test_property(count, seed, &strategy(), &test))
    }

    pub(crate) fn search(&self) -> Option<Search> {
        match &self.work {
            Work::Threads(options, _) => Some(options.search),
            Work::Custom(_) => None,
        }
    }

    /// Runs the search. A failure comes with the simplest schedule that is quickly found.
    pub fn run(&self) -> Report {
        self.run_with_statistics().0
    }

    pub(crate) fn run_with_statistics(&self) -> (Report, Statistics) {
        match &self.work {
            Work::Threads(options, body) => {
                let (Report { executions, result }, statistics) =
                    jobtree_engines::explore_with_statistics(options, body);
                let simplify = |failure| jobtree_engines::simplify(options, failure, body);
                (Report { executions, result: result.map_err(simplify) }, statistics)
            }
            Work::Custom(search) => {
                let panicked =
                    |panic: Violation| Report { executions: 0, result: Err(panic.into()) };
                (catch_panic(|| Ok(search())).unwrap_or_else(panicked), Statistics::default())
            }
        }
    }

    pub(crate) fn replay(&self, schedule: &Schedule) -> Report {
        match &self.work {
            Work::Threads(options, body) => jobtree_engines::replay(options, schedule, body),
            Work::Custom(_) => self.run(),
        }
    }
}

fn catch_panic<T>(work: impl FnOnce() -> Result<T, Violation>) -> Result<T, Violation> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("(not a string)");
        Err(Violation::unlabelled(format!("panic: {text}")))
    })
}

fn test_property<S: Strategy>(
    count: u32,
    seed: u64,
    strategy: &S,
    test: impl Fn(&S::Value) -> Result<(), Violation>,
) -> Report {
    // These override the PROPTEST_* variables, which would make a token mean something else.
    let config = Config {
        cases: count,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 10_000,
        max_shrink_time: 0,
        ..Config::default()
    };
    let (executions, last_violation) = (Cell::new(0), Cell::new(None));
    let outcome = TestRunner::new(config).run(strategy, |input| {
        executions.update(|executions| executions + 1);
        catch_panic(|| test(&input)).map_err(|violation| {
            last_violation.set(Some(violation));
            TestCaseError::fail("")
        })
    });
    let result = match outcome {
        Ok(()) => Ok(Coverage::Sampled(format!("{count} inputs, seed {seed}"))),
        Err(TestError::Abort(reason)) => Ok(Coverage::CutShort(reason.to_string())),
        Err(TestError::Fail(_, input)) => {
            let mut violation = last_violation.take().expect("the smallest input failed last");
            violation.message += &format!("\nsmallest input: {input:?}");
            Err(Box::<Failure>::from(violation))
        }
    };
    Report { executions: executions.get(), result }
}
