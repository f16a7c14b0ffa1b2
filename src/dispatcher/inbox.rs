//! A closable queue from any thread to one, which takes all its messages at once.
//!
//! It is a stack whose reader swaps the whole away and reverses it. Senders never read a link, so
//! it needs no reclamation scheme, and a reused address only needs its provenance renewed.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use crate::sync::{self, AtomicPtr, UnsafeCell};

struct Link<T> {
    message: UnsafeCell<Option<T>>,
    older: UnsafeCell<*mut Link<T>>,
}

pub(super) struct Inbox<T> {
    newest: AtomicPtr<Link<T>>,
    owns: PhantomData<T>,
}

// SAFETY: each message passes from one thread to one other, and is never shared.
unsafe impl<T: Send> Sync for Inbox<T> {}

impl<T> Inbox<T> {
    const CLOSED: *mut Link<T> = ptr::without_provenance_mut(1);

    pub(super) fn new() -> Self {
        Self { newest: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    /// Gives the message back if the inbox is closed.
    pub(super) fn send(&self, message: T) -> Result<(), T> {
        let link = sync::allocate(Link {
            message: UnsafeCell::new(Some(message)),
            older: UnsafeCell::new(ptr::null_mut()),
        });
        link.expose_provenance();
        let mut seen = ptr::null_mut();
        // ORDERING: Release pairs with `take_leaving` and publishes the link. Acquire, so that a
        // sender sees what the reader wrote before it last found the inbox empty.
        while let Err(current) = self.newest.compare_exchange(seen, link.as_ptr(), AcqRel, Relaxed)
        {
            if current == Self::CLOSED {
                // SAFETY: the link was never shared.
                return Err(unsafe { open(link) }.0);
            }
            seen = current;
            // SAFETY: as above.
            unsafe { link.as_ref().older.with_mut(|older| *older = seen) };
        }
        Ok(())
    }

    /// The messages so far, oldest first.
    pub(super) fn take(&self) -> impl ExactSizeIterator<Item = T> + use<T> {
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
        while let Some(link) = NonNull::new(next) {
            // SAFETY: the update made the whole chain ours.
            let (message, older) = unsafe { open(link) };
            newest_first.push(message);
            next = ptr::with_exposed_provenance_mut(older.addr());
        }
        newest_first.into_iter().rev()
    }
}

/// # Safety
/// The link is the caller's alone, and is not used again.
unsafe fn open<T>(link: NonNull<Link<T>>) -> (T, *mut Link<T>) {
    // SAFETY: the caller's promise.
    unsafe {
        let message = link.as_ref().message.with_mut(|message| (*message).take());
        let older = link.as_ref().older.with(|older| *older);
        sync::free(link);
        (message.expect("only `open` takes it"), older)
    }
}

impl<T> Drop for Inbox<T> {
    fn drop(&mut self) {
        drop(self.close());
    }
}
