//! The two bounded queues of a worker: a stack and a ring. Only their owner adds, and anyone takes.
//!
//! ```text
//!              head                     tail
//!               ▼                        ▼
//!   cells  … │ oldest │   …   │ newest │   │ …        an index is taken modulo the capacity
//!               ▲                 ▲
//!        anyone takes here     the owner pushes here, and pops here too if it is the stack
//! ```
//!
//! The stack is the deque of Chase and Lev, without growth. The ring is the same, less the pop.
//!
//! 1. Each cell from `head` up to `tail` holds an item as its pointer. Only the holder of the [`Ends`]
//!    writes a cell or `tail`, and there is at most one holder.
//! 2. An item belongs to whoever moves `head` past it. A taker reads the cell first, so one that stalls
//!    has reserved nothing. The owner reuses a cell only after `head` has passed it, which makes that
//!    exchange fail, unless the indices have meanwhile come all the way round (`QUEUE-3`).
//! 3. An item also belongs to the owner if that moves `tail` back over it, and then finds `head` before
//!    it. The owner and each taker fence between their two accesses, so no later taker can reach it.
//!
//! A push takes effect as it stores `tail`, and a take at its exchange of `head`. A pop takes effect at
//! its store of `tail`, or as a take does if the item is the last.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use crate::cell::Pointer;
use crate::sys::{self, AtomicBool, AtomicPtr, AtomicU64};

pub(super) const CAPACITY: usize = if cfg!(jt_checked) { 2 } else { 256 };

/// `head` and `tail` lie at either end, so that takers and the owner write to different cache lines.
#[repr(C, align(128))]
pub(super) struct Deque<T: Pointer, const INDEX_BITS: u32, const IS_STACK: bool> {
    head: AtomicU64,
    cells: [AtomicPtr<()>; CAPACITY],
    tail: AtomicU64,
    items: PhantomData<fn(T) -> T>,
}

impl<T: Pointer, const INDEX_BITS: u32, const IS_STACK: bool> Deque<T, INDEX_BITS, IS_STACK> {
    /// The index that a number comes to, if it has more bits than an index.
    #[inline]
    fn wrap(index: u64) -> u64 {
        // MUTANT: r8-indices-too-narrow
        index & (u64::MAX >> (u64::BITS - INDEX_BITS))
    }

    #[inline]
    fn after(index: u64) -> u64 {
        Self::wrap(index.wrapping_add(1))
    }

    /// How many items lie between the two. A pop that loses the last item leaves `tail` behind `head`
    /// for a moment.
    #[inline]
    fn count(head: u64, tail: u64) -> u64 {
        if IS_STACK && Self::after(tail) == head { 0 } else { Self::wrap(tail.wrapping_sub(head)) }
    }

    fn new() -> Self {
        // The very first item wraps the indices, so every test crosses that edge.
        let start = || AtomicU64::new(Self::wrap(u64::MAX));
        let cells = std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut()));
        Self { head: start(), cells, tail: start(), items: PhantomData }
    }

    #[inline]
    fn head(&self) -> u64 {
        // ORDERING: Acquire pairs with `claim_oldest`. So `tail` is not seen far behind `head`, a cell is
        // reused only after its taker has read it, and whoever finds an item gone sees all that its
        // taker had seen (`QUEUE-4`).
        self.head.load(Acquire)
    }

    #[inline]
    fn count_from(&self, head: u64) -> u64 {
        // ORDERING: Acquire pairs with `set_tail`, and shows the cells and their items.
        Self::count(head, self.tail.load(Acquire))
    }

    /// How many items it held at about one moment.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.count_from(self.head()) as usize
    }

    #[inline]
    fn set_tail(&self, tail: u64) {
        // ORDERING: Release pairs with `count_from`, and publishes each item before `tail`.
        self.tail.store(tail, Release);
    }

    #[inline]
    fn cell(&self, index: u64) -> &AtomicPtr<()> {
        &self.cells[index as usize % CAPACITY]
    }

    #[inline]
    pub(super) fn take_oldest(&self) -> Option<T> {
        loop {
            let head = self.head();
            if IS_STACK {
                // ORDERING: SeqCst pairs with the fence in `pop`: either that sees `head` as we have, or
                // we see its `tail`.
                sys::fence(SeqCst);
            }
            if self.count_from(head) == 0 {
                return None;
            }
            if let Some(item) = self.claim_oldest(head) {
                return Some(item);
            }
        }
    }

    /// Takes the item at `head`, unless another thread has. The caller has seen `tail` beyond it.
    #[inline]
    fn claim_oldest(&self, head: u64) -> Option<T> {
        // MUTANT: owner-waits-for-thief
        let raw = self.cell(head).load(Relaxed);
        // ORDERING: Release pairs with `Self::head`.
        self.head.compare_exchange(head, Self::after(head), Release, Relaxed).ok()?;
        // SAFETY: invariants 1 and 2: we have moved `head` past it.
        // MUTANT: owner-waits-for-thief
        Some(unsafe { T::from_raw(NonNull::new(raw).expect("a cell before the tail is filled")) })
    }

    /// For the holder of the [`Ends`]. Returns how many items there were, or `item` if it is full.
    #[inline]
    fn push(&self, item: T) -> Result<usize, T> {
        let tail = self.tail.load(Relaxed);
        let held = Self::count(self.head(), tail) as usize;
        if held == CAPACITY {
            return Err(item);
        }
        // MUTANT: owner-waits-for-thief
        self.cell(tail).store(item.into_raw().as_ptr(), Relaxed);
        self.set_tail(Self::after(tail));
        Ok(held)
    }
}

impl<T: Pointer, const INDEX_BITS: u32> Deque<T, INDEX_BITS, true> {
    /// For the holder of the [`Ends`].
    #[inline]
    fn pop(&self) -> Option<T> {
        let (tail, head) = (self.tail.load(Relaxed), self.head());
        match Self::count(head, tail) {
            0 => return None,
            1 => return self.claim_oldest(head).or_else(|| self.find_gone()),
            _ => {}
        }
        let newest = Self::wrap(tail.wrapping_sub(1));
        self.set_tail(newest);
        // ORDERING: SeqCst pairs with the fence in `take_oldest`.
        sys::fence(SeqCst);
        let head = self.head();
        // MUTANT: newest-task-taken-twice
        if Self::count(head, newest) > 0 {
            let raw = NonNull::new(self.cell(newest).load(Relaxed)).expect("we have filled it");
            // SAFETY: invariant 3.
            return Some(unsafe { T::from_raw(raw) });
        }
        // Takers have reached it. The stack is left empty, whoever gets it.
        let last = (head == newest).then(|| self.claim_oldest(head).or_else(|| self.find_gone()));
        self.set_tail(tail);
        last.flatten()
    }

    /// For a pop that has lost the last item, and so must see all that its taker had seen (`QUEUE-4`).
    #[cold]
    fn find_gone(&self) -> Option<T> {
        self.head();
        None
    }
}

impl<T: Pointer, const INDEX_BITS: u32, const IS_STACK: bool> Drop
    for Deque<T, INDEX_BITS, IS_STACK>
{
    fn drop(&mut self) {
        while self.take_oldest().is_some() {}
    }
}

pub(super) struct Deques<T: Pointer, const INDEX_BITS: u32> {
    pub(super) ring: Deque<T, INDEX_BITS, false>,
    pub(super) stack: Deque<T, INDEX_BITS, true>,
    is_owned: AtomicBool,
}

impl<T: Pointer, const INDEX_BITS: u32> Deques<T, INDEX_BITS> {
    pub(super) fn new() -> Self {
        Self { ring: Deque::new(), stack: Deque::new(), is_owned: AtomicBool::new(false) }
    }

    /// Makes the caller the owner, unless there is one.
    pub(super) fn claim(&self) -> Option<Ends<'_, T, INDEX_BITS>> {
        // ORDERING: Acquire pairs with the drop of the last owner's ends, and shows its tails.
        let is_claimed = self.is_owned.compare_exchange(false, true, Acquire, Relaxed).is_ok();
        is_claimed.then(|| Ends { deques: self, not_sync: PhantomData })
    }
}

/// The right to use the newest end of both queues.
pub(super) struct Ends<'q, T: Pointer, const INDEX_BITS: u32> {
    pub(super) deques: &'q Deques<T, INDEX_BITS>,
    not_sync: PhantomData<std::cell::Cell<()>>,
}

impl<T: Pointer, const INDEX_BITS: u32> Ends<'_, T, INDEX_BITS> {
    /// Returns how many items the stack held, or `item` if it is full.
    #[inline]
    pub(super) fn push_on_stack(&self, item: T) -> Result<usize, T> {
        self.deques.stack.push(item)
    }

    /// As [`Self::push_on_stack`].
    #[inline]
    pub(super) fn push_on_ring(&self, item: T) -> Result<usize, T> {
        self.deques.ring.push(item)
    }

    #[inline]
    pub(super) fn pop_stack(&self) -> Option<T> {
        self.deques.stack.pop()
    }
}

impl<T: Pointer, const INDEX_BITS: u32> Drop for Ends<'_, T, INDEX_BITS> {
    fn drop(&mut self) {
        // ORDERING: Release pairs with `claim`.
        self.deques.is_owned.store(false, Release);
    }
}
