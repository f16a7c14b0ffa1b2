//! Kotlin-style structured concurrency on a lock-free, model-checked job tree.

#[doc(hidden)]
pub mod sync;
