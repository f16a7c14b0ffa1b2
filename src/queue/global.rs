//! An unbounded FIFO queue for any number of producers and consumers: a chain of [`Segment`]s.
//!
//! ```text
//! head ──► segment ──next──► segment ──next──► segment ◄── tail
//!             ▲ a cursor's front                  ▲ a cursor's back
//! ```
//!
//! 1. `head` and `tail` only move forward, and `head` never passes `tail`.
//! 2. The queue gives up its reference to a segment a grace period after `head` has left it. So a
//!    segment that is reached from either end is alive while the thread stays pinned.
//! 3. A segment that was once the head is still the head while it has a cell to take, and likewise
//!    for the tail. So a [`Cursor`] can work in the segment that it holds without a pin.
//! 4. A filled cell holds an item as its pointer, which belongs to whoever moves `taken` past it.
//! 5. A segment is freed with its last reference: the queue's, or a cursor's.
//!
//! A push takes effect at the exchange that fills a cell or links a new segment, and a pop at its
//! exchange of `taken`.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::segment::{Segment, UsedUp};
use crate::cell::Pointer;
use crate::sys::{self, AtomicPtr, Guard};

/// A linearizable, lock-free FIFO queue (`QUEUE-1`). Each call pins the thread, which a [`Cursor`]
/// seldom does.
pub struct GlobalQueue<T: Pointer> {
    head: AtomicPtr<Segment>,
    tail: AtomicPtr<Segment>,
    items: PhantomData<fn(T) -> T>,
}

impl<T: Pointer> GlobalQueue<T> {
    /// Makes an empty queue.
    pub fn new() -> Self {
        let first = Segment::allocate(None).as_ptr();
        Self { head: AtomicPtr::new(first), tail: AtomicPtr::new(first), items: PhantomData }
    }

    /// Adds `item` at the back.
    #[inline(never)]
    pub fn push(&self, item: T) {
        self.at_back(item.into_raw(), &sys::pin());
    }

    /// Takes the item at the front.
    pub fn pop(&self) -> Option<T> {
        let raw = self.at_front(Segment::pop, &sys::pin()).0?;
        // SAFETY: invariant 4.
        Some(unsafe { T::from_raw(raw) })
    }

    /// Whether `pop` would have found nothing.
    pub fn is_empty(&self) -> bool {
        self.at_front(Segment::front, &sys::pin()).0.is_none()
    }

    /// Returns a cursor, which is faster for a thread that uses the queue often.
    pub fn cursor(&self) -> Cursor<'_, T> {
        Cursor { queue: self, front: Bookmark::default(), back: Bookmark::default() }
    }

    /// Pushes `item`, and returns a segment that has been the tail.
    fn at_back<'g>(&self, item: NonNull<()>, guard: &'g Guard) -> Pinned<'g> {
        loop {
            let tail = follow(&self.tail, guard).expect("the queue always has a segment");
            if tail.push(item).is_ok() {
                return tail;
            }
            if let Some(next) = follow(&tail.next, guard) {
                advance(&self.tail, tail, next);
                continue;
            }
            let fresh = Segment::allocate(Some(item));
            // ORDERING: Release pairs with `follow`, and publishes the segment and its item.
            match tail.next.compare_exchange(ptr::null_mut(), fresh.as_ptr(), Release, Relaxed) {
                // Whoever next finds `tail` full moves it on.
                Ok(_) => return tail,
                // SAFETY: invariant 5: nobody else has seen it. Its item is still ours.
                Err(_) => unsafe { sys::free(fresh) },
            }
        }
    }

    /// Applies `look` to the first segment that is not used up, and returns that segment too.
    fn at_front<'g, R>(
        &self,
        look: impl Fn(&Segment) -> Result<Option<R>, UsedUp>,
        guard: &'g Guard,
    ) -> (Option<R>, Pinned<'g>) {
        loop {
            let head = follow(&self.head, guard).expect("the queue always has a segment");
            if let Ok(found) = look(&head) {
                return (found, head);
            }
            let Some(next) = follow(&head.next, guard) else { return (None, head) };
            // MUTANT: head-passes-tail
            advance(&self.tail, head, next);
            if advance(&self.head, head, next) {
                let unlinked = head.0;
                // SAFETY: invariant 2: neither end leads to it now, and only one thread moves `head` off it.
                // MUTANT: segment-freed-before-grace-period
                unsafe { guard.defer(move || release(unlinked)) };
            }
        }
    }
}

/// A segment that a pin keeps alive. Unlike a `&Segment`, its pointer may be used to free it later.
#[derive(Clone, Copy)]
struct Pinned<'g>(NonNull<Segment>, PhantomData<&'g Guard>);

impl Deref for Pinned<'_> {
    type Target = Segment;

    fn deref(&self) -> &Segment {
        // SAFETY: invariant 2: a segment that was reached from either end lives while the guard does.
        unsafe { self.0.as_ref() }
    }
}

#[inline]
fn follow<'g>(link: &AtomicPtr<Segment>, _: &'g Guard) -> Option<Pinned<'g>> {
    // ORDERING: Acquire pairs with the Release that wrote the link, and shows the segment.
    NonNull::new(link.load(Acquire)).map(|segment| Pinned(segment, PhantomData))
}

/// # Safety
/// The caller gives up a reference that it holds (invariant 5).
unsafe fn release(segment: NonNull<Segment>) {
    // SAFETY: invariant 5: the caller's reference keeps the segment until the count falls.
    unsafe {
        // ORDERING: AcqRel orders every holder's use before the free.
        if sys::count_down(&segment.as_ref().references, 1, AcqRel).is_some() {
            sys::free(segment);
        }
    }
}

/// Moves one end of the queue on. Returns false if another thread already has.
fn advance(end: &AtomicPtr<Segment>, from: Pinned<'_>, to: Pinned<'_>) -> bool {
    // ORDERING: Release pairs with `follow`, and hands on what this thread has seen of `to`.
    end.compare_exchange(from.0.as_ptr(), to.0.as_ptr(), Release, Relaxed).is_ok()
}

impl<T: Pointer> Default for GlobalQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pointer> Drop for GlobalQueue<T> {
    fn drop(&mut self) {
        let mut next = self.head.load(Relaxed);
        while let Some(segment) = NonNull::new(next) {
            // SAFETY: invariants 4 and 5: the queue still holds every segment from `head` on, and their items.
            unsafe {
                while let Ok(Some(raw)) = segment.as_ref().pop() {
                    drop(T::from_raw(raw));
                }
                next = segment.as_ref().next.load(Relaxed);
                release(segment);
            }
        }
    }
}

/// The operations of a [`GlobalQueue`], pinning only on the way from one segment to the next.
///
/// It keeps at most two segments alive.
pub struct Cursor<'q, T: Pointer> {
    queue: &'q GlobalQueue<T>,
    front: Bookmark,
    back: Bookmark,
}

impl<T: Pointer> Cursor<'_, T> {
    /// As [`GlobalQueue::push`].
    #[inline]
    pub fn push(&self, item: T) {
        let item = item.into_raw();
        if self.back.visit(|segment| segment.push(item)).is_err() {
            self.push_at_next_back(item);
        }
    }

    #[inline(never)]
    fn push_at_next_back(&self, item: NonNull<()>) {
        self.back.move_to(self.queue.at_back(item, &sys::pin()));
    }

    /// As [`GlobalQueue::pop`].
    #[inline]
    pub fn pop(&self) -> Option<T> {
        // SAFETY: invariant 4.
        self.at_front(Segment::pop).map(|raw| unsafe { T::from_raw(raw) })
    }

    /// As [`GlobalQueue::is_empty`].
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.at_front(Segment::front).is_none()
    }

    #[inline]
    fn at_front<R>(&self, look: impl Fn(&Segment) -> Result<Option<R>, UsedUp>) -> Option<R> {
        self.front.visit(&look).unwrap_or_else(|UsedUp| self.at_next_front(look))
    }

    #[inline(never)]
    fn at_next_front<R>(&self, look: impl Fn(&Segment) -> Result<Option<R>, UsedUp>) -> Option<R> {
        let guard = sys::pin();
        let (found, head) = self.queue.at_front(look, &guard);
        self.front.move_to(head);
        found
    }
}

/// A counted reference to a segment, or to none yet.
#[derive(Default)]
struct Bookmark(Cell<Option<NonNull<Segment>>>);

impl Bookmark {
    #[inline]
    fn visit<R>(&self, act: impl FnOnce(&Segment) -> Result<R, UsedUp>) -> Result<R, UsedUp> {
        // SAFETY: invariant 5: we hold a reference, and no `act` moves the bookmark.
        act(unsafe { self.0.get().ok_or(UsedUp)?.as_ref() })
    }

    fn move_to(&self, segment: Pinned<'_>) {
        if self.0.get() != Some(segment.0) {
            sys::count_up(&segment.references, 1);
            drop(Self(Cell::new(self.0.replace(Some(segment.0)))));
        }
    }
}

impl Drop for Bookmark {
    fn drop(&mut self) {
        if let Some(segment) = self.0.get() {
            // SAFETY: invariant 5: `move_to` took this reference.
            unsafe { release(segment) };
        }
    }
}
