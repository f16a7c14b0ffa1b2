//! The types in which requests to semaphores and channels, and their answers, are put.

use super::{Cell, Job, Value};

/// A call on a semaphore or a channel that never waits. It has one operand, which most calls ignore.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QueueCall {
    /// Takes a free permit for the operand, a mutex's owner. Answers a `Boolean`.
    TryAcquire,
    /// Answers a `Boolean`: false if the semaphore was at its limit.
    Release,
    /// Answers an `Int`: the free permits.
    Permits,
    /// Answers a list of the owners that hold a permit.
    Owners,
    /// `trySend` of the operand. Answers an [`Ending`].
    TrySend,
    /// `tryReceive`. Answers an [`Ending`].
    TryReceive,
    /// `close`, with the operand as its cause. Answers a `Boolean`.
    Close,
    /// `cancel`, likewise.
    Cancel,
    /// Answers a `Boolean`.
    IsClosedForSend,
    /// Answers a `Boolean`.
    IsClosedForReceive,
    /// Answers a `Boolean`.
    IsEmpty,
}

/// Which results of a closed channel are exceptions in Kotlin, and so outlast a cancellation (`CHAN-5`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Throws {
    /// `receive`.
    WhenClosed,
    /// `hasNext`.
    OnlyCause,
    /// `receiveCatching`.
    Never,
}

/// A call that may have to wait, alone or as a clause of a `select`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// Takes a permit for this owner.
    Acquire(Cell, Value),
    /// Sends this element.
    Send(Cell, Value),
    /// Receives an element.
    Receive(Cell, Throws),
    /// Waits until this job, which has been started, is final.
    Join(Job),
    /// Waits for so many milliseconds, which are more than zero.
    Timeout(i64),
}

/// How a call on a channel has ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// With this element, or `Unit`.
    Done(Value),
    /// A try would have had to wait.
    Failed,
    /// The channel is closed. A receive gets the cause or null, and a send the exception to throw.
    Closed(Value),
}

impl Ending {
    /// What the prelude reads: the index of the clause, the number of the variant, and its value.
    pub fn of_clause(self, index: usize) -> Value {
        let (variant, value) = match self {
            Ending::Done(value) => (0, value),
            Ending::Failed => (1, Value::Null),
            Ending::Closed(cause) => (2, cause),
        };
        Value::list([Value::Int(index as i32), Value::Int(variant), value])
    }

    /// The inverse of [`Self::of_clause`].
    pub fn read(answer: &Value) -> Option<(usize, Ending)> {
        let [Value::Int(index), Value::Int(variant), value] = answer.as_list().ok()?.items() else {
            return None;
        };
        let ending = match variant {
            0 => Ending::Done(value.clone()),
            1 => Ending::Failed,
            _ => Ending::Closed(value.clone()),
        };
        Some((*index as usize, ending))
    }
}

impl From<Ending> for Value {
    fn from(ending: Ending) -> Value {
        ending.of_clause(0)
    }
}
