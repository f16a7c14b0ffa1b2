//! How a suspending call finds the coroutine that makes it.

use std::cell::Cell;
use std::ptr::NonNull;
use std::task::Waker;

use super::carried::Carried;
use super::waker;
use crate::cell::Lent;
use crate::context::{Context, Elements, Name};
use crate::dispatcher::Dispatcher;
use crate::exception::{Result, Site};
use crate::job::Job;
use crate::sys::thread_local;

/// What the role of each coroutine and scope holds.
pub(crate) struct Header {
    pub(crate) elements: Elements,
    pub(crate) site: Site,
    pub(crate) carried: Carried,
}

impl Header {
    #[inline(always)]
    pub(crate) fn new(elements: Elements, site: Site, parent: Option<&Job>) -> Self {
        Self {
            elements,
            site,
            carried: Carried::capture(parent.and_then(Job::header).map(|it| &it.carried)),
        }
    }

    /// That of a child which adds no element.
    #[inline(always)]
    pub(crate) fn for_child(&self, site: Site) -> Self {
        Self {
            elements: self.elements.share(),
            site,
            carried: Carried::capture(Some(&self.carried)),
        }
    }

    /// That of a coroutine.
    #[inline]
    pub(crate) fn dispatcher(&self) -> &Dispatcher {
        self.elements.dispatcher().expect("each builder adds a dispatcher")
    }
}

impl Drop for Header {
    #[inline]
    fn drop(&mut self) {
        std::mem::take(&mut self.elements).give_back();
    }
}

impl Job {
    #[inline]
    pub(crate) fn header(&self) -> Option<&Header> {
        self.header_as()
    }

    /// Empty for a job without a body.
    #[inline]
    pub(crate) fn elements(&self) -> &Elements {
        self.header().map_or(Elements::NONE, |header| &header.elements)
    }

    /// The [`Name`] in the context of this coroutine or scope.
    pub fn name(&self) -> Option<&str> {
        self.elements().get::<Name>().map(Name::as_str)
    }
}

/// One poll of a coroutine.
pub(crate) struct Polling {
    task: NonNull<()>,
    in_place: bool,
    is_unconfined: bool,
    pub(crate) yielded: Cell<bool>,
}

impl Polling {
    #[inline]
    pub(crate) fn new(task: &Job, dispatcher: &Dispatcher, in_place: bool) -> Self {
        let is_unconfined = dispatcher.is_unconfined();
        Self { task: task.as_raw(), in_place, is_unconfined, yielded: Cell::new(false) }
    }
}

thread_local! {
    /// The innermost scope, or else the coroutine.
    static JOB: Cell<Lent<Job>> = const { Cell::new(Lent::NONE) };
    static POLLING: Cell<Lent<Polling>> = const { Cell::new(Lent::NONE) };
}

/// Makes `job` the current one while `code` runs, within the present turn.
#[inline(always)]
pub(crate) fn enter<T>(job: &Job, code: impl FnOnce() -> T) -> T {
    Lent::lend(&JOB, job, || job.semantics().apply(code))
}

/// As [`enter`], for a new turn.
#[inline(always)]
pub(crate) fn enter_turn<T>(job: &Job, polling: &Polling, code: impl FnOnce() -> T) -> T {
    Lent::lend(&POLLING, polling, || enter(job, code))
}

#[inline(always)]
pub(crate) fn with_job<T>(read: impl FnOnce(Option<&Job>) -> T) -> T {
    Lent::with(&JOB, read)
}

#[inline(always)]
fn with_turn<T>(read: impl FnOnce(&Polling) -> T) -> Option<T> {
    Lent::with(&POLLING, |polling| polling.map(read))
}

/// Whether the calling coroutine is cancelled, or another thread is about to cancel it.
pub(crate) fn is_being_cancelled() -> bool {
    with_job(|job| job.is_some_and(Job::is_being_cancelled))
}

/// Outside a coroutine, or if its context has no dispatcher, that is Unconfined.
#[inline]
pub(crate) fn with_dispatcher<T>(read: impl FnOnce(&Dispatcher) -> T) -> T {
    with_job(|job| {
        read(job.and_then(|it| it.elements().dispatcher()).unwrap_or(Dispatcher::UNCONFINED))
    })
}

/// Whether this turn runs inside the call that resumed it, and so skips the check of `CAN-4`.
pub(crate) fn resumed_in_place() -> bool {
    with_turn(|turn| turn.in_place) == Some(true)
}

/// Asks for another poll, behind the other tasks that wait. It does nothing and returns false if the
/// coroutine is an Unconfined one, and `unconfined_goes_on`.
#[inline(always)]
pub(crate) fn requeue_unless(waker: &Waker, unconfined_goes_on: impl FnOnce() -> bool) -> bool {
    Lent::with(&POLLING, |polling| {
        // The waker may also be that of an executor within the coroutine, or without.
        match polling.filter(|it| waker::is_of(waker, it.task)) {
            Some(own) if own.is_unconfined && unconfined_goes_on() => return false,
            Some(own) => own.yielded.set(true),
            None => waker.wake_by_ref(),
        }
        true
    })
}

/// The context of the calling coroutine. Outside one, it is empty.
pub fn current_context() -> Context {
    with_job(|job| job.map(|job| Context::of_coroutine(job.elements(), job)).unwrap_or_default())
}

/// Returns the calling coroutine's cancellation, if it has one. Long computations call it now and then.
#[inline]
pub fn ensure_active() -> Result<()> {
    with_job(|job| match job {
        Some(job) => job.ensure_active(),
        None => Ok(()),
    })
}

/// False once the calling coroutine is cancelled. Outside a coroutine, it is true.
#[inline]
pub fn is_active() -> bool {
    with_job(|job| job.is_none_or(Job::is_active))
}
