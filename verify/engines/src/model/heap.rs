//! The allocations of an execution, each of which must be freed exactly once.
//!
//! Freed memory is kept until the execution ends, so that a late use still finds the handle of a
//! dropped atomic or cell there, and is reported.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::fingerprint::Fingerprint;
use crate::rewind;
use crate::trace::Site;

#[derive(Default)]
pub struct Heap {
    blocks: Vec<Block>,
    /// The indices of the blocks that may be handed out again, oldest first.
    reusable: Vec<usize>,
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
        let start = NonNull::new(rewind::for_thread(|| unsafe { alloc::alloc(layout) }));
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        self.blocks.push(Block { start, layout, made_at, freed: false });
        start
    }

    /// Marks a block as freed, or says why the free is illegal.
    pub fn free(&mut self, start: NonNull<u8>, layout: Layout) -> Result<(), &'static str> {
        match self.blocks.iter_mut().rfind(|block| block.start == start) {
            None => Err("free of what `allocate` did not make"),
            Some(block) if block.freed => Err("double free"),
            Some(block) if block.layout != layout => Err("free as the wrong type"),
            Some(block) => {
                block.freed = true;
                Ok(())
            }
        }
    }

    /// Lets [`Self::allocate`] hand out a freed block again.
    pub fn offer_for_reuse(&mut self, start: NonNull<u8>) {
        self.reusable.extend(self.blocks.iter().rposition(|block| block.start == start));
    }

    /// The order in which threads allocated is left out.
    pub fn describe(&self, print: &mut Fingerprint) {
        let hashes = self.blocks.iter().map(|Block { start, layout, freed, .. }| {
            print.hash_of(|print| print.add((start, layout.size(), layout.align(), freed)))
        });
        let sum = hashes.fold(0, u128::wrapping_add);
        print.add((sum, self.reusable.len()));
        self.reusable.iter().for_each(|&index| print.add(self.blocks[index].start));
    }

    /// Where each block that is not freed was allocated.
    pub fn leaks(&self) -> impl Iterator<Item = Site> {
        self.blocks.iter().filter(|block| !block.freed).map(|block| block.made_at)
    }
}
