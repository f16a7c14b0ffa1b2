//! How any thread sends a loop its tasks and timers.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Entry, Lane, Message, Port, RUNNING};
use crate::dispatcher::Runnable;
use crate::sync::{Arc, thread};
use crate::time::{Alarm, Clock, Moment, Timer};

/// A sleeping loop is woken to sweep after this many cancellations, which bounds its tombstones.
const CANCELLATIONS_PER_WAKE: usize = 256;

/// How to make a loop's thread look at its inbox.
#[derive(Clone)]
pub(in crate::dispatcher) enum Wake {
    Unpark(thread::Thread),
    Call(Arc<dyn Fn() + Send + Sync>),
}

/// The way into one lane of a loop.
#[derive(Clone)]
pub(crate) struct LoopHandle {
    pub(super) port: Arc<Port>,
    pub(super) wake: Wake,
    pub(in crate::dispatcher) lane: Lane,
}

impl LoopHandle {
    pub(crate) fn now(&self) -> Moment {
        self.port.clock.now()
    }

    pub(crate) fn wake(&self) {
        match &self.wake {
            Wake::Unpark(thread) => thread.unpark(),
            // The task is queued by now, and the panic hook has shown the panic.
            Wake::Call(hook) => drop(crate::Exception::catch(&**hook)),
        }
    }

    /// Whether this thread is running an entry of this lane.
    pub(in crate::dispatcher) fn is_running_here(&self) -> bool {
        RUNNING.get() == Some((Arc::as_ptr(&self.port), self.lane))
    }

    fn send(&self, entry: Entry) -> Result<(), Entry> {
        let message = Message { entry, lane: self.lane, sent: self.now() };
        self.port.inbox.send(message).map_err(|refused| refused.entry)
    }

    /// Gives the task back if the loop is closed.
    pub(in crate::dispatcher) fn post(&self, task: Runnable) -> Result<(), Runnable> {
        if let Err(Entry::Task(task)) = self.send(Entry::Task(task)) {
            return Err(task);
        }
        self.wake();
        Ok(())
    }

    /// Rings `alarm` on the loop's thread after `wait`, unless the result is dropped first.
    pub(crate) fn set_timer(self, wait: Duration, alarm: Box<dyn Alarm>) -> SetTimer {
        let timer = Timer::new(self.now().after(wait), alarm);
        let heir = (timer.deadline != Moment::NEVER).then(|| self.adopt(timer.clone())).flatten();
        SetTimer { timer, keeper: heir.cloned().unwrap_or(self) }
    }

    /// Returns the loop that took the timer instead, if this one is closed.
    pub(super) fn adopt(&self, timer: Arc<Timer>) -> Option<&'static LoopHandle> {
        let deadline = timer.deadline;
        match (self.send(Entry::Timer(timer)), &self.port.clock) {
            (Err(Entry::Timer(timer)), Clock::Real) if !self.is_timer_thread() => {
                Self::timer_thread().adopt(timer);
                return Some(Self::timer_thread());
            }
            (Err(refused), _) => refused.abandon(),
            // ORDERING: Relaxed. Either the loop's next `take` finds the timer, or its last one
            // came before our `send` and so shows us the plan that it stored before.
            (Ok(()), _) if deadline.0 < self.port.looks_by.load(Relaxed) => self.wake(),
            (Ok(()), _) => {}
        }
        None
    }
}

/// Dropping it cancels the timer, and frees its alarm at once.
pub(crate) struct SetTimer {
    timer: Arc<Timer>,
    keeper: LoopHandle,
}

impl Drop for SetTimer {
    fn drop(&mut self) {
        if self.timer.take().is_some()
            && self.keeper.port.cancellations.fetch_add(1, Relaxed) + 1 == CANCELLATIONS_PER_WAKE
        {
            self.keeper.wake();
        }
    }
}
