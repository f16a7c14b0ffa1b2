//! An errand is work that arises inside a foreign future's call of `wake`, and that runs user code.
//! The caller of `wake` may hold a lock which that code needs, so the errand is sent elsewhere to
//! run (`RUST-5`).

use super::runnable::Batch;
use super::{Abandonment, LoopHandle, Runnable, Simulation};
use crate::exception::Exception;

struct Errand<F>(F);

impl<F: FnOnce() + Send> Batch for Errand<F> {
    fn run(self: Box<Self>) {
        self.0();
    }

    fn cancel(&mut self, _: &Exception) {}

    fn abandon(self: Box<Self>, _: Abandonment) {
        self.0();
    }
}

/// Sends `work` to this thread's simulation if there is one, and else to the timer thread. If the
/// system refuses to start that thread, `work` runs here after all. It must not unwind.
pub(super) fn send(work: impl FnOnce() + Send + 'static) {
    let errand = Runnable::batch(Box::new(Errand(work)));
    if let Some(simulation) = Simulation::current() {
        return simulation.post_errand(errand);
    }
    let sent = match LoopHandle::timer_thread() {
        Ok(timer_thread) => timer_thread.post_orphan(errand),
        Err(_) => Err(errand),
    };
    sent.unwrap_or_else(Runnable::run);
}
