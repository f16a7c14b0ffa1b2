//! The implementations of [`Driver`](crate::execution::Driver).
//!
//! Each keeps its state in thread-locals, as the libraries take only closures that are `Send`.

pub mod loom;
pub mod shuttle;

/// Room for the code under test, a judge and a panic. Pages that are not used cost nothing.
const STACK_SIZE: usize = 1 << 20;
