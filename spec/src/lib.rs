//! What must happen: an executable model of Kotlin-style structured concurrency.

#![forbid(unsafe_code)]

pub mod job;
mod law;
mod litmus;
#[doc(hidden)]
pub mod program;
pub mod scenario;

pub use law::{Law, Part};
pub use litmus::Litmus;
