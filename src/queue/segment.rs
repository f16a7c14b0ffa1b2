//! A fixed stretch of the global queue. Its cells are filled in order, once each, and taken in order.
//!
//! A push takes effect in one exchange, on the cell itself. Nothing is reserved beforehand, so a
//! stalled producer leaves no gap for a consumer to wait at.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sys::{self, AtomicPtr, AtomicU64, AtomicUsize};

pub(super) const CELLS: usize = if cfg!(jt_checked) { 2 } else { 128 };
const SPINS: usize = if cfg!(jt_checked) { 0 } else { 256 };

/// The cells lie between `taken` and `filled`, so that consumers and producers write to different
/// cache lines.
#[repr(C)]
pub(super) struct Segment {
    /// How many cells have been taken.
    taken: AtomicUsize,
    cells: [AtomicPtr<()>; CELLS],
    /// At least this many cells are filled. A late producer may move it back.
    filled: AtomicUsize,
    /// The next segment. It is set only when all cells here are filled, and its first cell is
    /// filled already.
    pub(super) next: AtomicPtr<Segment>,
    /// The queue holds one reference, and each end of a cursor that rests here holds another.
    pub(super) references: AtomicU64,
}

/// A segment has no cell left for this operation, which must go on to the next.
pub(super) struct UsedUp;

impl Segment {
    pub(super) fn allocate(first: Option<NonNull<()>>) -> NonNull<Self> {
        let content = |index| first.filter(|_| index == 0).map_or(ptr::null_mut(), NonNull::as_ptr);
        sys::allocate(Self {
            taken: AtomicUsize::new(0),
            cells: std::array::from_fn(|index| AtomicPtr::new(content(index))),
            filled: AtomicUsize::new(first.is_some().into()),
            next: AtomicPtr::new(ptr::null_mut()),
            references: AtomicU64::new(1),
        })
    }

    #[inline]
    pub(super) fn push(&self, item: NonNull<()>) -> Result<(), UsedUp> {
        // ORDERING: Acquire pairs with the store below, so that whoever sees this item also sees
        // that the cells before it are filled, and does not take the queue for empty.
        // MUTANT: producer-reserves-cell
        for index in self.filled.load(Acquire)..CELLS {
            // ORDERING: Release pairs with the Acquire in `front` and publishes the item.
            let cell = &self.cells[index];
            if cell.compare_exchange(ptr::null_mut(), item.as_ptr(), Release, Relaxed).is_ok() {
                // ORDERING: Release, for the load above.
                // MUTANT: producer-reserves-cell
                self.filled.store(index + 1, Release);
                return Ok(());
            }
        }
        Err(UsedUp)
    }

    #[inline]
    pub(super) fn pop(&self) -> Result<Option<NonNull<()>>, UsedUp> {
        while let Some((index, item)) = self.front()? {
            // ORDERING: Release, for the load in `front`.
            if self.taken.compare_exchange_weak(index, index + 1, Release, Relaxed).is_ok() {
                return Ok(Some(item));
            }
            self.give_way();
        }
        Ok(None)
    }

    /// Backs off after losing an item to another consumer. Losses are frequent only when tasks are
    /// so short that one thread alone is faster than two, which would pass each cache line back and
    /// forth. The wait is longer when there is a backlog, since then no single item is urgent.
    #[cold]
    fn give_way(&self) {
        let spins = if self.next.load(Relaxed).is_null() { SPINS } else { 16 * SPINS };
        (0..spins).for_each(|_| std::hint::spin_loop());
    }

    /// The oldest item and its cell. Another thread may take it at any time.
    #[inline]
    pub(super) fn front(&self) -> Result<Option<(usize, NonNull<()>)>, UsedUp> {
        // ORDERING: Acquire pairs with `pop`. A thread that sees a pop also sees the pushes before
        // it, or it could find the queue empty when it never was.
        let index = self.taken.load(Acquire);
        // ORDERING: Acquire pairs with `push`.
        let item = self.cells.get(index).ok_or(UsedUp)?.load(Acquire);
        Ok(NonNull::new(item).map(|item| (index, item)))
    }
}
