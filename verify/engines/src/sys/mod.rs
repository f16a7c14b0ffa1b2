//! Instrumented versions of the items in the runtime's `sys` module, under the same names.
//!
//! Atomics and cells must be made at run time, inside an execution. Dropping one marks it as freed.

mod arc;
mod atomic;
mod cell;
mod epoch;
mod heap;
mod statics;
pub mod thread;
mod time;
mod word;

pub use arc::{Arc, arc_from_std};
pub use atomic::{
    AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, count_down, count_down_unless_last,
    count_up, fence, load_flags, rank, update_flags,
};
pub use cell::UnsafeCell;
pub use epoch::{Guard, collect_garbage, flush_garbage, pin};
pub use heap::{allocate, free, live_allocations};
pub use statics::{AccessError, LazyGlobal, LocalKey};
pub use time::Instant;

pub use crate::{
    checked_const_if_shipped as const_if_shipped, checked_global as global,
    checked_lazy_global as lazy_global, checked_thread_local as thread_local,
};

/// Makes the call. No scenario recurses far enough to need another stack.
pub fn with_room_on_stack<T>(call: impl FnOnce() -> T) -> T {
    call()
}
