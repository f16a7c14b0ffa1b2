//! Coroutines: jobs with a body, the calls that suspend them, and the ways to start them.
//!
//! | Module | Holds |
//! |---|---|
//! | `task`, `turns`, `waker`, `outlet` | the coroutine cell: its body, who may poll it, and its result |
//! | `current` | how a suspending call finds its coroutine |
//! | `slot`, `suspension` | the race between a resume and a cancel |
//! | `join`, `deferred`, `pause`, `continuation` | the suspending calls |
//! | `scope`, `scoped`, `blocking`, `virtual_time`, `finish` | the builders |
//! | `report`, `probe`, `dump` | who is told what |

mod blocking;
mod continuation;
mod current;
mod deferred;
mod dump;
mod finish;
mod join;
mod outlet;
mod pause;
mod probe;
mod report;
mod scope;
mod scoped;
mod slot;
mod suspension;
mod task;
mod turns;
mod virtual_time;
mod waker;
mod watch;

pub use blocking::{Stalled, run_blocking, run_blocking_with};
pub use continuation::{Continuation, suspend_cancellable};
pub use current::{current_context, ensure_active, is_active};
pub use deferred::{Await, CompletableDeferred, Deferred, await_all};
pub use dump::{Dump, DumpEntry};
pub use join::join_all;
pub use pause::{await_cancellation, cancellable, delay, now, yield_now};
pub use probe::{Event, add_probe};
pub use report::{add_global_handler, set_last_resort, with_last_resort};
pub use scope::{Builder, Scope, Start};
pub use scoped::{
    coroutine_scope, non_cancellable, supervisor_scope, with_context, with_timeout,
    with_timeout_or_none,
};
pub use virtual_time::{VirtualTime, sleep_blocking};
