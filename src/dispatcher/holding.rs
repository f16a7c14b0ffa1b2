//! The set-up shared by calls that block their thread and run tasks on it meanwhile, such as
//! `run_blocking`.

use std::cell::Cell;

use super::inside_tokio::without_budget;
use super::runnable::outside_abandoning;
use super::unconfined::outside_loop;
use crate::scheduler::outside_discard;
use crate::sys::{self, thread_local};

thread_local! {
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// Runs `wait` with this thread's queues of postponed work (Unconfined tasks, and tasks being
/// dropped) set aside. Work that `wait` postponed to a caller further up the stack would never run,
/// since that caller is blocked on `wait`.
///
/// A task that `wait` runs may block in the same way, so these calls can nest as deep as there are
/// tasks.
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
