//! The task queues: [`GlobalQueue`], which anyone may use, and [`LocalQueue`], which has an owner.
//!
//! Both move one item at a time, so a thread that stalls in a call holds at most one.

#[expect(unsafe_code, reason = "cells hold tasks as raw pointers")]
mod deque;
#[expect(unsafe_code, reason = "a chain of segments that readers follow under a pin")]
mod global;
mod local;
mod segment;

pub use global::{Cursor, GlobalQueue};
pub use local::{LocalQueue, Owner};
