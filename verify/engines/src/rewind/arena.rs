//! Heaps whose bytes depend only on the blocks that are allocated, and not on how that came about.
//!
//! ```text
//! | … word 1, word 0 | top | granule 0, granule 1 … granule top - 1 | unused
//!   a bit per granule      ^ Arena.0
//! ```
//!
//! A block takes the first gap that fits, gaps hold zeros, and the last granule below `top` is in
//! use. Granules from `top` on, and words that have a bit for none below it, hold anything.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::journal::Span;
use crate::clock::MAX_THREADS;

/// One for each thread, and one for the model.
pub const ARENAS: usize = MAX_THREADS + 1;
const ARENA_SIZE: usize = 1 << 19;
const REGION_SIZE: usize = ARENAS * ARENA_SIZE;
const GRANULE: usize = 16;
/// Room for the bits and for `top`. It is also the largest alignment that a block can have.
const HEADER: usize = 8192;
const GRANULES: usize = (ARENA_SIZE - HEADER) / GRANULE;

/// A bit for each place in the address space where a region could be, set if one is there. Any OS
/// thread can be asked to free a block that outlived its search.
static REGIONS: [AtomicU8; REGION_BYTES] = [const { AtomicU8::new(0) }; REGION_BYTES];
const REGION_BYTES: usize = if super::switch::IS_SUPPORTED { 1 << 22 } else { 0 };

/// The memory of one sandbox's arenas, aligned to its size.
pub struct Region(NonNull<u8>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arena(NonNull<u8>);

fn region_bit(pointer: *mut u8) -> Option<(&'static AtomicU8, u8)> {
    let index = pointer.addr() / REGION_SIZE;
    Some((REGIONS.get(index / 8)?, 1 << (index % 8)))
}

#[inline]
pub fn is_in_a_region(pointer: *mut u8) -> bool {
    region_bit(pointer).is_some_and(|(byte, bit)| byte.load(Relaxed) & bit != 0)
}

impl Region {
    const LAYOUT: Layout = match Layout::from_size_align(REGION_SIZE, REGION_SIZE) {
        Ok(layout) => layout,
        Err(_) => panic!("the size is a power of two"),
    };

    pub fn new() -> Self {
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { System.alloc(Self::LAYOUT) });
        let region = Self(start.expect("memory for a region"));
        (0..ARENAS).for_each(|index| region.arena(index).set_top(0));
        let (byte, bit) = region_bit(region.0.as_ptr()).expect("an address has 47 bits");
        byte.fetch_or(bit, Relaxed);
        region
    }

    pub fn arena(&self, index: usize) -> Arena {
        assert!(index < ARENAS);
        // SAFETY: invariant 2: the region is allocated, and the offset is inside it.
        Arena(unsafe { self.0.add(index * ARENA_SIZE + HEADER) })
    }

    pub fn is_empty(&self) -> bool {
        (0..ARENAS).all(|index| self.arena(index).top() == 0)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if self.is_empty()
            && let Some((byte, bit)) = region_bit(self.0.as_ptr())
        {
            byte.fetch_and(!bit, Relaxed);
            // SAFETY: invariant 2: no block is allocated.
            unsafe { System.dealloc(self.0.as_ptr(), Self::LAYOUT) };
        }
    }
}

impl Arena {
    /// The arena that holds a block, if it is in the same region as this one.
    pub fn neighbour_with(self, block: *mut u8) -> Option<Self> {
        let is_near = block.addr() / REGION_SIZE == self.0.addr().get() / REGION_SIZE;
        let start = self.0.as_ptr().with_addr(block.addr() / ARENA_SIZE * ARENA_SIZE + HEADER);
        NonNull::new(start).filter(|_| is_near).map(Self)
    }

    /// The memory that makes up its state: its header, and its granules.
    pub fn spans(self, is_hashed: bool) -> [Span; 2] {
        let (origin, top) = (self.0.as_ptr(), self.top());
        [(true, 8 * (1 + top.div_ceil(64))), (false, top * GRANULE)]
            .map(|(grows_down, length)| Span { origin, grows_down, length, is_hashed })
    }

    /// A block of zeros, or `None` if there is no room.
    pub fn allocate(self, layout: Layout) -> Option<*mut u8> {
        let (length, alignment) =
            (layout.size().div_ceil(GRANULE), layout.align().div_ceil(GRANULE));
        let (top, mut start) = (self.top(), 0);
        loop {
            start = self.next(start, false).next_multiple_of(alignment);
            let used = self.next(start, true);
            if used >= top || used >= start + length {
                break;
            }
            start = used;
        }
        let end = start + length;
        if end > GRANULES || layout.align() > HEADER {
            return None;
        }
        if end > top {
            (top.div_ceil(64)..end.div_ceil(64)).for_each(|word| self.set_word(word, 0));
            self.zero(top..end);
            self.set_top(end);
        }
        self.flip(start..end);
        Some(self.0.as_ptr().wrapping_add(start * GRANULE))
    }

    /// # Safety
    /// The block is of this arena and of this size, and nobody uses it again.
    pub unsafe fn free(self, block: *mut u8, size: usize) {
        let start = (block.addr() - self.0.addr().get()) / GRANULE;
        let granules = start..start + size.div_ceil(GRANULE);
        self.zero(granules.clone());
        self.flip(granules);
        let last = (0..self.top().div_ceil(64)).rfind(|&word| self.word(word) != 0);
        self.set_top(last.map_or(0, |word| 64 * word + self.word(word).ilog2() as usize + 1));
    }

    /// The first granule from `start` on that is used, or that is not. The search stops at `top`.
    fn next(self, mut start: usize, used: bool) -> usize {
        let top = self.top();
        while start < top {
            let word = self.word(start / 64);
            match (if used { word } else { !word }) >> (start % 64) {
                0 => start = top.min((start + 1).next_multiple_of(64)),
                bits => return start + bits.trailing_zeros() as usize,
            }
        }
        start
    }

    fn flip(self, Range { mut start, end }: Range<usize>) {
        while start < end {
            let (word, count) = (start / 64, (end - start).min(64 - start % 64));
            self.set_word(word, self.word(word) ^ (u64::MAX >> (64 - count) << (start % 64)));
            start += count;
        }
    }

    fn zero(self, granules: Range<usize>) {
        // SAFETY: invariant 1. The granules are below `GRANULES`, and in no block that is in use.
        unsafe { self.0.add(granules.start * GRANULE).write_bytes(0, granules.len() * GRANULE) };
    }

    fn top(self) -> usize {
        self.header(0) as usize
    }

    fn set_top(self, top: usize) {
        self.set_header(0, top as u64);
    }

    fn word(self, word: usize) -> u64 {
        self.header(1 + word)
    }

    fn set_word(self, word: usize, bits: u64) {
        self.set_header(1 + word, bits);
    }

    fn header(self, index: usize) -> u64 {
        // SAFETY: invariant 1. Only `top` and the words that it covers are read, and those are set.
        unsafe { self.0.cast::<u64>().sub(1 + index).read() }
    }

    fn set_header(self, index: usize, value: u64) {
        // SAFETY: invariant 1. The header has room for `top` and a bit for each granule.
        unsafe { self.0.cast::<u64>().sub(1 + index).write(value) };
    }
}
