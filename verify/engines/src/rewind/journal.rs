//! Follows the changes to some memory, so that they can be hashed and undone.
//!
//! A step changes a few cache lines out of hundreds. So the journal keeps one *copy* of the memory, and
//! compares the two. Only a line that differs is hashed again, and its old bytes go on an undo list.

use std::ops::Range;

use twox_hash::XxHash3_128;

use super::switch;

const LINE: usize = 64;

/// Memory that starts at a fixed address, and whose length changes.
#[derive(Clone, Copy)]
pub struct Span {
    /// Aligned to a line.
    pub origin: *mut u8,
    /// Whether it lies below `origin`, as a stack does.
    pub grows_down: bool,
    /// In bytes. The rest of its last line is unused, and can be overwritten.
    pub length: usize,
    /// Whether it counts in [`Journal::hash`].
    pub is_hashed: bool,
}

#[derive(Default)]
pub struct Journal {
    copies: Vec<SpanCopy>,
    undo: Vec<Overwritten>,
    hash: u128,
    /// Kept for its buffer.
    changed: Vec<usize>,
}

/// A moment that a journal can go back to.
#[derive(Default)]
pub struct Bookmark {
    undo: usize,
    hash: u128,
    /// The number of lines in use of each span.
    used: Vec<usize>,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; LINE]);

struct SpanCopy {
    span: Span,
    /// In the order of their addresses. There may be more than are in use.
    lines: Vec<Line>,
    /// By distance from the origin, the hash of each line with its address. Zero if it is not hashed.
    hashes: Vec<u128>,
    /// How many lines, from the origin on, equal the span's and count in the hash.
    used: usize,
}

struct Overwritten {
    line: Line,
    hash: u128,
    copy: u32,
    distance: u32,
}

impl Journal {
    /// Takes in the changes since the last call. Spans keep their order, origins and kinds from call
    /// to call, and new ones come last.
    ///
    /// # Safety
    /// Each span is allocated up to the end of its last line, and nobody is using it.
    pub unsafe fn update(&mut self, spans: impl Iterator<Item = Span>) {
        for (index, span) in spans.enumerate() {
            if index == self.copies.len() {
                self.copies.push(SpanCopy { span, lines: Vec::new(), hashes: Vec::new(), used: 0 });
            }
            // SAFETY: the caller's promise covers this span.
            unsafe { self.update_span(index, span.length) };
        }
    }

    /// The sum of the hashes of all the lines in use, as of the last update.
    pub fn hash(&self) -> u128 {
        self.hash
    }

    /// Notes the moment of the last update.
    pub fn mark(&self, bookmark: &mut Bookmark) {
        (bookmark.undo, bookmark.hash) = (self.undo.len(), self.hash);
        bookmark.used.clear();
        bookmark.used.extend(self.copies.iter().map(|copy| copy.used));
    }

    /// Gives the spans the bytes that they had at the bookmark. Later bookmarks lose their meaning.
    ///
    /// # Safety
    /// The bookmark is this journal's. No span has changed since the last update or rewind, all
    /// are still allocated, and nobody is using them.
    pub unsafe fn rewind(&mut self, bookmark: &Bookmark) {
        for Overwritten { line, hash, copy, distance } in self.undo.drain(bookmark.undo..).rev() {
            let (copy, distance) = (&mut self.copies[copy as usize], distance as usize);
            copy.set(distance, line, hash);
            // SAFETY: the line was once in use, so it is allocated.
            unsafe { copy.live(distance..distance + 1).write(line) };
        }
        for (index, copy) in self.copies.iter_mut().enumerate() {
            // What is not in use may have been overwritten without the journal seeing it.
            let used = bookmark.used.get(index).copied().unwrap_or(0);
            if used > copy.used {
                let lines = copy.kept(copy.used..used);
                // SAFETY: these lines were in use at the bookmark.
                unsafe { copy.live(copy.used..used).copy_from(lines.as_ptr(), lines.len()) };
            }
            copy.used = used;
        }
        self.hash = bookmark.hash;
    }

    /// # Safety
    /// As for [`Self::update`], of the span at `index`, which now has `length` bytes.
    unsafe fn update_span(&mut self, index: usize, length: usize) {
        let (copy, used) = (&mut self.copies[index], length.div_ceil(LINE));
        copy.reserve(used);
        let Span { origin, grows_down, .. } = copy.span;
        let slack = match grows_down {
            true => origin.wrapping_sub(used * LINE),
            false => origin.wrapping_add(length),
        };
        if length < used * LINE {
            // SAFETY: the rest of the last line is allocated and unused.
            unsafe { slack.write_bytes(0, used * LINE - length) };
        }
        switch::freeze(origin);
        let sum = |hashes: &[u128]| hashes.iter().fold(0, |sum, &it| u128::wrapping_add(sum, it));
        self.hash = match used < copy.used {
            true => self.hash.wrapping_sub(sum(&copy.hashes[used..copy.used])),
            false => self.hash.wrapping_add(sum(&copy.hashes[copy.used..used])),
        };
        copy.used = used;
        // SAFETY: the lines are in use, and `freeze` has given the bytes of padding a value.
        let live = unsafe { std::slice::from_raw_parts(copy.live(0..used), used) };
        self.changed.clear();
        switch::with_wide_vectors(
            #[inline(always)]
            || find_changes(live, copy.kept(0..used), &mut self.changed),
        );
        for &offset in &self.changed {
            let (line, distance) =
                (live[offset], if grows_down { used - 1 - offset } else { offset });
            let (old, hash) = (copy.kept(distance..distance + 1)[0], copy.hashes[distance]);
            let new_hash = copy.hash_of(distance, &line);
            copy.set(distance, line, new_hash);
            self.hash = self.hash.wrapping_sub(hash).wrapping_add(new_hash);
            let (copy, distance) = (index as u32, distance as u32);
            self.undo.push(Overwritten { line: old, hash, copy, distance });
        }
    }
}

/// Lists the offsets at which the lines differ.
#[inline(always)]
fn find_changes(live: &[Line], kept: &[Line], changed: &mut Vec<usize>) {
    for (offset, (live, kept)) in live.iter().zip(kept).enumerate() {
        // `==` would call `memcmp`, which takes longer than the comparison.
        if live.0.iter().zip(&kept.0).fold(0, |bits, (a, b)| bits | (a ^ b)) != 0 {
            changed.push(offset);
        }
    }
}

impl SpanCopy {
    /// Makes room for so many lines. New ones are zeros, with the hashes of that.
    fn reserve(&mut self, count: usize) {
        let known = self.lines.len();
        if count > known {
            let (zeros, at) = (Line([0; LINE]), if self.span.grows_down { 0 } else { known });
            self.lines.splice(at..at, std::iter::repeat_n(zeros, count - known));
            (known..count).for_each(|distance| self.hashes.push(self.hash_of(distance, &zeros)));
        }
    }

    /// The lowest address of the span's lines at these distances from its origin.
    #[inline]
    fn live(&self, distances: Range<usize>) -> *mut Line {
        let origin = self.span.origin.cast::<Line>();
        match self.span.grows_down {
            true => origin.wrapping_sub(distances.end),
            false => origin.wrapping_add(distances.start),
        }
    }

    /// The copies of those lines.
    #[inline]
    fn kept(&self, Range { start, end }: Range<usize>) -> &[Line] {
        let count = self.lines.len();
        &self.lines[if self.span.grows_down { count - end..count - start } else { start..end }]
    }

    #[inline]
    fn set(&mut self, distance: usize, line: Line, hash: u128) {
        let index = if self.span.grows_down { self.lines.len() - 1 - distance } else { distance };
        (self.lines[index], self.hashes[distance]) = (line, hash);
    }

    #[inline]
    fn hash_of(&self, distance: usize, line: &Line) -> u128 {
        if !self.span.is_hashed {
            return 0;
        }
        let mut input = [0; LINE + size_of::<usize>()];
        input[..LINE].copy_from_slice(&line.0);
        input[LINE..].copy_from_slice(&self.live(distance..distance + 1).addr().to_ne_bytes());
        XxHash3_128::oneshot(&input)
    }
}
