//! Kotlin-style structured concurrency on a lock-free, model-checked job tree.

#![allow(dead_code, unused_imports)]

mod exception;
mod job;
mod queue;
mod scheduler;
mod stack;
#[doc(hidden)]
pub mod sync;

pub use exception::{Exception, ExceptionKind, Result};
#[cfg(jt_checked)]
pub use job::inspect;
pub use job::{CompletableJob, DisposableHandle, Job, JobKind, Phase};

/// The queues and the scheduler, for the checks.
#[cfg(jt_checked)]
pub mod scheduling {
    pub use crate::queue::{Cursor, GlobalQueue, Item, LocalQueue, Owner};
    pub use crate::scheduler::{Config, Scheduler, Task};
}
