//! A shared pointer whose count the checkers see.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::ptr::NonNull;
use std::sync::Arc as StdArc;
use std::sync::atomic::Ordering::Release;

use super::word::Word;
use crate::execution::{is_running, with};
use crate::rewind::tidily;
use crate::trace::Site;

/// As [`std::sync::Arc`], without weak references or any way to read its count. An execution that leaks one fails.
pub struct Arc<T: ?Sized> {
    /// From `into_raw` of a std `Arc`. All the clones share that one reference, and the last frees it.
    value: NonNull<T>,
    count: Word,
    marker: PhantomData<StdArc<T>>,
}

// SAFETY: any clone may drop or borrow the `T`, so the bounds are those of std's `Arc`.
unsafe impl<T: ?Sized + Send + Sync> Send for Arc<T> {}
// SAFETY: a shared `Arc` can be cloned, so `Sync` has the same bounds as `Send`.
unsafe impl<T: ?Sized + Send + Sync> Sync for Arc<T> {}

/// Wraps a std `Arc`, which unlike this one can be unsized to `dyn Trait`.
#[track_caller]
pub fn arc_from_std<T: ?Sized>(arc: StdArc<T>) -> Arc<T> {
    let value = NonNull::new(StdArc::into_raw(arc).cast_mut()).expect("an Arc is not null");
    let site = Location::caller();
    Arc { value, count: tidily(|| new_count(site)), marker: PhantomData }
}

fn new_count(site: Site) -> Word {
    let count = Word::new(1, site);
    with(|execution| execution.memory.objects[count.0.id()].is_arc = true);
    count
}

/// Gives up a reference. Returns whether it was the last.
fn release(count: Word) -> bool {
    let last = count.count_down(1, Release, None).is_some();
    if last {
        with(|execution| execution.memory.acquire_latest(execution.threads.current, count.0.id()));
        count.destroy();
    }
    last
}

/// As [`release`]. A clone can outlive an execution that failed, and then stays leaked.
fn release_if_running(count: Word) -> bool {
    is_running() && with(|execution| execution.memory.owns(count.0)) && release(count)
}

#[allow(missing_docs)]
impl<T> Arc<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        arc_from_std(StdArc::new(value))
    }

    pub fn into_inner(this: Self) -> Option<T> {
        let this = ManuallyDrop::new(this);
        // SAFETY: the last clone owns the std reference.
        release(this.count).then(|| unsafe { this.take_std() }).and_then(StdArc::into_inner)
    }
}

#[allow(missing_docs)]
impl<T: ?Sized> Arc<T> {
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        std::ptr::addr_eq(this.value.as_ptr(), other.value.as_ptr())
    }

    pub fn as_ptr(this: &Self) -> *const T {
        this.value.as_ptr()
    }

    /// # Safety
    /// Only the last clone drops the result.
    unsafe fn take_std(&self) -> StdArc<T> {
        // SAFETY: `value` came from `into_raw`.
        unsafe { StdArc::from_raw(self.value.as_ptr()) }
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        let Self { value, count, marker } = *self;
        let site = Some(Location::caller());
        tidily(|| count.count_up(1, site));
        Self { value, count, marker }
    }
}

impl<T: ?Sized> Drop for Arc<T> {
    fn drop(&mut self) {
        if tidily(|| release_if_running(self.count)) {
            // SAFETY: the last clone owns the std reference.
            drop(unsafe { self.take_std() });
        }
    }
}

impl<T: ?Sized> std::ops::Deref for Arc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this clone keeps the std reference alive.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> AsRef<T> for Arc<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: Default> Default for Arc<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Arc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: ?Sized + fmt::Display> fmt::Display for Arc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
