//! What must happen: an executable model of Kotlin-style structured concurrency.

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod coroutine;
#[doc(hidden)]
pub mod explore;
pub mod job;
mod law;
mod litmus;
#[doc(hidden)]
pub mod machine;
pub mod protocol;
#[doc(hidden)]
pub mod queue;
pub mod scenario;
#[doc(hidden)]
pub mod scheduler;
#[doc(hidden)]
pub mod search;
mod theorem;

pub use law::{Law, Part};
pub use litmus::Litmus;
pub use theorem::Theorem;
