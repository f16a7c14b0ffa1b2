//! The events that steps record, from which a run is explained.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Awaited, CodeId, Landmark, ThreadId};
use crate::Law;
use crate::job::{Effect, Exception, JobId, Phase};
use jobtree_eval::{Landing, Position, Value};

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The thread that did it. The clock has none.
    pub thread: Option<ThreadId>,
    /// The innermost code that the thread was running, and where that stood.
    pub code: Option<(CodeId, Position)>,
    /// The law that made it so, if one did.
    pub law: Option<Law>,
    /// What it was.
    pub event: Event,
}

/// What happened. Exceptions have the Job machine's names:
/// [`Model::details`](super::Model::details) says what they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The program wrote this.
    Printed(Arc<str>),
    /// The program used a shared variable or an atomic.
    Accessed {
        /// The variable's number.
        cell: u32,
        /// What it holds afterwards. A list or string is replaced by [`Value::opaque`].
        value: Value,
        /// Whether the step could change it.
        writes: bool,
    },
    /// A job was made: see [`Model::origin`](super::Model::origin).
    Made {
        /// The new job.
        job: JobId,
        /// The job of the enclosing scope, if an argument gave the new job another parent.
        displaced: Option<JobId>,
    },
    /// A job's flags changed, or it was just put in the tree.
    Became(JobId, Phase),
    /// A step of the Job machine had this effect.
    Tree(JobId, Effect),
    /// A body began.
    Began(JobId),
    /// A body was cancelled before it began, and none of it runs.
    Skipped(JobId),
    /// A coroutine made a suspending call, which ends with the first of these things.
    Waits(JobId, Vec<Awaited>),
    /// A coroutine's suspending call returned or threw.
    Continues(JobId, Result<Value, Exception>),
    /// A cancellation took the place of what was on its way to this coroutine.
    Replaced(JobId, Result<Value, Exception>),
    /// A body ended, or a `CompletableDeferred` was given a value.
    Ended(JobId, Result<Value, Exception>),
    /// The program read the result of this final deferred without waiting.
    Fetched(JobId),
    /// An exception was thrown within the program's code.
    Thrown(Exception, Position, Landing),
    /// The second exception was added to the suppressed list of the first.
    Suppressed(Exception, Exception),
    /// The exception handler written at this position got an exception.
    Handled(Exception, Position),
    /// The last resort got an exception.
    LastResort(Exception),
    /// Main ended, with this exception or none.
    Exited(Option<Exception>),
    /// The code began a `Thread.sleep` of so many milliseconds.
    Sleeps(i64),
    /// The clock moved on by so many milliseconds.
    Tick(i64),
    /// A test's own clock skipped so many.
    TestTick(i64),
    /// Timers that were set at these places went off at the same instant.
    Tie(Vec<Position>),
    /// A scope's time was up.
    TimedOut(JobId, Exception),
    /// Nobody got this element of a channel that has no hook.
    Lost(Landmark, Value, Loss),
}

/// How an element was lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Its receiver was cancelled after it was served.
    ReceiverCancelled,
    /// It was in the buffer of a channel that was cancelled.
    Discarded,
}

/// Collects the output and the events of steps.
#[derive(Clone, Debug)]
pub struct Log {
    /// What has been printed, piece by piece. The driver may take it away.
    pub printed: Vec<Arc<str>>,
    /// Where timers that tied were set. The driver may take it away.
    pub ties: Vec<Vec<Position>>,
    /// Every event, if they are wanted.
    pub entries: Option<Vec<Entry>>,
    /// How often each law has applied, in the order of [`Law::ALL`].
    pub fired: Vec<u64>,
    /// Steps taken, and instructions evaluated in units of comparable cost.
    pub effort: u64,
    /// The latest phase that the entries have given each job.
    pub(super) phases: BTreeMap<JobId, Phase>,
}

impl Log {
    /// A log that keeps no events.
    pub fn brief() -> Log {
        let (fired, phases) = (vec![0; Law::ALL.len()], BTreeMap::new());
        Log { printed: Vec::new(), ties: Vec::new(), entries: None, fired, effort: 0, phases }
    }

    /// A log that keeps every event.
    pub fn full() -> Log {
        Log { entries: Some(Vec::new()), ..Log::brief() }
    }
}
