//! The library's public API. Kotlin's own behaviour is tested by the litmus programs; these tests
//! cover what only Rust can do, and what only real threads show.

mod contention;
mod context;
mod continuation;
mod depth;
mod dispatchers;
mod dropping;
mod exception;
mod foreign;
mod job;
mod order;
mod panics;
mod time;
mod tokio;
mod values;
