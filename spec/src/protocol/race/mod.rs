//! Races of Job operations on real threads, and what an adapter saw of them.

mod call;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use call::{Call, Kind};

use super::Exception;
use crate::scenario::{Feature, Features, Invalid};

const VERSION: u32 = 1;

/// The most threads in a race.
pub const MAX_THREADS: usize = 4;
/// The most calls that one of them makes. The judge's time is exponential in these.
pub const MAX_CALLS: usize = 8;

/// Calls that race on real threads.
///
/// In each round one thread makes the calls of `setup`, then each of `threads` runs on a thread of
/// its own, all at once, and when they are done one thread makes the calls of `finish`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Race {
    version: u32,
    /// How often it is run.
    pub rounds: u32,
    /// The calls before the race.
    pub setup: Vec<Call>,
    /// The calls of each racing thread.
    pub threads: Vec<Vec<Call>>,
    /// The calls after the race.
    pub finish: Vec<Call>,
}

/// What each thread saw in some rounds. No order between the racing threads is recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// How many rounds went like this.
    pub rounds: u32,
    /// The events before the race.
    pub setup: Vec<Event>,
    /// Those of each racing thread.
    pub threads: Vec<Vec<Event>>,
    /// Those after the race.
    pub finish: Vec<Event>,
}

/// What a thread saw. The exceptions here leave out what they suppress.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Event {
    /// Its innermost call ended with no result.
    Done,
    /// That call returned a boolean.
    Returned(bool),
    /// `children` returned.
    Children(Vec<u8>),
    /// `exceptions` returned.
    Exceptions(Vec<Exception>),
    /// That call threw.
    Threw(Exception),
    /// It dispatched this lazy coroutine.
    Started(u8),
    /// It began to run a handler.
    Fired {
        /// The handler.
        handler: u8,
        /// What it was given.
        exception: Option<Exception>,
    },
    /// It called a coroutine's exception handler.
    Reported {
        /// The coroutine.
        job: u8,
        /// What the handler was given.
        exception: Exception,
    },
}

impl Race {
    /// Makes a race, if it is valid.
    pub fn new(
        rounds: u32,
        setup: Vec<Call>,
        threads: Vec<Vec<Call>>,
        finish: Vec<Call>,
    ) -> Result<Race, Invalid> {
        let race = Race { version: VERSION, rounds, setup, threads, finish };
        race.check().map(|()| race)
    }

    /// Every call, with those in handlers.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let outer = self.setup.iter().chain(self.threads.iter().flatten()).chain(&self.finish);
        outer.flat_map(|call| std::iter::once(call).chain(call.body()))
    }

    /// The features that it needs.
    pub fn features(&self) -> Features {
        let needs = |call: &Call| match *call {
            Call::New { kind, lazy, .. } => [kind.feature(), lazy.then_some(Feature::Lazy)],
            Call::OnCancelling { .. } => [Some(Feature::OnCancelling), None],
            _ => [None, None],
        };
        self.calls().flat_map(needs).flatten().chain([Feature::Races]).collect()
    }

    /// Checks that every call can be made, however the race goes.
    pub fn check(&self) -> Result<(), Invalid> {
        if self.version != VERSION {
            let version = self.version;
            return Err(Invalid(format!("the race has version {version}, not {VERSION}")));
        }
        let is_small = self.threads.len() <= MAX_THREADS
            && self.threads.iter().all(|it| it.len() <= MAX_CALLS);
        if self.rounds == 0 || !is_small {
            return Err(Invalid(format!(
                "a race has a round or more, and at most {MAX_THREADS} threads of {MAX_CALLS} calls"
            )));
        }
        let mut made = Made::default();
        self.setup.iter().try_for_each(|call| made.admit(call, None))?;
        for (thread, calls) in self.threads.iter().enumerate() {
            calls.iter().try_for_each(|call| made.admit(call, Some(thread)))?;
        }
        made.is_over = true;
        self.finish.iter().try_for_each(|call| made.admit(call, None))
    }
}

/// A racing thread, or none for the set-up and the finish.
type Maker = Option<usize>;

/// What the calls so far have made, for checking that the next call is valid.
#[derive(Default)]
struct Made {
    /// Each with its maker, its kind and whether it is lazy.
    jobs: BTreeMap<u8, (Maker, Kind, bool)>,
    /// Each with its maker and its job.
    handlers: BTreeMap<u8, (Maker, u8)>,
    /// The coroutines that a racing thread ends.
    ended: Vec<u8>,
    is_over: bool,
}

impl Made {
    fn admit(&mut self, call: &Call, thread: Maker) -> Result<(), Invalid> {
        self.try_admit(call, thread).map_err(|why| {
            let call = serde_json::to_string(call).expect("a call is plain data");
            Invalid(format!("{call}: {why}"))
        })
    }

    fn try_admit(&mut self, call: &Call, thread: Maker) -> Result<(), &'static str> {
        let ensure = |holds: bool, why| holds.then_some(()).ok_or(why);
        let is_over = self.is_over;
        let sees = |maker: Maker| is_over || maker.is_none() || maker == thread;
        let job = |id| self.jobs.get(&id).copied().filter(|it| sees(it.0));
        let unseen = "no such job is in sight";
        if let Call::New { job: id, kind, parent, lazy } = *call {
            ensure(parent.is_none_or(|parent| job(parent).is_some()), unseen)?;
            ensure(!lazy || kind.is_coroutine(), "only a coroutine can be lazy")?;
            let earlier = self.jobs.insert(id, (thread, kind, lazy));
            return ensure(earlier.is_none(), "that number is taken");
        }
        let (_, kind, lazy) = job(call.job()).ok_or(unseen)?;
        let only_reads = call.body().iter().all(|it| it.reads_flag() && job(it.job()).is_some());
        ensure(only_reads, "a handler may only read the flags of jobs in sight")?;
        match *call {
            // Whether a lazy body runs at all depends on who cancels it, and when.
            Call::End { failure, .. } if lazy => {
                ensure(is_over && failure.is_none(), "a lazy body ends in the finish, normally")
            }
            Call::End { job, .. } if kind.is_coroutine() && thread.is_some() => {
                let is_first = !self.ended.contains(&job);
                self.ended.push(job);
                ensure(is_first, "a body cannot end twice at once")
            }
            Call::OnCompletion { job, handler, .. } | Call::OnCancelling { job, handler, .. } => {
                let earlier = self.handlers.insert(handler, (thread, job));
                ensure(earlier.is_none(), "that number is taken")
            }
            Call::Dispose { job, handler } => {
                let known = self.handlers.get(&handler);
                let is_known = known.is_some_and(|&(maker, on)| sees(maker) && on == job);
                ensure(is_known, "no such handler is in sight")
            }
            Call::Exceptions { .. } => {
                ensure(thread.is_none(), "a suppressed list is read only at rest")
            }
            _ => Ok(()),
        }
    }
}
