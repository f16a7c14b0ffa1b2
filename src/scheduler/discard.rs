//! Drops the tasks that will never run, in constant stack although each drop may submit another.

use std::cell::Cell;
use std::{io, iter, ptr};

use super::Task;
use super::idle::Order;
use super::pool::Pool;
use crate::queue::LocalQueue;
use crate::sys::{self, Arc};

/// Says that this thread is dropping a pool's tasks.
struct Frame {
    pool: *const (),
    outer: *const Frame,
}

sys::thread_local! {
    static INNERMOST: Cell<*const Frame> = const { Cell::new(ptr::null()) };
}

impl Drop for Frame {
    fn drop(&mut self) {
        INNERMOST.with(|innermost| innermost.set(self.outer));
    }
}

fn is_discarding(pool: *const ()) -> bool {
    // SAFETY: each frame is on this thread's stack, and unlinks itself as it is dropped.
    let follow = |frame: *const Frame| unsafe { frame.as_ref() };
    iter::successors(follow(INNERMOST.with(Cell::get)), |frame| follow(frame.outer))
        .any(|frame| frame.pool == pool)
}

/// Runs `block` as if no tasks were being dropped, since it may wait for one that it submits.
pub(crate) fn outside_discard<R>(block: impl FnOnce() -> R) -> R {
    let outer = INNERMOST.with(|innermost| innermost.replace(ptr::null()));
    let _restore = Frame { pool: ptr::null(), outer };
    block()
}

impl<T: Task> Pool<T> {
    /// Empties every queue, while the pool is closed or has no worker because of `refusal`. Inside a
    /// drop that it caused it returns at once, and goes on afterwards.
    #[cold]
    pub(super) fn discard_tasks(this: &Arc<Self>, refusal: Option<&io::Error>) {
        let pool = Arc::as_ptr(this).cast();
        while !is_discarding(pool) {
            // All are taken first, or a drop that blocks would drop the next one inside itself.
            let doomed: Vec<T> = iter::from_fn(|| Self::take_doomed(this)).collect();
            if doomed.is_empty() {
                return;
            }
            let frame = Frame { pool, outer: INNERMOST.with(Cell::get) };
            INNERMOST.with(|innermost| innermost.set(&raw const frame));
            match refusal.filter(|_| !this.census.peek().closed) {
                Some(error) => doomed.into_iter().for_each(|task| task.refuse(error)),
                None => drop(doomed),
            }
        }
    }

    /// Law `SCHED-11`: a task that a worker can run after all is submitted again.
    fn take_doomed(this: &Arc<Self>) -> Option<T> {
        let (task, order) = this.take_any()?;
        // Read after the task was taken, so that it counts the worker that submitted it.
        let census = this.census.peek();
        if census.closed || census.workers == 0 {
            return Some(task);
        }
        if order == Order::Block {
            Self::submit_blocking(this, task);
        } else {
            this.cpu.push(task);
            Self::announce_cpu_task(this);
        }
        None
    }

    fn take_any(&self) -> Option<(T, Order)> {
        let cpu = self
            .cpu
            .pop()
            .or_else(|| self.overflow.pop())
            .or_else(|| self.locals.iter().find_map(LocalQueue::steal));
        cpu.map(|task| (task, Order::Compute)).or_else(|| {
            let task = self.blocking.pop()?;
            self.finish_blocking();
            Some((task, Order::Block))
        })
    }
}
