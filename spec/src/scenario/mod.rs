//! Scenarios: the small, generated form of a program.
//!
//! A scenario is the body of a `runBlocking`: a tree of coroutine statements with no other control flow.
//! Every [`Scenario`] prints as Kotlin that compiles, and that Kotlin defines what each statement means.
//!
//! ```
//! use jobtree_spec::scenario::Scenario;
//!
//! let scenario = Scenario::from_json(r#"{"version": 1, "body": [
//!     {"id": 1, "do": "launch", "body": [{"id": 2, "do": "await_cancellation"}]},
//!     {"id": 3, "do": "cancel_and_join", "job": 1}
//! ]}"#)?;
//! assert!(scenario.to_kotlin().contains("j1.cancelAndJoin()"));
//! # Ok::<(), jobtree_spec::scenario::Invalid>(())
//! ```

mod blocks;
mod features;
mod generate;
mod generate_queues;
mod json;
mod kotlin;
mod kotlin_queues;
mod lower;
mod names;
mod patterns;
mod queues;
mod shrink;
mod statement;
mod strictness;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::Serialize;

pub use features::{Feature, Features};
#[doc(hidden)]
pub use generate::Profile;
pub use queues::{Channel, Clause, DropPolicy, Hook, LockCall, Owner};
pub use statement::{
    Action, Catch, Class, Context, Coroutine, Dispatcher, Handler, Id, JobKind, Parent, Receiver,
    ScopeKind, Start, Statement, Thrown,
};
#[doc(hidden)]
pub use strictness::Strictness;

const VERSION: u32 = 1;

/// A valid program: its ids are distinct, each refers to something in sight of the right kind, and no handler suspends.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Scenario {
    version: u32,
    body: Vec<Statement>,
}

impl Scenario {
    /// Makes a scenario of `body`, if that is valid.
    pub fn new(body: Vec<Statement>) -> Result<Scenario, Invalid> {
        names::check(&body)?;
        Ok(Scenario { version: VERSION, body })
    }

    /// The statements of `runBlocking`, whose own job is [`Id::ROOT`].
    pub fn body(&self) -> &[Statement] {
        &self.body
    }

    /// Every statement, nested ones included, in the order of the text.
    pub fn statements(&self) -> Vec<&Statement> {
        blocks::flatten(&self.body)
    }

    /// Reads what [`to_json`](Self::to_json) writes.
    pub fn from_json(json: &str) -> Result<Scenario, Invalid> {
        serde_json::from_str(json).map_err(|fault| Invalid(fault.to_string()))
    }

    /// One line of JSON, with a version.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a scenario has only string keys")
    }
}

/// Why something is not a scenario.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(pub(crate) String);

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Invalid {}
