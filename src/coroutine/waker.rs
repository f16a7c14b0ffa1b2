//! A coroutine's `Waker`, which is a handle to its job.

use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::task::{RawWaker, RawWakerVTable, Waker};

use crate::dispatcher::inside_tokio;
use crate::job::{Job, Resumer};

static VTABLE: RawWakerVTable = RawWakerVTable::new(
    |data| {
        inside_tokio::note_waker_cloned();
        // SAFETY: for all four, the data is a handle that the waker owns or borrows.
        raw(Job::clone(&*unsafe { borrow(data) }).into_raw())
    },
    // SAFETY: as above.
    |data| resume(&ManuallyDrop::into_inner(unsafe { borrow(data) }), Resumer::Foreign),
    |data| {
        inside_tokio::note_woken_by_reference();
        // SAFETY: as above.
        resume(&*unsafe { borrow(data) }, Resumer::Foreign)
    },
    // SAFETY: as above.
    |data| drop(ManuallyDrop::into_inner(unsafe { borrow(data) })),
);

fn raw(job: NonNull<()>) -> RawWaker {
    RawWaker::new(job.as_ptr(), &VTABLE)
}

/// # Safety
/// `data` is that of a live waker with our vtable.
unsafe fn borrow(data: *const ()) -> ManuallyDrop<Job> {
    // SAFETY: the caller's promise.
    ManuallyDrop::new(unsafe { Job::from_raw(NonNull::new_unchecked(data.cast_mut())) })
}

fn resume(job: &Job, by: Resumer) {
    job.task().resume(job, by);
}

/// Calls `poll` with a waker for `job` that costs no reference.
#[inline]
pub(super) fn lend<T>(job: &Job, poll: impl FnOnce(&Waker) -> T) -> T {
    // SAFETY: the vtable keeps the contract, and this waker is neither dropped nor outlives `job`.
    poll(&ManuallyDrop::new(unsafe { Waker::from_raw(raw(job.as_raw())) }))
}

/// The address of the job that `waker` resumes, if it is one of ours.
pub(super) fn target(waker: &Waker) -> Option<NonNull<()>> {
    NonNull::new(waker.data().cast_mut()).filter(|_| ptr::eq(waker.vtable(), &VTABLE))
}

/// Clones any waker, for one of the library's own waits.
#[inline]
pub(super) fn keep(waker: &Waker) -> Waker {
    if target(waker).is_none() {
        return waker.clone();
    }
    // SAFETY: it has our vtable and outlives the call, and the new waker owns the new handle.
    unsafe { Waker::from_raw(raw(Job::clone(&borrow(waker.data())).into_raw())) }
}

/// Wakes any waker, and tells one of ours who it is that asks.
pub(super) fn wake(waker: Waker, by: Resumer) {
    match target(&waker) {
        // SAFETY: it has our vtable, and outlives the call.
        Some(_) => resume(&*unsafe { borrow(waker.data()) }, by),
        // A foreign waker's panic must not reach a loop or a walk. The panic hook has shown it.
        None => drop(crate::Exception::catch(|| waker.wake())),
    }
}
