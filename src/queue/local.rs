//! One worker's queue: a slot for the newest item, and a bounded FIFO ring for the others.
//!
//! Only the owner adds, and anyone takes. A taker reads the cell at `head` and then claims it in
//! one exchange on `head`, so a stalled thief has reserved nothing. The owner reuses a cell only
//! after `head` has passed it, which makes that exchange fail, unless the indices have meanwhile
//! come all the way round, which takes nearly 2^64 items (law `QUEUE-3`).

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::Item;
use crate::sys::{AtomicBool, AtomicPtr, AtomicU64};

const CAPACITY: usize = if cfg!(jt_checked) { 2 } else { 256 };

/// How many items in a row the owner takes from the slot before it takes one from the ring.
const NEWEST_STREAK: u8 = if cfg!(jt_checked) { 1 } else { 3 };

/// A work-stealing queue of fixed capacity (`QUEUE-2`). It never allocates or pins.
///
/// Only the checks of this queue give it fewer `INDEX_BITS`, so that a few items lap the indices.
#[repr(C, align(128))]
pub struct LocalQueue<T: Item, const INDEX_BITS: u32 = 64> {
    newest: AtomicPtr<()>,
    head: AtomicU64,
    tail: AtomicU64,
    owned: AtomicBool,
    ring: [AtomicPtr<()>; CAPACITY],
    items: PhantomData<fn(T) -> T>,
}

impl<T: Item, const INDEX_BITS: u32> LocalQueue<T, INDEX_BITS> {
    /// The index that a number comes to, if it has more bits than an index.
    fn wrap(index: u64) -> u64 {
        // MUTANT: r8-indices-too-narrow
        index & (u64::MAX >> (u64::BITS - INDEX_BITS))
    }

    fn after(index: u64) -> u64 {
        Self::wrap(index.wrapping_add(1))
    }

    /// Makes an empty queue with no owner.
    pub fn new() -> Self {
        const { assert!(INDEX_BITS == 64 || cfg!(jt_checked), "narrower indices can be lapped") };
        Self {
            newest: AtomicPtr::new(ptr::null_mut()),
            // The very first item wraps the indices, so every test crosses that edge.
            head: AtomicU64::new(Self::wrap(u64::MAX)),
            tail: AtomicU64::new(Self::wrap(u64::MAX)),
            owned: AtomicBool::new(false),
            ring: std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut())),
            items: PhantomData,
        }
    }

    /// Makes the caller the owner, unless there is one. Items stay from one owner to the next.
    pub fn claim(&self) -> Option<Owner<'_, T, INDEX_BITS>> {
        // ORDERING: Acquire pairs with the drop of the last owner, and shows the `tail` that it
        // stored.
        let claimed = self.owned.compare_exchange(false, true, Acquire, Relaxed).is_ok();
        claimed.then(|| Owner { queue: self, streak: Cell::new(0) })
    }

    /// Takes the item at the front of the ring.
    #[inline]
    pub fn take_oldest(&self) -> Option<T> {
        loop {
            let head = self.front()?;
            // MUTANT: owner-waits-for-thief
            let raw = self.cell(head).load(Relaxed);
            // ORDERING: Release pairs with the loads of `head` in `front` and `push_back`.
            if self.head.compare_exchange_weak(head, Self::after(head), Release, Relaxed).is_ok() {
                // MUTANT: owner-waits-for-thief
                let raw = NonNull::new(raw).expect("a cell before the tail is filled");
                // SAFETY: `push_back` made it, and only one thread moves `head` past it.
                return Some(unsafe { T::from_raw(raw) });
            }
        }
    }

    /// Takes the item in the slot.
    #[inline]
    pub fn take_newest(&self) -> Option<T> {
        if !self.has_newest() {
            return None;
        }
        // ORDERING: Acquire pairs with the swap in `push`, and shows the item. Release is for
        // `has_newest`.
        // MUTANT: newest-task-taken-twice
        let raw = NonNull::new(self.newest.swap(ptr::null_mut(), AcqRel))?;
        // SAFETY: `push` made it, and the swap took it out.
        Some(unsafe { T::from_raw(raw) })
    }

    /// Takes the ring's oldest item, or else the one in the slot.
    pub fn steal(&self) -> Option<T> {
        self.take_oldest().or_else(|| self.take_newest())
    }

    /// Whether the slot holds an item.
    #[inline]
    pub fn has_newest(&self) -> bool {
        // ORDERING: Acquire pairs with `take_newest`. Whoever finds an item gone sees all that its
        // taker had seen (`QUEUE-4`).
        !self.newest.load(Acquire).is_null()
    }

    /// Whether the slot and the ring were both empty, each when it was read.
    pub fn is_empty(&self) -> bool {
        !self.has_newest() && self.front().is_none()
    }

    /// The index of the ring's oldest item.
    #[inline]
    fn front(&self) -> Option<u64> {
        // ORDERING: Acquire pairs with `take_oldest`, so that `tail` is not seen behind `head`.
        let head = self.head.load(Acquire);
        // ORDERING: Acquire pairs with `push_back`, and shows the cells and their items.
        (head != self.tail.load(Acquire)).then_some(head)
    }

    fn cell(&self, index: u64) -> &AtomicPtr<()> {
        &self.ring[index as usize % CAPACITY]
    }
}

impl<T: Item, const INDEX_BITS: u32> Default for LocalQueue<T, INDEX_BITS> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Item, const INDEX_BITS: u32> Drop for LocalQueue<T, INDEX_BITS> {
    fn drop(&mut self) {
        while self.steal().is_some() {}
    }
}

/// The right to add to a [`LocalQueue`].
pub struct Owner<'q, T: Item, const INDEX_BITS: u32 = 64> {
    queue: &'q LocalQueue<T, INDEX_BITS>,
    /// How many of the latest pops were from the slot, since the ring got its first item.
    streak: Cell<u8>,
}

impl<T: Item, const INDEX_BITS: u32> Owner<'_, T, INDEX_BITS> {
    /// Puts `item` in the slot, and what was there at the back of the ring.
    ///
    /// # Errors
    /// Returns that older item if the ring is full.
    #[inline]
    pub fn push(&self, item: T) -> Result<(), T> {
        // ORDERING: Release pairs with `take_newest` and publishes the item. What comes out was
        // put in by an owner, so it needs no Acquire.
        let older = NonNull::new(self.queue.newest.swap(item.into_raw().as_ptr(), Release));
        // SAFETY: an earlier `push` made it, and the swap took it out.
        older.map_or(Ok(()), |raw| self.push_back(unsafe { T::from_raw(raw) }))
    }

    /// Puts `item` at the back of the ring.
    ///
    /// # Errors
    /// Returns it if the ring is full.
    #[inline]
    pub fn push_back(&self, item: T) -> Result<(), T> {
        let queue = self.queue;
        let tail = queue.tail.load(Relaxed);
        // ORDERING: Acquire pairs with `take_oldest`, whose read of a cell must come before the
        // store that reuses it. Only load buffering could break that, which RC11 forbids.
        // MUTANT: ring-cell-reused
        let head = queue.head.load(Acquire);
        let held = LocalQueue::<T, INDEX_BITS>::wrap(tail.wrapping_sub(head));
        if held == CAPACITY as u64 {
            return Err(item);
        }
        if held == 0 {
            // The ring was empty, so the streak has delayed no item, and this one need not go
            // before the slot.
            self.streak.set(0);
        }
        // MUTANT: owner-waits-for-thief
        queue.cell(tail).store(item.into_raw().as_ptr(), Relaxed);
        // ORDERING: Release pairs with `front`, and publishes the cell and its item.
        queue.tail.store(LocalQueue::<T, INDEX_BITS>::after(tail), Release);
        Ok(())
    }

    /// Takes the item in the slot, or else the ring's oldest. After a streak, the ring goes first.
    #[inline]
    pub fn pop(&self) -> Option<T> {
        let streak = self.streak.replace(0);
        if streak == NEWEST_STREAK
            && let Some(item) = self.queue.take_oldest()
        {
            return Some(item);
        }
        let Some(item) = self.queue.take_newest() else { return self.queue.take_oldest() };
        self.streak.set(NEWEST_STREAK.min(streak + 1));
        Some(item)
    }
}

impl<T: Item, const INDEX_BITS: u32> Drop for Owner<'_, T, INDEX_BITS> {
    fn drop(&mut self) {
        // ORDERING: Release pairs with `claim`.
        self.queue.owned.store(false, Release);
    }
}
