//! The cell that holds a coroutine's body, first as a closure and then as its future.
//!
//! ```text
//! Unstarted(closure) ──first poll──► Running(future) ──drop──► Gone
//!         └───────────────────drop──────────────────────────────┘
//! ```
//!
//! 1. A body is a field of its job's role, and is used only with the [`Turn`] of that job. There is at
//!    most one of those, so its holder has the cell to itself.
//! 2. A job never moves, and its future is dropped in place. So the future is pinned.
//!
//! The cell changes hands at the updates of the job's status that begin and end a turn.

use std::pin::Pin;
use std::ptr;
use std::task::{self, Poll, Waker};

use crate::exception::{Exception, Result};
use crate::job::Turn;
use crate::sys::UnsafeCell;

enum Stage<F, Fut> {
    Unstarted(F),
    Running(Fut),
    Gone,
}

pub(super) struct Body<F, Fut>(UnsafeCell<Stage<F, Fut>>);

// SAFETY: invariant 1: the cell has one owner at a time.
unsafe impl<F: Send, Fut: Send> Sync for Body<F, Fut> {}

impl<F, Fut> Body<F, Fut> {
    #[inline(always)]
    pub(super) fn new(closure: F) -> Self {
        Self(UnsafeCell::new(Stage::Unstarted(closure)))
    }

    /// Polls the future. If there is none yet, it first calls the closure with what `begin` gives.
    #[inline(always)]
    pub(super) fn poll<A, T>(
        &self,
        turn: &mut Turn<'_>,
        begin: impl FnOnce() -> Result<A>,
        waker: &Waker,
    ) -> Poll<Result<T>>
    where
        F: FnOnce(A) -> Fut,
        Fut: Future<Output = Result<T>>,
    {
        debug_assert!(turn.job().holds(self));
        self.0.with_mut(
            #[inline(always)]
            |stage| {
                // SAFETY: invariant 1.
                let stage = unsafe { &mut *stage };
                if let Stage::Unstarted(closure) = stage {
                    let argument = begin()?;
                    // SAFETY: invariant 1. What is moved out is overwritten before anything can unwind,
                    // and `Gone` needs no drop. Plain assignments would copy the whole future twice more.
                    unsafe {
                        let closure = ptr::read(closure);
                        ptr::write(stage, Stage::Gone);
                        ptr::write(stage, Stage::Running(closure(argument)));
                    }
                }
                let Stage::Running(future) = stage else { unreachable!("the body is not gone") };
                // SAFETY: invariant 2.
                unsafe { Pin::new_unchecked(future) }.poll(&mut task::Context::from_waker(waker))
            },
        )
    }

    /// Drops the closure or the future. `Err` is the panic of a destructor.
    #[inline(always)]
    pub(super) fn discard(&self, turn: &mut Turn<'_>) -> Result<()> {
        debug_assert!(turn.job().holds(self));
        // SAFETY: invariants 1 and 2. It is overwritten even if a destructor panics.
        self.0.with_mut(|stage| unsafe {
            let dropped = Exception::catch(|| stage.drop_in_place());
            stage.write(Stage::Gone);
            dropped
        })
    }
}
