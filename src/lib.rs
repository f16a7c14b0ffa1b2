//! Kotlin-style structured concurrency on a lock-free, model-checked job tree.
//!
//! ```
//! use jobtree::{Dispatcher, run_blocking};
//!
//! let sum = run_blocking(async |scope| {
//!     let half = |from: u32| scope.with(Dispatcher::default()).spawn(async move |_| {
//!         Ok((from..from + 50).sum::<u32>())
//!     });
//!     let (low, high) = (half(1), half(51));
//!     Ok(low.await? + high.await?)
//! });
//! assert_eq!(sum, Ok(5050));
//! ```
//!
//! Start at [`run_blocking`] and [`Scope`]. Each coroutine is a [`Job`] in a tree: a parent waits for
//! its children, cancellation flows down, and a failure climbs. A body returns a [`Result`], and gets
//! its cancellation as an `Err` where it suspends. Coroutines talk through [`channel`]s,
//! [`select!`] and the locks of [`sync`]. [`VirtualTime`] makes tests deterministic.
//!
//! Ids such as `CAN-4` name the laws of the spec, which `jobtree laws CAN-4` prints.

mod cell;
pub mod channel;
mod context;
mod coroutine;
mod dispatcher;
mod exception;
mod job;
mod queue;
mod scheduler;
mod select;
mod semantics;
#[expect(unsafe_code, reason = "a lock-free list")]
mod stack;
pub mod sync;
#[cfg(not(jt_checked))]
mod sys;
#[cfg(jt_checked)]
pub mod sys;
mod time;
mod turn;
mod wait;

pub use context::{AnyElement, Context, Element, ExceptionHandler, Name, NonCancellable};
pub use coroutine::*;
#[doc(hidden)]
pub use dispatcher::PendingWork;
#[cfg(jt_checked)]
pub use dispatcher::end_shared_threads;
pub use dispatcher::{Dispatch, Dispatcher, MainLoop, Runnable, ThreadPool, ThreadPoolBuilder};
#[cfg(feature = "anyhow")]
pub use exception::ErrorContext;
pub use exception::{Exception, ExceptionKind, Result};
#[cfg(jt_checked)]
pub use job::inspect;
pub use job::{Activity, CompletableJob, DisposableHandle, Job, JobKind, Phase};
pub use select::{Clause, on_timeout, select, select_unbiased};
pub use semantics::Semantics;
pub use turn::current::{current_context, ensure_active, is_active};

#[cfg(not(jt_checked))]
#[doc(hidden)]
pub use sys::flush_garbage;

/// The queues at their real capacities, for the fuzzer. They are no part of the API.
#[cfg(not(jt_checked))]
#[doc(hidden)]
pub mod queues {
    pub use crate::queue::{Cursor, GlobalQueue, LocalQueue, Owner};
}

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/guide/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/guide/library.md")]
    struct Guide;
    #[doc = include_str!("../docs/guide/channels.md")]
    struct Channels;
}

/// Runs `code` as a turn of `job`'s body would, for a check that plays that body.
#[cfg(jt_checked)]
pub fn as_body_of<T>(job: &Job, code: impl FnOnce() -> T) -> T {
    turn::current::enter(job, code)
}

/// The queues, the growing stack and the scheduler, for the checks.
#[cfg(jt_checked)]
pub mod scheduling {
    pub use crate::cell::Pointer;
    pub use crate::queue::{Cursor, GlobalQueue, LocalQueue, Owner};
    pub use crate::scheduler::{Census, Config, Event, Order, Scheduler, Task};
    pub use crate::stack::GrowingStack;
}
