//! The library's public API. Kotlin's own behaviour is tested by the litmus programs; these tests
//! cover what only Rust can do, and what only real threads show.

mod channels;
mod contention;
mod context;
mod continuation;
mod depth;
mod dispatchers;
mod dropping;
mod exception;
mod failing_tests;
mod foreign;
mod foreign_wakes;
mod handlers;
mod job;
mod kept_values;
mod locks;
mod nesting;
mod order;
mod panics;
mod reports;
mod select;
mod semantics;
mod stray_cancellations;
#[path = "../support/mod.rs"]
mod support;
mod thread_exit;
mod time;
mod timeouts;
mod timer_thread;
mod tokio;
mod tokio_and_tracing;
mod values;
mod virtual_threads;
