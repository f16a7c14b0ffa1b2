//! Locks for coroutines: a [`Mutex`] that owns its data, and a [`Semaphore`].
//!
//! A waiter holds no thread, and is served in order of arrival (`LOCK-1`). If it is cancelled, times
//! out or is dropped, it keeps no permit (`LOCK-2`). Any executor can poll these futures, and each
//! has a `blocking_` form for plain threads.

#[expect(unsafe_code, reason = "the holder of the one permit has the data to itself")]
mod mutex;
mod semaphore;

pub use mutex::{Mutex, MutexGuard, OwnedMutexGuard};
pub use semaphore::{OwnedPermit, Permit, Semaphore};
