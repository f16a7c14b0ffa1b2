//! A model checker for concurrent Rust: instrumented primitives, and searches on loom and shuttle.
//!
//! [`explore()`] runs a closure many times, each time with another interleaving of the threads that
//! it starts. One such run is an *execution*. Threads are switched only between *steps*, each of
//! which makes one access to shared state. The closure and all that it calls must be deterministic,
//! and must share memory only through [`sys`]. While it has no other thread, as before and after
//! [`race`], it runs *solo*: nothing is interleaved or traced, and operations are cheap.
//!
//! ```
//! use jobtree_engines::{Options, Search, Violation, explore, race, sys::AtomicUsize};
//! use std::sync::atomic::Ordering::SeqCst;
//!
//! let report = explore(&Options::new(Search::Exhaustive), || {
//!     let count = AtomicUsize::new(0);
//!     race(2, |_| count.store(count.load(SeqCst) + 1, SeqCst));
//!     match count.load(SeqCst) {
//!         2 => Ok(()),
//!         _ => Err(Violation::unlabelled("an update was lost")),
//!     }
//! });
//! assert_eq!(report.result.unwrap_err().violation.message, "an update was lost");
//! ```
//!
//! # Layers
//!
//! Each module uses only those listed before it.
//!
//! | Module | Holds |
//! |---|---|
//! | `clock` | vector clocks and sets of threads |
//! | `fingerprint` | the key of a state, with its clocks renumbered |
//! | `rewind` | stacks and heaps that can be saved and restored |
//! | `step` | what a step accessed, and which steps commute |
//! | `schedule`, `trace`, `report`, `options` | what a search is asked, and what it answers |
//! | `search` | strategies that pick the thread of each step |
//! | `model` | the simulated machine as passive data: memory, RC11, heap, epochs, threads |
//! | `isolation` | the OS thread that a search runs on, and is abandoned on if it fails |
//! | `execution` | the running machine, its steps, and the `Driver` trait that schedules them |
//! | `threads` | starting, running and joining threads |
//! | `history`, `monitor`, `sys` | what the code under test calls |
//! | `driver` | `Driver` on shuttle and on loom |
//! | `states` | the search of states, and its `Driver` |
//! | `explore` | the entry points, which pick a driver |

#![expect(unsafe_code, reason = "it stands in for the allocator, `Arc` and threads")]

mod clock;
mod driver;
mod execution;
mod explore;
mod fingerprint;
mod history;
mod isolation;
mod model;
mod monitor;
mod options;
mod report;
mod rewind;
mod schedule;
mod search;
mod states;
mod step;
pub mod sys;
#[cfg(test)]
mod tests;
mod threads;
mod trace;

pub use explore::{explore, explore_with_statistics, replay, simplify};
pub use history::{Entry, History, Recorder};
pub use model::record::Kind;
pub use monitor::monitor;
pub use options::{Loads, MemoryModel, Options, Reorder, Search};
pub use report::{Coverage, Failure, Report, Statistics, Violation};
pub use rewind::Rewindable;
pub use schedule::Schedule;
pub use threads::{join_all, race, wait_until_idle};
pub use trace::{Site, Trace};
