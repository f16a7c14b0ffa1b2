//! Work that comes up inside a foreign wake, and runs user code. The waker may hold a lock that such
//! code needs, so the work is done elsewhere (`RUST-5`).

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

/// Has the timer thread do `work`, or this thread's simulation. If there is no simulation and the
/// system refuses that thread, this one must do it after all. `work` does not unwind.
pub(super) fn send(work: impl FnOnce() + Send + 'static) {
    let errand = Runnable::batch(Box::new(Errand(work)));
    let unsent = match Simulation::with_current(Simulation::plain_lane) {
        Some(simulation) => simulation.post(errand),
        None => Err(errand),
    };
    let to_timer_thread = |errand| match LoopHandle::timer_thread() {
        Ok(timer_thread) => timer_thread.post_orphan(errand),
        Err(_) => Err(errand),
    };
    unsent.or_else(to_timer_thread).unwrap_or_else(Runnable::run);
}
