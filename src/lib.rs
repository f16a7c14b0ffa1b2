//! Kotlin-style structured concurrency on a lock-free, model-checked job tree.

#![allow(dead_code, unused_imports)]

mod exception;
mod job;
mod stack;
#[doc(hidden)]
pub mod sync;

pub use exception::{Exception, ExceptionKind, Result};
#[cfg(jt_checked)]
pub use job::inspect;
pub use job::{CompletableJob, DisposableHandle, Job, JobKind, Phase};
