//! Coroutines: jobs with a body, the calls that suspend them, and the ways to start them.
//!
//! | Module | Holds |
//! |---|---|
//! | `task`, `turns`, `waker`, `outlet` | the coroutine cell: its body, who may poll it, and its result |
//! | `current` | how a suspending call finds its coroutine |
//! | `slot`, `suspension` | the race between a resume and a cancel |
//! | `join`, `deferred`, `pause`, `continuation` | the suspending calls |
//! | `scope`, `scoped`, `timeout`, `bodiless`, `blocking`, `finish` | the builders |
//! | `overdue` | when a timeout drops a body |
//! | `virtual_time`, `sleep`, `stalled`, `unhandled` | tests |
//! | `carried` | working beside Tokio and tracing |
//! | `report`, `probe`, `dump` | who is told what |

#[expect(unsafe_code, reason = "a boxed waker changes hands through one word")]
mod bell;
mod block;
#[expect(unsafe_code, reason = "the root's body may borrow")]
mod blocking;
mod bodiless;
mod carried;
#[expect(unsafe_code, reason = "a cell that two threads hand over")]
mod continuation;
#[expect(unsafe_code, reason = "a thread-local points into the stack")]
mod current;
#[expect(unsafe_code, reason = "it owns an outlet's value")]
mod deferred;
mod dump;
mod finish;
mod join;
#[expect(unsafe_code, reason = "a result's cell has no lock")]
mod outlet;
mod overdue;
mod pause;
mod probe;
mod report;
mod scope;
#[expect(unsafe_code, reason = "it waits on a slot, and owns an outlet's value")]
mod scoped;
mod sleep;
#[expect(unsafe_code, reason = "a cell that a resume and a cancel race to fill")]
mod slot;
mod stalled;
#[expect(unsafe_code, reason = "it waits on a slot")]
mod suspension;
#[expect(unsafe_code, reason = "the body is polled inside its job's allocation")]
mod task;
mod timeout;
mod turns;
mod unhandled;
mod virtual_time;
#[expect(unsafe_code, reason = "a waker is its job's pointer")]
mod waker;
mod watch;

pub use blocking::{run_blocking, run_blocking_with};
pub use continuation::{Continuation, suspend_cancellable};
pub use current::{current_context, ensure_active, is_active};
pub use deferred::{Await, CompletableDeferred, Deferred, await_all};
pub use dump::{Dump, DumpEntry};
pub use join::join_all;
pub use pause::{await_cancellation, cancellable, delay, now, yield_now};
pub use probe::{Event, add_probe};
pub use report::{add_global_handler, set_last_resort, with_last_resort};
pub use scope::{Builder, Scope, Start};
pub use scoped::{coroutine_scope, non_cancellable, supervisor_scope, with_context};
pub use sleep::sleep_blocking;
pub use stalled::Stalled;
pub use timeout::{with_timeout, with_timeout_or_none};
pub use virtual_time::VirtualTime;
