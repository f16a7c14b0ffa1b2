//! How a suspending call finds the coroutine that makes it.

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::task::Waker;

use super::carried::Carried;
use super::waker;
use crate::context::{Context, Elements, Name};
use crate::dispatcher::Dispatcher;
use crate::exception::{Result, Site};
use crate::job::Job;
use crate::sys::thread_local;

/// What the role of each coroutine and scope holds.
pub(super) struct Header {
    pub(super) elements: Elements,
    pub(super) site: Site,
    pub(super) carried: Carried,
}

impl Header {
    #[inline]
    pub(super) fn new(elements: Elements, site: Site, parent: Option<&Job>) -> Self {
        Self { elements, site, carried: Carried::capture(|| Some(&parent?.header()?.carried)) }
    }

    /// That of a coroutine.
    #[inline]
    pub(super) fn dispatcher(&self) -> &Dispatcher {
        self.elements.dispatcher().expect("each builder adds a dispatcher")
    }
}

impl Job {
    pub(super) fn header(&self) -> Option<&Header> {
        self.role().header().downcast_ref()
    }

    /// Empty for a job without a body.
    #[inline]
    pub(super) fn elements(&self) -> &Elements {
        self.header().map_or(Elements::NONE, |header| &header.elements)
    }

    /// The [`Name`] in the context of this coroutine or scope.
    pub fn name(&self) -> Option<&str> {
        self.elements().get::<Name>().map(Name::as_str)
    }
}

/// One poll of a coroutine.
pub(super) struct Turn {
    task: NonNull<()>,
    in_place: bool,
    is_unconfined: bool,
    pub(super) yielded: Cell<bool>,
}

impl Turn {
    #[inline]
    pub(super) fn new(task: &Job, dispatcher: &Dispatcher, in_place: bool) -> Self {
        let is_unconfined = dispatcher.is_unconfined();
        Self { task: task.as_raw(), in_place, is_unconfined, yielded: Cell::new(false) }
    }
}

/// Each pointer is null, or is borrowed by a call of `enter` that is still on this thread's stack.
#[derive(Clone, Copy)]
struct Frame {
    /// The innermost scope, or else the coroutine.
    job: *const Job,
    turn: *const Turn,
}

thread_local! {
    static FRAME: Cell<Frame> = const { Cell::new(Frame { job: ptr::null(), turn: ptr::null() }) };
}

/// Makes `job` the current one while `code` runs: in a new turn, or else within the present one.
#[inline]
pub(super) fn enter<T>(job: &Job, turn: Option<&Turn>, code: impl FnOnce() -> T) -> T {
    struct Restore(Frame);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            FRAME.set(self.0);
        }
    }

    let outer = Restore(FRAME.get());
    FRAME.set(Frame { job, turn: turn.map_or(outer.0.turn, ptr::from_ref) });
    job.semantics().apply(code)
}

#[inline]
pub(super) fn with_job<T>(read: impl FnOnce(Option<&Job>) -> T) -> T {
    // SAFETY: see `Frame`. The reference cannot outlive this call.
    read(unsafe { FRAME.get().job.as_ref() })
}

fn with_turn<T>(read: impl FnOnce(&Turn) -> T) -> Option<T> {
    // SAFETY: as in `with_job`.
    unsafe { FRAME.get().turn.as_ref() }.map(read)
}

/// Whether the calling coroutine is cancelled, or another thread is about to cancel it.
pub(super) fn is_being_cancelled() -> bool {
    // SAFETY: the current job's body is running further up this stack.
    with_job(|job| job.is_some_and(|job| unsafe { job.is_being_cancelled() }))
}

/// Outside a coroutine, or if its context has no dispatcher, that is Unconfined.
pub(super) fn with_dispatcher<T>(read: impl FnOnce(&Dispatcher) -> T) -> T {
    with_job(|job| {
        read(job.and_then(|it| it.elements().dispatcher()).unwrap_or(&Dispatcher::unconfined()))
    })
}

/// Whether this turn runs inside the call that resumed it, and so skips the check of `CAN-4`.
pub(super) fn resumed_in_place() -> bool {
    with_turn(|turn| turn.in_place) == Some(true)
}

/// Whether `waker` is that of the coroutine being polled, and not of an executor within or without.
#[inline]
pub(super) fn is_own(waker: &Waker) -> bool {
    with_turn(|turn| Some(turn.task) == waker::target(waker)) == Some(true)
}

/// Whether the coroutine being polled is an Unconfined one.
#[inline]
pub(super) fn is_unconfined() -> bool {
    with_turn(|turn| turn.is_unconfined) == Some(true)
}

/// Asks for another poll, behind the other tasks that wait.
#[inline]
pub(super) fn requeue(waker: &Waker) {
    if is_own(waker) {
        with_turn(|turn| turn.yielded.set(true));
    } else {
        waker.wake_by_ref();
    }
}

/// The context of the calling coroutine. Outside one, it is empty.
pub fn current_context() -> Context {
    with_job(|job| job.map(|job| Context::of_coroutine(job.elements(), job)).unwrap_or_default())
}

/// Returns the calling coroutine's cancellation, if it has one. Long computations call it now and then.
#[inline]
pub fn ensure_active() -> Result<()> {
    with_job(|job| job.map_or(Ok(()), Job::ensure_active))
}

/// False once the calling coroutine is cancelled. Outside a coroutine, it is true.
#[inline]
pub fn is_active() -> bool {
    with_job(|job| job.is_none_or(Job::is_active))
}
