//! Threads whose stacks and heaps can be saved as bytes, and put back later.
//!
//! A [`Sandbox`] runs each thread on a stack of its own, and serves its allocations from an *arena*
//! of its own. So a thread's addresses do not depend on how its steps were interleaved with those of
//! others. One more arena holds the engine's model of the machine, which is saved but not compared.
//!
//! # Invariants
//!
//! 1. An arena is used only by the OS thread that owns its region, and by one call at a time.
//! 2. A region is reused or freed only if none of its blocks is allocated. Otherwise it is leaked.
//! 3. A saved stack pointer is that of a stack which is paused in `switch`, or about to start. Nothing
//!    below it is in use.
//! 4. While a thread runs, the code that resumed it is paused, and the other way round.
//! 5. Between a snapshot and its restoring, the threads change nothing outside the sandbox that
//!    they rely on, and hand nothing to its outside. The caller of [`Rewindable::new`] promises this.

mod allocator;
mod arena;
mod journal;
mod sandbox;
mod switch;

pub use allocator::{Rewindable, outside_sandbox};
pub use sandbox::{Sandbox, Snapshot, call_out, for_thread, pause, tidily};
