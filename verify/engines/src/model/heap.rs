//! The allocations of an execution, each of which must be freed exactly once.
//!
//! Freed memory is kept until the execution ends, so that a late use still finds the handle of a
//! dropped atomic or cell there, and is reported.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::trace::Site;

#[derive(Default)]
pub struct Heap {
    blocks: Vec<Block>,
    /// The indices of the blocks that may be handed out again, oldest first.
    pub reusable: Vec<usize>,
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
            // SAFETY: `Heap::allocate` allocated `start` with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
        }
    }
}

impl Heap {
    pub fn reset(&mut self) {
        self.blocks.clear();
        self.reusable.clear();
    }

    /// The newest reusable block of this layout, or else a new one.
    pub fn allocate(&mut self, layout: Layout, made_at: Site) -> NonNull<u8> {
        if let Some(newest) = self.reusable.iter().rposition(|&it| self.blocks[it].layout == layout)
        {
            let block = &mut self.blocks[self.reusable.remove(newest)];
            (block.made_at, block.freed) = (made_at, false);
            return block.start;
        }
        assert!(layout.size() > 0);
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        self.blocks.push(Block { start, layout, made_at, freed: false });
        start
    }

    /// Marks a block as freed and returns its index, or says why the free is illegal.
    pub fn free(&mut self, start: NonNull<u8>, layout: Layout) -> Result<usize, &'static str> {
        match self.blocks.iter_mut().enumerate().rfind(|(_, block)| block.start == start) {
            None => Err("free of what `allocate` did not make"),
            Some((_, block)) if block.freed => Err("double free"),
            Some((_, block)) if block.layout != layout => Err("free as the wrong type"),
            Some((index, block)) => {
                block.freed = true;
                Ok(index)
            }
        }
    }

    /// Where each block that is not freed was allocated.
    pub fn leaks(&self) -> impl Iterator<Item = Site> {
        self.blocks.iter().filter(|block| !block.freed).map(|block| block.made_at)
    }
}
