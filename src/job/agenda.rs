//! What one call still owes the rest of the tree.
//!
//! Each transition of a job is one CAS, and leaves its winner with duties: walk the list, tell the
//! parent, finish. Kotlin does them by recursion. Here they go on an explicit stack, which gives
//! the same depth-first order with constant native stack (`CAN-1`, `RUST-7`).

use std::ptr::NonNull;

use super::causes::{Stop, cancellation_for_child, climbs};
use super::list;
use super::listener::{Entry, Notice, Trigger};
use super::node::{Class, Node};
use super::record::Detached;
use super::state::{Phase, Stage, State};
use super::waiting::seal_or_wait;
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
    /// Make a sealed job final.
    Publish(Sealed),
    ResumeCaller(Job),
    /// End the placeholder that kept a job from finishing during its cancelling walk (`RUST-14`).
    EndPlaceholder(Job),
    /// Let a timeout drop the body of a job, now that its cancelling walk has told each wait (`RUST-12`).
    Lower(Shield),
    /// Take a final job out of its parent's list, now that its handlers have run (`RUST-14`).
    Leave {
        job: Job,
        offer_is_due: bool,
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
    /// With what it is to be cancelled with.
    Child(Job, Exception),
    Listener(Entry),
    /// See [`Job::request_wake_on_cause`].
    Body,
    /// Its wait is that entry, or else was a mark.
    WaitingParent(Option<Entry>, Job),
}

struct Sealed {
    job: Job,
    /// A state that it has had since, to spare a load.
    state: State,
    /// The final exception, if it is a failure that no parent accepted.
    unaccepted: Option<Exception>,
    /// Whether the first cause was, or is about to be, offered to the parent.
    offers_first_cause: bool,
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
        let mut agenda = Agenda::default();
        agenda.stop(self, Stop::Cancel, Some(cause), || ());
        agenda.work().map(drop)
    }

    /// Ends the body, and does all that follows from it.
    #[inline]
    pub(crate) fn end_body(&self, exception: Option<&Exception>) -> Result<Ending> {
        let Some(state) = self.end_leaf(exception) else {
            return self.end_body_and(exception, || ());
        };
        // SAFETY: we made it final.
        let detached = unsafe { self.detach(false) };
        if detached.as_ref().is_some_and(|it| it.parent_is_due) {
            self.announce_leaf(state, detached)?;
        } else if self.kind().is_scoped() {
            drop(detached);
            Exception::catch(|| self.role().resume_caller(self))?;
        }
        Ok(Ending::Finished)
    }

    #[inline(never)]
    fn announce_leaf(&self, state: State, detached: Option<Detached>) -> Result<()> {
        let mut agenda = Agenda::default();
        agenda.announce(self, state, detached);
        agenda.work().map(drop)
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
                Duty::Finish(job) => self.finish(job),
                Duty::Publish(sealed) => self.publish(sealed),
                Duty::Lower(shield) => drop(shield),
                Duty::EndPlaceholder(placeholder) => {
                    _ = self.stop(&placeholder, Stop::EndBody, None, || ())
                }
                Duty::Leave { job, offer_is_due, has_waiting_parent } => {
                    // SAFETY: `publish` made it final, and left this call to us.
                    let detached = unsafe { job.detach(offer_is_due) };
                    if let Some(left) = detached.filter(|it| it.parent_is_due || has_waiting_parent)
                    {
                        self.push(Duty::Finish(left.parent));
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
            // SAFETY: a job has one first cause, and `finish` derives the same condition from it.
            let parent = climbs(job.kind(), cause).then(|| unsafe { job.parent_for_offer() });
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
            self.add_cancelling_targets(job, node, cause);
            self.targets.extend(stopped.wakes_body.then_some(Target::Body));
            self.begin_walk(job, Phase::Cancelling, Some(cause), floor);
        }
        true
    }

    /// Whatever was listed after the first cause saw it, and needs no telling.
    fn add_cancelling_targets(&mut self, job: &Job, first_cause: NonNull<Node>, cause: &Exception) {
        // SAFETY: a cause stays listed while its job lives.
        if unsafe { list::older(first_cause) }.is_none() {
            return;
        }
        let mut has_noted = false;
        // The children's cancellations are all made now. Later, that would raise the cause's count
        // while children that run elsewhere lower it.
        let mut with_cause = |child: Job| {
            has_noted = has_noted || job.note_cancelled_child(&child);
            Target::Child(child, cancellation_for_child(job, Phase::Cancelling, Some(cause)))
        };
        let reader = job.list().read();
        // SAFETY: as above, and the reader keeps each node allocated.
        self.targets.extend(unsafe {
            reader.older_than(first_cause).filter_map(|node| match node.as_ref().class() {
                Class::Job(_) => job.child_at(node).map(&mut with_cause),
                Class::Listener(Trigger::Cancelling, _) => {
                    Entry::if_armed(node).map(Target::Listener)
                }
                _ => None,
            })
        });
    }

    /// Queues what follows once a job is final and detached.
    fn announce(&mut self, job: &Job, state: State, detached: Option<Detached>) {
        if job.kind().is_scoped() {
            self.push(Duty::ResumeCaller(job.clone()));
        }
        let floor = self.targets.len();
        let is_due = detached.as_ref().is_some_and(|it| it.parent_is_due);
        let mut parent = detached.map(|it| it.parent);
        if state.newest().is_some() {
            let reader = job.list().read();
            // SAFETY: the reader keeps each node allocated.
            self.targets.extend(reader.newest_first().filter_map(|node| unsafe {
                match node.as_ref().class() {
                    Class::Listener(..) => Entry::if_armed(node).map(Target::Listener),
                    Class::WaitingParent => {
                        Some(Target::WaitingParent(Some(Entry::if_armed(node)?), parent.take()?))
                    }
                    Class::Job(_) | Class::Cause => None,
                }
            }));
        }
        self.targets.extend(parent.filter(|_| is_due).map(|up| Target::WaitingParent(None, up)));
        self.begin_walk(job, state.phase(), job.cause_in(state), floor);
    }

    /// As [`Self::announce`], for a job that stays attached until its handlers have run (`RUST-14`).
    fn announce_before_leaving(&mut self, job: &Job, state: State, offer_is_due: bool) {
        if job.kind().is_scoped() {
            self.push(Duty::ResumeCaller(job.clone()));
        }
        let (floor, mut has_waiting_parent) = (self.targets.len(), false);
        let reader = job.list().read();
        // SAFETY: the reader keeps each node allocated.
        let entries = reader.newest_first().filter_map(|node| unsafe {
            let is_entry =
                matches!(node.as_ref().class(), Class::Listener(..) | Class::WaitingParent);
            is_entry.then(|| Entry::if_armed(node))?
        });
        let entries = entries.inspect(|entry| has_waiting_parent |= entry.listener().is_none());
        self.targets.extend(entries.map(Target::Listener));
        drop(reader);
        self.push(Duty::Leave { job: job.clone(), offer_is_due, has_waiting_parent });
        self.begin_walk(job, state.phase(), job.cause_in(state), floor);
    }

    fn begin_walk(&mut self, job: &Job, phase: Phase, cause: Option<&Exception>, floor: usize) {
        if self.targets.len() > floor {
            let (job, cause) = (job.clone(), cause.cloned());
            self.push(Duty::Walk(Walk { job, phase, cause, floor, thrown: None }));
        }
    }

    /// Tells listeners until it meets a job, whose duties come before the rest of the walk.
    fn walk(&mut self, mut walk: Walk) {
        while self.targets.len() > walk.floor {
            match self.targets.pop().expect("the length is above the floor") {
                Target::Listener(entry) => walk.tell(&entry),
                Target::Body => walk.job.role().wake_body(&walk.job),
                Target::Child(child, cause) => {
                    // SAFETY: only the walk of a job's first cause has children among its targets.
                    if let Err(cause) = unsafe { child.cancel_leaf(cause) } {
                        self.push(Duty::Walk(walk));
                        return self.cancel(&child, &cause);
                    }
                }
                Target::WaitingParent(entry, parent) => {
                    // SAFETY: it was met in this job's list. Nobody else disarms such an entry.
                    entry.inspect(|entry| _ = unsafe { entry.disarm(&walk.job) });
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

    fn finish(&mut self, job: Job) {
        let Some(state) = seal_or_wait(&job) else { return };
        let mut sealed = Sealed { job, state, unaccepted: None, offers_first_cause: false };
        if !state.has_cause() {
            return self.publish(sealed);
        }
        let job = &sealed.job;
        // SAFETY: we sealed it, and it has a cause.
        let (first, winner) = unsafe { job.settle_causes() };
        if !climbs(job.kind(), winner) {
            // A scope's failure is for its caller.
            sealed.unaccepted = (!winner.is_cancellation()).then(|| winner.clone());
            return self.publish(sealed);
        }
        let winner = winner.clone();
        sealed.offers_first_cause = climbs(job.kind(), first);
        // SAFETY: only we can detach it. The parent cannot be sealed yet, so it will record this.
        let parent = unsafe { job.parent_while_attached() }.filter(|up| !up.kind().is_supervisor());
        // MUTANT: exception-handler-runs-twice
        if !parent.as_ref().is_some_and(|parent| parent.record().takes_failures) {
            sealed.unaccepted = Some(winner.clone());
        }
        // MUTANT: r2-final-before-parent-hears
        self.push(Duty::Publish(sealed));
        // MUTANT: r2-final-before-parent-hears
        if let Some(parent) = parent {
            self.cancel(&parent, &winner);
        }
    }

    fn publish(&mut self, Sealed { job, mut state, unaccepted, offers_first_cause }: Sealed) {
        if let Some(failure) = unaccepted {
            job.owe(failure);
        }
        while let Err(current) = job.list().state.replace(state, state.at(Stage::Final)) {
            state = current;
        }
        if job.has_handler() {
            return self.announce_before_leaving(&job, state.at(Stage::Final), offers_first_cause);
        }
        // SAFETY: we made it final.
        let detached = unsafe { job.detach(offers_first_cause) };
        self.announce(&job, state.at(Stage::Final), detached);
    }
}

impl Walk {
    fn tell(&mut self, entry: &Entry) {
        // SAFETY: it was met in this job's list.
        // MUTANT: completion-handler-told-twice
        let is_ours = unsafe { entry.disarm(&self.job) };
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
