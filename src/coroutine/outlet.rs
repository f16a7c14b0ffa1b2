//! Where the value of a body goes.

use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use super::slot::Slot;
use crate::exception::Result;
use crate::job::{Job, Resumer};
use crate::sys::{AtomicPtr, UnsafeCell};

pub(super) trait Outlet: Send + Sync + 'static {
    type Value;

    /// # Safety
    /// Called at most once, and before the job is final.
    unsafe fn put(&self, job: &Job, value: Self::Value);

    /// The job is scoped, and now final.
    fn resume_caller(&self) {}
}

/// That of `launch`.
impl Outlet for () {
    type Value = ();

    unsafe fn put(&self, _: &Job, (): ()) {}
}

/// That of a deferred. Its one owner moves the value out; once it has been shared, all clone it.
pub(super) struct ValueCell<T> {
    value: UnsafeCell<Option<T>>,
    /// Null, or a `fn(&T) -> T`.
    clone: AtomicPtr<()>,
}

// SAFETY: the value is written before the job is final, and read after. It is read through a
// shared reference only if it is `Sync`, which `share` and `cloned` demand.
unsafe impl<T: Send> Sync for ValueCell<T> {}

impl<T> ValueCell<T> {
    pub(super) fn new() -> Self {
        Self { value: UnsafeCell::new(None), clone: AtomicPtr::new(ptr::null_mut()) }
    }

    /// To be called before there is a second owner.
    pub(super) fn share(&self)
    where
        T: Clone + Sync,
    {
        // ORDERING: Relaxed, as whatever hands an owner to another thread publishes it.
        self.clone.store(T::clone as fn(&T) -> T as *mut (), Relaxed);
    }

    pub(super) fn is_shared(&self) -> bool {
        !self.clone.load(Relaxed).is_null()
    }

    /// The value or exception of `job`, which is final.
    ///
    /// # Safety
    /// This is the outlet of `job`. Unless it is shared, nobody else reads it, now or later.
    pub(super) unsafe fn take(&self, job: &Job) -> Result<T> {
        outcome(job)?;
        let clone = self.clone.load(Relaxed);
        // SAFETY: `share` stored such a function, so nobody moves the value. Or else it is ours.
        let value = unsafe {
            match mem::transmute::<*mut (), Option<fn(&T) -> T>>(clone) {
                Some(clone) => self.value.with(|value| (*value).as_ref().map(clone)),
                None => self.value.with_mut(|value| (*value).take()),
            }
        };
        Ok(value.expect("a job that completes has a value"))
    }

    /// Like [`Self::take`], and leaves the value there.
    ///
    /// # Safety
    /// This is the outlet of `job`, and nobody moves the value out meanwhile.
    pub(super) unsafe fn cloned(&self, job: &Job) -> Result<T>
    where
        T: Clone + Sync,
    {
        outcome(job)?;
        // SAFETY: the caller's promise.
        let value = self.value.with(|value| unsafe { (*value).clone() });
        Ok(value.expect("a job that completes has a value"))
    }
}

/// The exception of a final job. Reading its state is what makes the value visible (`MEM-2`).
fn outcome(job: &Job) -> Result<()> {
    assert!(job.is_completed(), "only a final job has a result");
    job.thrown_at_caller().map_or(Ok(()), Err)
}

impl<T: Send + 'static> Outlet for ValueCell<T> {
    type Value = T;

    unsafe fn put(&self, job: &Job, value: T) {
        // SAFETY: nobody reads it before the job is final.
        self.value.with_mut(|cell| unsafe { *cell = Some(value) });
        job.note_value::<T>();
    }
}

/// That of a scoped job, whose caller waits for it.
pub(super) struct ToCaller<T> {
    pub(super) cell: ValueCell<T>,
    pub(super) finished: Slot<()>,
}

impl<T> ToCaller<T> {
    pub(super) fn new() -> Self {
        Self { cell: ValueCell::new(), finished: Slot::new() }
    }
}

impl<T: Send + 'static> Outlet for ToCaller<T> {
    type Value = T;

    unsafe fn put(&self, job: &Job, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.cell.put(job, value) }
    }

    fn resume_caller(&self) {
        self.finished.fill((), Resumer::Library);
    }
}

/// The outlet of a job that is known to have one of this type.
pub(super) fn outlet_of<O: 'static>(job: &Job) -> &O {
    job.role().outlet().downcast_ref().expect("the job was made with this outlet")
}
