//! The loop that `run_blocking` makes of its caller's thread, or finds running there (`DISP-9`).

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::event_loop::{EventLoop, Lane, LoopHandle};
use super::holding::holding_thread;
use super::{Backend, Dispatcher, Placement, Runnable, Simulation, TimerUse, Watchdog, unconfined};
use crate::exception::Result;
use crate::time::Clock;

pub(super) const NAME: &str = "BlockingEventLoop";

/// Until [`Self::run_until`] returns, only this thread runs the tasks of `dispatcher`.
pub(crate) struct BlockingLoop {
    pub(crate) dispatcher: Dispatcher,
    pub(crate) handle: LoopHandle,
    time: Time,
    /// Whether a call further up the stack runs this loop too, and so is the one to end it.
    pub(crate) is_shared: bool,
    /// The tasks that were queued in the caller's Unconfined loop. This call runs them, since it
    /// may be waiting for one.
    unconfined: RefCell<VecDeque<Runnable>>,
}

enum Time {
    Real(Rc<EventLoop>),
    Virtual(Rc<Simulation>),
}

impl BlockingLoop {
    /// Holds the thread for `drive`, which starts its tasks and then calls [`Self::run_until`].
    pub(crate) fn open<T>(drive: impl FnOnce(&Self) -> T) -> T {
        let unconfined = RefCell::new(unconfined::take_waiting());
        holding_thread(|| {
            let (dispatcher, handle, time, is_shared) = match Simulation::current() {
                Some(simulation) => {
                    let (dispatcher, handle, is_shared) = simulation.open_blocking_lane();
                    (dispatcher, handle, Time::Virtual(simulation), is_shared)
                }
                None => {
                    // MUTANT: nested-call-has-own-loop
                    let shared = EventLoop::open_on_this_thread();
                    let is_shared = shared.is_some();
                    let own = || Rc::new(EventLoop::new(Clock::Real, None).shareable());
                    let event_loop = shared.unwrap_or_else(own);
                    let handle = event_loop.handle(Lane::PLAIN);
                    let dispatcher = Dispatcher::from_backend(Blocking(handle.clone()));
                    (dispatcher, handle, Time::Real(event_loop), is_shared)
                }
            };
            let this = Self { dispatcher, handle, time, is_shared, unconfined };
            let result = drive(&this);
            // If `drive` failed before `run_until`, these tasks have not run yet.
            unconfined::run_all(this.unconfined.take());
            result
        })
    }

    /// Runs the loop until `done`. A loop that is not shared then also runs what is already queued.
    /// Returns false if virtual time has stalled.
    pub(crate) fn run_until(&self, done: impl Fn() -> bool, watchdog: &Watchdog) -> bool {
        unconfined::run_all(self.unconfined.take());
        match &self.time {
            Time::Real(event_loop) => {
                event_loop.run_until(done, |has_timer| watchdog.before_sleep(has_timer));
                if !self.is_shared {
                    event_loop.finish();
                }
                true
            }
            Time::Virtual(simulation) if self.is_shared => simulation.run_until(done),
            Time::Virtual(simulation) => simulation.run_lane_until(&self.handle.lane, done),
        }
    }
}

struct Blocking(LoopHandle);

impl Backend for Blocking {
    fn name(&self) -> &str {
        NAME
    }

    /// Coroutines that outlive the loop go on in the timer thread, as in Kotlin.
    fn dispatch(&self, task: Runnable, _: Placement) -> Result<()> {
        if let Err(orphan) = self.0.post(task) {
            match LoopHandle::timer_thread() {
                Ok(timer_thread) => drop(timer_thread.post_orphan(orphan)),
                Err(refusal) => orphan.abandon(super::Abandonment::NoThread(refusal)),
            }
        }
        Ok(())
    }

    /// A timeout fires on the timer thread, so that it reaches a body which holds this one.
    fn timers(&self, purpose: TimerUse) -> Option<LoopHandle> {
        (purpose == TimerUse::Delay).then(|| self.0.clone())
    }

    fn is_running_here(&self) -> bool {
        self.0.is_running_here()
    }

    /// One thread needs no limit, so a view shares the loop's queue (`DISP-8`).
    fn view(&self, _: &Dispatcher, _: usize, _: &str) -> Dispatcher {
        Dispatcher::from_backend(Self(self.0.clone()))
    }
}
