//! The two libraries that run an execution's threads, as coroutines on one OS thread.

pub mod loom;
pub mod shuttle;

use std::sync::atomic::Ordering;

use crate::memory::Handle;
use crate::search::Strategy;
use crate::step::ObjectId;

/// Room for the code under test, a judge and a panic. Pages that are not used cost nothing.
const STACK_SIZE: usize = 1 << 20;

pub enum Driver {
    Shuttle(Box<dyn Strategy>),
    Loom(Box<loom::Mirror>),
}

/// What a thread is about to do. loom must be told beforehand; our own searches look afterwards.
#[derive(Clone, Copy)]
pub enum Point {
    /// Nothing that loom need reorder: a wake-up, a record, or a change to a reference count.
    Local,
    Load(Handle, Ordering),
    Write(Handle, Ordering),
    Cas {
        atomic: Handle,
        expected: u64,
        success: Ordering,
        failure: Ordering,
    },
    /// It uses a piece of the model's own state.
    Touch(ObjectId),
    /// It pins or unpins.
    Pin,
    Defer,
}
