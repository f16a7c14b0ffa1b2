//! What an observer can record of a runtime's Job operations.

use super::{Effect, Exception, Failure, HandlerId, JobId, Op, Reply, Step, Tree};

/// An exception as an observer can describe it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Seen {
    /// One that the observer made, known by identity.
    Given(Exception),
    /// A cancellation that the runtime made, with its cause.
    Derived(Option<Box<Seen>>),
    /// The wrapper round what handlers threw, with its cause and then its suppressed list (`JOB-8`).
    Wrapper(Vec<Seen>),
    /// The failure of a job that came after its parent had completed (`RUST-11`).
    Refusal,
    /// None of those. The spec never shows one.
    Other(String),
}

/// Something that the runtime does for a job, in the middle of a call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Duty {
    /// It dispatches the lazy body.
    StartBody,
    /// It runs a handler.
    Fire(HandlerId, Option<Seen>),
    /// It calls the exception handler in the job's context.
    Report(Seen),
    /// It resumes the scope's caller.
    ResumeCaller,
}

/// One thing that a thread was seen to do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    /// It begins a call. After a [`Duty`], the call is nested in the one that is under way.
    Call(Op),
    /// Its innermost call ends.
    Return(Reply<Seen>),
    /// Its innermost call does something for a job.
    Duty(JobId, Duty),
    /// The handler that its innermost call is running throws.
    Throw(Exception),
}

/// The events of one execution, and which came before which.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct History {
    pub(super) threads: Vec<Vec<Entry>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    pub event: Event,
    /// For each thread, how many of its events come before this one.
    pub after: Vec<usize>,
}

impl History {
    /// Makes a history from events, each with its thread's number, listed in an order that they could
    /// have had. For `i < j`, `precedes(i, j)` says whether that order binds: always for real time,
    /// and for weak memory only if `i` happens before `j`. It always binds within a thread.
    pub fn new(events: &[(usize, Event)], precedes: impl Fn(usize, usize) -> bool) -> Self {
        let count = events.iter().map(|(thread, _)| thread + 1).max().unwrap_or(0);
        let mut threads = vec![Vec::new(); count];
        let mut indices = vec![Vec::new(); count];
        for (j, (thread, event)) in events.iter().enumerate() {
            let preceding = |earlier: &Vec<usize>| {
                earlier.iter().rposition(|&i| precedes(i, j)).map_or(0, |last| last + 1)
            };
            let after = indices.iter().map(preceding).collect();
            threads[*thread].push(Entry { event: event.clone(), after });
            indices[*thread].push(j);
        }
        Self { threads }
    }
}

impl Tree {
    /// How an observer would describe `exception`.
    pub fn describe(&self, exception: Exception) -> Seen {
        let cause = self.cause_of(exception).map(|cause| self.describe(cause));
        match exception {
            Exception::Derived { .. } => Seen::Derived(cause.map(Box::new)),
            Exception::Failure(Failure::Wrapper(..)) => {
                let suppressed = self.suppressed_by(exception).iter().map(|&e| self.describe(e));
                Seen::Wrapper(cause.into_iter().chain(suppressed).collect())
            }
            Exception::Failure(Failure::Refusal(_)) => Seen::Refusal,
            _ => Seen::Given(exception),
        }
    }

    /// What an observer sees of a step just taken.
    pub(super) fn observe(&self, step: Step) -> Option<Event> {
        let duty = match step.effect? {
            Effect::StartBody => Duty::StartBody,
            Effect::Fire(handler, cause) => Duty::Fire(handler, cause.map(|e| self.describe(e))),
            Effect::Report(exception) => Duty::Report(self.describe(exception)),
            Effect::ResumeCaller { .. } => Duty::ResumeCaller,
            _ => return None,
        };
        Some(Event::Duty(step.job, duty))
    }

    /// What an observer sees of a call's end.
    pub(super) fn observe_reply(&self, reply: &Reply) -> Event {
        Event::Return(match reply {
            Reply::Unit => Reply::Unit,
            Reply::Bool(answer) => Reply::Bool(*answer),
            Reply::Jobs(jobs) => Reply::Jobs(jobs.clone()),
            Reply::Exceptions(all) => {
                Reply::Exceptions(all.iter().map(|&e| self.describe(e)).collect())
            }
            Reply::Threw(exception) => Reply::Threw(self.describe(*exception)),
        })
    }
}
