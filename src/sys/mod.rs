//! The rest of the crate gets its atomics, cells, reference counts, raw allocation, reclamation,
//! threads and time from here.
//!
//! The checkers compile the rest of this crate unchanged against instrumented versions of these items.

#[cfg(not(jt_checked))]
#[expect(unsafe_code, reason = "raw allocation and deferred reclamation")]
mod shipped;

#[cfg(not(jt_checked))]
pub use shipped::*;

#[cfg(jt_checked)]
pub use jobtree_engines::sys::*;
