//! Kotlin-style structured concurrency on a lock-free, model-checked job tree.

mod context;
mod coroutine;
mod dispatcher;
mod exception;
mod job;
mod queue;
mod scheduler;
mod stack;
#[cfg(not(jt_checked))]
mod sync;
#[cfg(jt_checked)]
pub mod sync;
mod time;

pub use context::{AnyElement, Context, Element, ExceptionHandler, Name, NonCancellable};
pub use coroutine::*;
#[cfg(jt_checked)]
pub use dispatcher::end_shared_threads;
pub use dispatcher::{Dispatch, Dispatcher, MainLoop, Runnable, ThreadPool, ThreadPoolBuilder};
pub use exception::{Exception, ExceptionKind, Result};
#[cfg(jt_checked)]
pub use job::inspect;
pub use job::{Activity, CompletableJob, DisposableHandle, Job, JobKind, Phase};

/// The queues and the scheduler, for the checks.
#[cfg(jt_checked)]
pub mod scheduling {
    pub use crate::queue::{Cursor, GlobalQueue, Item, LocalQueue, Owner};
    pub use crate::scheduler::{Config, Scheduler, Task};
}
