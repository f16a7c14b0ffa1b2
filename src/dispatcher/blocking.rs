//! The loop that `run_blocking` makes of its caller's thread.

use std::rc::Rc;

use super::event_loop::{EventLoop, Lane, LoopHandle, Wake};
use super::{Backend, Dispatcher, Placement, Runnable, Simulation, TimerUse, unconfined};
use crate::exception::Result;
use crate::sync::thread;
use crate::time::Clock;

pub(super) const NAME: &str = "BlockingEventLoop";

pub(crate) struct BlockingLoop {
    pub(crate) dispatcher: Dispatcher,
    pub(crate) handle: LoopHandle,
    time: Time,
}

enum Time {
    Real(EventLoop),
    Virtual(Rc<Simulation>),
}

impl BlockingLoop {
    /// A loop of its own, or in virtual time a new lane of the simulation.
    pub(crate) fn open() -> Self {
        if let Some(simulation) = Simulation::current() {
            let (dispatcher, handle) = simulation.open_blocking_lane();
            return Self { dispatcher, handle, time: Time::Virtual(simulation) };
        }
        let event_loop = EventLoop::new(Clock::Real, None);
        let handle = event_loop.handle(Wake::Unpark(thread::current()), Lane::FIRST);
        let dispatcher = Dispatcher::from_backend(Blocking(handle.clone()));
        Self { dispatcher, handle, time: Time::Real(event_loop) }
    }

    /// Runs until `done`, and then what is queued by that time. False if virtual time has stalled.
    pub(crate) fn run_until(&self, done: impl Fn() -> bool) -> bool {
        unconfined::outside_loop(|| match &self.time {
            Time::Real(event_loop) => {
                event_loop.run_until(done);
                event_loop.close();
                event_loop.run_queued(self.handle.lane);
                event_loop.pass_timers_on();
                true
            }
            Time::Virtual(simulation) => simulation.run_lane_until(self.handle.lane, done),
        })
    }
}

struct Blocking(LoopHandle);

impl Backend for Blocking {
    fn name(&self) -> &str {
        NAME
    }

    /// Coroutines that outlive the call go on in the timer thread, as in Kotlin.
    fn dispatch(&self, task: Runnable, _: Placement) -> Result<()> {
        drop(self.0.post(task).or_else(|task| LoopHandle::timer_thread().post(task)));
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
