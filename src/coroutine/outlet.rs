//! Where the value of a body goes, and the handle that takes it from there.
//!
//! ```text
//! whoever ends the body ──put──► ValueCell, in the job's role ──take or clone──► Receiver
//! ```
//!
//! 1. The cell is written only by the one who ends the job's body, and so before the job is final. It
//!    is read only after the job is seen to be final, which makes the value visible (`MEM-2`).
//! 2. A job has one first [`Receiver`], and the others are clones of it. One that has never been cloned
//!    moves the value out. Otherwise all of them only read it, which cloning allows only if it is `Sync`.
//!
//! The value passes at the job's step to its final state.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use crate::cell::{Filled, Slot};
use crate::exception::Result;
use crate::job::{Claimant, Ender, Job, Resumer};
use crate::sys::{AtomicPtr, UnsafeCell};
use crate::turn::waker;

pub(super) trait Outlet: Send + Sync + 'static {
    type Value;

    /// This is the outlet of the job that `ender` ends.
    fn put(&self, ender: Ender<'_>, value: Self::Value);

    /// The job is scoped, and now final.
    fn resume_caller(&self) {}
}

/// That of `launch`.
impl Outlet for () {
    type Value = ();

    fn put(&self, _: Ender<'_>, (): ()) {}
}

/// That of a deferred.
pub(super) struct ValueCell<T>(UnsafeCell<Option<T>>);

// SAFETY: invariants 1 and 2.
unsafe impl<T: Send> Sync for ValueCell<T> {}

impl<T> ValueCell<T> {
    #[inline]
    pub(super) fn new() -> Self {
        Self(UnsafeCell::new(None))
    }
}

impl<T: Send + 'static> Outlet for ValueCell<T> {
    type Value = T;

    #[inline]
    fn put(&self, ender: Ender<'_>, value: T) {
        debug_assert!(ender.job().holds(self));
        // SAFETY: invariant 1.
        self.0.with_mut(|cell| unsafe { *cell = Some(value) });
        ender.job().note_value::<T>();
    }
}

impl<T> AsRef<ValueCell<T>> for ValueCell<T> {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// That of a scoped job, whose caller waits for it.
pub(super) struct ToCaller<T> {
    cell: ValueCell<T>,
    pub(super) finished: Slot<()>,
}

impl<T> ToCaller<T> {
    pub(super) fn new() -> Self {
        Self { cell: ValueCell::new(), finished: Slot::new() }
    }
}

impl<T: Send + 'static> Outlet for ToCaller<T> {
    type Value = T;

    fn put(&self, ender: Ender<'_>, value: T) {
        self.cell.put(ender, value);
    }

    fn resume_caller(&self) {
        resume_caller(&self.finished);
    }
}

impl<T> AsRef<ValueCell<T>> for ToCaller<T> {
    fn as_ref(&self) -> &ValueCell<T> {
        &self.cell
    }
}

/// Tells the caller of a scope that the scope is final.
#[inline]
pub(super) fn resume_caller(finished: &Slot<()>) {
    if let Some(Filled::ForWaiter(Some(caller))) = finished.claim().map(|claim| claim.fill(())) {
        waker::wake(caller, Resumer::Library);
    }
}

/// The outlet of a job that is known to have one of this type.
#[inline]
pub(super) fn outlet_of<O: 'static>(job: &Job) -> &O {
    job.outlet_as().expect("the job was made with this outlet")
}

/// A handle through which a caller gets the result of a job whose outlet is an `O`.
pub(super) struct Receiver<T, O = ValueCell<T>> {
    job: Claimant,
    /// Null, or once this handle is a clone or has one, a `fn(&T) -> T`.
    clone: AtomicPtr<()>,
    outlet: PhantomData<fn(T, O) -> T>,
}

impl<T: 'static, O: AsRef<ValueCell<T>> + 'static> Receiver<T, O> {
    /// For the maker of `job`, who calls this once (invariant 2).
    #[inline]
    pub(super) fn first(job: Claimant) -> Self {
        Self { job, clone: AtomicPtr::new(ptr::null_mut()), outlet: PhantomData }
    }

    #[inline]
    pub(super) fn outlet(&self) -> &O {
        outlet_of(&self.job)
    }

    pub(super) fn is_shared(&self) -> bool {
        !self.clone.load(Relaxed).is_null()
    }

    /// The cell of a final job that has a value, or else the job's exception.
    #[inline]
    fn filled_cell(&self) -> Result<&UnsafeCell<Option<T>>> {
        self.job.final_outcome()?;
        Ok(&self.outlet().as_ref().0)
    }

    /// The value or exception of the job, which is final.
    #[inline]
    pub(super) fn take(&mut self) -> Result<T> {
        let clone = *self.clone.get_mut();
        let cell = self.filled_cell()?;
        // SAFETY: invariant 2: `Clone` stored such a function, so nobody moves the value. Or else it is ours.
        let value = unsafe {
            match mem::transmute::<*mut (), Option<fn(&T) -> T>>(clone) {
                Some(clone) => cell.with(|value| (*value).as_ref().map(clone)),
                None => cell.with_mut(|value| (*value).take()),
            }
        };
        Ok(value.expect("a job that completes has a value"))
    }

    /// Like [`Self::take`], and leaves the value there.
    pub(super) fn cloned(&self) -> Result<T>
    where
        T: Clone + Sync,
    {
        // SAFETY: invariant 2: only a lone handle moves the value out, and that would be the one we borrow.
        let value = self.filled_cell()?.with(|value| unsafe { (*value).clone() });
        Ok(value.expect("a job that completes has a value"))
    }
}

impl<T: Clone + Sync, O> Clone for Receiver<T, O> {
    fn clone(&self) -> Self {
        let clone = T::clone as fn(&T) -> T as *mut ();
        // ORDERING: Relaxed, as `take` has the handle to itself, and so comes after this borrow.
        self.clone.store(clone, Relaxed);
        Self { job: self.job.clone(), clone: AtomicPtr::new(clone), outlet: PhantomData }
    }
}

impl<T, O> Deref for Receiver<T, O> {
    type Target = Job;

    #[inline]
    fn deref(&self) -> &Job {
        &self.job
    }
}
