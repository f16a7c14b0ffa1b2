//! What each call does that holds its thread and runs tasks on it meanwhile.

use std::cell::Cell;

use super::inside_tokio::without_budget;
use super::runnable::outside_abandoning;
use super::unconfined::outside_loop;
use crate::scheduler::outside_discard;
use crate::sys::{self, thread_local};

thread_local! {
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// Runs `wait` as if no Unconfined loop were open and no task were being dropped. It holds the thread
/// until its own tasks have ended, so none of them may be left for a caller further up.
///
/// Any task that it runs may wait in the same way, so these calls nest as deep as there are tasks.
pub(super) fn holding_thread<T>(wait: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_HELD.set(self.0);
        }
    }

    let was_held = Restore(IS_HELD.replace(true));
    let wait = || outside_loop(|| outside_abandoning(|| outside_discard(|| without_budget(wait))));
    if was_held.0 { sys::with_room_on_stack(wait) } else { wait() }
}
