//! What a check of a model gives.

use std::collections::BTreeMap;

use crate::Law;

/// What a model check covered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Distinct states.
    pub states: u64,
    /// Those in which no work is pending. Of a pool's, only those with a task queued count.
    pub at_rest: u64,
    /// How many steps applied each law.
    pub fired: BTreeMap<Law, u64>,
}

/// A law that does not hold of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broken {
    /// The law.
    pub law: Law,
    /// What is wrong.
    pub message: String,
    /// The steps that lead there.
    pub trace: Vec<String>,
    /// How many states or outcomes were visited, the wrong one included.
    pub visited: u64,
}

impl Broken {
    pub(crate) fn new(law: Law, message: impl Into<String>) -> Self {
        Self { law, message: message.into(), trace: Vec::new(), visited: 1 }
    }
}
