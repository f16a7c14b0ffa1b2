//! What one call still owes the rest of the tree.
//!
//! Each transition of a job is one exchange, and leaves its winner with duties: walk the list, tell the
//! parent, finish. Kotlin does them by recursion. Here they go on an explicit stack, which gives
//! the same depth-first order with constant native stack (`CAN-1`, `RUST-7`).

use std::ptr::NonNull;

use super::causes::{Stop, cancellation_for_child, climbs};
use super::list::Cause;
use super::listener::{Notice, Trigger};
use super::node::{Class, Entry};
use super::record::Detached;
use super::state::{Phase, Stage, State};
use super::{Job, Shield};
use crate::exception::{Exception, ExceptionKind, Result};
use crate::semantics::Safeguard;

enum Duty {
    /// Tell the children and listeners of a job.
    Walk(Walk),
    /// Offer a child's first cause to this parent (`EXC-3`).
    Offer(Job, Exception),
    /// Wait for the next child, or else seal.
    Finish(Job),
    /// Make a sealed job final. With it comes its final exception, if that is a failure that no parent accepted.
    Publish(Job, Option<Exception>),
    ResumeCaller(Job),
    /// End the placeholder that kept a job from finishing during its cancelling walk (`RUST-14`).
    EndPlaceholder(Job),
    /// Let a timeout drop the body of a job, now that its cancelling walk has told each wait (`RUST-12`).
    Lower(Shield),
    /// Take a final job out of its parent's list, now that its handlers have run (`RUST-14`).
    Leave {
        job: Job,
        has_waiting_parent: bool,
    },
}

struct Walk {
    job: Job,
    phase: Phase,
    cause: Option<Exception>,
    /// This walk's targets are those of the agenda from this position up.
    floor: usize,
    /// Wraps what its targets have thrown so far (`JOB-8`).
    thrown: Option<Exception>,
}

enum Target {
    Child(Job),
    /// A listener, or the entry that kept a waiting parent's place.
    Entry(Entry),
    WaitingParent(Job),
}

/// How a call to end a body came out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// It had ended before.
    TooLate,
    /// The thread that finishes its last child will finish it. Only a scoped job is sure to be
    /// told from one that has `Finished`.
    WaitsForChildren,
    Finished,
}

#[derive(Default)]
struct Agenda {
    /// Kept apart from `later`, so that a lone duty needs no allocation.
    next: Option<Duty>,
    later: Vec<Duty>,
    targets: Vec<Target>,
    /// Thrown by a bodiless job's handler, with no walk left to catch it.
    escaped: Option<Exception>,
    last_resumed: Option<NonNull<()>>,
}

impl Job {
    /// Records `cause`, and does all that follows from it. `Err`: see [`Agenda::throw`].
    pub(crate) fn cancel_tree(&self, cause: &Exception) -> Result<()> {
        if self.cancel_leaf(cause) {
            return Ok(());
        }
        let mut agenda = Agenda::default();
        agenda.stop(self, Stop::Cancel, Some(cause), || ());
        agenda.work().map(drop)
    }

    /// Ends the body, and does all that follows from it.
    #[inline]
    pub(crate) fn end_body(&self, exception: Option<&Exception>) -> Result<Ending> {
        self.end_body_after(exception, || ())
    }

    /// As [`Self::end_body`]. It first calls `end_turns`, unless its one step does that too.
    #[inline(always)]
    pub(super) fn end_body_after(
        &self,
        exception: Option<&Exception>,
        end_turns: impl FnOnce(),
    ) -> Result<Ending> {
        let is_plain = exception.is_none_or(|it| self.adds_no_cause(it)) && !self.has_lone_wait();
        match is_plain.then(|| self.end_unlisted(exception.is_some())).flatten() {
            Some(Detached { parent: None, .. }) if !self.kind().is_scoped() => Ok(Ending::Finished),
            Some(detached) => self.announce_leaf(detached),
            None => {
                end_turns();
                self.end_listed_body(exception, is_plain)
            }
        }
    }

    #[inline(never)]
    fn end_listed_body(&self, exception: Option<&Exception>, is_plain: bool) -> Result<Ending> {
        let seen = self.state_without_kept_children();
        // With nothing listed, any cause is a cancellation, so there is none to settle or offer.
        let is_leaf =
            is_plain && seen.is_running_leaf() && (exception.is_none() || seen.has_cause());
        if is_leaf && self.advance(seen, Stage::Final).is_ok() {
            return self.announce_leaf(self.detach());
        }
        self.end_body_and(exception, || ())
    }

    /// Does what follows once a job that listed nothing is final and detached.
    #[inline(never)]
    fn announce_leaf(&self, Detached { parent, parent_is_due }: Detached) -> Result<Ending> {
        if let Some(parent) = parent.filter(|_| parent_is_due)
            && let Some(state) = parent.seal_or_wait()
        {
            let mut agenda = Agenda::default();
            // What the parent's handlers throw is caught as in a walk of this job (`JOB-8`).
            agenda.push(Duty::Walk(Walk::of(self, self.state(), 0)));
            agenda.settle(&parent, state);
            agenda.work()?;
        }
        if self.kind().is_scoped() {
            Exception::catch(|| self.role().resume_caller(self))?;
        }
        Ok(Ending::Finished)
    }

    /// As [`Self::end_body`]. If this is the call that ends it, `on_win` runs before it can be final.
    #[inline(never)]
    pub(crate) fn end_body_and(
        &self,
        exception: Option<&Exception>,
        on_win: impl FnOnce(),
    ) -> Result<Ending> {
        let mut agenda = Agenda::default();
        if !agenda.stop(self, Stop::EndBody, exception, on_win) {
            return Ok(Ending::TooLate);
        }
        let finished = agenda.work()? == Some(self.as_raw());
        Ok(if finished { Ending::Finished } else { Ending::WaitsForChildren })
    }
}

impl Agenda {
    fn push(&mut self, duty: Duty) {
        self.later.extend(self.next.replace(duty));
    }

    fn pop(&mut self) -> Option<Duty> {
        self.next.take().or_else(|| self.later.pop())
    }

    fn work(mut self) -> Result<Option<NonNull<()>>> {
        while let Some(duty) = self.pop() {
            match duty {
                Duty::Walk(walk) => self.walk(walk),
                Duty::Offer(parent, failure) => self.cancel(&parent, &failure),
                Duty::Finish(job) => self.finish(&job),
                Duty::Publish(job, unaccepted) => self.publish(&job, job.state(), unaccepted),
                Duty::Lower(shield) => drop(shield),
                Duty::EndPlaceholder(placeholder) => {
                    _ = self.stop(&placeholder, Stop::EndBody, None, || ())
                }
                Duty::Leave { job, has_waiting_parent } => {
                    let Detached { parent, parent_is_due } = job.detach();
                    if let Some(parent) = parent.filter(|_| parent_is_due || has_waiting_parent) {
                        self.push(Duty::Finish(parent));
                    }
                }
                Duty::ResumeCaller(job) => {
                    self.last_resumed = Some(job.as_raw());
                    self.guarded(|| job.role().resume_caller(&job));
                }
            }
        }
        self.escaped.map_or(Ok(self.last_resumed), Err)
    }

    fn cancel(&mut self, job: &Job, cause: &Exception) {
        self.stop(job, Stop::Cancel, Some(cause), || ());
    }

    /// Takes the step, and queues its duties in reverse order. False if it came too late.
    fn stop(
        &mut self,
        job: &Job,
        how: Stop,
        exception: Option<&Exception>,
        on_win: impl FnOnce(),
    ) -> bool {
        // It goes up before the cause can be seen, in case this is the first.
        let may_walk = how == Stop::Cancel && job.is_timed() && !job.is_cancelled();
        let shield = may_walk.then(|| job.shield());
        // MUTANT: causes-under-a-mutex
        let Some(stopped) = job.stop(how, exception) else { return false };
        on_win();
        if exception.is_some_and(|it| !it.is_cancellation()) {
            job.role().failing(job);
        }
        if stopped.was_new {
            // MUTANT: unstarted-body-kept
            job.role().discard_body(job);
        }
        if stopped.ended {
            self.push(Duty::Finish(job.clone()));
        }
        if let Some((node, cause)) = stopped.first_cause.zip(exception) {
            // If another thread has detached the job by now, it has made the offer.
            let parent = climbs(job.kind(), cause).then(|| job.parent());
            // MUTANT: supervisor-hears-first-cause
            if let Some(parent) = parent.flatten().filter(|up| !up.kind().is_supervisor()) {
                self.push(Duty::Offer(parent, cause.clone()));
            }
            if let Some(shield) = shield {
                self.push(Duty::Lower(shield));
            }
            // MUTANT: walk-does-not-hold-job
            if job.has_cancelling_handler() {
                // If another thread has sealed the job, its final walk tells the listeners.
                let Some(placeholder) = job.attach_placeholder() else { return true };
                self.push(Duty::EndPlaceholder(placeholder));
            }
            let floor = self.targets.len();
            self.add_cancelling_targets(job, node);
            if self.targets.len() > floor {
                let (job, phase, cause) = (job.clone(), Phase::Cancelling, Some(cause.clone()));
                self.push(Duty::Walk(Walk { job, phase, cause, floor, thrown: None }));
            }
            if !job.kind().is_bodiless() {
                job.tell_lone_wait(Phase::Cancelling, Some(cause));
            }
        }
        true
    }

    /// Whatever was listed after the first cause saw it, and needs no telling.
    fn add_cancelling_targets(&mut self, job: &Job, first_cause: Cause<'_>) {
        if !first_cause.has_older_node() {
            return;
        }
        let (reading, mut has_noted) = (first_cause.list().read(), false);
        for met in reading.older_than(first_cause) {
            if let Some(child) = job.child_at(met) {
                has_noted = has_noted || job.note_cancelled_child(&child);
                self.targets.push(Target::Child(child));
            } else if let Class::Listener(Trigger::Cancelling, _) = met.node().class() {
                self.targets.extend(met.entry().map(Target::Entry));
            }
        }
    }

    /// Queues what follows once a job is final. If it has a handler, it stays attached until that has
    /// run (`RUST-14`).
    fn announce(&mut self, job: &Job, state: State<'_>) {
        let stays = job.record().has_handler();
        let Detached { mut parent, parent_is_due } =
            if stays { Detached::NO_PARENT } else { job.detach() };
        if job.kind().is_scoped() {
            self.push(Duty::ResumeCaller(job.clone()));
        }
        let (floor, mut has_waiting_parent) = (self.targets.len(), false);
        if let Some(list) = state.list.filter(|_| !state.lists_only_first_cause()) {
            let reading = list.read();
            for entry in reading.snapshot().1.filter_map(|met| met.entry()) {
                let is_parent = entry.listener().is_none();
                has_waiting_parent |= is_parent;
                self.targets.extend(parent.take_if(|_| is_parent).map(Target::WaitingParent));
                self.targets.push(Target::Entry(entry));
            }
        }
        self.targets.extend(parent.filter(|_| parent_is_due).map(Target::WaitingParent));
        if stays {
            self.push(Duty::Leave { job: job.clone(), has_waiting_parent });
        }
        if self.targets.len() > floor {
            self.push(Duty::Walk(Walk::of(job, state, floor)));
        }
        // MUTANT: final-job-forgets-lone-wait
        if job.has_lone_wait() {
            job.tell_lone_wait(state.phase(), job.cause_in(state));
        }
    }

    /// Tells listeners until it meets a job, whose duties come before the rest of the walk.
    fn walk(&mut self, mut walk: Walk) {
        while self.targets.len() > walk.floor {
            match self.targets.pop().expect("the length is above the floor") {
                Target::Entry(entry) => walk.tell(&entry),
                Target::Child(child) => {
                    let cause = cancellation_for_child(&walk.job, walk.phase, walk.cause.as_ref());
                    if !child.cancel_leaf(&cause) {
                        let cause = cause.into_owned();
                        self.push(Duty::Walk(walk));
                        return self.cancel(&child, &cause);
                    }
                }
                Target::WaitingParent(parent) => {
                    self.push(Duty::Walk(walk));
                    return self.push(Duty::Finish(parent));
                }
            }
        }
        let throws =
            |job: &Job| job.kind().is_bodiless() && !job.has(Safeguard::ContainHandlerPanics);
        match walk.thrown {
            Some(thrown) if throws(&walk.job) => self.throw(thrown),
            Some(thrown) => walk.job.role().report(&walk.job, thrown),
            None => {}
        }
    }

    /// Abandons duties up to the nearest walk, as the exception would unwind Kotlin's stack (`JOB-8`).
    fn throw(&mut self, exception: Exception) {
        while let Some(duty) = self.pop() {
            if let Duty::Walk(mut walk) = duty {
                walk.catch(exception);
                return self.push(Duty::Walk(walk));
            }
        }
        self.escaped = Some(exception);
    }

    fn guarded(&mut self, user_code: impl FnOnce()) {
        if let Err(thrown) = Exception::catch(user_code) {
            self.throw(thrown);
        }
    }

    fn finish(&mut self, job: &Job) {
        if let Some(sealed) = job.seal_or_wait() {
            self.settle(job, sealed);
        }
    }

    /// Goes on with a job that this thread has just sealed.
    fn settle(&mut self, job: &Job, sealed: State<'_>) {
        let winner = sealed.has_cause().then(|| job.settle_causes(sealed));
        let failure = winner.filter(|it| !it.is_cancellation());
        // A scope's failure is for its caller. The parent cannot be sealed yet, so it will record any other.
        let parent = failure.filter(|it| climbs(job.kind(), it)).and_then(|_| job.parent());
        let Some((parent, failure)) = parent.filter(|up| !up.kind().is_supervisor()).zip(failure)
        else {
            return self.publish(job, sealed, failure.cloned());
        };
        // MUTANT: exception-handler-runs-twice
        let unaccepted = (!parent.record().traits.takes_failures).then(|| failure.clone());
        // MUTANT: r2-final-before-parent-hears
        self.push(Duty::Publish(job.clone(), unaccepted));
        // MUTANT: r2-final-before-parent-hears
        self.cancel(&parent, failure);
    }

    fn publish<'j>(&mut self, job: &'j Job, mut state: State<'j>, unaccepted: Option<Exception>) {
        if let Some(failure) = unaccepted {
            job.owe(failure);
        }
        while let Err(current) = job.advance(state, Stage::Final) {
            state = current;
        }
        self.announce(job, state.at(Stage::Final));
    }
}

impl Walk {
    /// The final walk of `job`.
    fn of(job: &Job, state: State<'_>, floor: usize) -> Self {
        let cause = job.cause_in(state).cloned();
        Self { job: job.clone(), phase: state.phase(), cause, floor, thrown: None }
    }

    fn tell(&mut self, entry: &Entry) {
        // MUTANT: completion-handler-told-twice
        let is_ours = entry.unlink();
        let Some(listener) = entry.listener().filter(|_| is_ours) else { return };
        let notice = Notice { job: &self.job, phase: self.phase, cause: self.cause.as_ref() };
        if let Err(thrown) = Exception::catch(|| listener.notify(notice)) {
            self.catch(thrown);
        }
    }

    fn catch(&mut self, exception: Exception) {
        match &self.thrown {
            // MUTANT: second-handler-failure-lost
            Some(wrapper) => wrapper.add_suppressed(exception),
            None => {
                let words = ("Exception in completion handler for", self.job.noun());
                let (site, kind) = (self.job.location(), ExceptionKind::CompletionHandlerFailed);
                self.thrown = Some(Exception::worded_at(site, kind, words, Some(exception)));
            }
        }
    }
}
