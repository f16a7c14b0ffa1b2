//! The queue and the clock of `runTest`.
//!
//! One coroutine, the runner, takes the events in order of time and then of arrival. It never waits
//! for a timer: the clock jumps to each event that it takes.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use jobtree::PendingWork;

use super::lock;
use super::runtime::{self, Continuation, Dispatch, Runnable};
use crate::Monitor;

thread_local! {
    /// Set while the runner ends a `delay`, whose coroutine then goes ahead of all other events.
    static ENDS_DELAY: Cell<bool> = const { Cell::new(false) };
}

/// The time of an event, and its number in order of arrival.
pub type Slot = (i64, u64);

pub enum Event {
    Task(Runnable),
    Delay {
        continuation: Continuation<()>,
        /// Whether its coroutine is in a busy loop, and so will only set the same timer again.
        repeats: bool,
    },
    Timeout(Box<dyn FnOnce() + Send>),
}

pub struct TestScheduler {
    state: Mutex<State>,
    monitor: Arc<Monitor>,
}

#[derive(Default)]
struct State {
    events: BTreeMap<Slot, Event>,
    arrivals: u64,
    now: i64,
    phase: Phase,
    /// The runner, while it has nothing to do.
    runner: Option<Continuation<()>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Running,
    /// The test's job is final, and the runner stops once no event is left.
    Draining,
    /// Events are kept and never run. To drop a task would cancel its coroutine.
    Ended,
    /// The whole program has ended, and events are dropped.
    Released,
}

impl TestScheduler {
    pub fn new(monitor: Arc<Monitor>) -> Self {
        Self { state: Mutex::default(), monitor }
    }

    pub fn now(&self) -> i64 {
        lock(&self.state).now
    }

    /// Whether each queued event is the `delay` of a coroutine in a busy loop.
    pub fn only_repeats(&self) -> bool {
        let repeats = |event: &Event| matches!(event, Event::Delay { repeats: true, .. });
        lock(&self.state).events.values().rev().all(repeats)
    }

    pub fn add(&self, wait: i64, event: Event) -> Slot {
        let mut state = lock(&self.state);
        state.arrivals += 1;
        let arrival = if ENDS_DELAY.take() { 0 } else { state.arrivals };
        let slot = (state.now.saturating_add(wait), arrival);
        let is_stranded = state.phase == Phase::Ended && matches!(event, Event::Task(_));
        if state.phase != Phase::Released {
            state.events.insert(slot, event);
        }
        let runner = state.runner.take();
        drop(state);
        if is_stranded {
            self.monitor.count(PendingWork::Ended);
        }
        runner.map(|runner| runner.resume(Ok(())));
        slot
    }

    pub fn remove(&self, slot: Slot) {
        let event = lock(&self.state).events.remove(&slot);
        drop(event);
    }

    /// The runner's body.
    pub async fn run(&self) -> runtime::Result<()> {
        while matches!(self.phase(), Phase::Running | Phase::Draining) {
            match self.take() {
                Some(Event::Task(task)) => task.run(),
                Some(Event::Delay { continuation, .. }) => {
                    ENDS_DELAY.set(true);
                    continuation.resume(Ok(()));
                    ENDS_DELAY.set(false);
                    continue;
                }
                Some(Event::Timeout(cancel)) => cancel(),
                None => self.wait_for_event().await?,
            }
            // On a virtual clock, other threads' tasks run only while the runner yields.
            runtime::yield_now().await?;
        }
        Ok(())
    }

    fn phase(&self) -> Phase {
        lock(&self.state).phase
    }

    fn take(&self) -> Option<Event> {
        let mut state = lock(&self.state);
        let next = state.events.pop_first();
        match &next {
            Some(((time, _), _)) => state.now = *time,
            None if state.phase == Phase::Draining => state.phase = Phase::Ended,
            None => {}
        }
        next.map(|(_, event)| event)
    }

    async fn wait_for_event(&self) -> runtime::Result<()> {
        runtime::suspend_cancellable(|runner| {
            let mut state = lock(&self.state);
            if state.events.is_empty() && state.phase == Phase::Running {
                state.runner = Some(runner);
            } else {
                drop(state);
                runner.resume(Ok(()));
            }
            || {}
        })
        .await
    }

    /// Has the runner stop once no event is left.
    pub fn drain(&self) {
        self.enter(Phase::Draining);
    }

    /// Breaks the cycle between the queued tasks and their dispatcher.
    pub fn release(&self) {
        self.enter(Phase::Released);
        let events = std::mem::take(&mut lock(&self.state).events);
        drop(events);
    }

    fn enter(&self, phase: Phase) {
        let mut state = lock(&self.state);
        state.phase = phase;
        let runner = state.runner.take();
        drop(state);
        runner.map(|runner| runner.resume(Ok(())));
    }
}

pub struct TestDispatch(pub Arc<TestScheduler>);

impl Dispatch for TestDispatch {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        self.0.add(0, Event::Task(task));
        Ok(())
    }
}
