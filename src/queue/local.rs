//! One worker's queue: a stack for the tasks that should run soon, and a ring for those that yield.
//!
//! The owner takes the stack's newest item, which is likely to be in its cache, and so goes through a tree of
//! tasks depth first. A thief takes the oldest, which is likely to be the root of the most work.

use std::cell::Cell;

use super::deque::{Deques, Ends, RING_CAPACITY};
use crate::cell::Pointer;

/// How many items in a row the owner takes from the stack before it takes one from the ring.
const STREAK: usize = if cfg!(jt_checked) { 1 } else { 3 };

/// A work-stealing queue (`QUEUE-2`). It allocates and pins only for a flood of items.
///
/// Only the checks of this queue give it fewer `INDEX_BITS`, so that a few items lap the indices.
pub struct LocalQueue<T: Pointer, const INDEX_BITS: u32 = 64>(Deques<T, INDEX_BITS>);

impl<T: Pointer, const INDEX_BITS: u32> LocalQueue<T, INDEX_BITS> {
    /// Makes an empty queue with no owner.
    pub fn new() -> Self {
        const { assert!(INDEX_BITS == 64 || cfg!(jt_checked), "narrower indices can be lapped") };
        Self(Deques::new())
    }

    /// Makes the caller the owner, unless there is one. Items stay from one owner to the next.
    pub fn claim(&self) -> Option<Owner<'_, T, INDEX_BITS>> {
        Some(Owner { ends: self.0.claim()?, stacked: Cell::new(0), lead: Cell::new(STREAK) })
    }

    /// Takes the ring's oldest item.
    #[inline]
    pub fn take_oldest(&self) -> Option<T> {
        self.0.ring.take_oldest()
    }

    /// Takes the stack's oldest item.
    #[inline]
    pub fn take_bottom(&self) -> Option<T> {
        self.0.stack.take_oldest()
    }

    /// Takes the ring's oldest item, or else the stack's.
    pub fn steal(&self) -> Option<T> {
        self.take_oldest().or_else(|| self.take_bottom())
    }

    /// About how many items the stack holds.
    #[inline]
    pub fn stacked(&self) -> usize {
        self.0.stack.len()
    }

    /// Whether the stack and the ring were both empty, each when it was read.
    pub fn is_empty(&self) -> bool {
        self.stacked() == 0 && self.0.ring.len() == 0
    }
}

impl<T: Pointer, const INDEX_BITS: u32> Default for LocalQueue<T, INDEX_BITS> {
    fn default() -> Self {
        Self::new()
    }
}

/// The right to add to a [`LocalQueue`].
pub struct Owner<'q, T: Pointer, const INDEX_BITS: u32 = 64> {
    ends: Ends<'q, T, INDEX_BITS>,
    /// How many items this owner has left on the stack, if none was taken from the bottom. Since that
    /// can be far too many, it stops at the ring's capacity.
    stacked: Cell<usize>,
    /// How many more pops go to the stack before one goes to the ring.
    lead: Cell<usize>,
}

impl<T: Pointer, const INDEX_BITS: u32> Owner<'_, T, INDEX_BITS> {
    /// Puts `item` on the stack.
    ///
    /// # Errors
    /// Returns it if the stack is full.
    #[inline]
    pub fn push(&self, item: T) -> Result<(), T> {
        self.ends.push_on_stack(item)?;
        self.stacked.update(|stacked| RING_CAPACITY.min(stacked + 1));
        Ok(())
    }

    /// Puts `item` at the back of the ring.
    ///
    /// # Errors
    /// Returns it if the ring is full.
    #[inline]
    pub fn push_back(&self, item: T) -> Result<(), T> {
        if self.ends.push_on_ring(item)? == 0 {
            // No other item has waited in the ring, so this one can go behind all that are stacked.
            // MUTANT: yield-overtakes-stack
            self.lead.set(STREAK.max(self.stacked.get()));
        }
        Ok(())
    }

    /// Takes the stack's newest item, or else the ring's oldest. After a streak, the ring goes first.
    #[inline]
    pub fn pop(&self) -> Option<T> {
        let (lead, ring) = (self.lead.replace(STREAK), &self.ends.deques.ring);
        if lead == 0
            && let Some(item) = ring.take_oldest()
        {
            return Some(item);
        }
        let Some(item) = self.ends.pop_stack() else {
            self.stacked.set(0);
            return ring.take_oldest();
        };
        self.stacked.update(|stacked| stacked.saturating_sub(1));
        self.lead.set(lead.checked_sub(1).unwrap_or(STREAK - 1));
        Some(item)
    }
}
