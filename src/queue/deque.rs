//! The two queues of a worker: a stack and a ring. Only their owner adds, and anyone takes.
//!
//! ```text
//!              head                     tail
//!               ▼                        ▼
//!   cells  … │ oldest │   …   │ newest │   │ …        an index is taken modulo the capacity
//!               ▲                 ▲
//!        anyone takes here     the owner pushes here, and pops here too if it is the stack
//! ```
//!
//! The stack is the deque of Chase and Lev. When its cells are full it *grows* into twice as many, which
//! it keeps until an owner leaves it empty. The ring is the same, less the pop and the growth.
//!
//! 1. Each cell from `head` up to `tail` holds an item as its pointer. Only the holder of the [`Ends`]
//!    writes a cell or `tail`, and there is at most one holder.
//! 2. An item belongs to whoever moves `head` past it. A taker reads the cell first, so one that stalls
//!    has reserved nothing. The owner reuses a cell only after `head` has passed it, which makes that
//!    exchange fail, unless the indices have meanwhile come all the way round (`QUEUE-3`).
//! 3. An item also belongs to the owner if that moves `tail` back over it, and then finds `head` before
//!    it. The owner and each taker fence between their two accesses, so no later taker can reach it.
//! 4. Only the holder of the [`Ends`] replaces the cells, by ones that hold each item at its index. Those
//!    that it had allocated are freed after a grace period, and a taker reads them only while pinned.
//!
//! A push takes effect as it stores `tail`, and a take at its exchange of `head`. A pop takes effect at
//! its store of `tail`, or as a take does if the item is the last.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use crate::cell::Pointer;
use crate::sys::{self, AtomicBool, AtomicPtr, AtomicU64};

pub(super) const RING_CAPACITY: usize = if cfg!(jt_checked) { 2 } else { 256 };
const STACK_CAPACITY: usize = if cfg!(jt_checked) { 2 } else { 1 << 18 };
/// How many cells a stack has until it grows.
const STACK_CELLS: usize = if cfg!(jt_checked) { 1 } else { 256 };

type Cell = AtomicPtr<()>;
/// Their number is a power of two.
type Grown = Box<[Cell]>;

type Ring<T, const INDEX_BITS: u32> = Deque<T, INDEX_BITS, RING_CAPACITY, false>;
type Stack<T, const INDEX_BITS: u32> = Deque<T, INDEX_BITS, STACK_CELLS, true>;

#[inline]
fn cell_at(cells: &[Cell], index: u64) -> &Cell {
    &cells[index as usize & (cells.len() - 1)]
}

/// `head` and `tail` lie at either end, so that takers and the owner write to different cache lines.
#[repr(C, align(128))]
pub(super) struct Deque<T: Pointer, const INDEX_BITS: u32, const CELLS: usize, const IS_STACK: bool>
{
    head: AtomicU64,
    cells: [Cell; CELLS],
    /// Takes the place of `cells`, unless it is null.
    grown: AtomicPtr<Grown>,
    tail: AtomicU64,
    items: PhantomData<fn(T) -> T>,
}

impl<T: Pointer, const INDEX_BITS: u32, const CELLS: usize, const IS_STACK: bool>
    Deque<T, INDEX_BITS, CELLS, IS_STACK>
{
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
        let grown = AtomicPtr::new(ptr::null_mut());
        Self { head: start(), cells, grown, tail: start(), items: PhantomData }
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
        let mut head = self.head();
        loop {
            let count = self.count_from(head) as usize;
            // A pop that ends up with the last item moves `head` on and puts `tail` back. The old `head`
            // and that `tail` would show an item again, which others have already found gone.
            // MUTANT: popped-item-seems-to-return
            if !IS_STACK || count == 0 {
                return count;
            }
            let head_now = self.head();
            if head_now == head {
                return count;
            }
            head = head_now;
        }
    }

    #[inline]
    fn set_tail(&self, tail: u64) {
        // ORDERING: Release pairs with `count_from`, and publishes each item before `tail`.
        self.tail.store(tail, Release);
    }

    /// The cells in use.
    ///
    /// # Safety
    /// The caller holds the [`Ends`] or is pinned, and uses the result only while that lasts and it has
    /// not replaced the cells (invariant 4).
    #[inline]
    unsafe fn cells(&self) -> &[Cell] {
        // ORDERING: Acquire pairs with `replace_cells`, and shows the items that were copied.
        let grown = if IS_STACK { self.grown.load(Acquire) } else { ptr::null_mut() };
        // SAFETY: invariant 4, which the caller vouches for.
        unsafe { grown.as_ref() }.map_or(&self.cells, |grown| grown)
    }

    /// For a taker that has seen `tail` beyond `index`. That shows it cells which held the item, or newer ones.
    #[inline]
    fn read_cell(&self, index: u64) -> *mut () {
        if !IS_STACK || self.grown.load(Relaxed).is_null() {
            return cell_at(&self.cells, index).load(Relaxed);
        }
        let _pin = sys::pin();
        // SAFETY: invariant 4: we are pinned.
        cell_at(unsafe { self.cells() }, index).load(Relaxed)
    }

    /// For the holder of the [`Ends`]. `None` goes back to the cells that it began with.
    #[cold]
    fn replace_cells(&self, cells: Option<Grown>) {
        let old = NonNull::new(self.grown.load(Relaxed));
        // ORDERING: Release pairs with `Self::cells`.
        self.grown.store(cells.map_or(ptr::null_mut(), |it| sys::allocate(it).as_ptr()), Release);
        if let Some(old) = old {
            // SAFETY: invariant 4: only a taker that is pinned now can still reach them.
            // MUTANT: cells-freed-under-thief
            unsafe { sys::pin().defer(move || sys::free(old)) };
            // They may be large, and should not wait until this thread has more garbage.
            sys::flush_garbage();
        }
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
            // MUTANT: owner-waits-for-thief
            if let Some(item) = self.claim_oldest(head, self.read_cell(head)) {
                return Some(item);
            }
        }
    }

    /// Takes the item at `head`, unless another thread has. `raw` was read from its cell.
    #[inline]
    fn claim_oldest(&self, head: u64, raw: *mut ()) -> Option<T> {
        // ORDERING: Release pairs with `Self::head`.
        self.head.compare_exchange(head, Self::after(head), Release, Relaxed).ok()?;
        // SAFETY: invariants 1 and 2: we have moved `head` past it.
        Some(unsafe { T::from_raw(NonNull::new(raw).expect("a cell before the tail is filled")) })
    }

    /// For the holder of the [`Ends`]. Returns how many items there were, or `item` if it is full.
    #[inline]
    fn push(&self, item: T) -> Result<usize, T> {
        let tail = self.tail.load(Relaxed);
        let held = Self::count(self.head(), tail) as usize;
        // SAFETY: invariant 4: we hold the ends.
        let cells = unsafe { self.cells() };
        if held == cells.len() {
            return self.grow_and_push(item, tail, held);
        }
        // MUTANT: owner-waits-for-thief
        cell_at(cells, tail).store(item.into_raw().as_ptr(), Relaxed);
        self.set_tail(Self::after(tail));
        Ok(held)
    }

    /// Its cells are full, with the `held` items before `tail`.
    #[cold]
    fn grow_and_push(&self, item: T, tail: u64, held: usize) -> Result<usize, T> {
        if !IS_STACK || held == STACK_CAPACITY {
            return Err(item);
        }
        let grown: Grown = (0..2 * held).map(|_| Cell::new(ptr::null_mut())).collect();
        // SAFETY: invariant 4: we hold the ends, and replace the cells only after this loop.
        let full = unsafe { self.cells() };
        for index in (1..=held as u64).map(|age| tail.wrapping_sub(age)) {
            // MUTANT: grown-stack-loses-items
            cell_at(&grown, index).store(cell_at(full, index).load(Relaxed), Relaxed);
        }
        self.replace_cells(Some(grown));
        self.push(item)
    }
}

impl<T: Pointer, const INDEX_BITS: u32> Stack<T, INDEX_BITS> {
    /// For the holder of the [`Ends`].
    #[inline]
    fn pop(&self) -> Option<T> {
        let (tail, head) = (self.tail.load(Relaxed), self.head());
        match Self::count(head, tail) {
            0 => return None,
            1 => return self.claim_last(head),
            _ => {}
        }
        let newest = Self::wrap(tail.wrapping_sub(1));
        self.set_tail(newest);
        // ORDERING: SeqCst pairs with the fence in `take_oldest`.
        sys::fence(SeqCst);
        let head = self.head();
        // MUTANT: newest-task-taken-twice
        if Self::count(head, newest) > 0 {
            let raw = NonNull::new(self.read_own_cell(newest)).expect("we have filled it");
            // SAFETY: invariant 3.
            return Some(unsafe { T::from_raw(raw) });
        }
        // Takers have reached it. The stack is left empty, whoever gets it.
        let last = (head == newest).then(|| self.claim_last(head));
        self.set_tail(tail);
        last.flatten()
    }

    #[inline]
    fn read_own_cell(&self, index: u64) -> *mut () {
        // SAFETY: invariant 4: only the holder of the ends pops.
        cell_at(unsafe { self.cells() }, index).load(Relaxed)
    }

    #[inline]
    fn claim_last(&self, head: u64) -> Option<T> {
        self.claim_oldest(head, self.read_own_cell(head)).or_else(|| self.find_gone())
    }

    /// For the holder of the [`Ends`].
    fn shrink_if_empty(&self) {
        // MUTANT: stack-shrinks-with-items
        if !self.grown.load(Relaxed).is_null() && self.len() == 0 {
            self.replace_cells(None);
        }
    }

    /// For a pop that has lost the last item, and so must see all that its taker had seen (`QUEUE-4`).
    #[cold]
    fn find_gone(&self) -> Option<T> {
        self.head();
        None
    }
}

impl<T: Pointer, const INDEX_BITS: u32, const CELLS: usize, const IS_STACK: bool> Drop
    for Deque<T, INDEX_BITS, CELLS, IS_STACK>
{
    fn drop(&mut self) {
        while self.take_oldest().is_some() {}
        if let Some(grown) = NonNull::new(*self.grown.get_mut()) {
            // SAFETY: invariant 4: no taker is left.
            unsafe { sys::free(grown) };
        }
    }
}

pub(super) struct Deques<T: Pointer, const INDEX_BITS: u32> {
    pub(super) ring: Ring<T, INDEX_BITS>,
    pub(super) stack: Stack<T, INDEX_BITS>,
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
        self.deques.stack.shrink_if_empty();
        // ORDERING: Release pairs with `claim`.
        self.deques.is_owned.store(false, Release);
    }
}
