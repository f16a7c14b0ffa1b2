//! What an adapter saw of a program.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::scenario::Id;

/// One run of a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// What its statements saw, in order.
    pub events: Vec<Event>,
    /// What reached the last resort (`EXC-7`), and then what the root threw.
    pub uncaught: Vec<Exception>,
    /// How it ended.
    pub end: Ending,
}

/// How a program ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The root returned.
    Returned,
    /// The root threw.
    Threw,
    /// The root is not final, no task is ready and no timer is set.
    Hung,
}

/// What one statement saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Event {
    /// The statement.
    pub at: Id,
    /// What it saw.
    #[serde(flatten)]
    pub sight: Sight,
}

/// An event is read by hand, since serde's `flatten` would not name a misspelt key.
impl TryFrom<Map<String, Value>> for Event {
    type Error = String;

    fn try_from(mut keys: Map<String, Value>) -> Result<Event, String> {
        let at = keys.remove("at").filter(|_| keys.len() == 1);
        let at = at.ok_or("an event has `at` and one other key")?;
        let read = || Ok(Event { at: Id::deserialize(at)?, sight: Sight::deserialize(keys)? });
        read().map_err(|error: serde_json::Error| error.to_string())
    }
}

/// What a statement can see.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Sight {
    /// `print`: whether the current job is active.
    Active(bool),
    /// `print_name`.
    Name(Option<String>),
    /// `print_context`: `job`, `name`, `handler` and `dispatcher`, as far as they are there.
    Context(Vec<String>),
    /// `inspect`.
    State {
        /// `isActive` (`JOB-1`).
        active: bool,
        /// `isCancelled`.
        cancelled: bool,
        /// `isCompleted`.
        completed: bool,
        /// How many children the job has. A portable runtime need not say.
        #[serde(default)]
        children: Option<usize>,
    },
    /// The result of a scope, `start`, `await`, `await_all`, `complete` or `complete_exceptionally`.
    Returned(Value),
    /// What a `try` caught.
    Caught(Exception),
    /// What a completion handler was given.
    Completed(Option<Exception>),
    /// What the exception handler that this builder made was given.
    Handled(Exception),
    /// How a call on a lock or a channel ended, if it gave no element.
    Status(Status),
    /// The element that a receive gave.
    Received(Id),
    /// The element that this channel's hook was given.
    Undelivered(Id),
    /// `select`.
    Selected {
        /// The index of the clause that won.
        clause: usize,
        /// The element or the deferred's value, if the clause gave one.
        value: Option<Id>,
    },
}

/// How a call on a lock or a channel ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It took effect.
    Done,
    /// A try would have had to wait.
    Failed,
    /// The channel is closed (`CHAN-3`).
    Closed,
    /// The lock took it for a misuse (`LOCK-3`, `LOCK-4`).
    Refused,
}

/// An exception, at the moment when it is seen. If its causes or suppressed exceptions lead back to
/// it, that second occurrence has no cause and suppresses nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// What it stands for.
    pub kind: ExceptionKind,
    /// `e7` or `shared` if the scenario made it.
    #[serde(default)]
    pub message: Option<String>,
    /// Its cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Box<Exception>>,
    /// What it suppresses, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suppressed: Vec<Exception>,
}

/// What an exception stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExceptionKind {
    /// A failure that the scenario made.
    Failure,
    /// A cancellation.
    Cancellation,
    /// The cancellation that a timeout makes (`CAN-9`).
    Timeout,
    /// The wrapper round what completion handlers threw (`JOB-8`).
    CompletionHandlerFailed,
    /// The wrapper round what an exception handler threw (`EXC-7`).
    ExceptionHandlerFailed,
    /// The internal error for a throw that cut short a body's end (`JOB-8`).
    Fatal,
    /// What `withContext` throws for a job that is still New (`CAN-7`).
    NotStarted,
    /// The wrapper round what a channel's hook threw (`CHAN-7`).
    HookFailed,
    /// The refusal of a send to a channel that was closed with no cause (`CHAN-3`).
    Closed,
    /// For a portable runtime, several exceptions thrown as one. They stand in `suppressed`.
    Group,
    /// Anything else.
    Other,
}
