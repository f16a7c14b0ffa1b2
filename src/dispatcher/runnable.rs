//! The unit of work that dispatchers queue, and what becomes of one that is never run.
//!
//! ```text
//! Runnable ──┬── lowest bit clear ──► a job, whose turn it is
//!            └── lowest bit set ────► a boxed `Batch`
//! ```
//!
//! 1. A runnable owns what it points to: a [`Job`] as its pointer, or with the bit `BATCH`, the
//!    allocation that [`Runnable::batch`] made.
//! 2. `LENT` is cleared only by the drop of the runnable that it names, which leaves that runnable to
//!    the call of [`Runnable::lend`] further up the stack.
//!
//! Nothing here is atomic. A runnable changes hands through a queue.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;

use super::{PendingWork, errand, unconfined};
use crate::cell::Pointer;
use crate::exception::Exception;
use crate::job::{self, Arrival, Job, Ran};
use crate::semantics::Safeguard;
use crate::sys::{self, thread_local};

/// Jobs are aligned, so this bit of the pointer is free to mark a [`Batch`].
const BATCH: usize = 1;

/// One turn of a coroutine, from a start or a resume to its next suspension.
///
/// Dropping it unrun cancels the coroutine and drops its body, so no job is left waiting (`RUST-6`).
/// That runs destructors and handlers, and may dispatch other tasks, so hold no lock meanwhile.
#[must_use = "dropping it cancels its coroutine"]
pub struct Runnable(NonNull<()>);

// SAFETY: invariant 1: it owns either a `Job` or a `Batch`, and both are `Send`.
unsafe impl Send for Runnable {}
// SAFETY: invariant 1: a shared reference gives access only to a `Job`, which is `Sync`.
unsafe impl Sync for Runnable {}

// SAFETY: invariant 1: the pointer carries all that the runnable owns.
unsafe impl Pointer for Runnable {
    #[inline]
    fn into_raw(self) -> NonNull<()> {
        ManuallyDrop::new(self).0
    }

    #[inline]
    unsafe fn from_raw(raw: NonNull<()>) -> Self {
        Self(raw)
    }
}

/// A runnable that is no coroutine's turn: the drainer of a limited view, or an errand.
pub(super) trait Batch: Send {
    /// Does not unwind.
    fn run(self: Box<Self>);

    /// See [`Runnable::cancel`].
    fn cancel(&mut self, cause: &Exception);

    /// See [`Runnable::abandon`].
    fn abandon(self: Box<Self>, why: Abandonment);
}

enum Work {
    Turn(Job),
    Batch(Box<dyn Batch>),
}

/// Why a task will never run, which decides how its coroutine ends.
#[derive(Clone)]
pub(super) enum Abandonment {
    /// The task was dropped, so its coroutine is cancelled.
    Dropped,
    Failure(Exception),
    /// The system refused to start a thread. The coroutine fails with this exception, or under
    /// Kotlin's semantics is cancelled (`RUST-11`).
    NoThread(Exception),
}

impl Abandonment {
    fn failure_of(self, job: &Job) -> Option<Exception> {
        match self {
            Self::Dropped => None,
            Self::Failure(failure) => Some(failure),
            Self::NoThread(failure) => job.has(Safeguard::FailUnlessCancelled).then_some(failure),
        }
    }
}

type Abandoning = Option<VecDeque<(Runnable, Abandonment)>>;

thread_local! {
    /// `Some` while this thread is abandoning work. Ending one coroutine can abandon the next, and
    /// this queue keeps such a chain off the stack (`RUST-7`). It has no destructor, so it also
    /// works while the thread exits.
    static ABANDONING: RefCell<ManuallyDrop<Abandoning>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
    /// The runnable that [`Runnable::lend`] has handed to user code.
    static LENT: Cell<Option<NonNull<()>>> = const { Cell::new(None) };
}

impl Runnable {
    #[inline]
    pub(crate) fn turn_of(job: Job) -> Self {
        PendingWork::Added.tell();
        Self(job.into_raw())
    }

    pub(super) fn batch(batch: Box<dyn Batch>) -> Self {
        Self(sys::allocate(Some(batch)).cast().map_addr(|address| address | BATCH))
    }

    #[inline(always)]
    fn open(self) -> Work {
        let raw = self.into_raw();
        if raw.addr().get() & BATCH == 0 {
            // SAFETY: invariant 1.
            return Work::Turn(unsafe { Job::from_raw(raw) });
        }
        // SAFETY: invariant 1: the allocation is ours alone.
        unsafe {
            let mut boxed = raw.byte_sub(BATCH).cast::<Option<Box<dyn Batch>>>();
            let batch = boxed.as_mut().take().expect("only `open` takes it");
            sys::free(boxed);
            Work::Batch(batch)
        }
    }

    /// Whether its coroutine has this safeguard. A batch has them all.
    pub(super) fn has(&self, safeguard: Safeguard) -> bool {
        // SAFETY: invariant 1: `self` keeps the handle, and `ManuallyDrop` only borrows it.
        self.0.addr().get() & BATCH != 0
            || ManuallyDrop::new(unsafe { Job::from_raw(self.0) }).has(safeguard)
    }

    /// Takes the turn on this thread. It never panics: a panic in the body fails the coroutine.
    #[inline]
    pub fn run(self) {
        drop(self.run_as(Arrival::Dispatched));
    }

    /// Only a turn in a series gives the runnable back, and only if it has yielded.
    #[inline(always)]
    pub(crate) fn run_as(self, arrival: Arrival) -> Option<Self> {
        match self.open() {
            Work::Turn(job) => {
                if job.role().run(&job, arrival) == Ran::AndYielded {
                    return Some(Self(job.into_raw()));
                }
                PendingWork::Ended.tell();
            }
            Work::Batch(batch) => {
                if arrival == Arrival::InSeries {
                    job::end_series();
                }
                batch.run();
            }
        }
        None
    }

    /// Cancels the coroutine, which still gets this turn to clean up (`DISP-7`).
    pub(super) fn cancel(self, cause: &Exception) -> Self {
        match self.open() {
            Work::Turn(job) => {
                job.role().cancel(&job, cause);
                Self(job.into_raw())
            }
            Work::Batch(mut batch) => {
                batch.cancel(cause);
                Self::batch(batch)
            }
        }
    }

    /// Ends the coroutine without this turn. That runs user code, so it is never done inside a
    /// foreign wake (`RUST-6`).
    pub(super) fn abandon(self, why: Abandonment) {
        if unconfined::in_foreign_wake() && ABANDONING.with_borrow(|queue| queue.is_none()) {
            // MUTANT: waker-drops-body
            return errand::send(|| self.abandon_here(why));
        }
        self.abandon_here(why);
    }

    fn abandon_here(self, why: Abandonment) {
        let mut next = Some((self, why));
        ABANDONING.with_borrow_mut(|queue| match &mut **queue {
            Some(waiting) => waiting.extend(next.take()),
            idle => *idle = Some(VecDeque::new()),
        });
        while let Some((task, why)) = next {
            match task.open() {
                Work::Turn(job) => {
                    job.role().abandon(&job, why.failure_of(&job));
                    PendingWork::Ended.tell();
                }
                Work::Batch(batch) => batch.abandon(why),
            }
            next = ABANDONING.with_borrow_mut(|queue| next_or_close(queue));
        }
    }

    /// Gives the runnable to user code. If that panics while it holds the runnable, the panic
    /// becomes the coroutine's failure (`DISP-6`).
    pub(super) fn lend<T>(self, user_code: impl FnOnce(Runnable) -> T) -> Result<T, Exception> {
        let raw = self.0;
        let outer = LENT.replace(Some(raw));
        let result = Exception::catch(|| user_code(self));
        if LENT.replace(outer).is_none() {
            let why =
                result.as_ref().err().cloned().map_or(Abandonment::Dropped, Abandonment::Failure);
            // SAFETY: invariant 2.
            unsafe { Self::from_raw(raw) }.abandon(why);
        }
        result
    }
}

/// Runs `block` as if this thread were abandoning nothing.
pub(super) fn outside_abandoning<T>(block: impl FnOnce() -> T) -> T {
    struct Restore(Abandoning);

    impl Drop for Restore {
        fn drop(&mut self) {
            ABANDONING.with_borrow_mut(|queue| mem::swap(&mut **queue, &mut self.0));
        }
    }

    let _restore = Restore(ABANDONING.with_borrow_mut(|queue| queue.take()));
    block()
}

fn next_or_close(queue: &mut Abandoning) -> Option<(Runnable, Abandonment)> {
    let next = queue.as_mut()?.pop_front();
    if next.is_none() {
        *queue = None;
    }
    next
}

impl Drop for Runnable {
    fn drop(&mut self) {
        if std::thread::panicking() && LENT.get() == Some(self.0) {
            return LENT.set(None);
        }
        Self(self.0).abandon(Abandonment::Dropped);
    }
}

impl fmt::Debug for Runnable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runnable").finish_non_exhaustive()
    }
}
