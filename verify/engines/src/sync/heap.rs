//! Allocations that must be freed exactly once.
//!
//! Freed memory is kept until the execution ends, so that a late use finds dead atomics and cells.

use std::alloc::{self, Layout};
use std::panic::Location;
use std::ptr::NonNull;

use crate::Site;
use crate::driver::Point;
use crate::execution::{Execution, step, with};
use crate::memory::HEAP;
use crate::step::Access;
use crate::trace::{What, place};

#[derive(Default)]
pub(crate) struct Heap {
    blocks: Vec<Block>,
    /// Indices of blocks whose values have been dropped, if addresses are reused.
    spare: Vec<usize>,
    leaks_allowed: bool,
}

struct Block {
    start: NonNull<u8>,
    layout: Layout,
    made_at: Site,
    freed: bool,
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.freed {
            // SAFETY: `Heap::grow` made it with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
        }
    }
}

impl Heap {
    pub fn reset(&mut self) {
        self.blocks.clear();
        self.spare.clear();
        self.leaks_allowed = false;
    }

    fn reuse(&mut self, layout: Layout, made_at: Site) -> Option<NonNull<u8>> {
        let last = self.spare.iter().rposition(|&index| self.blocks[index].layout == layout)?;
        let block = &mut self.blocks[self.spare.remove(last)];
        (block.made_at, block.freed) = (made_at, false);
        Some(block.start)
    }

    fn grow(&mut self, layout: Layout, made_at: Site) -> NonNull<u8> {
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        self.blocks.push(Block { start, layout, made_at, freed: false });
        start
    }
}

/// If addresses are reused, who gets which depends on the schedule, so `act` is a step.
fn use_heap<R>(act: impl FnOnce(&mut Execution) -> R) -> R {
    if with(|execution| execution.options.reuses_addresses) {
        step(Point::Touch(HEAP), |execution| execution.touch(HEAP, Access::Write));
    }
    with(act)
}

/// Lets this execution end with allocations or `Arc`s that are not freed.
pub fn allow_leaks() {
    with(|execution| execution.heap.leaks_allowed = true);
}

/// Moves `value` to the heap. An execution that does not free it fails.
#[track_caller]
pub fn allocate<T>(value: T) -> NonNull<T> {
    // The extra byte gives values of no size an address of their own.
    let pointer = allocate_block(Layout::new::<(T, u8)>(), Location::caller()).cast();
    // SAFETY: the block is fresh, and large and aligned enough.
    unsafe { pointer.write(value) };
    pointer
}

fn allocate_block(layout: Layout, made_at: Site) -> NonNull<u8> {
    use_heap(|execution| {
        let heap = &mut execution.heap;
        let start = heap.reuse(layout, made_at).unwrap_or_else(|| heap.grow(layout, made_at));
        execution.note(Some(made_at), What::Address("allocate", start.addr().get()));
        start
    })
}

/// Drops what [`allocate`] made. Any later use of its atomics or cells fails the execution.
///
/// # Safety
/// `pointer` came from `allocate::<T>`, and nobody uses it again.
#[track_caller]
pub unsafe fn free<T>(pointer: NonNull<T>) {
    let block = free_block(pointer.cast(), Layout::new::<(T, u8)>(), Location::caller());
    // SAFETY: the caller's promise.
    unsafe { pointer.drop_in_place() };
    offer_for_reuse(block);
}

/// Returns the block's index.
fn free_block(start: NonNull<u8>, layout: Layout, site: Site) -> usize {
    with(|execution| {
        execution.note(Some(site), What::Address("free", start.addr().get()));
        let mut blocks = execution.heap.blocks.iter_mut().enumerate();
        let fault = match blocks.rfind(|(_, block)| block.start == start) {
            None => "free of what `allocate` did not make",
            Some((_, block)) if block.freed => "double free",
            Some((_, block)) if block.layout != layout => "free as the wrong type",
            Some((index, block)) => {
                block.freed = true;
                return index;
            }
        };
        execution.fail(format!("{fault} at {}", place(site)))
    })
}

fn offer_for_reuse(block: usize) {
    use_heap(|execution| {
        execution.heap.spare.extend(execution.options.reuses_addresses.then_some(block));
    });
}

impl Execution {
    pub fn check_for_leaks(&mut self) {
        let blocks =
            self.heap.blocks.iter().filter(|block| !block.freed).map(|block| block.made_at);
        let arcs = self.memory.objects.iter().filter(|count| count.is_arc && !count.dead);
        let leaked = blocks.chain(arcs.filter_map(|count| count.made_at));
        let sites: Vec<_> = leaked.map(place).collect();
        if !sites.is_empty() && !self.heap.leaks_allowed {
            self.fail(format!("leak: never freed what was made at {}", sites.join(", ")));
        }
    }
}
