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
    /// The virtual time at each moment. The last moment is the end of the run, or never if it hangs.
    pub times: Vec<Duration>,
    /// The moments at which a task has just left the event loop, so that no call is in progress.
    pub quiescent: Vec<Moment>,
    pub jobs: BTreeMap<Id, JobTrace>,
    pub calls: BTreeMap<Id, Call>,
    pub reports: Vec<Reported>,
    /// The runs of completion handlers: whose, when, and with what.
    pub handler_runs: Vec<(Id, Moment, Option<Exception>)>,
}

/// What the scenario's text says of a job, whatever the runtime makes of it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub id: Id,
    pub kind: Kind,
    /// The job that the text makes its parent. That job may refuse it.
    pub wanted_parent: Option<Id>,
    /// The exception handler that its context should hold: which statement made that, and what it does.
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

/// What was seen of one job, from when the scenario first had a handle to it.
pub struct JobTrace {
    pub declared: Declared,
    /// The wanted parent, if that listed this job among its children when this job was first seen.
    pub parent: Option<Id>,
    /// Its state at first, and each later one.
    pub states: Vec<State>,
    /// When its body began.
    pub began: Option<Moment>,
    /// When its body ended or a call completed it, and with which exception.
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
    /// When it returned or threw. `Ok(false)` means that it returned false or null.
    pub returned: Option<(Moment, Result<bool, Exception>)>,
}

/// An exception that reached an exception handler or the last resort.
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

impl JobTrace {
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
        matches!(self.declared.kind, Kind::Scope(_))
    }

    pub fn is_supervisor(&self) -> bool {
        matches!(
            self.declared.kind,
            Kind::Scope(ScopeKind::SupervisorScope) | Kind::Bodiless(JobKind::SupervisorJob)
        )
    }

    pub fn time_limit(&self) -> Option<Duration> {
        match self.declared.kind {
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
    pub fn job(&self, id: Id) -> &JobTrace {
        &self.jobs[&id]
    }

    pub fn parent(&self, job: &JobTrace) -> Option<&JobTrace> {
        job.parent.map(|parent| self.job(parent))
    }

    pub fn children(&self, job: &JobTrace) -> impl Iterator<Item = &JobTrace> {
        self.jobs.values().filter(move |child| child.parent == Some(job.declared.id))
    }

    pub fn has_open_child(&self, job: &JobTrace, moment: Moment) -> bool {
        self.children(job).any(|child| child.is_open(moment))
    }

    /// The quiescent moments from this one on.
    pub fn quiescent_from(&self, moment: Moment) -> impl Iterator<Item = Moment> {
        self.quiescent.iter().copied().filter(move |quiescent| *quiescent >= moment)
    }

    /// When a timeout scope's time is up.
    pub fn deadline(&self, scope: &JobTrace) -> Option<Duration> {
        Some(scope.time_limit()? + self.times[self.calls[&scope.declared.id].made])
    }

    /// The instances among the jobs: `judge` gives `None` where the premise is not met.
    pub fn each_job(&self, judge: impl Fn(&JobTrace) -> Option<bool>) -> Vec<super::Instance> {
        self.jobs.values().filter_map(|job| Some((Some(job.declared.id), judge(job)?))).collect()
    }

    /// The same among the calls. `judge` is also given the caller.
    pub fn each_call(
        &self,
        judge: impl Fn(&Call, &JobTrace) -> Option<bool>,
    ) -> Vec<super::Instance> {
        let instance = |call: &Call| Some((Some(call.id), judge(call, self.job(call.caller))?));
        self.calls.values().filter_map(instance).collect()
    }
}

/// With `?`, ends a judge whose premise is not met.
pub fn given(premise: bool) -> Option<()> {
    premise.then_some(())
}
