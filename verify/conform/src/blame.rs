//! Infers which law a generated scenario's disagreement breaks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use jobtree_spec::Law;
use jobtree_spec::protocol::Task;

use super::{program, suite};

pub type Laws = BTreeSet<Law>;

/// The most specific of these laws: the one that the fewest litmus programs apply.
pub fn rarest(laws: impl IntoIterator<Item = Law>) -> Option<Law> {
    static PROGRAMS: LazyLock<BTreeMap<Law, usize>> = LazyLock::new(|| {
        let mut counts = BTreeMap::new();
        for litmus in suite::all() {
            if let Task::Program(scenario) = &litmus.task {
                program::laws(scenario)
                    .into_iter()
                    .for_each(|law| *counts.entry(law).or_default() += 1);
            }
        }
        counts
    });
    laws.into_iter().min_by_key(|law| PROGRAMS.get(law))
}
