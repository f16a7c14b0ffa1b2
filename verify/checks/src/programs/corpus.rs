//! The programs that the rows run.

use std::sync::{Arc, LazyLock};

use arbitrary::Unstructured;
use jobtree_engines::Violation;
use jobtree_eval::Program;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::scenario::{Profile, Scenario, Strictness};
use serde::Deserialize;

/// A program that races on `Dispatchers.Default`, with what kotlinx.coroutines printed on four
/// threads in at least 4,000 runs. None of them crashes or hangs.
#[derive(Deserialize)]
pub struct Race {
    version: u32,
    /// Its name.
    pub name: String,
    /// The program.
    pub source: String,
    /// Each output that was seen.
    pub observed: Vec<Vec<Arc<str>>>,
    /// Whether the laws allow no other output. This is model-labelled.
    pub exact: bool,
}

impl Race {
    /// Every race program.
    pub fn all() -> &'static [Race] {
        static ALL: LazyLock<Vec<Race>> = LazyLock::new(|| {
            let parse = |line| serde_json::from_str::<Race>(line).expect("a line is a recording");
            let all: Vec<_> = include_str!("races.jsonl").lines().map(parse).collect();
            assert!(all.iter().all(|race| race.version == 1), "races.jsonl has another version");
            all
        });
        &ALL
    }
}

/// A random scenario, and how it is to be run.
#[derive(Clone)]
pub struct Generated {
    scenario: Scenario,
    /// Whether all of it runs on Default, so that far more of it races.
    on_default: bool,
    pub(super) freedom: Freedom,
}

impl Generated {
    /// The scenario with this seed, of at most about `size` statements.
    pub fn new(seed: u64, size: u8) -> Generated {
        let (mut random, mut profile) = (fastrand::Rng::with_seed(seed), Profile::default());
        (profile.size, profile.threads) = (random.u8(size / 2..=size), true);
        let mut bytes = vec![0; profile.bytes()];
        random.fill(&mut bytes);
        let scenario = Scenario::generate(&mut Unstructured::new(&bytes), profile);
        let freedom = Freedom { any_order: random.u8(..4) == 0, any_timing: random.u8(..3) == 0 };
        Generated { scenario, on_default: random.u8(..4) > 0, freedom }
    }

    /// The same, kept to the thread of `runBlocking`.
    pub fn on_one_thread(seed: u64) -> Generated {
        let mut bytes = vec![0; Profile::default().bytes()];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        let scenario = Scenario::generate(&mut Unstructured::new(&bytes), Profile::default());
        Generated::of(scenario, false)
    }

    /// This scenario, all on Default or not.
    pub fn of(scenario: Scenario, on_default: bool) -> Generated {
        Generated { scenario, on_default, freedom: Freedom::default() }
    }

    /// Its Kotlin.
    pub fn source(&self) -> String {
        let context = if self.on_default { "(Dispatchers.Default)" } else { "" };
        self.scenario
            .to_kotlin()
            .replace("runBlocking<Unit>", &format!("runBlocking<Unit>{context}"))
    }

    /// How many statements it has.
    pub fn statements(&self) -> usize {
        self.scenario.statements().len()
    }

    /// The program that its Kotlin stands for. Lowering takes far less time than reading that.
    pub(super) fn lowered(&self) -> Arc<Program> {
        Arc::new(match self.on_default {
            true => self.scenario.to_program_on_default(),
            false => self.scenario.to_program(Strictness::Exact),
        })
    }

    /// Gives the result of `test`, or its failure on the smallest scenario that is quickly found.
    pub(super) fn test<T, E>(&self, test: impl Fn(&Generated) -> Result<T, E>) -> Result<T, E> {
        test(self).map_err(|mut failure| {
            self.scenario.clone().shrink(|scenario| {
                let smaller = Generated { scenario: scenario.clone(), ..*self };
                test(&smaller).map_err(|smaller| failure = smaller).is_err()
            });
            failure
        })
    }
}

pub(super) fn read(source: &str) -> Result<Arc<Program>, Violation> {
    let refused = |fault| super::violation(source, format!("the program is refused: {fault}"));
    jobtree_kotlin::read(source).map(Arc::new).map_err(refused)
}
