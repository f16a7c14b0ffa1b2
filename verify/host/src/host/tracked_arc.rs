//! A reference-counted pointer for the rows of the host's tables.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::SharedStep;

/// The atomic through which the pointers of one table show their drops to a checker.
pub struct DropTracker(Arc<ManuallyDrop<SharedStep>>);

/// A `std` `Arc` that shows a checker that each use happens before the last drop. A clone is no step
/// of the checker, so it may be made under a lock. A drop is a step, so it may not.
pub struct TrackedArc<T>(Arc<Contents<T>>);

struct Contents<T> {
    drops: Arc<ManuallyDrop<SharedStep>>,
    value: T,
}

impl DropTracker {
    pub fn new() -> Self {
        Self(Arc::new(ManuallyDrop::new(SharedStep::new(0))))
    }

    pub fn track<T>(&self, value: T) -> TrackedArc<T> {
        TrackedArc(Arc::new(Contents { drops: self.0.clone(), value }))
    }
}

impl<T> Clone for TrackedArc<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for TrackedArc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Drop for TrackedArc<T> {
    fn drop(&mut self) {
        self.0.drops.fetch_add(1, Release);
    }
}

impl<T> Drop for Contents<T> {
    fn drop(&mut self) {
        self.drops.load(Acquire);
    }
}
