//! Instrumented primitives and schedulers that put the runtime under loom and shuttle.
//!
//! [`explore`] runs a closure many times, each time with another interleaving of the threads that
//! it starts. The closure and all that it calls must be deterministic, and must share memory only
//! through [`sync`]. While it has no other thread, as before and after [`race`], nothing is
//! interleaved and steps are cheap.
//!
//! ```
//! use jobtree_engines::{Options, Search, Violation, explore, race, sync::AtomicUsize};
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

#![expect(unsafe_code, reason = "it stands in for the allocator, `Arc` and threads")]

mod clock;
mod driver;
mod execution;
mod history;
mod memory;
mod options;
mod postponed;
mod report;
mod run;
mod schedule;
mod search;
mod step;
pub mod sync;
#[cfg(test)]
mod tests;
mod threads;
mod trace;

pub use history::{Entry, History, Kind, Recorder};
pub use options::{Loads, Options, Reorder, Search};
pub use report::{Coverage, Failure, Report, Violation};
pub use run::{explore, replay, simplify};
pub use schedule::Schedule;
pub use sync::heap::allow_leaks;
pub use threads::race;
pub use trace::{Site, Trace};
