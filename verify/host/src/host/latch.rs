//! The latches at which coroutines wait for their continuations to be resumed.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use jobtree_eval::{Cell, Value};

use super::runtime::{self, Continuation};
use super::{Host, Served, lock, take};

#[derive(Default)]
pub struct Latch {
    /// Whether it is open, and else who waits.
    state: Mutex<(bool, Option<Continuation<()>>)>,
    /// Set during the call that resumes a waiter.
    is_resuming: AtomicBool,
}

impl Host {
    pub(super) fn open_latch(&self, Cell(id): Cell) -> Served<Value> {
        self.shared_step();
        let latch = self.latches.get(id)?;
        let (_, waiter) = std::mem::replace(&mut *lock(&latch.state), (true, None));
        if let Some(waiter) = waiter {
            latch.is_resuming.store(true, SeqCst);
            waiter.resume(Ok(()));
            latch.is_resuming.store(false, SeqCst);
        }
        Ok(Value::Unit)
    }

    pub(super) async fn await_latch(&self, Cell(id): Cell, is_prompt: bool) -> Served<Value> {
        let latch = self.latches.get(id)?;
        let awaited = latch.clone();
        let register = move |waiter: Continuation<()>| {
            let mut state = lock(&awaited.state);
            if state.0 {
                drop(state);
                waiter.resume(Ok(()));
            } else {
                state.1 = Some(waiter);
            }
            || ()
        };
        self.shared_step();
        runtime::non_cancellable(async |_| runtime::suspend_cancellable(register).await).await?;
        // `CAN-4` spares a waiter that runs inside the call which resumes it, with no dispatch.
        let context = runtime::current_context();
        let is_unconfined = context.get() == Some(&runtime::Dispatcher::unconfined());
        let is_in_place = is_unconfined && latch.is_resuming.load(SeqCst);
        if is_prompt && !is_in_place && !self.lacks_dispatcher(&context) {
            runtime::ensure_active()?;
        }
        Ok(Value::Unit)
    }

    /// Ends every wait, so that no body outlasts the run.
    pub(super) fn release_latches(&self) {
        self.latches.all().iter().for_each(|latch| drop(take(&latch.state)));
    }
}
