//! Those who want to hear from a job: handlers, and waits.

use std::fmt;

use super::marks::Mark;
use super::node::{Entry, Shared};
use super::state::{Phase, Stage, State};
use super::{Job, JobKind, Onset, Parts};
use crate::cell::{Held, TakeOnce};
use crate::exception::{Exception, Result};
use crate::semantics::Safeguard;

/// When a listener is told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// On the first cause, or else on the final state.
    Cancelling,
    Final,
}

/// What a job tells a listener.
#[derive(Clone, Copy)]
pub(crate) struct Notice<'a> {
    pub(crate) job: &'a Job,
    pub(crate) phase: Phase,
    pub(crate) cause: Option<&'a Exception>,
}

/// At most one of `notify` and `disposed` is called, and at most once.
pub(crate) trait Listener: Send + Sync + 'static {
    fn notify(&self, notice: Notice<'_>);

    fn disposed(&self) {}

    /// It was made a timer, and its time is up. `Err` says why it never will be. Must not panic.
    fn ring(&self, _time_is_up: Result<()>) {}
}

impl<L: Listener> Shared<L> {
    /// A listener that listens to no job.
    pub(crate) fn unlisted(listener: L) -> Self {
        let ([shared], _) = Self::allocate(Trigger::Final, None, || listener);
        shared
    }

    /// Takes the listener out of its job's list, if it is still there.
    pub(crate) fn dispose(&self) {
        self.entry().dispose();
    }
}

impl Entry {
    fn dispose(&self) {
        if let Some(listener) = self.listener().filter(|_| self.unlink()) {
            listener.disposed();
        }
    }
}

/// Where a job keeps a wait of its own body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WaitPlace {
    /// In its cell for one wait, which is told before all that it lists.
    Lone,
    List,
}

/// Can take back a handler. Dropping it leaves the handler in place.
#[derive(Clone)]
pub struct DisposableHandle {
    job: Job,
    entry: Entry,
}

impl DisposableHandle {
    /// Drops the handler unrun. Once the job is final it is too late, and this does nothing (`JOB-6`).
    pub fn dispose(&self) {
        if !self.job.is_completed() {
            self.entry.dispose();
        }
    }
}

impl fmt::Debug for DisposableHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DisposableHandle").field("job", &self.job).finish_non_exhaustive()
    }
}

struct Handler<F>(TakeOnce<F>);

impl<F: FnOnce(Option<&Exception>) + Send + 'static> Listener for Handler<F> {
    fn notify(&self, notice: Notice<'_>) {
        if let Some(handler) = self.0.take() {
            handler(notice.cause);
        }
    }

    fn disposed(&self) {
        drop(self.0.take());
    }
}

impl Job {
    /// Runs `handler` once the job is final, with its final exception if it has one (`JOB-6`).
    ///
    /// Handlers run in order of registration, on the thread that finishes the job, or inside this
    /// call if it is final already. They should be quick, as the job's parent waits for them. The
    /// panic of one is reported, and stops nothing else (`RUST-14`).
    pub fn invoke_on_completion(
        &self,
        handler: impl FnOnce(Option<&Exception>) + Send + 'static,
    ) -> DisposableHandle {
        self.add_handler(Trigger::Final, handler)
    }

    /// Like [`invoke_on_completion`](Self::invoke_on_completion), but a job that is cancelled or
    /// fails runs `handler` at once, with that first cause, and not when it is final.
    pub fn invoke_on_cancelling(
        &self,
        handler: impl FnOnce(Option<&Exception>) + Send + 'static,
    ) -> DisposableHandle {
        self.add_handler(Trigger::Cancelling, handler)
    }

    fn add_handler(
        &self,
        trigger: Trigger,
        handler: impl FnOnce(Option<&Exception>) + Send + 'static,
    ) -> DisposableHandle {
        if self.has(Safeguard::WaitForHandlers) {
            self.marks().note_handler(trigger);
        }
        let entry = self.listen(trigger, Handler(TakeOnce::new(handler))).into_entry();
        DisposableHandle { job: self.clone(), entry }
    }

    /// Whether a handler that the cancelling walk runs may be listed. The job itself waits for that.
    pub(super) fn has_cancelling_handler(&self) -> bool {
        self.has(Safeguard::WaitForHandlers) && self.marks().peek().has(Mark::HasCancellingHandler)
    }

    /// Attaches a child that does nothing and that users never see, so that this job cannot finish
    /// before the caller ends it (`RUST-14`). `None` if this job is sealed.
    pub(super) fn attach_placeholder(&self) -> Option<Job> {
        let (handles, seen) =
            self.enlist(JobKind::NonCancellable, Onset::Regardless, || Parts::NONE);
        let [placeholder] = handles.split();
        (seen.stage() < Stage::Sealed).then_some(placeholder)
    }

    /// Lists `listener`, or tells it now if its moment has passed.
    pub(crate) fn listen<L: Listener>(&self, trigger: Trigger, listener: L) -> Shared<L> {
        self.listen_with(trigger, || listener)
    }

    fn listen_with<L: Listener>(
        &self,
        trigger: Trigger,
        listener: impl FnOnce() -> L,
    ) -> Shared<L> {
        if self.kind() == JobKind::NonCancellable {
            return Shared::unlisted(listener());
        }
        let has_passed = |state: State<'_>| {
            state.stage() == Stage::Final || (trigger == Trigger::Cancelling && state.has_cause())
        };
        let mut seen = self.state();
        if seen.list.is_none() && !has_passed(seen) {
            seen = self.list().1;
        }
        let list = seen.list.filter(|_| !has_passed(seen));
        let ([listener], unlisted) = Shared::allocate(trigger, list, listener);
        // MUTANT: r6-check-then-listen
        if let Err(state) = unlisted.map_or(Err(seen), |it| it.push_unless(seen, has_passed)) {
            listener.notify(self.notice_of(state));
        }
        listener
    }

    fn notice_of<'j>(&'j self, state: State<'j>) -> Notice<'j> {
        Notice { job: self, phase: state.phase(), cause: self.cause_in(state) }
    }

    /// Whether a wait that begins now is the first thing that a cause would have to tell.
    #[inline]
    fn has_room_for_lone_wait(&self) -> bool {
        let seen = self.state_without_kept_children();
        // MUTANT: wake-overtakes-handler
        seen.is_running_leaf() && !seen.has_cause()
    }

    /// As [`Self::listen`] for the first cause, for a wait that begins in this job's own turn.
    #[inline(always)]
    pub(crate) fn listen_in_turn<L: Listener>(
        &self,
        wait: impl FnOnce() -> L,
    ) -> (Shared<L>, WaitPlace) {
        let cell = &self.record().lone_wait;
        if !(self.has_room_for_lone_wait() && matches!(cell.peek(), Held::Nothing)) {
            return (self.listen_with(Trigger::Cancelling, wait), WaitPlace::List);
        }
        let ([wait, for_cell], _) = Shared::allocate(Trigger::Cancelling, None, wait);
        // Only this turn puts anything there, so a cause has closed it. The swap shows that cause.
        if cell.put(Held::Pointer(for_cell.into_entry())).is_err() {
            cell.swap(Held::Closed);
            wait.notify(self.notice_of(self.state()));
        }
        (wait, WaitPlace::Lone)
    }

    /// Takes back a wait that [`Self::listen_in_turn`] has put in this place.
    #[inline]
    pub(crate) fn withdraw<L: Listener>(&self, wait: &Shared<L>, place: WaitPlace) {
        match place {
            WaitPlace::Lone => drop(self.record().lone_wait.take_back(Some(wait.entry().as_raw()))),
            WaitPlace::List => wait.dispose(),
        }
    }

    /// Has the first cause resume the body, as if by a lone wait that needs no memory. It is for the
    /// job's own turn. False if there is no room for a lone wait.
    #[inline]
    pub(crate) fn request_wake_on_cause(&self) -> bool {
        self.has_room_for_lone_wait() && self.record().lone_wait.put(Held::Marked).is_ok()
    }

    /// For the one whose [`Self::request_wake_on_cause`] succeeded. A wake may be on its way already.
    #[inline]
    pub(crate) fn withdraw_wake_on_cause(&self) {
        self.record().lone_wait.take_back(None);
    }

    /// Whether a wait that was begun in the body, which has now ended, may still have to be told.
    #[inline]
    pub(super) fn has_lone_wait(&self) -> bool {
        !self.kind().is_bodiless() && matches!(self.record().lone_wait.peek(), Held::Pointer(()))
    }

    /// Tells the lone wait, if there is one, and refuses any later one. It does not unwind.
    #[inline]
    pub(super) fn tell_lone_wait(&self, phase: Phase, cause: Option<&Exception>) {
        match self.record().lone_wait.swap(Held::Closed) {
            Held::Marked => self.role().wake_body(self),
            Held::Pointer(wait) => {
                wait.listener().inspect(|it| it.notify(Notice { job: self, phase, cause }));
            }
            Held::Nothing | Held::Closed => {}
        }
    }
}
