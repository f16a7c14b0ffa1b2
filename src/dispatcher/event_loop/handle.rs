//! How any thread sends a loop its tasks and timers.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Entry, Lane, Message, Port, running_in};
use crate::dispatcher::inbox::Receipt;
use crate::dispatcher::{PendingWork, Runnable, TimerUse};
use crate::exception::Result;
use crate::job::Alarm;
use crate::semantics::Safeguard;
use crate::sys::{Arc, thread};
use crate::time::{self, Clock, Moment, Timer};

/// After this many cancellations a loop is made to free its cancelled timers, which bounds their
/// memory.
const CANCELLATIONS_PER_SWEEP: usize = 256;

/// How to make a loop's thread look at its inbox.
#[derive(Clone)]
pub(in crate::dispatcher) enum Wake {
    Unpark(thread::Thread),
    Call(Arc<dyn Fn() + Send + Sync>),
}

/// Sends tasks and timers to one lane of a loop, from any thread.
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
        running_in(&self.port).is_some_and(|(_, lane)| lane == self.lane)
    }

    #[inline(always)]
    fn send(&self, entry: Entry, moment: Moment) -> Result<Receipt<Message>, Entry> {
        let message = Message { entry, lane: self.lane.clone(), moment };
        self.port.inbox.send(message).map_err(|refused| refused.entry)
    }

    /// Gives the task back if the loop is closed.
    pub(in crate::dispatcher) fn post(&self, task: Runnable) -> Result<(), Runnable> {
        self.post_as(Entry::Task, task)
    }

    /// As [`Self::post`], for a task that the timer thread takes over.
    pub(in crate::dispatcher) fn post_orphan(&self, task: Runnable) -> Result<(), Runnable> {
        let for_ringer = task.has(Safeguard::KeepTimersGoing);
        self.post_as(if for_ringer { Entry::Orphan } else { Entry::Task }, task)
    }

    fn post_as(&self, entry: fn(Runnable) -> Entry, task: Runnable) -> Result<(), Runnable> {
        // MUTANT: loop-woken-before-send
        if let Err(Entry::Task(task) | Entry::Orphan(task)) = self.send(entry(task), self.now()) {
            return Err(task);
        }
        // MUTANT: loop-woken-before-send
        self.wake();
        Ok(())
    }

    /// Sends a timer to the loop. Returns a receipt if the sender may take the timer back.
    #[inline(always)]
    fn adopt(&self, timer: Timer) -> Option<Receipt<Message>> {
        let deadline = timer.deadline;
        match (self.send(Entry::Timer(timer), deadline), &self.port.clock) {
            // MUTANT: closed-loop-drops-timer
            (Err(Entry::Timer(timer)), Clock::Real) => self.port.pass_on(timer),
            (Err(refused), _) => refused.abandon(),
            // ORDERING: Relaxed. Either the loop's next `take` finds the timer, or its last `take`
            // came before our `send`, which then shows us the `looks_by` that the loop stored.
            // No receipt is given here: the loop must see this timer and move `looks_by` forward,
            // so that later timers need not wake it.
            // MUTANT: earlier-timer-wakes-nobody
            (Ok(_), _) if deadline.0 < self.port.looks_by.load(Relaxed) => self.wake(),
            (Ok(receipt), _) => return Some(receipt),
        }
        None
    }

    /// Counts a cancelled timer that is still in the loop's heap, and has the loop sweep if there
    /// are many.
    fn note_cancellation(&self) {
        let count = self.port.cancellations.fetch_add(1, Relaxed) + 1;
        if count.is_multiple_of(CANCELLATIONS_PER_SWEEP) {
            match running_in(&self.port) {
                // A task that never suspends would keep its loop from ever looking.
                Some((event_loop, _)) => event_loop.sweep(),
                None => self.wake(),
            }
        }
    }
}

impl Port {
    /// Leaves a timer of this closed loop to the timer thread.
    pub(super) fn pass_on(&self, timer: Timer) {
        match LoopHandle::timer_thread() {
            // This is the timer thread's own loop, which closes only under the checkers.
            Ok(timer_thread) if std::ptr::eq(&*timer_thread.port, self) => {
                ring(&timer, || Err(time::abandonment()))
            }
            Ok(timer_thread) => {
                // ORDERING: Relaxed. A cancellation that misses it only delays a sweep.
                self.timers_moved.store(true, Relaxed);
                drop(timer_thread.adopt(timer));
            }
            Err(refusal) => ring(&timer, || Err(refusal)),
        }
    }
}

/// Rings a timer that has been sent to a loop, unless it has been cancelled. It does not unwind.
pub(super) fn ring(timer: &Timer, time_is_up: impl FnOnce() -> Result<()>) {
    if let Some(due) = timer.alarm.take() {
        due.ring(time_is_up());
        PendingWork::Ended.tell();
    }
}

/// A timer that has been set. Dropping this cancels the timer, which then keeps only memory.
pub(crate) struct SetTimer {
    alarm: Alarm,
    /// False if it can never ring, and so was sent to no loop.
    is_sent: bool,
    timer_loop: TimerLoop,
    receipt: Option<Receipt<Message>>,
}

/// The loop that keeps a timer. The timer thread's handle is borrowed, since cloning it would make
/// all threads contend on its count.
pub(in crate::dispatcher) type TimerLoop = Cow<'static, LoopHandle>;

impl SetTimer {
    #[inline]
    pub(in crate::dispatcher) fn new(
        timer_loop: TimerLoop,
        purpose: TimerUse,
        wait: Duration,
        [alarm, for_loop]: [Alarm; 2],
    ) -> Self {
        let deadline = timer_loop.now().after(wait);
        let is_sent = deadline != Moment::NEVER;
        let receipt = is_sent.then(|| {
            PendingWork::Added.tell();
            timer_loop.adopt(Timer::new(deadline, for_loop, purpose == TimerUse::Timeout))
        });
        // A receipt holds memory, and a delay is seldom cancelled.
        let receipt = receipt.flatten().filter(|_| purpose == TimerUse::Timeout);
        Self { alarm, is_sent, timer_loop, receipt }
    }
}

impl Drop for SetTimer {
    fn drop(&mut self) {
        let port = &self.timer_loop.port;
        // A timer that is recalled from the inbox never reaches the heap, so there is nothing to
        // sweep.
        let is_recalled = self.receipt.take().and_then(|it| port.inbox.recall(it)).is_some();
        if self.alarm.take().is_none() || !self.is_sent {
            return;
        }
        PendingWork::Ended.tell();
        if !is_recalled {
            let timer_thread = port.timers_moved.load(Relaxed).then(LoopHandle::timer_thread);
            timer_thread.and_then(Result::ok).unwrap_or(&self.timer_loop).note_cancellation();
        }
    }
}
