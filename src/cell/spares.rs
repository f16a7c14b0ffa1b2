//! [`Spares`]: one thread's stock of handles to one shared value.
//!
//! A whole tree of coroutines often shares one value, and each has a counted handle to it. If workers
//! counted each handle as it came and went, they would pass that count back and forth. So a worker
//! reuses the handles of finished coroutines, and makes and drops them in runs.
//!
//! The spares go as the worker begins a turn that has no use for them, or runs out of tasks. It has taken
//! its next task by then, so only a value whose drop runs no code of the user's may have spares.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::sys::Arc;

const MOST_SPARES: usize = if cfg!(jt_checked) { 2 } else { 64 };
/// A thread makes one more spare for each so many times that it has had none. So few are made in vain.
const MISSES_PER_SPARE: usize = 4;

/// It has no destructor, so as a thread-local it also works while the thread exits.
pub(crate) struct Spares<T> {
    /// The address of the value, or zero.
    of: Cell<usize>,
    misses: Cell<usize>,
    count: Cell<usize>,
    handles: ManuallyDrop<[Cell<Option<Arc<T>>>; MOST_SPARES]>,
}

#[inline]
fn address<T>(handle: &Arc<T>) -> usize {
    Arc::as_ptr(handle).addr()
}

impl<T> Spares<T> {
    pub(crate) const fn new() -> Self {
        let handles = ManuallyDrop::new([const { Cell::new(None) }; MOST_SPARES]);
        Self { of: Cell::new(0), misses: Cell::new(0), count: Cell::new(0), handles }
    }

    /// As `handle.clone()`.
    #[inline(never)]
    pub(crate) fn share(&self, handle: &Arc<T>) -> Arc<T> {
        if self.of.get() != address(handle) {
            return handle.clone();
        }
        self.pop().unwrap_or_else(|| self.refill(handle))
    }

    #[cold]
    fn refill(&self, handle: &Arc<T>) -> Arc<T> {
        self.misses.update(|misses| misses.saturating_add(1));
        let run = (self.misses.get() / MISSES_PER_SPARE).min(MOST_SPARES);
        self.handles[..run].iter().for_each(|cell| cell.set(Some(handle.clone())));
        self.count.set(run);
        handle.clone()
    }

    #[inline]
    fn pop(&self) -> Option<Arc<T>> {
        let newest = self.count.get().wrapping_sub(1);
        let spare = self.handles.get(newest)?.take();
        self.count.set(newest);
        spare
    }

    /// As `drop(handle)`.
    #[inline(never)]
    pub(crate) fn give_back(&self, handle: Arc<T>) {
        let is_wanted = self.of.get() == address(&handle);
        let Some(cell) = self.handles.get(self.count.get()).filter(|_| is_wanted) else {
            return self.drop_surplus(handle);
        };
        // The cell is empty, so there is nothing to drop.
        std::mem::forget(cell.replace(Some(handle)));
        self.count.update(|count| count + 1);
    }

    #[inline(never)]
    fn drop_surplus(&self, handle: Arc<T>) {
        if self.of.get() == address(&handle) {
            // None of these is the last, as `handle` is another.
            self.drop_all();
        }
    }

    fn drop_all(&self) {
        std::iter::from_fn(|| self.pop()).for_each(drop);
    }

    /// Whether it keeps spares of this value, or of none.
    #[inline]
    pub(crate) fn is_of(&self, handle: Option<&Arc<T>>) -> bool {
        self.of.get() == handle.map_or(0, address)
    }

    /// Drops the spares, and from now on keeps those of this value, if any.
    #[inline(never)]
    pub(crate) fn turn_to(&self, handle: Option<&Arc<T>>) {
        self.of.set(0);
        self.drop_all();
        self.of.set(handle.map_or(0, address));
        self.misses.set(0);
    }
}
