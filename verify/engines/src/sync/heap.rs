//! Allocations that must be freed exactly once.
//!
//! Freed memory is kept until the execution ends, so that a late use finds dead atomics and cells.

use std::alloc::{self, Layout};
use std::panic::Location;
use std::ptr::NonNull;

use crate::Site;
use crate::execution::{Execution, with};
use crate::trace::{What, place};

#[derive(Default)]
pub(crate) struct Heap {
    blocks: Vec<Block>,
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
            // SAFETY: `allocate_block` made it with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
        }
    }
}

impl Heap {
    pub fn reset(&mut self) {
        self.blocks.clear();
        self.leaks_allowed = false;
    }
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
    // SAFETY: the size is not zero.
    let start = NonNull::new(unsafe { alloc::alloc(layout) });
    let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
    with(|execution| {
        execution.heap.blocks.push(Block { start, layout, made_at, freed: false });
        execution.note(Some(made_at), What::Address("allocate", start.addr().get()));
    });
    start
}

/// Drops what [`allocate`] made. Any later use of its atomics or cells fails the execution.
///
/// # Safety
/// `pointer` came from `allocate::<T>`, and nobody uses it again.
#[track_caller]
pub unsafe fn free<T>(pointer: NonNull<T>) {
    free_block(pointer.cast(), Layout::new::<(T, u8)>(), Location::caller());
    // SAFETY: the caller's promise.
    unsafe { pointer.drop_in_place() };
}

fn free_block(start: NonNull<u8>, layout: Layout, site: Site) {
    with(|execution| {
        execution.note(Some(site), What::Address("free", start.addr().get()));
        let fault = match execution.heap.blocks.iter_mut().rfind(|block| block.start == start) {
            None => "free of what `allocate` did not make",
            Some(block) if block.freed => "double free",
            Some(block) if block.layout != layout => "free as the wrong type",
            Some(block) => return block.freed = true,
        };
        execution.fail(format!("{fault} at {}", place(site)))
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
