//! Drops the tasks that will never run. Dropping one may submit another, so this uses a loop and
//! not recursion.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::{io, iter};

use super::idle::Order;
use super::pool::Pool;
use super::{Event, Task};
use crate::queue::LocalQueue;
use crate::sys::{self, Arc};

sys::thread_local! {
    /// The addresses of the pools whose tasks this thread is dropping. It has no destructor, so it also
    /// works while the thread exits.
    static DISCARDING: RefCell<ManuallyDrop<Vec<usize>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Runs `block` as a thread that is dropping the tasks of these pools.
fn discarding<R>(pools: Vec<usize>, block: impl FnOnce() -> R) -> R {
    struct Swap(Vec<usize>);

    impl Swap {
        fn now(&mut self) {
            DISCARDING.with_borrow_mut(|pools| mem::swap(&mut **pools, &mut self.0));
        }
    }

    impl Drop for Swap {
        fn drop(&mut self) {
            self.now();
        }
    }

    let mut swap = Swap(pools);
    swap.now();
    block()
}

/// Runs `block` as if no tasks were being dropped, since it may wait for one that it submits.
pub(crate) fn outside_discard<R>(block: impl FnOnce() -> R) -> R {
    discarding(Vec::new(), block)
}

impl<T: Task> Pool<T> {
    /// Empties every queue of a pool that is closed, or that has no worker because of `refusal`. If
    /// dropping a task calls this again, the inner call returns at once and the outer one does its
    /// work.
    #[cold]
    pub(super) fn discard_tasks(this: &Arc<Self>, refusal: Option<&io::Error>) {
        let pool = Arc::as_ptr(this).addr();
        while !DISCARDING.with_borrow(|pools| pools.contains(&pool)) {
            // Take all before dropping any. Otherwise a drop that blocks would drop the next task
            // inside itself, and so on down the stack.
            let doomed: Vec<T> = iter::from_fn(|| Self::take_doomed(this)).collect();
            if doomed.is_empty() {
                return;
            }
            let pools = DISCARDING.with_borrow(|outer| [outer, &[pool][..]].concat());
            discarding(pools, || match refusal.filter(|_| !this.census.peek().closed) {
                Some(error) => doomed.into_iter().for_each(|task| task.refuse(error)),
                None => drop(doomed),
            });
        }
    }

    /// Takes a task that will never run. If the pool has gained a worker meanwhile, the task is
    /// submitted again instead (`SCHED-11`).
    fn take_doomed(this: &Arc<Self>) -> Option<T> {
        let taken = this.take_any();
        T::observe(Event::Took(taken.as_ref().map(|&(_, order)| order)));
        let (task, order) = taken?;
        if order == Order::Block {
            this.finish_blocking();
        }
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
        cpu.map(|task| (task, Order::Compute))
            .or_else(|| Some((self.blocking.pop()?, Order::Block)))
    }
}
