//! The per-thread loop that runs coroutines in place without nesting them (`DISP-4`).

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::Runnable;
use super::runnable::outside_abandoning;
use crate::coroutine::holding_thread;
use crate::job::Arrival;
use crate::scheduler::outside_discard;
use crate::sync::thread_local;

thread_local! {
    /// `Some` while the loop is open.
    static WAITING: RefCell<Option<VecDeque<Runnable>>> = const { RefCell::new(None) };
    static IN_FOREIGN_WAKE: Cell<bool> = const { Cell::new(false) };
}

/// Runs `dispatch`, which does not unwind. If its task is refused it cancels a whole tree, and none
/// of that may run in place either (`RUST-5`).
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

/// Runs `task` now and then all that it queues, or queues it if a caller is doing just that.
pub(crate) fn run_in_place(task: Runnable) {
    let mut first = Some(task);
    // While the thread exits there may be no queue, and then tasks nest.
    let _ = WAITING.try_with(|waiting| match &mut *waiting.borrow_mut() {
        Some(queue) => queue.extend(first.take()),
        closed => *closed = Some(VecDeque::new()),
    });
    let Some(first) = first else { return };
    first.run_as(Arrival::InPlace);
    while let Ok(Some(task)) = WAITING.try_with(|it| it.borrow_mut().as_mut()?.pop_front()) {
        task.run();
    }
    replace_loop(None);
}

/// Whether a `yield` would let anything else run (`DISP-5`).
pub(crate) fn others_wait() -> bool {
    let any = WAITING.try_with(|it| it.borrow().as_ref().is_some_and(|queue| !queue.is_empty()));
    any.unwrap_or(false)
}

/// Runs `block` as if no loop were open and no task were being dropped. It holds the thread until its
/// own tasks have ended, so none of them may be left for a caller further up.
pub(crate) fn outside_loop<T>(block: impl FnOnce() -> T) -> T {
    struct Restore(Option<VecDeque<Runnable>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            replace_loop(self.0.take());
        }
    }

    let _restore = Restore(replace_loop(None));
    outside_abandoning(|| outside_discard(|| holding_thread(block)))
}

fn replace_loop(queue: Option<VecDeque<Runnable>>) -> Option<VecDeque<Runnable>> {
    WAITING.try_with(|waiting| waiting.replace(queue)).unwrap_or(None)
}
