//! What must happen: an executable model of Kotlin-style structured concurrency.
//!
//! A runtime's author needs [`protocol`], to answer the conformance kit, and [`scenario`], for the
//! programs that the kit sends. [`Law`] gives the text of each law.
//!
//! The model itself is hidden from these pages. Only jobtree's own checks use it, and it changes freely.

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod coroutine;
#[doc(hidden)]
pub mod explore;
#[doc(hidden)]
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
#[doc(hidden)]
pub mod waiting;

pub use law::{Law, Part};
#[doc(hidden)]
pub use {litmus::Litmus, theorem::Theorem};
