//! Records calls, returns and events, without synchronising the threads that record them.

use std::any::Any;
use std::fmt::{self, Debug};
use std::marker::PhantomData;

use crate::clock::Clock;
use crate::driver::Point;
use crate::execution::{Execution, step, with};
use crate::trace::What;

/// What an entry of a history marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// An operation starts.
    Call,
    /// The thread's innermost operation ends.
    Return,
    /// Something happens at one instant, such as a handler running.
    Event,
}

/// One line of a history.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry<E> {
    /// The thread that recorded it. Set-up and tear-down are thread 0.
    pub thread: usize,
    /// What it marks.
    pub kind: Kind,
    /// What the harness recorded.
    pub value: E,
}

/// What was recorded in one execution, and which entries are known to precede which.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History<E> {
    entries: Vec<Entry<E>>,
    /// Under loom, for each entry, 1 + the index of each thread's last entry that happened before.
    causes: Option<Vec<Clock>>,
}

impl<E> History<E> {
    /// The entries in the order in which they ran.
    pub fn entries(&self) -> &[Entry<E>] {
        &self.entries
    }

    /// Whether it is ordered by happens-before, as under loom, and not by real time.
    pub fn has_weak_memory(&self) -> bool {
        self.causes.is_some()
    }

    /// Whether the entry at `earlier` is bound to come before the one at `later`: in real time
    /// under shuttle, and by happens-before under loom, where a load may be stale.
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

/// Records a history of `E`s, which must be plain data, with no checked primitive inside.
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

impl<E: Clone + Debug + 'static> Recorder<E> {
    /// A handle on the current execution's history of `E`s.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records that this thread starts an operation.
    pub fn call(self, value: E) {
        with(|execution| match execution.is_solo() {
            true => execution.record(Kind::Call, Box::new(value)),
            false => execution.me().calls.push(Box::new(value)),
        });
    }

    /// Records that this thread's operation has ended.
    pub fn ret(self, value: E) {
        if with(|execution| !execution.me().calls.is_empty()) {
            step(Point::Local, |_| ());
        }
        with(|execution| execution.record(Kind::Return, Box::new(value)));
    }

    /// Records an instant, as a step of its own.
    pub fn event(self, value: E) {
        step(Point::Local, |execution| execution.record(Kind::Event, Box::new(value)));
    }

    /// All that has been recorded so far.
    pub fn history(self) -> History<E> {
        with(|execution| {
            let mut entries = Vec::with_capacity(execution.records.len());
            let mut clocks = Vec::new();
            for Record { thread, kind, value, happened } in &execution.records {
                if let Some(value) = (&**value as &dyn Any).downcast_ref::<E>() {
                    entries.push(Entry { thread: *thread, kind: *kind, value: value.clone() });
                    clocks.extend(execution.is_on_loom().then_some((*thread, *happened)));
                }
            }
            History { entries, causes: execution.is_on_loom().then(|| causes(&clocks)) }
        })
    }
}

/// Restates clocks in terms of entries, so that equal orders make equal histories.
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

pub(crate) trait Value: Any + Debug {}

impl<T: Any + Debug> Value for T {}

pub(crate) struct Record {
    thread: usize,
    kind: Kind,
    value: Box<dyn Value>,
    happened: Clock,
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Call => "CALL",
            Kind::Return => "RETURN",
            Kind::Event => "EVENT",
        };
        write!(f, "{kind} {:?}", self.value)
    }
}

impl Execution {
    fn record(&mut self, kind: Kind, value: Box<dyn Value>) {
        if let Some(footprint) = self.footprint() {
            footprint.calls |= kind != Kind::Return;
            footprint.returns |= kind != Kind::Call;
        }
        self.note(None, What::Record(self.records.len()));
        // A thread's time moves on at each release, so only later releases carry this one.
        let happened = self.me().view.happened;
        self.records.push(Record { thread: self.current, kind, value, happened });
    }

    pub fn record_pending_calls(&mut self) {
        for call in std::mem::take(&mut self.me().calls) {
            self.record(Kind::Call, call);
        }
    }
}
