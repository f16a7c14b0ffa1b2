//! The per-thread loop that runs coroutines in place without nesting them (`DISP-4`).

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::{self, ManuallyDrop};

use super::Runnable;
use crate::job::Arrival;
use crate::sys::thread_local;

type Waiting = Option<VecDeque<Runnable>>;

thread_local! {
    /// `Some` while the loop is open. It has no destructor, so it also works while the thread exits.
    static WAITING: RefCell<ManuallyDrop<Waiting>> = const { RefCell::new(ManuallyDrop::new(None)) };
    static IN_FOREIGN_WAKE: Cell<bool> = const { Cell::new(false) };
}

/// Runs `dispatch` on behalf of a foreign future's `wake`, during which no user code may run in
/// place (`RUST-5`). `dispatch` must not unwind.
#[inline]
pub(crate) fn for_foreign_wake<T>(dispatch: impl FnOnce() -> T) -> T {
    let outer = IN_FOREIGN_WAKE.replace(true);
    let result = dispatch();
    IN_FOREIGN_WAKE.set(outer);
    result
}

#[inline]
pub(crate) fn in_foreign_wake() -> bool {
    IN_FOREIGN_WAKE.get()
}

/// Runs `task`, and then each task that it queues. If this thread is already doing so for another
/// task, `task` is only queued.
pub(crate) fn run_in_place(task: Runnable) {
    let mut first = Some(task);
    WAITING.with_borrow_mut(|waiting| match &mut **waiting {
        Some(queue) => queue.extend(first.take()),
        closed => *closed = Some(VecDeque::new()),
    });
    let Some(first) = first else { return };
    drop(first.run_as(Arrival::InPlace));
    empty_and_close();
}

fn empty_and_close() {
    while let Some(task) = WAITING.with_borrow_mut(|waiting| waiting.as_mut()?.pop_front()) {
        task.run();
    }
    replace_loop(None);
}

/// Whether a `yield` would let anything else run (`DISP-5`).
pub(crate) fn others_wait() -> bool {
    WAITING.with_borrow(|waiting| waiting.as_ref().is_some_and(|queue| !queue.is_empty()))
}

/// Empties the queue of this thread's loop, if one is open.
pub(super) fn take_waiting() -> VecDeque<Runnable> {
    WAITING.with_borrow_mut(|waiting| waiting.as_mut().map(mem::take)).unwrap_or_default()
}

/// Runs `tasks` in a loop of their own. No other loop may be open on this thread.
pub(super) fn run_all(tasks: VecDeque<Runnable>) {
    replace_loop(Some(tasks));
    empty_and_close();
}

/// Runs `block` as if no loop were open.
pub(super) fn outside_loop<T>(block: impl FnOnce() -> T) -> T {
    struct Restore(Waiting);

    impl Drop for Restore {
        fn drop(&mut self) {
            replace_loop(self.0.take());
        }
    }

    let _restore = Restore(replace_loop(None));
    block()
}

fn replace_loop(queue: Waiting) -> Waiting {
    WAITING.with_borrow_mut(|waiting| mem::replace(&mut **waiting, queue))
}
