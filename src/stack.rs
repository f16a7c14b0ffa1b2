//! A list that any thread can add to, and that never shrinks.
//!
//! ```text
//! newest ──► link ──older──► link ──older──► link        each with its value
//! ```
//!
//! 1. A link belongs to its maker until the exchange that makes it the newest, where its push takes effect.
//! 2. From then on it does not change, and lives as long as the stack.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sys::{self, AtomicPtr};

struct Link<T> {
    value: T,
    older: sys::UnsafeCell<*mut Link<T>>,
}

/// Nothing is removed before the whole is dropped, so readers need no reclamation scheme.
pub struct GrowingStack<T> {
    newest: AtomicPtr<Link<T>>,
    owns: PhantomData<T>,
}

impl<T> GrowingStack<T> {
    sys::const_if_shipped! {
        /// An empty stack.
        #[allow(clippy::new_without_default, reason = "it is exported only to the checks")]
        pub fn new() -> Self {
            Self { newest: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
        }
    }

    /// Adds `value` as the newest.
    pub fn push(&self, value: T)
    where
        T: Send,
    {
        let link = sys::allocate(Link { value, older: sys::UnsafeCell::new(ptr::null_mut()) });
        let mut seen = ptr::null_mut();
        // ORDERING: Release pairs with the Acquire in `newest_first` and publishes the link.
        while let Err(current) = self.newest.compare_exchange(seen, link.as_ptr(), Release, Relaxed)
        {
            seen = current;
            // SAFETY: invariant 1.
            unsafe { link.as_ref().older.with_mut(|older| *older = seen) };
        }
    }

    /// Pushes `value` if the stack is empty, and says so. Drops it otherwise.
    pub(crate) fn try_push_first(&self, value: T) -> bool
    where
        T: Send,
    {
        let link = sys::allocate(Link { value, older: sys::UnsafeCell::new(ptr::null_mut()) });
        // ORDERING: Release, as in `push`.
        // MUTANT: timer-thread-started-twice
        if self.newest.compare_exchange(ptr::null_mut(), link.as_ptr(), Release, Relaxed).is_err() {
            // SAFETY: invariant 1: the link was never shared.
            unsafe { sys::free(link) };
            return false;
        }
        true
    }

    /// As [`Self::try_push_first`], and returns the newest value.
    pub(crate) fn push_if_empty(&self, value: T) -> &T
    where
        T: Send,
    {
        self.try_push_first(value);
        self.newest_first().next().expect("the exchange has found or left a link")
    }

    /// The newest value, or else the one that `make` gives: a once-cell on which nobody waits.
    /// Threads that race each make a value, and all but one of those are dropped.
    pub fn newest_or_push(&self, make: impl FnOnce() -> T) -> &T
    where
        T: Send,
    {
        self.newest_first().next().unwrap_or_else(|| self.push_if_empty(make()))
    }

    /// The values that have been pushed so far.
    #[inline]
    pub fn newest_first(&self) -> impl Iterator<Item = &T> {
        // ORDERING: Acquire pairs with every earlier `push`, as they form one release sequence.
        let newest = self.newest.load(Acquire);
        // SAFETY: invariant 2.
        let follow = |link: &&Link<T>| unsafe { link.older.with(|older| *older).as_ref() };
        // SAFETY: invariant 2.
        std::iter::successors(unsafe { newest.as_ref() }, follow).map(|link| &link.value)
    }

    pub(crate) fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        let mut values: Vec<T> = self.newest_first().cloned().collect();
        values.reverse();
        values
    }
}

impl<T> Drop for GrowingStack<T> {
    fn drop(&mut self) {
        let mut next = *self.newest.get_mut();
        while let Some(link) = NonNull::new(next) {
            // SAFETY: invariant 2: `&mut self` excludes readers, and each link is visited once.
            unsafe {
                next = link.as_ref().older.with(|older| *older);
                sys::free(link);
            }
        }
    }
}
