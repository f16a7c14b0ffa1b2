//! The global allocator that sends a sandbox's allocations to its arenas.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use super::arena::{Arena, is_in_a_region};

thread_local! {
    /// Where this OS thread allocates. `None` for the wrapped allocator.
    static SELECTED: Cell<Option<Arena>> = const { Cell::new(None) };
    /// Any arena of the sandbox that this OS thread is using.
    pub(super) static OWNED: Cell<Option<Arena>> = const { Cell::new(None) };
    /// Whether a block did not fit in its arena, and so lies where no snapshot sees it.
    pub(super) static OVERFLOWED: Cell<bool> = const { Cell::new(false) };
    /// Whether the sandbox freed or moved a block from outside it, which no snapshot brings back.
    pub(super) static FREED_OUTSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Wraps a global allocator, so that the searches of [states](crate::Search::States) can save and
/// restore what a scenario allocates. Without it, they fall back on searches of executions.
///
/// ```
/// use jobtree_engines::Rewindable;
///
/// #[global_allocator]
/// // SAFETY: this program searches no scenario.
/// static ALLOCATOR: Rewindable<std::alloc::System> = unsafe { Rewindable::new(std::alloc::System) };
/// ```
pub struct Rewindable<A>(A);

impl<A> Rewindable<A> {
    /// # Safety
    /// A search of states runs parts of a scenario many times from one snapshot, which holds only
    /// the scenario's stacks and what its current execution allocated. So, from when a scenario
    /// starts a thread until it has joined them all, it must not change any other memory, and no other
    /// OS thread may use what it allocated. Real statics and thread-locals are such memory, and so are
    /// the buffers of `print!` and the count of a std `Arc` made before the execution. The scenario's
    /// set-up allocates in the snapshot too, so until its last join it must not allocate for anything
    /// that other OS threads use, such as a shared cache.
    pub const unsafe fn new(allocator: A) -> Self {
        Self(allocator)
    }
}

/// Makes this OS thread allocate in `arena` until it is dropped.
pub(super) struct Selection(Option<Arena>);

impl Selection {
    #[inline]
    pub fn of(arena: Option<Arena>) -> Self {
        Self(SELECTED.replace(arena))
    }
}

impl Drop for Selection {
    #[inline]
    fn drop(&mut self) {
        SELECTED.set(self.0);
    }
}

/// Runs `work` with its allocations outside any sandbox, where restoring a snapshot leaves them be.
pub fn outside_sandbox<R>(work: impl FnOnce() -> R) -> R {
    let _selection = Selection::of(None);
    work()
}

#[inline]
fn allocate_in_arena(layout: Layout) -> Option<*mut u8> {
    let block = SELECTED.get()?.allocate(layout);
    OVERFLOWED.set(OVERFLOWED.get() || block.is_none());
    block
}

#[inline]
fn note_outside_free() {
    if SELECTED.get().is_some() {
        FREED_OUTSIDE.set(true);
    }
}

// SAFETY: a block's address tells who made it. By invariant 2 an arena's block stays valid until it
// is freed, or until a snapshot is restored, when by invariant 5 nobody has it any more.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Rewindable<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the wrapped method has the same contract.
        allocate_in_arena(layout).unwrap_or_else(|| unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the wrapped method has the same contract.
        allocate_in_arena(layout).unwrap_or_else(|| unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_in_a_region(block) {
            note_outside_free();
            // SAFETY: a block in no region is the wrapped allocator's.
            unsafe { self.0.dealloc(block, layout) };
        } else if let Some(arena) = OWNED.get().and_then(|it| it.neighbour_with(block)) {
            // SAFETY: invariant 1: this OS thread owns the region. Any other leaks the block.
            unsafe { arena.free(block, layout.size()) };
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !is_in_a_region(block) {
            note_outside_free();
            // SAFETY: a block in no region is the wrapped allocator's.
            return unsafe { self.0.realloc(block, layout, size) };
        }
        // SAFETY: `realloc` requires a size that makes a layout, and a block that has `layout`.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
