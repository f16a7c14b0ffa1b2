//! How any thread sends a loop its tasks and timers.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Entry, Lane, Message, Port, RUNNING};
use crate::dispatcher::inbox::Receipt;
use crate::dispatcher::{Runnable, TimerUse};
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

    fn send(&self, entry: Entry, moment: Moment) -> Result<Receipt<Message>, Entry> {
        let message = Message { entry, lane: self.lane, moment };
        self.port.inbox.send(message).map_err(|refused| refused.entry)
    }

    /// Gives the task back if the loop is closed.
    pub(in crate::dispatcher) fn post(&self, task: Runnable) -> Result<(), Runnable> {
        if let Err(Entry::Task(task)) = self.send(Entry::Task(task), self.now()) {
            return Err(task);
        }
        self.wake();
        Ok(())
    }

    pub(super) fn adopt(&self, timer: Arc<Timer>) -> Adopted {
        let deadline = timer.deadline;
        match (self.send(Entry::Timer(timer), deadline), &self.port.clock) {
            (Err(Entry::Timer(timer)), Clock::Real) if !self.is_timer_thread() => {
                Self::timer_thread().adopt(timer);
                Adopted::ByTimerThread
            }
            (Err(refused), _) => {
                refused.abandon();
                Adopted::Not
            }
            (Ok(receipt), _) => {
                // ORDERING: Relaxed. Either the loop's next `take` finds the timer, or its last one
                // came before our `send` and so shows us the plan that it stored before.
                if deadline.0 < self.port.looks_by.load(Relaxed) {
                    self.wake();
                    // It must stay, so that the loop plans for it and the next one need not wake it.
                    return Adopted::Here(None);
                }
                Adopted::Here(Some(receipt))
            }
        }
    }
}

pub(super) enum Adopted {
    Here(Option<Receipt<Message>>),
    /// The loop is closed.
    ByTimerThread,
    Not,
}

/// Dropping it cancels the timer, and frees its alarm at once.
pub(crate) struct SetTimer {
    timer: Arc<Timer>,
    keeper: Keeper,
    receipt: Option<Receipt<Message>>,
}

/// The loop that keeps a timer. All threads share the timer thread's, so that one is not cloned.
pub(in crate::dispatcher) type Keeper = Cow<'static, LoopHandle>;

impl SetTimer {
    pub(in crate::dispatcher) fn new(
        mut keeper: Keeper,
        purpose: TimerUse,
        wait: Duration,
        alarm: Box<dyn Alarm>,
    ) -> Self {
        let timer = Timer::new(keeper.now().after(wait), alarm);
        let mut receipt = None;
        match (timer.deadline != Moment::NEVER).then(|| keeper.adopt(timer.clone())) {
            // A receipt holds memory, and a delay is seldom cancelled.
            Some(Adopted::Here(given)) if purpose == TimerUse::Timeout => receipt = given,
            Some(Adopted::ByTimerThread) => keeper = Cow::Borrowed(LoopHandle::timer_thread()),
            _ => {}
        }
        Self { timer, keeper, receipt }
    }
}

impl Drop for SetTimer {
    fn drop(&mut self) {
        let port = &self.keeper.port;
        // One that the loop never sees leaves it no tombstone to sweep.
        let is_recalled = self.receipt.take().and_then(|it| port.inbox.recall(it)).is_some();
        if self.timer.take().is_some()
            && !is_recalled
            && port.cancellations.fetch_add(1, Relaxed) + 1 == CANCELLATIONS_PER_WAKE
        {
            self.keeper.wake();
        }
    }
}
