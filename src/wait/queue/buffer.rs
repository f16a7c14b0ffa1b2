//! The elements of a channel: a singly linked list, oldest first.
//!
//! ```text
//! Buffer { oldest, newest, unlinked, len }      part of the queue's state
//!             │       │       └─► the node whose link to the newest may not be written yet
//!             ▼       ▼
//!           Node ──► Node
//! ```
//!
//! 1. A node belongs to one [`Element`], or else to the buffer. It passes to the buffer at the change
//!    that pushes it. Its value passes to the thread whose change pops it, and no reader reads a value. Its
//!    memory is *held* by its owner, and by each pinned state that points to it.
//! 2. A link only ever gets one value. Each reader of the state that needs it writes it.
//! 3. A pointer that is read from a link is only copied into the next state.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::holds::is_last_hold;
use crate::sys::{self, AtomicPtr, AtomicU64, UnsafeCell};

pub(super) struct Node<T> {
    newer: AtomicPtr<Node<T>>,
    holds: AtomicU64,
    value: UnsafeCell<MaybeUninit<T>>,
}

/// A value in the node that a buffer would keep it in.
pub(crate) struct Element<T>(NonNull<Node<T>>);

// SAFETY: invariant 1: it owns its node, as a box would.
unsafe impl<T: Send> Send for Element<T> {}
// SAFETY: invariant 1: a shared reference gives no access to the value.
unsafe impl<T> Sync for Element<T> {}

impl<T> Element<T> {
    #[inline]
    pub(crate) fn new(value: T) -> Self {
        let value = UnsafeCell::new(MaybeUninit::new(value));
        Self(sys::allocate(Node { newer: AtomicPtr::default(), holds: AtomicU64::new(1), value }))
    }

    #[inline]
    pub(crate) fn into_value(self) -> T {
        // SAFETY: invariant 1: the node is ours, and has never been in a buffer.
        unsafe { Node::into_value(self.into_raw()) }
    }

    #[inline]
    pub(super) fn as_raw(&self) -> NonNull<Node<T>> {
        self.0
    }

    #[inline]
    pub(super) fn into_raw(self) -> NonNull<Node<T>> {
        ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `node` came from `into_raw`, has never been in a buffer, and is the caller's (invariant 1).
    #[inline]
    pub(super) unsafe fn from_raw(node: NonNull<Node<T>>) -> Self {
        Self(node)
    }
}

impl<T> Drop for Element<T> {
    fn drop(&mut self) {
        drop(Self(self.0).into_value());
    }
}

impl<T> Node<T> {
    /// # Safety
    /// The caller owns the node (invariant 1), and does not use it again.
    #[inline]
    pub(super) unsafe fn into_value(node: NonNull<Self>) -> T {
        // SAFETY: invariant 1: the owner has the value, and one hold.
        unsafe {
            let value = node.as_ref().value.with_mut(|it| (*it).assume_init_read());
            Self::release(node);
            value
        }
    }

    /// # Safety
    /// The caller gives up a hold that it has (invariant 1).
    #[inline]
    unsafe fn release(node: NonNull<Self>) {
        // SAFETY: invariant 1: our hold keeps it up to the update, and the last holder has it alone.
        unsafe {
            if is_last_hold(&node.as_ref().holds) {
                sys::free(node);
            }
        }
    }
}

/// The methods that follow pointers are for a reader of the state that this is in. It calls
/// [`Self::mend_link`] first, and then pops at most once from a [mended](Self::mended) copy.
pub(super) struct Buffer<T> {
    oldest: *mut Node<T>,
    newest: *mut Node<T>,
    unlinked: *mut Node<T>,
    pub(super) len: usize,
}

impl<T> Buffer<T> {
    pub(super) const EMPTY: Self = Self {
        oldest: ptr::null_mut(),
        newest: ptr::null_mut(),
        unlinked: ptr::null_mut(),
        len: 0,
    };

    /// # Safety
    /// The caller is a reader (invariant 1).
    #[inline]
    pub(super) unsafe fn mend_link(&self) {
        // SAFETY: invariant 1: it is in the state.
        if let Some(node) = unsafe { self.unlinked.as_ref() } {
            // ORDERING: Relaxed, as the next change of the state publishes it (invariant 2).
            node.newer.store(self.newest, Relaxed);
        }
    }

    /// The nodes that a reader may follow.
    fn reachable(&self) -> impl Iterator<Item = NonNull<Node<T>>> {
        let oldest = (self.len > 1 && self.oldest != self.unlinked).then_some(self.oldest);
        oldest.into_iter().chain([self.unlinked]).filter_map(NonNull::new)
    }

    /// # Safety
    /// The caller is a reader (invariant 1).
    pub(super) unsafe fn pin(&self) {
        // SAFETY: invariant 1: each is held already.
        self.reachable().for_each(|it| sys::count_up(unsafe { &it.as_ref().holds }, 1));
    }

    /// # Safety
    /// It undoes one call of `pin` (invariant 1).
    pub(super) unsafe fn unpin(&self) {
        // SAFETY: invariant 1: `pin` took these holds.
        self.reachable().for_each(|it| unsafe { Node::release(it) });
    }

    /// The start of the next state.
    #[inline(always)]
    pub(super) fn mended(&self) -> Self {
        Self { unlinked: ptr::null_mut(), ..*self }
    }

    #[inline]
    pub(super) fn push(&mut self, node: NonNull<Node<T>>) {
        self.unlinked = std::mem::replace(&mut self.newest, node.as_ptr());
        if self.len == 0 {
            self.oldest = node.as_ptr();
        }
        self.len += 1;
    }

    /// # Safety
    /// The caller is a reader (invariant 1).
    #[inline]
    pub(super) unsafe fn pop(&mut self) -> Option<NonNull<Node<T>>> {
        let oldest = NonNull::new(self.oldest)?;
        if self.len == 1 {
            *self = Self::EMPTY;
        } else {
            // SAFETY: invariants 1 and 3.
            self.oldest = unsafe { oldest.as_ref() }.newer.load(Relaxed);
            self.len -= 1;
        }
        Some(oldest)
    }
}
