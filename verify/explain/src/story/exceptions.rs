//! Where each failure and timeout went.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use jobtree_eval::Landing;
use jobtree_spec::Law;
use jobtree_spec::coroutine::{CodeId, Entry, Event, Form, ScopeForm};
use jobtree_spec::job::{Effect, Exception, JobId, Source};
use serde::{Deserialize, Serialize};

use super::Remark;
use super::run::{Run, line_of};

/// The path that one exception took.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Route {
    /// Its class and message.
    pub exception: String,
    /// Where it went, in order.
    pub route: Vec<Remark>,
    /// What became of it in the end.
    pub fate: Fate,
    /// On the spec, whether it is a failure and not a timeout.
    #[serde(skip)]
    pub(super) is_failure: bool,
}

/// What became of an exception. If several things did, it is the last in this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fate {
    /// On real Kotlin: none of the program's own code got it, though the library's may have.
    Unseen,
    /// No `catch`, handler or caller got it.
    Dropped,
    /// A timeout that came too late to matter, or that another exception took the place of.
    Superseded,
    /// It is in the suppressed list of an exception that somebody got, or is its cause.
    Suppressed,
    /// A `catch` or `withTimeoutOrNull` got it.
    Caught,
    /// An exception handler got it.
    Handled,
    /// The last resort got it, or main threw it.
    Uncaught,
}

impl Fate {
    /// A word or two for it.
    pub fn words(self) -> &'static str {
        match self {
            Fate::Unseen => "not seen again",
            Fate::Dropped => "dropped",
            Fate::Superseded => "superseded",
            Fate::Suppressed => "suppressed",
            Fate::Caught => "caught",
            Fate::Handled => "reported to a handler",
            Fate::Uncaught => "uncaught",
        }
    }
}

struct Tracker<'a> {
    run: &'a Run<'a>,
    routes: IndexMap<Exception, Route>,
    /// The timeouts that have yet to leave their scopes. Their routes leave out what happens inside,
    /// since a `catch` there does not keep the timeout from the scope's caller.
    confined: HashMap<JobId, Exception>,
}

pub(super) fn routes(run: &Run) -> Vec<Route> {
    let mut tracker = Tracker { run, routes: IndexMap::new(), confined: HashMap::new() };
    let last_throws = last_throws(run);
    for (index, entry) in run.entries.iter().enumerate() {
        tracker.follow(index, entry, last_throws.contains(&index));
    }
    tracker.mark_carried();
    for (&exception, route) in tracker.routes.iter_mut().filter(|it| it.1.fate == Fate::Dropped) {
        route.route.extend(stranded(run, exception));
    }
    tracker.routes.into_values().collect()
}

/// The indices of the throws after which the same code does not rethrow the exception.
pub(super) fn last_throws(run: &Run) -> HashSet<usize> {
    let (mut last, mut latest, mut handed) = (HashSet::new(), HashMap::new(), HashSet::new());
    for (index, entry) in run.entries.iter().enumerate() {
        let Some((author, _)) = entry.code else { continue };
        let is_handed_anew = handed.remove(&author);
        match entry.event {
            Event::Continues(..) | Event::Fetched(_) => drop(handed.insert(author)),
            Event::Thrown(exception, ..) => {
                let earlier = latest.insert((author, exception), index);
                if let Some(earlier) = earlier.filter(|_| !is_handed_anew) {
                    last.remove(&earlier);
                }
                last.insert(index);
            }
            _ => {}
        }
    }
    last
}

/// The job that still has the exception when the run is over, if one does.
fn stranded(run: &Run, exception: Exception) -> Option<Remark> {
    let holds = |&job: &JobId| {
        let job = run.world.tree().get(job);
        job.is_some_and(|job| !job.phase.is_final() && job.causes.contains(&exception))
    };
    let job = run.jobs().find(holds).filter(|_| exception.is_failure())?;
    let until =
        if run.world.exit().is_some() { "is not final when main ends" } else { "never finishes" };
    Some(Remark::new(format!("stays in {}, which {until}", run.job(job)), run.line(job), Law::Job3))
}

impl Tracker<'_> {
    fn add(&mut self, identity: Exception, text: String, line: Option<u32>, law: Option<Law>) {
        let is_confined = self.confined.values().any(|&timeout| timeout == identity);
        if is_confined || !matches!(identity, Exception::Failure(_) | Exception::Timeout(_)) {
            return;
        }
        let exception = self.run.exception(identity);
        let is_failure = identity.is_failure();
        let route = Route { exception, route: Vec::new(), fate: Fate::Dropped, is_failure };
        let (route, remark) =
            (self.routes.entry(identity).or_insert(route), Remark::new(text, line, law));
        // A job offers its failure to its parent twice (`EXC-3`). The route lists that once.
        if !route.route.iter().rev().take(8).any(|known| *known == remark) {
            route.route.push(remark);
        }
    }

    fn settle(&mut self, exception: Exception, fate: Fate) {
        let is_confined = self.confined.values().any(|&timeout| timeout == exception);
        if let Some(route) = self.routes.get_mut(&exception).filter(|_| !is_confined) {
            route.fate = route.fate.max(fate);
        }
    }

    fn follow(&mut self, index: usize, entry: &Entry, is_last_throw: bool) {
        let (run, here) = (self.run, line_of(entry));
        match entry.event {
            Event::Thrown(exception, at, landing) => {
                if !self.routes.contains_key(&exception) {
                    self.add(
                        exception,
                        format!("thrown in {}", run.actor(entry)),
                        Some(at.line),
                        None,
                    );
                }
                if is_last_throw {
                    self.land(entry, exception, landing);
                }
            }
            Event::TimedOut(scope, timeout) => {
                let text = format!("made by the timer of {}", run.job(scope));
                self.add(timeout, text, Some(run.line(scope)), Some(Law::Can9));
                self.settle(timeout, Fate::Superseded);
                self.confined.insert(scope, timeout);
            }
            Event::Tree(job, effect) => self.follow_tree(entry, job, effect),
            Event::Continues(_, ref answer) => {
                let Some(on) = run.waited(index) else { return };
                if let Some(scope) = run.scope_in(on) {
                    self.leave_scope(scope, answer.as_ref().err().copied(), here);
                }
                if let Err(exception) = *answer {
                    let text = format!("thrown by {} in {}", run.call(on), run.actor(entry));
                    self.add(exception, text, here, on.iter().find_map(|awaited| awaited.law));
                }
            }
            Event::Fetched(job) => {
                if let Some(exception) = run.world.tree()[job].final_exception() {
                    let text = format!("thrown by {} in {}", run.job(job), run.actor(entry));
                    self.add(exception, text, here, None);
                }
            }
            Event::Replaced(job, Err(exception)) => {
                let text = format!("replaced by a cancellation on its way to {}", run.job(job));
                self.add(exception, text, Some(run.line(job)), Some(Law::Exc8));
            }
            Event::Suppressed(winner, exception) => {
                self.add(
                    exception,
                    format!("suppressed by {}", run.exception(winner)),
                    None,
                    entry.law,
                );
            }
            Event::Handled(exception, at) => {
                let text = "reported to the CoroutineExceptionHandler".to_owned();
                self.add(exception, text, Some(at.line), Some(Law::Exc6));
                self.settle(exception, Fate::Handled);
            }
            Event::LastResort(exception) => {
                let text = "reported to the thread's uncaught-exception handler".to_owned();
                self.add(exception, text, None, Some(Law::Exc7));
                self.settle(exception, Fate::Uncaught);
            }
            Event::Exited(Some(exception)) => {
                self.add(exception, "thrown out of main".to_owned(), None, None);
                self.settle(exception, Fate::Uncaught);
            }
            _ => {}
        }
    }

    /// Notes the `catch` or `finally` that an exception reaches, given that this code does not rethrow it.
    fn land(&mut self, entry: &Entry, exception: Exception, landing: Landing) {
        let may_be_in_finally = match entry.code {
            Some((CodeId::Body(job), _)) => !self.run.world.tree()[job].ended,
            _ => false,
        };
        match landing {
            Landing::Catch(at) => {
                let text = format!("caught by a `try` in {}", self.run.actor(entry));
                self.add(exception, text, Some(at.line), None);
                self.settle(exception, Fate::Caught);
            }
            Landing::Finally(at) if may_be_in_finally => {
                self.add(
                    exception,
                    "held up by a `finally` that never ends".to_owned(),
                    Some(at.line),
                    None,
                );
            }
            Landing::Finally(at) => {
                let text = "lost in a `finally` that throws or returns in its place".to_owned();
                self.add(exception, text, Some(at.line), Some(Law::Exc8));
            }
            Landing::Outside => {}
        }
    }

    /// A scope has returned or thrown. If its time had run out, notes what became of the timeout.
    fn leave_scope(&mut self, scope: JobId, thrown: Option<Exception>, line: Option<u32>) {
        let Some(timeout) = self.confined.remove(&scope) else { return };
        let is_result = self.run.world.tree()[scope].final_exception() == Some(timeout);
        let gives_null = matches!(self.run.form(scope), Form::Scope(ScopeForm::TimeoutOrNull(_)));
        if thrown == Some(timeout) {
            self.routes[&timeout].fate = Fate::Dropped;
        } else if is_result && gives_null && thrown.is_none() {
            self.add(timeout, "turned into null".to_owned(), line, Some(Law::Can10));
            self.settle(timeout, Fate::Caught);
        }
    }

    fn follow_tree(&mut self, entry: &Entry, job: JobId, effect: Effect) {
        let (run, name, line) = (self.run, self.run.job(job), Some(self.run.line(job)));
        let is_bodiless = matches!(run.form(job), Form::Bodiless(_));
        let (exception, text, line, law) = match effect {
            Effect::Cancelled(cause, source) | Effect::Recorded(cause, source) => match source {
                Source::Body if is_bodiless => (
                    cause,
                    format!("given to {name} by {}", run.actor(entry)),
                    line_of(entry),
                    Law::Job9,
                ),
                Source::Body if cause.is_failure() => {
                    (cause, format!("fails {name}"), line, Law::Exc1)
                }
                Source::Body if matches!(run.form(job), Form::Builder(..)) => (
                    cause,
                    format!("ends {name} as a cancellation, which goes no further"),
                    line,
                    Law::Can3,
                ),
                Source::Child(_) => {
                    (cause, format!("goes up to its parent {name}"), line, Law::Exc4)
                }
                _ => return,
            },
            Effect::Ignored(failure, supervisor) => {
                let text = format!("does not cancel {}, a supervisor", run.job(supervisor));
                (failure, text, Some(run.line(supervisor)), Law::Exc5)
            }
            Effect::Held(failure) if run.world.tree()[job].kind.is_bare() => {
                (failure, format!("stops at {name}, which cannot report it"), line, Law::Exc4)
            }
            Effect::Held(failure) => {
                (failure, format!("kept by {name} for whoever awaits it"), line, Law::Exc4)
            }
            Effect::Dropped(failure) if entry.law == Some(Law::Job9) => {
                let text = format!("refused by {name}, which was already completed or cancelled");
                (failure, text, line_of(entry), Law::Job9)
            }
            Effect::Dropped(failure) => {
                (failure, format!("accepted by {name}, which cannot report it"), line, Law::Exc8)
            }
            _ => return,
        };
        self.add(exception, text, line, Some(law));
    }

    /// Marks as suppressed each exception that is the cause of, or is suppressed by, one that somebody got.
    /// The cause of a cancellation does not count (`EXC-8` d).
    fn mark_carried(&mut self) {
        let run = self.run;
        let mut suppressed = HashMap::<_, Vec<_>>::new();
        for entry in run.entries {
            if let Event::Suppressed(winner, loser) = entry.event {
                suppressed.entry(winner).or_default().push(loser);
            }
        }
        let seen = self.routes.iter().filter(|(_, route)| route.fate > Fate::Suppressed);
        let mut pending: Vec<_> = seen.map(|(&exception, _)| exception).collect();
        let mut visited: HashSet<_> = pending.iter().copied().collect();
        while let Some(carrier) = pending.pop() {
            let cause = run.model.cause(run.world, carrier).filter(|_| carrier.is_failure());
            let listed = run.world.tree().suppressed_by(carrier).iter();
            for &carried in
                listed.chain(suppressed.get(&carrier).into_iter().flatten()).chain(&cause)
            {
                if !visited.insert(carried) {
                    continue;
                }
                if Some(carried) == cause && self.routes.contains_key(&carried) {
                    self.add(
                        carried,
                        format!("becomes the cause of {}", run.exception(carrier)),
                        None,
                        None,
                    );
                }
                self.settle(carried, Fate::Suppressed);
                pending.push(carried);
            }
        }
    }
}
