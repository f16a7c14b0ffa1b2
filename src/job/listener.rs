//! Nodes that want to hear from a job: handlers, suspensions, and a parent that waits.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::marks::Mark;
use super::node::{Block, Class, Node, Owners, Released, Vtable};
use super::record::Record;
use super::state::{Phase, Stage, State};
use super::{Job, JobKind};
use crate::exception::Exception;
use crate::semantics::Safeguard;
use crate::sys::UnsafeCell;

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

/// Of its two methods at most one is called, and at most once.
pub(crate) trait Listener: Send + Sync + 'static {
    fn notify(&self, notice: Notice<'_>);

    fn disposed(&self) {}
}

struct ListenerVtables<L>(PhantomData<L>);

impl<L: Listener> ListenerVtables<L> {
    const CANCELLING: Vtable = Self::vtable(Trigger::Cancelling);
    const FINAL: Vtable = Self::vtable(Trigger::Final);

    const fn vtable(trigger: Trigger) -> Vtable {
        Block::<(), L>::vtable(Class::Listener(trigger, |node| {
            // SAFETY: this vtable is used only for blocks of this type.
            unsafe { Block::<(), L>::payload(node) }
        }))
    }
}

static WAITING_PARENT: Vtable = Block::<(), ()>::vtable(Class::WaitingParent);

/// A reference to a node that is not a job.
pub(super) struct Entry(NonNull<Node>);

// SAFETY: listeners are `Send + Sync`, and the header is shared only as its fields say.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    /// # Safety
    /// The node is not a job, and was met in a list by a reader that still lives.
    pub(super) unsafe fn if_armed(node: NonNull<Node>) -> Option<Entry> {
        // SAFETY: the reader keeps it allocated.
        unsafe { node.as_ref() }.retain_if_linked(|| ()).map(|_| Entry(node))
    }

    fn node(&self) -> &Node {
        // SAFETY: the entry is a reference.
        unsafe { self.0.as_ref() }
    }

    /// `None` for a waiting parent.
    pub(super) fn listener(&self) -> Option<&dyn Listener> {
        let Class::Listener(_, listener) = self.node().class() else { return None };
        // SAFETY: the reference keeps the payload from being dropped.
        Some(unsafe { listener(self.0).as_ref() })
    }

    /// Takes the entry out of the list. Of all callers one gets `true`, and tells the listener.
    ///
    /// # Safety
    /// The entry was made for the list of `job`.
    pub(super) unsafe fn disarm(&self, job: &Job) -> bool {
        let won = self.node().unlink().is_some();
        if won {
            // SAFETY: our `unlink` succeeded.
            unsafe { job.list().bury(self.0) };
        }
        won
    }
}

impl Clone for Entry {
    fn clone(&self) -> Self {
        self.node().retain();
        Entry(self.0)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        // SAFETY: the entry is a reference, and is not used again.
        if let Released::Unreachable(node) = unsafe { Node::release(self.0) } {
            Node::destroy(node);
        }
    }
}

/// A counted reference to a listener, which lives in its list node.
pub(crate) struct Shared<L> {
    entry: Entry,
    listener: PhantomData<fn(L) -> L>,
}

impl<L: Listener> Shared<L> {
    /// A listener that listens to no job.
    pub(crate) fn unlisted(listener: L) -> Self {
        Self::allocate(Trigger::Final, Owners::Caller(1), listener)
    }

    fn allocate(trigger: Trigger, owners: Owners, listener: L) -> Self {
        let vtable = match trigger {
            Trigger::Cancelling => &ListenerVtables::<L>::CANCELLING,
            Trigger::Final => &ListenerVtables::<L>::FINAL,
        };
        // SAFETY: the vtable is this block type's.
        let node = unsafe { Block::allocate(vtable, owners, (), || listener) };
        Self { entry: Entry(node), listener: PhantomData }
    }
}

impl<L> Clone for Shared<L> {
    fn clone(&self) -> Self {
        Self { entry: self.entry.clone(), listener: PhantomData }
    }
}

impl<L> Deref for Shared<L> {
    type Target = L;

    fn deref(&self) -> &L {
        // SAFETY: `allocate` made a block of this type, and the entry keeps its payload.
        unsafe { Block::<(), L>::payload(self.entry.0).as_ref() }
    }
}

/// A listener, with the job that it was offered to.
pub(crate) struct Registration<L> {
    pub(crate) job: Job,
    pub(crate) listener: Shared<L>,
}

impl<L> Registration<L> {
    pub(crate) fn dispose(&self) {
        dispose(&self.job, &self.listener.entry);
    }

    fn erase(self) -> DisposableHandle {
        DisposableHandle { job: self.job, entry: self.listener.entry }
    }
}

/// `entry` was made for the list of `job`.
fn dispose(job: &Job, entry: &Entry) {
    // SAFETY: both callers hold the pair that `Job::listen` made.
    if let Some(listener) = entry.listener().filter(|_| unsafe { entry.disarm(job) }) {
        listener.disposed();
    }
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
            dispose(&self.job, &self.entry);
        }
    }
}

impl fmt::Debug for DisposableHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DisposableHandle").field("job", &self.job).finish_non_exhaustive()
    }
}

struct Handler<F>(UnsafeCell<Option<F>>);

// SAFETY: the closure is only ever moved out, by the one thread that disarmed the node.
unsafe impl<F: Send> Sync for Handler<F> {}

impl<F> Handler<F> {
    fn take(&self) -> Option<F> {
        // SAFETY: a listener is told at most once.
        self.0.with_mut(|handler| unsafe { (*handler).take() })
    }
}

impl<F: FnOnce(Option<&Exception>) + Send + 'static> Listener for Handler<F> {
    fn notify(&self, notice: Notice<'_>) {
        if let Some(handler) = self.take() {
            handler(notice.cause);
        }
    }

    fn disposed(&self) {
        drop(self.take());
    }
}

impl Record {
    #[inline]
    pub(super) fn has_handler(&self) -> bool {
        self.semantics.has(Safeguard::WaitForHandlers) && self.marks.peek().has(Mark::HasHandler)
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
        self.listen(trigger, Handler(UnsafeCell::new(Some(handler)))).erase()
    }

    /// Whether a handler of the user's may be listed in a state that the caller has seen. If so, the
    /// job's parent waits until it has run (`RUST-14`).
    pub(super) fn has_handler(&self) -> bool {
        self.record().has_handler()
    }

    /// As [`Self::has_handler`], for one that the cancelling walk runs. The job itself waits for that.
    pub(super) fn has_cancelling_handler(&self) -> bool {
        self.has(Safeguard::WaitForHandlers) && self.marks().peek().has(Mark::HasCancellingHandler)
    }

    /// Attaches a child that does nothing and that users never see, so that this job cannot finish
    /// before the caller ends it (`RUST-14`). `None` if this job is sealed.
    pub(super) fn attach_placeholder(&self) -> Option<Job> {
        let [placeholder] = Job::allocate(JobKind::NonCancellable, false, Some(self), || ());
        // SAFETY: we have just made it for this parent.
        (unsafe { placeholder.enlist(self) }.stage() < Stage::Sealed).then_some(placeholder)
    }

    /// Lists `listener`, or tells it now if its moment has passed.
    pub(crate) fn listen<L: Listener>(&self, trigger: Trigger, listener: L) -> Registration<L> {
        if self.kind() == JobKind::NonCancellable {
            return Registration { job: self.clone(), listener: Shared::unlisted(listener) };
        }
        let listener = Shared::allocate(trigger, Owners::CallerAndList(1), listener);
        let passed = |state: State| {
            state.stage() == Stage::Final || (trigger == Trigger::Cancelling && state.has_cause())
        };
        // SAFETY: the node is new, and counts the list among its owners.
        // MUTANT: r6-check-then-listen
        if let Err(state) = unsafe { self.list().push_unless(listener.entry.0, passed) } {
            listener.entry.node().mark_refused();
            listener.notify(Notice {
                job: self,
                phase: state.phase(),
                cause: self.cause_in(state),
            });
        }
        Registration { job: self.clone(), listener }
    }

    /// Has the first cause resume the body, as if by a listener that needs no node. False unless the
    /// job is Active, lists nothing that would have to be told first, and has no such request yet.
    #[inline]
    pub(crate) fn request_wake_on_cause(&self) -> bool {
        let seen = self.state();
        // MUTANT: wake-overtakes-handler
        seen.is_running_leaf()
            && !seen.has_cause()
            && !seen.wakes_body()
            && self.list().state.replace(seen, seen.waking_body()).is_ok()
    }

    /// For the one whose [`Self::request_wake_on_cause`] succeeded. A wake may be on its way already.
    #[inline]
    pub(crate) fn withdraw_wake_on_cause(&self) {
        let mut seen = self.state();
        while seen.wakes_body()
            && let Err(current) = self.list().state.replace(seen, seen.at(Stage::Running))
        {
            seen = current;
        }
    }

    /// Has whoever finishes this job go on to finish its parent. False if it is final already.
    pub(super) fn hand_over_parent(&self) -> bool {
        // SAFETY: the vtable is this block type's, and the node stays ours unless it is pushed.
        unsafe {
            let node = Block::allocate(&WAITING_PARENT, Owners::List, (), || ());
            // MUTANT: parent-waits-for-final-child
            let pushed = self.list().push_unless(node, |state| state.stage() == Stage::Final);
            pushed.inspect_err(|_| Node::discard(node)).is_ok()
        }
    }
}
