//! The state of the simulated machine, and the rules by which each part of it changes.
//!
//! Nothing here switches threads, runs the code under test, or knows which search is running. A
//! rule that is broken comes back as an error, and `execution` fails on it.

pub mod by_id;
pub mod epoch;
pub mod heap;
pub mod memory;
mod rc11;
pub mod record;
pub mod statics;
pub mod threads;
pub mod touched;
