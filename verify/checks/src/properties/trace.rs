//! What was seen of one run: its events in order, and the state of every job at each.
//!
//! A *moment* is the number of an event. What is seen at it is the state just before that event.

use std::collections::BTreeMap;
use std::time::Duration;

use jobtree::{Exception, Phase};
use jobtree_spec::scenario::{Action, Handler, Id, JobKind, ScopeKind, Start};

pub type Moment = usize;

#[derive(Default)]
pub struct Trace {
    /// The virtual time at each moment. The last is at the end of the run, or long after a stall.
    pub times: Vec<Duration>,
    /// The moments at which a task has just left the event loop, so that no call is in progress.
    pub calm: Vec<Moment>,
    pub jobs: BTreeMap<Id, Life>,
    pub calls: BTreeMap<Id, Call>,
    pub reports: Vec<Reported>,
    /// The runs of completion handlers: whose, when, and with what.
    pub notices: Vec<(Id, Moment, Option<Exception>)>,
}

/// What the scenario's text says of a job.
#[derive(Clone, Copy)]
pub struct Plan {
    pub id: Id,
    pub kind: Kind,
    /// The job that it was to be a child of.
    pub wanted_parent: Option<Id>,
    /// The exception handler that its context should hold, and the statement that made it.
    pub handler: Option<(Id, Handler)>,
    pub unconfined: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Launch(Start),
    Async(Start),
    Scope(ScopeKind),
    Bodiless(JobKind),
}

/// A job, from when the scenario first had a handle to it.
pub struct Life {
    pub plan: Plan,
    /// The wanted parent, if that listed it as a child then.
    pub parent: Option<Id>,
    /// Its state at first, and each later one.
    pub states: Vec<State>,
    pub began: Option<Moment>,
    pub ended: Option<(Moment, Option<Exception>)>,
}

pub struct State {
    pub since: Moment,
    pub phase: Phase,
    /// The first cause, or the final exception.
    pub exception: Option<Exception>,
}

/// A statement that has run, without its blocks. None runs twice.
pub struct Call {
    pub id: Id,
    pub action: Action,
    /// The coroutine or scope in whose text it stands.
    pub caller: Id,
    pub made: Moment,
    /// `Ok(false)` is a false or a null.
    pub returned: Option<(Moment, Result<bool, Exception>)>,
}

pub struct Reported {
    pub at: Moment,
    /// The statement that made the handler, and the job that reported. None for the last resort.
    pub route: Option<(Id, Id)>,
    pub exception: Exception,
}

impl State {
    pub fn is_final(&self) -> bool {
        matches!(self.phase, Phase::Completed | Phase::Cancelled)
    }

    pub fn failure(&self) -> Option<&Exception> {
        self.exception.as_ref().filter(|exception| !exception.is_cancellation())
    }
}

impl Life {
    pub fn at(&self, moment: Moment) -> Option<&State> {
        self.states.iter().rfind(|state| state.since <= moment)
    }

    pub fn phase(&self, moment: Moment) -> Option<Phase> {
        self.at(moment).map(|state| state.phase)
    }

    pub fn exception(&self, moment: Moment) -> Option<&Exception> {
        self.at(moment)?.exception.as_ref()
    }

    pub fn is_cancelled(&self, moment: Moment) -> bool {
        self.exception(moment).is_some()
    }

    pub fn is_final(&self, moment: Moment) -> bool {
        self.at(moment).is_some_and(State::is_final)
    }

    /// Whether it exists and is not final.
    pub fn is_open(&self, moment: Moment) -> bool {
        self.at(moment).is_some_and(|state| !state.is_final())
    }

    pub fn last(&self) -> &State {
        self.states.last().expect("a job is looked at when it is first seen")
    }

    pub fn finished(&self) -> Option<&State> {
        self.states.iter().find(|state| state.is_final())
    }

    pub fn first_cancelled(&self) -> Option<&State> {
        self.states.iter().find(|state| state.exception.is_some())
    }

    pub fn has_ended(&self, moment: Moment) -> bool {
        self.ended.as_ref().is_some_and(|(ended, _)| *ended < moment)
    }

    pub fn is_scope(&self) -> bool {
        matches!(self.plan.kind, Kind::Scope(_))
    }

    pub fn is_supervisor(&self) -> bool {
        matches!(
            self.plan.kind,
            Kind::Scope(ScopeKind::SupervisorScope) | Kind::Bodiless(JobKind::SupervisorJob)
        )
    }

    pub fn time_limit(&self) -> Option<Duration> {
        match self.plan.kind {
            Kind::Scope(ScopeKind::WithTimeout(millis) | ScopeKind::WithTimeoutOrNull(millis)) => {
                Some(Duration::from_millis(millis.into()))
            }
            _ => None,
        }
    }
}

impl Call {
    pub fn thrown(&self) -> Option<&Exception> {
        self.returned.as_ref()?.1.as_ref().err()
    }

    pub fn answer(&self) -> Option<bool> {
        self.returned.as_ref()?.1.as_ref().ok().copied()
    }

    pub fn returned_at(&self) -> Option<Moment> {
        Some(self.returned.as_ref()?.0)
    }
}

impl Trace {
    pub fn job(&self, id: Id) -> &Life {
        &self.jobs[&id]
    }

    pub fn parent(&self, job: &Life) -> Option<&Life> {
        job.parent.map(|parent| self.job(parent))
    }

    pub fn children(&self, job: &Life) -> impl Iterator<Item = &Life> {
        self.jobs.values().filter(move |child| child.parent == Some(job.plan.id))
    }

    pub fn has_open_child(&self, job: &Life, moment: Moment) -> bool {
        self.children(job).any(|child| child.is_open(moment))
    }

    /// The calm moments from this one on.
    pub fn calm_from(&self, moment: Moment) -> impl Iterator<Item = Moment> {
        self.calm.iter().copied().filter(move |calm| *calm >= moment)
    }

    /// When a timeout scope's time is up.
    pub fn deadline(&self, scope: &Life) -> Option<Duration> {
        Some(scope.time_limit()? + self.times[self.calls[&scope.plan.id].made])
    }

    /// The instances among the jobs: `judge` gives `None` where the premise is not met.
    pub fn each_job(&self, judge: impl Fn(&Life) -> Option<bool>) -> Vec<super::Instance> {
        self.jobs.values().filter_map(|job| Some((Some(job.plan.id), judge(job)?))).collect()
    }

    /// The same among the calls. `judge` is also given the caller.
    pub fn each_call(&self, judge: impl Fn(&Call, &Life) -> Option<bool>) -> Vec<super::Instance> {
        let instance = |call: &Call| Some((Some(call.id), judge(call, self.job(call.caller))?));
        self.calls.values().filter_map(instance).collect()
    }
}

/// With `?`, ends a judge whose premise is not met.
pub fn given(premise: bool) -> Option<()> {
    premise.then_some(())
}
