//! A semaphore of one permit, and the data that the permit gives access to.
//!
//! 1. A guard exists only while its maker has the permit, and gives it back as it is dropped. So there
//!    is one guard at a time, and each sees all that the one before it did (`LOCK-1`).

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::Semaphore;
use crate::coroutine::block_on;
use crate::exception::Result;
use crate::sys;

/// A lock whose guard can be held across an `.await`.
///
/// It is not reentrant, and a panic does not poison it.
///
/// ```
/// use jobtree::{Dispatcher, coroutine_scope, run_blocking, sync::Mutex, yield_now};
/// use std::sync::Arc;
///
/// let total = Arc::new(Mutex::new(0));
/// run_blocking(async |scope| {
///     for total in std::iter::repeat_n(total.clone(), 100) {
///         scope.with(Dispatcher::default()).launch(async move |_| {
///             let mut total = total.lock().await?;
///             let before = *total;
///             yield_now().await?;
///             *total = before + 1;
///             Ok(())
///         });
///     }
///     Ok(())
/// })?;
/// assert_eq!(*total.blocking_lock()?, 100);
/// # jobtree::Result::<()>::Ok(())
/// ```
pub struct Mutex<T: ?Sized> {
    permit: Semaphore,
    /// It is std's cell, since a guard lends its contents for longer than one call.
    data: std::cell::UnsafeCell<T>,
}

// SAFETY: invariant 1: one thread at a time has the data.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

impl<T> Mutex<T> {
    sys::const_if_shipped! {
        /// An unlocked mutex.
        pub fn new(data: T) -> Self {
            Self { permit: Semaphore::with_limit(1, 1), data: std::cell::UnsafeCell::new(data) }
        }
    }

    /// The data.
    pub fn into_inner(self) -> T {
        self.data.into_inner()
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock. `Err` is the caller's cancellation, which a free lock ignores (`LOCK-2`).
    pub async fn lock(&self) -> Result<MutexGuard<'_, T>> {
        self.permit.take().await.map(|()| MutexGuard(self, PhantomData))
    }

    /// As [`lock`](Self::lock), for a guard that can move to another coroutine.
    pub async fn lock_owned(self: Arc<Self>) -> Result<OwnedMutexGuard<T>> {
        self.permit.take().await.map(|()| OwnedMutexGuard(self, PhantomData))
    }

    /// As [`lock`](Self::lock), and holds this thread while it waits, as [`run_blocking`](crate::run_blocking) does.
    #[track_caller]
    pub fn blocking_lock(&self) -> Result<MutexGuard<'_, T>> {
        self.try_lock().map_or_else(|| block_on(self.lock())?, Ok)
    }

    /// The guard, if the lock is free. It never overtakes a waiter (`LOCK-1`).
    #[inline]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.permit.try_take().then(|| MutexGuard(self, PhantomData))
    }

    /// Whether somebody holds the lock, or is being handed it.
    pub fn is_locked(&self) -> bool {
        self.permit.available_permits() == 0
    }

    /// The data, with no need to lock.
    pub fn get_mut(&mut self) -> &mut T {
        self.data.get_mut()
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for Mutex<T> {
    fn from(data: T) -> Self {
        Self::new(data)
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.try_lock() {
            Some(data) => f.debug_tuple("Mutex").field(&data).finish(),
            None => f.write_str("Mutex(<locked>)"),
        }
    }
}

/// Gives access to the data of a [`Mutex`], and unlocks it when it is dropped.
// The marker makes it `Sync` only if the data is.
#[must_use = "the mutex unlocks at once unless the guard is kept"]
pub struct MutexGuard<'m, T: ?Sized>(&'m Mutex<T>, PhantomData<&'m mut T>);

/// A [`MutexGuard`] that keeps its mutex alive.
#[must_use = "the mutex unlocks at once unless the guard is kept"]
pub struct OwnedMutexGuard<T: ?Sized>(Arc<Mutex<T>>, PhantomData<Box<T>>);

macro_rules! guard {
    ($guard:ty) => {
        impl<T: ?Sized> Deref for $guard {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                // SAFETY: invariant 1.
                unsafe { &*self.0.data.get() }
            }
        }

        impl<T: ?Sized> DerefMut for $guard {
            #[inline]
            fn deref_mut(&mut self) -> &mut T {
                // SAFETY: invariant 1.
                unsafe { &mut *self.0.data.get() }
            }
        }

        impl<T: ?Sized> Drop for $guard {
            #[inline]
            fn drop(&mut self) {
                self.0.permit.give_back();
            }
        }

        impl<T: ?Sized + fmt::Debug> fmt::Debug for $guard {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(self, f)
            }
        }
    };
}

guard!(MutexGuard<'_, T>);
guard!(OwnedMutexGuard<T>);
