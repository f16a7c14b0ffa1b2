//! Lends a value on this thread's stack to code that cannot be given a reference to it.
//!
//! ```text
//! thread-local, or a task       this thread's stack
//! Lent, LentAny, LentFuture ──► the value
//!                               the lending call
//!                               the code that uses the value
//! ```
//!
//! 1. A pointer here is set only while the call that lent its value is on the stack. That call puts
//!    back what was there before, even if it unwinds.
//! 2. Only the lending thread follows the pointer, and keeps the reference only during one call. That
//!    call began inside the lending call, and so ends before it.
//!
//! Nothing here is atomic. A loan begins and ends with the write to its cell.

use std::any::TypeId;
use std::cell::Cell;
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::sys::LocalKey;
use crate::sys::thread::{self, ThreadId};

/// Sets a cell for as long as it lives (invariant 1).
struct Loan<'a, T: Copy>(&'a Cell<T>, T);

impl<'a, T: Copy> Loan<'a, T> {
    #[inline]
    fn begin(cell: &'a Cell<T>, value: T) -> Self {
        Self(cell, cell.replace(value))
    }
}

impl<T: Copy> Drop for Loan<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

/// As [`Loan`], for a thread-local. Each access is kept short, so that it is inlined.
struct LocalLoan<T: Copy + 'static>(&'static LocalKey<Cell<T>>, T);

impl<T: Copy> Drop for LocalLoan<T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.with(|cell| cell.set(self.1));
    }
}

/// A `T` further up the stack, or none. It is for a thread-local `Cell`, which only these functions set.
pub(crate) struct Lent<T>(Option<NonNull<T>>);

impl<T> Lent<T> {
    pub(crate) const NONE: Self = Self(None);

    /// Lends `value` while `code` runs.
    #[inline(always)]
    pub(crate) fn lend<R>(
        key: &'static LocalKey<Cell<Self>>,
        value: &T,
        code: impl FnOnce() -> R,
    ) -> R {
        let _loan = LocalLoan(key, key.with(|cell| cell.replace(Self(Some(NonNull::from(value))))));
        code()
    }

    /// Gives `read` the value that was lent last.
    #[inline(always)]
    pub(crate) fn with<R>(
        key: &'static LocalKey<Cell<Self>>,
        read: impl FnOnce(Option<&T>) -> R,
    ) -> R {
        // SAFETY: invariants 1 and 2.
        read(key.with(Cell::get).0.map(|value| unsafe { value.as_ref() }))
    }
}

impl<T> Clone for Lent<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lent<T> {}

/// Names a type that has a lifetime, such as `Worker<'_, T>`.
pub(crate) trait Borrowing: 'static {
    type For<'a>;
}

/// As [`Lent`], for a type that a static cannot name, as it is generic or borrows.
#[derive(Clone, Copy)]
pub(crate) struct LentAny(Option<(TypeId, NonNull<()>)>);

impl LentAny {
    pub(crate) const NONE: Self = Self(None);

    pub(crate) fn lend<B: Borrowing, R>(
        key: &'static LocalKey<Cell<Self>>,
        value: &B::For<'_>,
        code: impl FnOnce() -> R,
    ) -> R {
        let lent = Self(Some((TypeId::of::<B>(), NonNull::from(value).cast())));
        let _loan = LocalLoan(key, key.with(|cell| cell.replace(lent)));
        code()
    }

    /// Gives `read` the value that was lent last, if it is of this type.
    #[inline(always)]
    pub(crate) fn with<B: Borrowing, R>(
        key: &'static LocalKey<Cell<Self>>,
        read: impl FnOnce(Option<&B::For<'_>>) -> R,
    ) -> R {
        let lent = key.with(Cell::get).0.filter(|&(type_id, _)| type_id == TypeId::of::<B>());
        // SAFETY: invariants 1 and 2. `read` works for any lifetime, and so for the true one.
        read(lent.map(|(_, value)| unsafe { value.cast().as_ref() }))
    }
}

type AnyFuture<'a, T> = dyn Future<Output = T> + 'a;

/// Stands for a future that borrows or is not `Send`, in a place that wants neither.
pub(crate) struct LentFuture<T: 'static>(Arc<Terms<T>>);

struct Terms<T: 'static> {
    lender: ThreadId,
    /// `None` during a poll, and once the loan has ended.
    future: Cell<Option<NonNull<AnyFuture<'static, T>>>>,
}

// SAFETY: invariant 2: other threads read only `lender`, and dropping the terms drops no future.
unsafe impl<T> Send for Terms<T> {}
// SAFETY: invariant 2, as for `Send`.
unsafe impl<T> Sync for Terms<T> {}

/// Gives `borrower` a stand-in for `future`, which panics if it is polled on another thread, or after
/// this call.
pub(crate) fn lend_future<'a, T: 'static, R>(
    future: Pin<&mut AnyFuture<'a, T>>,
    borrower: impl FnOnce(LentFuture<T>) -> R,
) -> R {
    // SAFETY: invariant 1 stands in for the lifetime. The future is only ever pinned again.
    let future = unsafe {
        let pointer = NonNull::from(future.get_unchecked_mut());
        std::mem::transmute::<NonNull<AnyFuture<'a, T>>, NonNull<AnyFuture<'static, T>>>(pointer)
    };
    let terms = Arc::new(Terms { lender: thread::current().id(), future: Cell::new(None) });
    let _loan = Loan::begin(&terms.future, Some(future));
    borrower(LentFuture(terms.clone()))
}

impl<T> Future for LentFuture<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        assert!(thread::current().id() == self.0.lender, "a lent future stays on its thread");
        let polling = Loan::begin(&self.0.future, None);
        let mut future = polling.1.expect("a lent future is polled only during its loan");
        // SAFETY: invariants 1 and 2. The pointer is out of its cell, so no other poll has it.
        unsafe { Pin::new_unchecked(future.as_mut()) }.poll(context)
    }
}
