//! What must happen: an executable model of Kotlin-style structured concurrency.

#![forbid(unsafe_code)]

pub mod job;
mod law;
mod litmus;

pub use law::Law;
pub use litmus::Litmus;
