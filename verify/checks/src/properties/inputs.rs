//! Scenarios as a proptest strategy. A failing one shrinks by its statements, and not by the
//! random bytes that it was made from.

use std::fmt;

use arbitrary::Unstructured;
use jobtree_spec::scenario::{Profile, Scenario};
use proptest::prelude::Rng;
use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;

/// A scenario that prints as Kotlin when it is the smallest that fails.
pub struct Program(pub Scenario);

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n\n{}\n{}", self.0.to_kotlin(), self.0.to_json())
    }
}

/// Scenarios on one thread.
#[derive(Debug)]
pub struct Programs;

impl Strategy for Programs {
    type Tree = Shrinking;
    type Value = Program;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let mut profile = Profile::default();
        profile.throwing_handlers = false;
        let mut bytes = vec![0; profile.bytes()];
        runner.rng().fill_bytes(&mut bytes);
        let failing = Scenario::generate(&mut Unstructured::new(&bytes), profile);
        Ok(Shrinking { failing, trial: None, untried: Vec::new().into_iter() })
    }
}

/// The smallest scenario that is known to fail, and the simpler ones that are yet to be tried.
pub struct Shrinking {
    failing: Scenario,
    trial: Option<Scenario>,
    untried: std::vec::IntoIter<Scenario>,
}

impl ValueTree for Shrinking {
    type Value = Program;

    fn current(&self) -> Program {
        Program(self.trial.as_ref().unwrap_or(&self.failing).clone())
    }

    fn simplify(&mut self) -> bool {
        self.failing = self.current().0;
        self.untried = self.failing.simpler().into_iter();
        self.complicate()
    }

    fn complicate(&mut self) -> bool {
        self.trial = self.untried.next();
        self.trial.is_some()
    }
}
