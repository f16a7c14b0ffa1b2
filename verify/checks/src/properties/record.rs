//! Keeps a [`Trace`] of a scenario while the conformance adapter runs it.
//!
//! It watches jobs by reading their flags, and so adds no handler that could change the run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jobtree::{Exception, Job};
use jobtree_adapter::Observation;
use jobtree_spec::scenario::{
    Action, Dispatcher, Id, Parent, Receiver, Scenario, ScopeKind, Start, Statement,
};

use super::trace::{Call, Declared, JobTrace, Kind, Moment, Reported, State, Trace};

/// What the run showed, unless a completion handler threw: after that, `JOB-8` voids most laws.
pub fn trace_of(scenario: &Scenario) -> Option<Trace> {
    let mut recorder = Recorder::default();
    let kind = Kind::Scope(ScopeKind::CoroutineScope);
    let root =
        Declared { id: Id::ROOT, kind, wanted_parent: None, handler: None, unconfined: false };
    recorder.declared.insert(Id::ROOT, root);
    recorder.read_text(Id::ROOT, scenario.body());

    let recorder = Arc::new(Mutex::new(recorder));
    let shared = recorder.clone();
    jobtree_adapter::run(scenario, move |observation| {
        let left_over = shared.lock().expect("recording does not panic").record(observation);
        // A suspended coroutine would keep its tree alive.
        left_over.values().for_each(|job| drop(Exception::catch(|| job.cancel())));
    });
    let recorder = std::mem::take(&mut *recorder.lock().expect("recording does not panic"));
    (!recorder.handler_threw).then_some(recorder.trace)
}

#[derive(Default)]
struct Recorder {
    declared: BTreeMap<Id, Declared>,
    /// The statements that have yet to run, each with the coroutine or scope that it stands in.
    pending: BTreeMap<Id, (Action, Id)>,
    /// The statements that have returned false or null.
    answered_no: Vec<Id>,
    jobs: BTreeMap<Id, Job>,
    started: Option<Instant>,
    trace: Trace,
    handler_threw: bool,
    has_ended: bool,
}

impl Recorder {
    /// Notes what the text says of each statement in a block of `caller`, and of the job that it makes.
    fn read_text(&mut self, caller: Id, block: &[Statement]) {
        for Statement { id, action } in block {
            self.pending.insert(*id, (without_blocks(action), caller));
            let declared = self.declare(*id, action, caller);
            self.declared.extend(declared.map(|declared| (*id, declared)));
            let inner = declared.map_or(caller, |declared| declared.id);
            action.blocks().into_iter().for_each(|block| self.read_text(inner, block));
        }
    }

    /// The job that a statement makes, if it makes one.
    fn declare(&self, id: Id, action: &Action, caller: Id) -> Option<Declared> {
        let (kind, receiver) = match action {
            Action::Launch(coroutine) => (Kind::Launch(coroutine.start), coroutine.on),
            Action::Async(coroutine) => (Kind::Async(coroutine.start), coroutine.on),
            Action::Scope { kind, .. } => (Kind::Scope(*kind), Receiver::Current),
            Action::NewJob { kind, parent: Some(parent) } => {
                let (kind, wanted_parent) = (Kind::Bodiless(*kind), Some(*parent));
                return Some(Declared {
                    id,
                    kind,
                    wanted_parent,
                    handler: None,
                    unconfined: false,
                });
            }
            Action::NewJob { kind, parent: None } => (Kind::Bodiless(*kind), Receiver::Global),
            _ => return None,
        };
        let outer = match receiver {
            Receiver::Current => Some(self.declared[&caller]),
            Receiver::Enclosing(scope) => Some(self.declared[&scope]),
            Receiver::Global => None,
        };
        let added = action.context().unwrap_or_default();
        let wanted_parent = match added.parent {
            None => outer.map(|outer| outer.id),
            Some(Parent::Job(parent)) => Some(parent),
            Some(Parent::NonCancellable) => None,
        };
        let handler = added.handler.map(|then| (id, then)).or(outer.and_then(|it| it.handler));
        let unconfined = match added.dispatcher {
            Some(dispatcher) => dispatcher == Dispatcher::Unconfined,
            None => outer.is_some_and(|outer| outer.unconfined),
        };
        Some(Declared { id, kind, wanted_parent, handler, unconfined })
    }

    /// Adds to the trace. At the end of the run it gives up its jobs.
    fn record(&mut self, observation: Observation) -> BTreeMap<Id, Job> {
        match observation {
            _ if self.has_ended => {}
            Observation::Began(id) => {
                let (action, caller) = self.pending.remove(&id).expect("no statement runs twice");
                let made = self.next_moment(false);
                self.trace.calls.insert(id, Call { id, action, caller, made, returned: None });
            }
            Observation::Answered(id, value) => {
                self.answered_no.extend((value.is_null() || *value == false).then_some(id));
            }
            Observation::Ended(id, thrown) => {
                let call = &self.trace.calls[&id];
                let left_the_queue = thrown.is_none()
                    && !self.declared[&call.caller].unconfined
                    && matches!(call.action, Action::Yield | Action::Delay { millis: 1.. });
                let result = thrown.cloned().map_or(Ok(!self.answered_no.contains(&id)), Err);
                let returned = Some((self.next_moment(left_the_queue), result));
                self.trace.calls.entry(id).and_modify(|call| call.returned = returned);
            }
            Observation::Made(id, job) => self.watch(id, job),
            Observation::BodyBegan(id, job) => {
                self.watch(id, job);
                let Declared { kind, unconfined, .. } = self.declared[&id];
                let left_the_queue = matches!(kind, Kind::Launch(start) | Kind::Async(start)
                    if start != Start::Undispatched && !unconfined);
                self.job(id).began = Some(self.next_moment(left_the_queue));
            }
            Observation::BodyEnded(id, thrown) => {
                self.job(id).ended = Some((self.next_moment(false), thrown.cloned()));
            }
            Observation::Completed { by, job, exception } => {
                self.job(job).ended = Some((self.trace.calls[&by].made, exception.cloned()));
            }
            Observation::HandlerCalled(id, exception) => {
                let at = self.next_moment(false);
                self.trace.handler_runs.push((id, at, exception.cloned()));
            }
            Observation::HandlerThrew => self.handler_threw = true,
            Observation::Handled(handler, job, exception) => {
                let reporter = self.jobs.iter().find(|(_, known)| Some(*known) == job);
                // No property expects a report from the root, so one from an unknown job cannot pass.
                let reporter = reporter.map_or(Id::ROOT, |(id, _)| *id);
                self.report(Some((handler, reporter)), exception);
            }
            Observation::Uncaught(exception) => self.report(None, exception),
            Observation::RunEnded { hung } => {
                let end = self.next_moment(true);
                if hung {
                    self.trace.times[end] = Duration::MAX;
                }
                self.has_ended = true;
                return std::mem::take(&mut self.jobs);
            }
        }
        BTreeMap::new()
    }

    /// Begins a new moment, and notes the state of each job that has changed.
    fn next_moment(&mut self, is_quiescent: bool) -> Moment {
        let (since, now) = (self.trace.times.len(), jobtree::now());
        self.trace.times.push(now - *self.started.get_or_insert(now));
        self.trace.quiescent.extend(is_quiescent.then_some(since));
        for (seen, job) in self.trace.jobs.values_mut().zip(self.jobs.values()) {
            let (phase, exception) = (job.phase(), job.exception());
            if seen.states.last().is_none_or(|it| (it.phase, &it.exception) != (phase, &exception))
            {
                seen.states.push(State { since, phase, exception });
            }
        }
        since
    }

    /// Starts to watch a job, unless it is watched already.
    fn watch(&mut self, id: Id, job: &Job) {
        let declared = self.declared[&id];
        let lists_it = |parent: &Id| self.jobs[parent].children().contains(job);
        self.trace.jobs.entry(id).or_insert_with(|| {
            let parent = declared.wanted_parent.filter(lists_it);
            JobTrace { declared, parent, states: Vec::new(), began: None, ended: None }
        });
        self.jobs.insert(id, job.clone());
    }

    fn job(&mut self, id: Id) -> &mut JobTrace {
        self.trace.jobs.get_mut(&id).expect("a job is watched before its body runs")
    }

    fn report(&mut self, route: Option<(Id, Id)>, exception: &Exception) {
        let at = self.next_moment(false);
        self.trace.reports.push(Reported { at, route, exception: exception.clone() });
    }
}

/// No property is about the call of a builder or a `try`, so those become a plain `Print`.
fn without_blocks(action: &Action) -> Action {
    match *action {
        Action::Launch(_) | Action::Async(_) | Action::Try { .. } => Action::Print,
        Action::Scope { kind, .. } => Action::Scope { kind, body: Vec::new() },
        Action::OnCompletion { job, .. } => Action::OnCompletion { job, body: Vec::new() },
        _ => action.clone(),
    }
}
