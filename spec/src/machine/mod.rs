//! Shared objects as small-step machines, and the `judge` of what a runtime did with one.

mod judge;
#[cfg(test)]
mod tests;

use std::fmt::{self, Debug, Display, Formatter};
use std::hash::Hash;

pub use judge::judge;

use crate::Law;

/// The state of an object that threads share, and whose calls are made of atomic steps.
///
/// A call takes finitely many steps. One that waits has no [`choices`](Self::choices): it does not spin.
pub trait Machine: Clone + Debug + Eq + Hash {
    /// What a thread can ask for.
    type Op: Clone + Debug + Display + Eq + Hash;
    /// How an observer sees a call end. It prints as a verb phrase, such as "returns true".
    type Reply: Clone + Debug + Display + Eq;
    /// The caller's code that a step runs, such as a handler, or `Infallible` if no step does. That
    /// code may make calls of its own before the outer call takes its next step.
    type Callback: Clone + Debug + Display + Eq;
    /// What a callback can throw, or `Infallible`.
    type Thrown: Clone + Debug + Display + Eq;
    /// A call under way, with what it has left to do.
    type Call: Clone + Eq + Hash;

    /// A call that has taken no step yet, or `None` if nobody can ask for `op` in this state.
    fn begin(&self, op: &Self::Op) -> Option<Self::Call>;

    /// In how many ways the next step of an unfinished call can go: 0 while the call has to wait.
    fn choices(&self, _call: &Self::Call) -> usize {
        1
    }

    /// Takes the call's next step in one of those ways. Gives the law applied, and the callback run.
    fn step(&mut self, call: &mut Self::Call, choice: usize) -> (Law, Option<Self::Callback>);

    /// How the call ends, once it has no step left.
    fn reply(&self, call: &Self::Call) -> Option<Self::Reply>;

    /// The law that says what should have happened, where a history departs from this state.
    fn blame(&self, mismatch: &Mismatch<Self>) -> Law;

    /// Tells a call that its latest callback threw.
    fn throw(_call: &mut Self::Call, _thrown: &Self::Thrown) {}

    /// Shows a call the state after each step of any thread, for a read that is not atomic.
    fn watch(&self, _call: &mut Self::Call) {}

    /// Whether the call may end with `reply` now. A read that is not atomic may allow several.
    fn may_return(&self, call: &Self::Call, reply: &Self::Reply) -> bool {
        self.reply(call).as_ref() == Some(reply)
    }

    /// Whether a mismatch is only in a detail. Of two that come equally late, that one is reported.
    fn is_slight(_mismatch: &Mismatch<Self>) -> bool {
        false
    }
}

/// One thing that a thread was seen to do. A *history* is a list of these, each with its thread.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event<Op, Reply, Callback, Thrown> {
    /// The thread begins a call. After a callback, the call is nested in the one that is under way.
    Call(Op),
    /// Its innermost call ends.
    Return(Reply),
    /// Its innermost call runs a callback.
    Callback(Callback),
    /// That callback throws.
    Throw(Thrown),
}

/// The events of a machine.
pub type EventOf<M> = Event<
    <M as Machine>::Op,
    <M as Machine>::Reply,
    <M as Machine>::Callback,
    <M as Machine>::Thrown,
>;

/// A point at which a thread does something other than the machine does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch<M: Machine> {
    /// The thread's number.
    pub thread: usize,
    /// The call that the thread was in.
    pub during: Option<M::Op>,
    /// What the thread did, or `None` if its events stop in the middle of a call.
    pub seen: Option<EventOf<M>>,
    /// What the machine does instead, or `None` if it has no call there that can do anything.
    pub expected: Option<EventOf<M>>,
}

/// Why a history is impossible.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Impossible<M: Machine> {
    /// Where the interleaving that explains the most events goes wrong.
    pub mismatch: Mismatch<M>,
    /// The law that decides the matter there.
    pub law: Law,
}

impl<O: Display, R: Display, C: Display, T: Display> Display for Event<O, R, C, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Event::Call(op) => write!(f, "calls {op}"),
            Event::Return(reply) => reply.fmt(f),
            Event::Callback(callback) => callback.fmt(f),
            Event::Throw(thrown) => write!(f, "throws {thrown} from the handler"),
        }
    }
}

impl<M: Machine> Display for Impossible<M> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Mismatch { thread, during, seen, expected } = &self.mismatch;
        write!(
            f,
            "no interleaving of the spec gives this history. In the closest, thread {thread}"
        )?;
        if let Some(op) = during {
            write!(f, ", in {op},")?;
        }
        match seen {
            Some(seen) => write!(f, " {seen}")?,
            None => write!(f, " stops")?,
        }
        match expected {
            Some(expected) => write!(f, " where the spec {expected}"),
            None => write!(f, ", which the spec cannot do there"),
        }
    }
}

impl<M: Machine> std::error::Error for Impossible<M> {}
