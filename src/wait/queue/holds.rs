//! The count that keeps a place or a node alive for late readers.

use std::sync::atomic::Ordering::{Acquire, Release};

use crate::sys::{self, AtomicU64};

/// Gives up a hold, and says whether it was the last.
///
/// Only a reader adds a hold, and only to what its state holds already. So nobody adds to a last hold,
/// which therefore needs no exchange.
#[inline]
pub(super) fn is_last_hold(holds: &AtomicU64) -> bool {
    // ORDERING: Release, so that each holder's use comes before the free, and Acquire for the last one.
    sys::count_down_unless_last(holds, 1, Release, Acquire).is_some()
}
