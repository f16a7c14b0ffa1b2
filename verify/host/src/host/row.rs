//! A shared row of a table, whose sharing a checker can follow.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::SharedStep;

/// Makes the rows of one table.
pub struct Rows(Arc<ManuallyDrop<SharedStep>>);

/// An `Arc` that shows a checker that each use comes before the last drop. Unlike a checked `Arc`
/// it can be cloned under a lock, but it must not be dropped under one.
pub struct Row<T>(Arc<Contents<T>>);

struct Contents<T> {
    drops: Arc<ManuallyDrop<SharedStep>>,
    value: T,
}

impl Rows {
    pub fn new() -> Self {
        Self(Arc::new(ManuallyDrop::new(SharedStep::new(0))))
    }

    pub fn make<T>(&self, value: T) -> Row<T> {
        Row(Arc::new(Contents { drops: self.0.clone(), value }))
    }
}

impl<T> Clone for Row<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Row<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Drop for Row<T> {
    fn drop(&mut self) {
        self.0.drops.fetch_add(1, Release);
    }
}

impl<T> Drop for Contents<T> {
    fn drop(&mut self) {
        self.drops.load(Acquire);
    }
}
