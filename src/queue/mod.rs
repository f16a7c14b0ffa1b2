//! The task queues: [`GlobalQueue`], which anyone may use, and [`LocalQueue`], which has an owner.
//!
//! Both move one item at a time, so a thread that stalls in a call holds at most one.

mod global;
mod local;
mod segment;

use std::ptr::NonNull;

pub use global::{Cursor, GlobalQueue};
pub use local::{LocalQueue, Owner};

/// What a queue can hold: a value that fits in one pointer. The queues use none of its bits.
///
/// # Safety
/// `from_raw(into_raw(item))` is `item`, on any thread. Neither function runs user code.
pub unsafe trait Item: Send {
    /// Gives up the item, which lives on in the pointer.
    fn into_raw(self) -> NonNull<()>;

    /// Takes the item back.
    ///
    /// # Safety
    /// `raw` came from `into_raw` of this type, and is taken back only once.
    unsafe fn from_raw(raw: NonNull<()>) -> Self;
}

// SAFETY: a box consists of one pointer, and converting it runs no user code.
unsafe impl<T: Send> Item for Box<T> {
    fn into_raw(self) -> NonNull<()> {
        NonNull::from(Box::leak(self)).cast()
    }

    unsafe fn from_raw(raw: NonNull<()>) -> Self {
        // SAFETY: the caller guarantees that `raw` is a box that `into_raw` leaked, taken back
        // once.
        unsafe { Box::from_raw(raw.cast().as_ptr()) }
    }
}
