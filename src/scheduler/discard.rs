//! Drops the tasks that will never run, in constant stack although each drop may submit another.

use std::cell::Cell;
use std::ptr;

use super::Task;
use super::pool::Pool;
use crate::queue::LocalQueue;
use crate::sync;

/// A call of `discard_tasks` that is under way on this thread.
struct Frame {
    pool: *const (),
    outer: *const Frame,
}

sync::thread_local! {
    static INNERMOST: Cell<*const Frame> = const { Cell::new(ptr::null()) };
}

impl Drop for Frame {
    fn drop(&mut self) {
        INNERMOST.with(|innermost| innermost.set(self.outer));
    }
}

impl<T: Task> Pool<T> {
    /// Empties every queue. Inside a drop that it caused it returns at once, and goes on afterwards.
    #[cold]
    pub(super) fn discard_tasks(&self) {
        let frame = Frame { pool: ptr::from_ref(self).cast(), outer: INNERMOST.with(Cell::get) };
        // SAFETY: each frame is on this thread's stack, and unlinks itself as it is dropped.
        let outer = |frame: &Frame| unsafe { frame.outer.as_ref() };
        if std::iter::successors(outer(&frame), |frame| outer(frame)).any(|f| f.pool == frame.pool)
        {
            return;
        }
        INNERMOST.with(|innermost| innermost.set(&raw const frame));
        while let Some(task) = self.take_any() {
            drop(task);
        }
    }

    fn take_any(&self) -> Option<T> {
        let blocking = || self.blocking.pop().inspect(|_| self.finish_blocking());
        self.cpu.pop().or_else(blocking).or_else(|| self.locals.iter().find_map(LocalQueue::steal))
    }
}
