//! What must happen: an executable model of Kotlin-style structured concurrency.

#![forbid(unsafe_code)]

mod law;
mod litmus;

pub use law::Law;
pub use litmus::Litmus;
