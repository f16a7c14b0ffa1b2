//! What must happen: an executable model of Kotlin-style structured concurrency.

#![forbid(unsafe_code)]

mod law;

pub use law::Law;
