//! Lanes, which let the one event loop of virtual time simulate many dispatchers.
//!
//! Each simulated dispatcher has a lane, with one *place* for each thread that the real dispatcher
//! could use. A task that blocks holds a place. While all of a lane's places are held, its other
//! entries wait.

use std::collections::{BTreeMap, VecDeque};
use std::iter;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Entry;
use crate::sys::AtomicU64;
use crate::time::Moment;

/// One simulated dispatcher's share of an event loop. Clones are equal.
#[derive(Clone)]
pub(crate) struct Lane(Option<Arc<Places>>);

struct Places {
    count: usize,
    kind: Kind,
    /// For a view of a view, the lane of the view beneath. A task takes a place in both.
    outer: Lane,
    /// For a `run_blocking`, the latest [`Moment`] at which it took an entry or was sent a task. Only
    /// the loop's thread uses it.
    last_look: Option<AtomicU64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Pool,
    EventLoop,
    /// An event loop that a nested `run_blocking` shares.
    RunBlocking,
    /// A limited view. Its entries keep their order with those of the outermost view in its chain,
    /// whose lane has this address. `None` if it is the outermost.
    View(Option<usize>),
}

impl Lane {
    /// The lane with no limit, whose entries may be shuffled. A loop on the real clock has no
    /// other.
    pub(in crate::dispatcher) const PLAIN: Lane = Lane(None);

    fn new(count: usize, kind: Kind, outer: Lane) -> Self {
        let last_look = (kind == Kind::RunBlocking).then(|| AtomicU64::new(0));
        Self(Some(Arc::new(Places { count, kind, outer, last_look })))
    }

    pub(in crate::dispatcher) fn of_event_loop() -> Self {
        Self::new(1, Kind::EventLoop, Self::PLAIN)
    }

    pub(in crate::dispatcher) fn of_run_blocking() -> Self {
        Self::new(1, Kind::RunBlocking, Self::PLAIN)
    }

    pub(in crate::dispatcher) fn of_pool(threads: usize) -> Self {
        Self::new(threads, Kind::Pool, Self::PLAIN)
    }

    /// A view of IO is outside IO's limit, and one with no lower limit is its base (`DISP-8`).
    pub(in crate::dispatcher) fn view(&self, limit: usize) -> Self {
        match self.0.as_deref() {
            None | Some(Places { kind: Kind::Pool, .. }) => {
                Self::new(limit, Kind::View(None), Self::PLAIN)
            }
            Some(places) if places.count <= limit => self.clone(),
            Some(_) => Self::new(limit, Kind::View(self.order()), self.clone()),
        }
    }

    pub(super) fn is_of_run_blocking(&self) -> bool {
        self.0.as_ref().is_some_and(|places| places.kind == Kind::RunBlocking)
    }

    /// Notes that a loop of its own would have looked for due timers at this moment (`DISP-2`).
    pub(super) fn note_look(&self, moment: impl FnOnce() -> Moment) {
        if let Some(last_look) = self.last_look() {
            last_look.store(moment().0.max(last_look.load(Relaxed)), Relaxed);
        }
    }

    /// Whether such a look has found a timer with this deadline.
    pub(super) fn has_noticed(&self, deadline: Moment) -> bool {
        self.last_look().is_some_and(|last_look| deadline.0 <= last_look.load(Relaxed))
    }

    fn last_look(&self) -> Option<&AtomicU64> {
        self.0.as_ref()?.last_look.as_ref()
    }

    /// A key for shuffling: entries whose lanes have the same key keep their order. `None` allows
    /// any order.
    pub(super) fn order(&self) -> Option<usize> {
        match self.0.as_ref()?.kind {
            Kind::Pool => None,
            Kind::EventLoop | Kind::RunBlocking | Kind::View(None) => Some(self.address()),
            Kind::View(outermost) => outermost,
        }
    }

    fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |places| Arc::as_ptr(places).addr())
    }

    /// This lane and those around it, each with its number of places.
    fn limits(&self) -> impl Iterator<Item = (&Lane, usize)> {
        iter::successors(Some(self), |lane| Some(&lane.0.as_ref()?.outer))
            .filter_map(|lane| Some((lane, lane.0.as_ref()?.count)))
    }
}

impl PartialEq for Lane {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Drop for Places {
    /// Drops a chain of views in a loop, as recursion could overflow the stack.
    fn drop(&mut self) {
        while let Some(mut outer) = self.outer.0.take().and_then(Arc::into_inner) {
            self.outer.0 = outer.outer.0.take();
        }
    }
}

/// The held places and waiting entries of each lane that has any, by the lane's address. Whoever
/// holds a place or waits also keeps the lane alive.
#[derive(Default)]
pub(super) struct Holds(BTreeMap<usize, Held>);

#[derive(Default)]
struct Held {
    places: usize,
    waiting: VecDeque<(Entry, Lane)>,
}

impl Holds {
    pub(super) fn hold(&mut self, lane: &Lane) {
        lane.limits().for_each(|(lane, _)| self.0.entry(lane.address()).or_default().places += 1);
    }

    /// Frees a place. Returns the lanes in which an entry was waiting for it.
    pub(super) fn release(&mut self, lane: &Lane) -> Vec<Lane> {
        let is_awaited = |lane: &&Lane| {
            self.change(lane, |held| {
                held.places -= 1;
                !held.waiting.is_empty()
            })
        };
        lane.limits().map(|(lane, _)| lane).filter(is_awaited).cloned().collect()
    }

    /// The innermost lane that has no place left for an entry of `lane`.
    pub(super) fn full<'l>(&self, lane: &'l Lane) -> Option<&'l Lane> {
        let is_full = |(lane, count): &(&Lane, usize)| {
            self.0.get(&lane.address()).is_some_and(|held| held.places >= *count)
        };
        lane.limits().take_while(|_| !self.0.is_empty()).find(is_full).map(|(lane, _)| lane)
    }

    /// Gives the entry back if it has a place, and else keeps it waiting.
    pub(super) fn admit(&mut self, entry: Entry, lane: Lane) -> Option<(Entry, Lane)> {
        let outruns = matches!(&entry, Entry::Timer(timer) if timer.outruns_sleep());
        let Some(full) = self.full(&lane).filter(|_| !outruns).cloned() else {
            return Some((entry, lane));
        };
        self.change(&full, |held| held.waiting.push_back((entry, lane)));
        None
    }

    /// The oldest entry that waits for a place in `lane`.
    pub(super) fn take_waiting(&mut self, lane: &Lane) -> Option<(Entry, Lane)> {
        self.change(lane, |held| held.waiting.pop_front())
    }

    fn change<T>(&mut self, lane: &Lane, change: impl FnOnce(&mut Held) -> T) -> T {
        let held = self.0.entry(lane.address()).or_default();
        let result = change(held);
        if held.places == 0 && held.waiting.is_empty() {
            self.0.remove(&lane.address());
        }
        result
    }
}
