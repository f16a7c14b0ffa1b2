//! A coroutine's `Waker`, which is a handle to its job.
//!
//! ```text
//! Waker { data, vtable } ──data──► the job's node
//! ```
//!
//! 1. The data of a waker with our vtable is a [`Job`] as its pointer. The waker owns that handle, or
//!    else is the one that [`lend`] makes, which borrows it and is never dropped.
//!
//! A wake takes effect at the update of the job's status that asks for a turn.

use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::task::{RawWaker, RawWakerVTable, Waker};

use crate::cell::Pointer;
use crate::dispatcher::inside_tokio;
use crate::job::{Job, Resumer};

static VTABLE: RawWakerVTable = RawWakerVTable::new(
    |data| {
        inside_tokio::note_waker_cloned();
        // SAFETY: invariant 1.
        raw(Job::clone(&*unsafe { borrow(data) }).into_raw())
    },
    // SAFETY: invariant 1: only a waker that owns its handle can be used up.
    |data| resume(&ManuallyDrop::into_inner(unsafe { borrow(data) }), Resumer::Foreign),
    |data| {
        inside_tokio::note_woken_by_reference();
        // SAFETY: invariant 1.
        resume(&*unsafe { borrow(data) }, Resumer::Foreign)
    },
    // SAFETY: invariant 1: only a waker that owns its handle is dropped.
    |data| drop(ManuallyDrop::into_inner(unsafe { borrow(data) })),
);

#[inline]
fn raw(job: NonNull<()>) -> RawWaker {
    RawWaker::new(job.as_ptr(), &VTABLE)
}

/// # Safety
/// `data` is that of a live waker with our vtable (invariant 1).
unsafe fn borrow(data: *const ()) -> ManuallyDrop<Job> {
    // SAFETY: invariant 1, which the caller vouches for.
    ManuallyDrop::new(unsafe { Job::from_raw(NonNull::new_unchecked(data.cast_mut())) })
}

fn resume(job: &Job, by: Resumer) {
    job.role().resume(job, by);
}

/// Calls `poll` with a waker for `job` that costs no reference.
#[inline(always)]
pub(crate) fn lend<T>(job: &Job, poll: impl FnOnce(&Waker) -> T) -> T {
    // SAFETY: invariant 1: this waker is neither dropped nor outlives `job`.
    poll(&ManuallyDrop::new(unsafe { Waker::from_raw(raw(job.as_raw())) }))
}

/// The address of the job that `waker` resumes, if it is one of ours.
#[inline]
pub(crate) fn target(waker: &Waker) -> Option<NonNull<()>> {
    NonNull::new(waker.data().cast_mut()).filter(|_| ptr::eq(waker.vtable(), &VTABLE))
}

/// Whether `waker` resumes the job at this address.
#[inline]
pub(crate) fn is_of(waker: &Waker, job: NonNull<()>) -> bool {
    ptr::eq(waker.data(), job.as_ptr()) && ptr::eq(waker.vtable(), &VTABLE)
}

/// Clones any waker, for one of the library's own waits.
#[inline]
pub(crate) fn keep(waker: &Waker) -> Waker {
    if target(waker).is_none() {
        return waker.clone();
    }
    // SAFETY: invariant 1: `waker` has our vtable, and the new waker owns the new handle.
    unsafe { Waker::from_raw(raw(Job::clone(&borrow(waker.data())).into_raw())) }
}

/// Wakes any waker, and tells one of ours who it is that asks.
pub(crate) fn wake(waker: Waker, by: Resumer) {
    match target(&waker) {
        // SAFETY: invariant 1: `waker` has our vtable, and outlives the call.
        Some(_) => resume(&*unsafe { borrow(waker.data()) }, by),
        // A foreign waker's panic must not reach a loop or a walk. The panic hook has shown it.
        None => drop(crate::Exception::catch(|| waker.wake())),
    }
}
