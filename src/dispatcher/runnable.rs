//! The unit of work that dispatchers queue, and what becomes of one that is never run.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use crate::exception::Exception;
use crate::job::{Arrival, Job};
use crate::sync::{self, thread_local};

/// Jobs are aligned, so this bit of the pointer is free to mark a [`Batch`].
const BATCH: usize = 1;

/// One turn of a coroutine, from a start or a resume to its next suspension.
///
/// Dropping it unrun cancels the coroutine and drops its body, so no job is left waiting (`RUST-6`).
/// That runs destructors and handlers, and may dispatch other tasks, so hold no lock meanwhile.
#[must_use = "dropping it cancels its coroutine"]
pub struct Runnable(NonNull<()>);

// SAFETY: it owns either a `Job` or a `Batch`, and both are `Send`.
unsafe impl Send for Runnable {}
// SAFETY: a shared reference gives access to neither.
unsafe impl Sync for Runnable {}

/// Work that stands for other runnables.
pub(super) trait Batch: Send {
    /// Does not unwind.
    fn run(self: Box<Self>);

    /// See [`Runnable::cancel`].
    fn cancel(&mut self, cause: &Exception);

    /// See [`Runnable::abandon`].
    fn abandon(self: Box<Self>, failure: Option<Exception>);
}

enum Work {
    Turn(Job),
    Batch(Box<dyn Batch>),
}

type Abandoned = (Work, Option<Exception>);

thread_local! {
    /// `Some` while this thread is abandoning work. Ending one coroutine can abandon the next, and
    /// this queue keeps such a chain off the stack (`RUST-7`).
    static ABANDONING: RefCell<Option<VecDeque<Abandoned>>> = const { RefCell::new(None) };
    /// The runnable that [`Runnable::lend`] has handed to user code.
    static LENT: Cell<Option<NonNull<()>>> = const { Cell::new(None) };
}

impl Runnable {
    pub(crate) fn turn_of(job: Job) -> Self {
        Self(job.into_raw())
    }

    pub(super) fn batch(batch: Box<dyn Batch>) -> Self {
        Self(sync::allocate(Some(batch)).cast().map_addr(|address| address | BATCH))
    }

    pub(super) fn into_raw(self) -> NonNull<()> {
        ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `raw` came from [`Self::into_raw`], and is used only once.
    pub(super) unsafe fn from_raw(raw: NonNull<()>) -> Self {
        Self(raw)
    }

    #[inline]
    fn open(self) -> Work {
        let raw = self.into_raw();
        if raw.addr().get() & BATCH == 0 {
            // SAFETY: `turn_of` made it from a handle.
            return Work::Turn(unsafe { Job::from_raw(raw) });
        }
        // SAFETY: `batch` made it from this allocation, which is ours alone.
        unsafe {
            let mut boxed = raw.byte_sub(BATCH).cast::<Option<Box<dyn Batch>>>();
            let batch = boxed.as_mut().take().expect("only `open` takes it");
            sync::free(boxed);
            Work::Batch(batch)
        }
    }

    /// Takes the turn on this thread. It never panics: a panic in the body fails the coroutine.
    #[inline]
    pub fn run(self) {
        self.run_as(Arrival::Dispatched);
    }

    #[inline]
    pub(crate) fn run_as(self, arrival: Arrival) {
        match self.open() {
            Work::Turn(job) => job.task().run(&job, arrival),
            Work::Batch(batch) => batch.run(),
        }
    }

    /// Cancels the coroutine, which still gets this turn to clean up (`DISP-7`).
    pub(super) fn cancel(self, cause: &Exception) -> Self {
        match self.open() {
            Work::Turn(job) => {
                job.task().cancel(&job, cause);
                Self::turn_of(job)
            }
            Work::Batch(mut batch) => {
                batch.cancel(cause);
                Self::batch(batch)
            }
        }
    }

    /// Ends the coroutine without this turn: with `failure`, or else with a cancellation.
    pub(super) fn abandon(self, failure: Option<Exception>) {
        let mut next = Some((self.open(), failure));
        // While the thread exits there may be no queue, and then the chain does use the stack.
        let _ = ABANDONING.try_with(|queue| match &mut *queue.borrow_mut() {
            Some(waiting) => waiting.extend(next.take()),
            idle => *idle = Some(VecDeque::new()),
        });
        while let Some((work, failure)) = next {
            match work {
                Work::Turn(job) => job.task().abandon(&job, failure),
                Work::Batch(batch) => batch.abandon(failure),
            }
            next = ABANDONING.try_with(next_or_close).unwrap_or(None);
        }
    }

    /// Gives the runnable to user code. If that panics while it holds the runnable, the panic
    /// becomes the coroutine's failure (`DISP-6`).
    pub(super) fn lend<T>(self, user_code: impl FnOnce(Runnable) -> T) -> Result<T, Exception> {
        let raw = self.0;
        let outer = LENT.replace(Some(raw));
        let result = Exception::catch(|| user_code(self));
        if LENT.replace(outer).is_none() {
            // SAFETY: `drop` cleared the mark to pass its ownership here.
            unsafe { Self::from_raw(raw) }.abandon(result.as_ref().err().cloned());
        }
        result
    }
}

/// Runs `block` as if this thread were abandoning nothing.
pub(super) fn outside_abandoning<T>(block: impl FnOnce() -> T) -> T {
    struct Restore(Option<VecDeque<Abandoned>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            let _ = ABANDONING.try_with(|queue| queue.replace(self.0.take()));
        }
    }

    let _restore = Restore(ABANDONING.try_with(RefCell::take).unwrap_or(None));
    block()
}

fn next_or_close(queue: &RefCell<Option<VecDeque<Abandoned>>>) -> Option<Abandoned> {
    let mut queue = queue.borrow_mut();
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
        Self(self.0).abandon(None);
    }
}

impl fmt::Debug for Runnable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runnable").finish_non_exhaustive()
    }
}
