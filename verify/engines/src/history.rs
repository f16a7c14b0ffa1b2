//! Records calls, returns and events, without synchronising the threads that record them.

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;

use crate::clock::Clock;
use crate::execution::{Intent, step, with};
use crate::model::record::{Kind, Record};
use crate::rewind;

/// One line of a history.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry<E> {
    /// The thread that recorded it. Set-up and tear-down are thread 0.
    pub thread: usize,
    /// What it marks.
    pub kind: Kind,
    /// What was recorded.
    pub value: E,
}

/// What was recorded in one execution, and which entries are known to precede which.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History<E> {
    entries: Vec<Entry<E>>,
    /// Only under weak memory. For each entry and each thread, 1 + the index of that thread's last
    /// entry that happened before, or 0 if none did.
    causes: Option<Vec<Clock>>,
}

impl<E> History<E> {
    /// The entries in the order in which they ran.
    pub fn entries(&self) -> &[Entry<E>] {
        &self.entries
    }

    /// Whether it is ordered by happens-before, as under weak memory, and not by real time.
    pub fn has_weak_memory(&self) -> bool {
        self.causes.is_some()
    }

    /// Whether the entry at `earlier` is bound to come before the one at `later`: in real time,
    /// or by happens-before under weak memory, where a load may be stale.
    ///
    /// The exhaustive search tries both orders of any two entries that can come either way, except
    /// two calls or two returns.
    pub fn precedes(&self, earlier: usize, later: usize) -> bool {
        match &self.causes {
            None => earlier < later,
            Some(causes) => earlier < usize::from(causes[later][self.entries[earlier].thread]),
        }
    }
}

/// Records a history of `E`s, which must be plain data, with no checked primitive inside. A search of
/// states tells two of them apart by what they feed to a hasher, so that must be all of their data.
///
/// A call is placed just before the operation's first step and a return just after its last.
/// Any other placement would order fewer operations, and so be easier to accept.
pub struct Recorder<E>(PhantomData<fn(E)>);

impl<E> Clone for Recorder<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Recorder<E> {}

impl<E> Default for Recorder<E> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<E: Clone + Debug + Hash + 'static> Recorder<E> {
    /// A handle on the current execution's history of `E`s.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records that this thread starts an operation.
    pub fn call(self, value: E) {
        with(|execution| match execution.is_solo() {
            true => execution.record(Kind::Call, Box::new(value)),
            false => execution.me().pending_calls.push(Box::new(value)),
        });
    }

    /// Records that this thread's operation has ended.
    pub fn ret(self, value: E) {
        // An operation that has taken no step gets an empty one, to place its call.
        if with(|execution| !execution.me().pending_calls.is_empty()) {
            step(Intent::Other, |_| ());
        }
        with(|execution| execution.record(Kind::Return, Box::new(value)));
    }

    /// Records an instant, as a step of its own.
    pub fn event(self, value: E) {
        step(Intent::Other, |execution| execution.record(Kind::Event, Box::new(value)));
    }

    /// All that has been recorded so far.
    pub fn history(self) -> History<E> {
        with(|execution| {
            rewind::for_thread(|| {
                let mut entries = Vec::with_capacity(execution.records.len());
                let mut clocks = execution.options.search.has_weak_memory().then(Vec::new);
                for Record { thread, kind, value, happened } in &execution.records {
                    if let Some(value) = (&**value as &dyn Any).downcast_ref::<E>() {
                        entries.push(Entry { thread: *thread, kind: *kind, value: value.clone() });
                        clocks.iter_mut().for_each(|clocks| clocks.push((*thread, *happened)));
                    }
                }
                History { entries, causes: clocks.as_deref().map(causes) }
            })
        })
    }
}

/// Turns each entry's thread and vector clock into [`History::causes`]. Unlike the clocks, those are
/// equal whenever the orders of the entries are.
fn causes(clocks: &[(usize, Clock)]) -> Vec<Clock> {
    let causes_of = |(later, (_, happened)): (usize, &(usize, Clock))| {
        let mut causes = Clock::default();
        for (earlier, &(thread, clock)) in clocks[..later].iter().enumerate() {
            if clock[thread] <= happened[thread] {
                causes[thread] = earlier as u16 + 1;
            }
        }
        causes
    };
    clocks.iter().enumerate().map(causes_of).collect()
}
