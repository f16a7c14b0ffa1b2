//! The choice between Rust's safe behaviour and Kotlin's exact one, and the list of their differences.

use std::cell::Cell;

use crate::sys::thread_local;

/// Whose rules a job tree follows where Kotlin's would lose a value, a failure or some work.
///
/// A job takes this from its parent. One without a parent takes it from the code that makes it: the
/// running coroutine, or else the innermost call of [`apply`](Self::apply) on this thread.
///
/// ```
/// use jobtree::{Semantics, run_blocking};
///
/// let cancelled_at_its_end = || run_blocking(async |scope| {
///     scope.cancel();
///     Ok(7)
/// });
/// assert_eq!(cancelled_at_its_end(), Ok(7)); // `RUST-9`
/// assert!(Semantics::Kotlin.apply(cancelled_at_its_end).is_err()); // `CAN-13`
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Semantics {
    /// Nothing is lost in silence (`RUST-9` to `RUST-15`).
    #[default]
    Rust,
    /// Exactly what kotlinx.coroutines does, for programs that model it.
    Kotlin,
}

/// Each way in which Rust's semantics differ from Kotlin's. The rest of the library asks for one
/// of these by name, and never which semantics is in force.
#[derive(Clone, Copy)]
pub(crate) enum Safeguard {
    /// `RUST-9`: a cancellation does not replace a value that was produced.
    KeepValues,
    /// `RUST-10`: a failure that no caller gets is reported.
    ReportLostFailures,
    /// `RUST-11`: work that ends early, although nobody cancelled it, has failed.
    FailUnlessCancelled,
    /// `RUST-11`: a failure that wraps the job's earlier one takes its place.
    PreferWrappers,
    /// `RUST-7`: a job does not add a failure to a suppressed list that has it already.
    SuppressOnce,
    /// `RUST-12`: after a timeout, a body that waits only on foreign futures is dropped.
    BoundTimeouts,
    /// `RUST-13`: in virtual time, a failure that no handler takes fails the test.
    FailTests,
    /// `RUST-14`: a bodiless job reports what its handlers throw, and abandons nothing.
    ContainHandlerPanics,
    /// `RUST-14`: a parent is final only after the handlers of its children have run.
    WaitForHandlers,
    /// `RUST-15`: a channel keeps or hands back the element of a call that does not happen.
    KeepElements,
    /// `DISP-10`: code that a timer runs may block without holding up other timers for long.
    KeepTimersGoing,
    /// `DISP-9`: the body of a nested `run_blocking` begins ahead of the shared loop's queue.
    NestedCallGoesFirst,
    /// Messages name the Rust call that made a job, and not a class of the JVM.
    RustWords,
}

thread_local! {
    static CURRENT: Cell<Semantics> = const { Cell::new(Semantics::Rust) };
}

impl Semantics {
    /// What a job without a parent would follow, if it were made here.
    #[inline]
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Runs `code`, so that the root jobs which it makes, and all their descendants, follow these rules.
    #[inline(always)]
    pub fn apply<T>(self, code: impl FnOnce() -> T) -> T {
        struct Restore(Semantics);

        impl Drop for Restore {
            #[inline(always)]
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let _outer = Restore(CURRENT.replace(self));
        code()
    }

    /// Rust has every safeguard, and Kotlin none.
    #[inline]
    pub(crate) fn has(self, _: Safeguard) -> bool {
        self == Self::Rust
    }
}
