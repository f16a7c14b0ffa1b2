//! A closable queue with many senders and one reader, which takes all the messages at once.
//!
//! ```text
//! newest ──► link ──older──► link ──older──► link        each with its message
//!             ▲ its sender's Receipt
//! ```
//!
//! The queue is a linked stack: the reader swaps out the whole stack and reverses it. A sender
//! never follows a pointer to another's link, so no reclamation scheme is needed. The link that a
//! sender saw on top may be freed and its address reused before the sender's exchange succeeds.
//! That is harmless, as the reader takes each pointer's provenance from its address.
//!
//! 1. A link has two references, the stack's and its receipt's, and is freed with the last.
//! 2. Whoever takes a link off the stack gets the stack's reference, and with it the message.
//! 3. A link's `older` is written only before the link is pushed.
//!
//! Each operation takes effect at its exchange of `newest`.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use crate::sys::{self, AtomicPtr, AtomicU64, UnsafeCell};

struct Link<T> {
    message: UnsafeCell<Option<T>>,
    older: UnsafeCell<*mut Link<T>>,
    /// The stack holds one reference, and the [`Receipt`] another.
    references: AtomicU64,
}

/// Lets a sender take its message back. It keeps the link, and so its address, from being reused.
pub(super) struct Receipt<T>(NonNull<Link<T>>);

// SAFETY: invariants 2 and 3: at most one thread gets the message, and nothing else is written.
unsafe impl<T: Send> Send for Receipt<T> {}
// SAFETY: invariant 2: a shared reference gives access to nothing.
unsafe impl<T: Send> Sync for Receipt<T> {}

impl<T> Drop for Receipt<T> {
    fn drop(&mut self) {
        // SAFETY: invariant 1: this is the receipt's reference.
        unsafe { release(self.0) }
    }
}

pub(super) struct Inbox<T> {
    newest: AtomicPtr<Link<T>>,
    owns: PhantomData<T>,
}

// SAFETY: invariant 2: each message passes from one thread to one other.
unsafe impl<T: Send> Sync for Inbox<T> {}

impl<T> Inbox<T> {
    const CLOSED: *mut Link<T> = ptr::without_provenance_mut(1);

    pub(super) fn new() -> Self {
        Self { newest: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    /// Gives the message back if the inbox is closed.
    #[inline(always)]
    pub(super) fn send(&self, message: T) -> Result<Receipt<T>, T> {
        let link = sys::allocate(Link {
            message: UnsafeCell::new(Some(message)),
            older: UnsafeCell::new(ptr::null_mut()),
            references: AtomicU64::new(2),
        });
        let receipt = Receipt(link);
        link.expose_provenance();
        let mut seen = ptr::null_mut();
        // ORDERING: Release pairs with `take_leaving` and publishes the link. Acquire, so that a
        // sender sees what the reader wrote before it last found the inbox empty.
        while let Err(current) = self.newest.compare_exchange(seen, link.as_ptr(), AcqRel, Relaxed)
        {
            if current == Self::CLOSED {
                // SAFETY: invariant 2: the link was never pushed, so the stack's reference is still ours.
                return Err(unsafe { open(link) }.0);
            }
            seen = current;
            // SAFETY: invariant 3: the link is not shared until the exchange succeeds.
            unsafe { link.as_ref().older.with_mut(|older| *older = seen) };
        }
        Ok(receipt)
    }

    /// Takes a message back, if it is still here and is the newest.
    #[inline(always)]
    pub(super) fn recall(&self, receipt: Receipt<T>) -> Option<T> {
        // SAFETY: invariants 1 and 3.
        let older = unsafe { receipt.0.as_ref().older.with(|older| *older) };
        // A link leaves the stack only from the top, or together with all the others. So if our
        // link is on top, `older` is still below it.
        // ORDERING: Relaxed, as this thread wrote the message. Being an exchange, this continues
        // the release sequences of the other senders.
        // MUTANT: recall-loses-newer-timer
        self.newest.compare_exchange(receipt.0.as_ptr(), older, Relaxed, Relaxed).ok()?;
        // SAFETY: invariant 2: the exchange took the link off the stack.
        Some(unsafe { open(receipt.0) }.0)
    }

    /// The messages so far, oldest first.
    pub(super) fn take(&self) -> impl ExactSizeIterator<Item = T> + use<T> {
        // MUTANT: empty-inbox-only-read
        self.take_leaving(ptr::null_mut())
    }

    /// Like [`Self::take`], and refuses all later messages.
    pub(super) fn close(&self) -> impl ExactSizeIterator<Item = T> + use<T> {
        self.take_leaving(Self::CLOSED)
    }

    fn take_leaving(&self, rest: *mut Link<T>) -> std::iter::Rev<std::vec::IntoIter<T>> {
        let unless_closed = |newest| (newest != Self::CLOSED).then_some(rest);
        // ORDERING: AcqRel pairs with `send`, both ways.
        let mut next = self.newest.fetch_update(AcqRel, Relaxed, unless_closed).unwrap_or_default();
        let mut newest_first = Vec::new();
        while let Some(link) = NonNull::new(ptr::with_exposed_provenance_mut(next.addr())) {
            // SAFETY: invariant 2: the update made the whole chain ours.
            let (message, older) = unsafe { open(link) };
            newest_first.push(message);
            next = older;
        }
        newest_first.into_iter().rev()
    }
}

/// # Safety
/// The caller has the stack's reference to the link, and does not use it again.
#[inline(always)]
unsafe fn open<T>(link: NonNull<Link<T>>) -> (T, *mut Link<T>) {
    // SAFETY: invariants 1 to 3.
    unsafe {
        let message = link.as_ref().message.with_mut(|message| (*message).take());
        let older = link.as_ref().older.with(|older| *older);
        release(link);
        (message.expect("only `open` takes it"), older)
    }
}

/// # Safety
/// The caller gives up a reference that it holds.
unsafe fn release<T>(link: NonNull<Link<T>>) {
    // SAFETY: invariant 1: the caller's reference keeps the link until the count falls.
    unsafe {
        // ORDERING: AcqRel orders both sides' use before the free.
        if sys::count_down(&link.as_ref().references, 1, AcqRel).is_some() {
            sys::free(link);
        }
    }
}

impl<T> Drop for Inbox<T> {
    fn drop(&mut self) {
        drop(self.close());
    }
}
