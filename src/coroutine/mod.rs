//! Coroutines: jobs with a body, the calls that suspend them, and the ways to start them.
//!
//! | Module | Holds |
//! |---|---|
//! | `task`, `body`, `outlet` | the coroutine: its turns, its body and its result |
//! | `join`, `deferred`, `pause`, `continuation` | the suspending calls |
//! | `scope`, `scoped`, `block`, `bell`, `timeout`, `race`, `bodiless`, `blocking` | the builders |
//! | `virtual_time`, `sleep`, `stalled`, `unhandled` | tests |
//! | `report`, `probe`, `dump` | who is told what |

mod bell;
mod block;
mod blocking;
mod bodiless;
#[expect(unsafe_code, reason = "the body is polled inside its job's allocation")]
mod body;
mod continuation;
mod deferred;
mod dump;
mod join;
#[expect(unsafe_code, reason = "a result's cell has no lock")]
mod outlet;
mod pause;
mod probe;
mod race;
mod report;
mod scope;
mod scoped;
mod sleep;
mod stalled;
mod task;
mod timeout;
mod unhandled;
mod virtual_time;

pub(crate) use blocking::block_on;
pub use blocking::{run_blocking, run_blocking_with};
pub use continuation::{Continuation, suspend_cancellable};
pub use deferred::{Await, CompletableDeferred, Deferred, await_all};
pub use dump::{Dump, DumpEntry};
pub use join::join_all;
pub use pause::{await_cancellation, cancellable, delay, now, yield_now};
pub use probe::{Event, add_probe};
pub use race::{Raced, race, race_all};
pub(crate) use report::report_for;
pub use report::{add_global_handler, set_last_resort, with_last_resort};
pub use scope::{Builder, Scope, Start};
pub use scoped::{coroutine_scope, non_cancellable, supervisor_scope, with_context};
pub use sleep::sleep_blocking;
pub use stalled::Stalled;
pub use timeout::{with_timeout, with_timeout_or_none};
pub use virtual_time::VirtualTime;
