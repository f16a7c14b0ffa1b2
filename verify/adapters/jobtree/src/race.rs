//! Runs the calls of a race on real threads, with real coroutines and the library's public API.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::{hint, thread};

use jobtree::{
    Dispatcher, DisposableHandle, Exception, ExceptionHandler, Job, Runnable, Scope, Start,
};
use jobtree_spec::protocol::race::{Call, Event, History, Kind, Race};
use jobtree_spec::scenario::JobKind;

use crate::exception::describe_briefly;
use crate::handle::Handle;

/// How many rounds are set up ahead, so that the same threads can run one after another.
const BATCH: u32 = 500;

thread_local! {
    /// What this thread has seen. A shared log would synchronise the racing threads.
    static LOG: RefCell<Vec<Event>> = RefCell::default();
    /// What the body that this thread is about to run throws.
    static FAILURE: RefCell<Option<Exception>> = RefCell::default();
}

fn record(event: Event) {
    LOG.with_borrow_mut(|log| log.push(event));
}

pub fn run(race: &Race) -> Vec<History> {
    let mut counts = HashMap::new();
    for first in (0..race.rounds).step_by(BATCH as usize) {
        let size = BATCH.min(race.rounds - first);
        let rounds: Vec<_> = (0..size).map(|_| Round::new(race)).collect();
        let setups: Vec<_> = rounds.iter().map(|round| round.run(&race.setup)).collect();
        let mut logs: Vec<_> = thread::scope(|scope| {
            let racer = |calls| {
                let (rounds, semantics) = (&rounds, jobtree::Semantics::current());
                let race = move || Vec::from_iter(rounds.iter().map(|it| it.race(calls)));
                scope.spawn(move || semantics.apply(race))
            };
            let racers: Vec<_> = race.threads.iter().map(|calls| racer(calls)).collect();
            racers.into_iter().map(|it| it.join().expect("calls are caught").into_iter()).collect()
        });
        for (round, setup) in rounds.iter().zip(setups) {
            let threads: Vec<_> = logs.iter_mut().flat_map(Iterator::next).collect();
            *counts.entry((setup, threads, round.run(&race.finish))).or_default() += 1;
        }
    }
    let history = |((setup, threads, finish), rounds)| History { rounds, setup, threads, finish };
    counts.into_iter().map(history).collect()
}

/// The jobs, handlers and exceptions of one round, by their numbers.
struct Round {
    /// How many racing threads have yet to reach the start.
    absent: AtomicUsize,
    jobs: Vec<OnceLock<RacedJob>>,
    handlers: Vec<OnceLock<DisposableHandle>>,
    failures: HashMap<u8, Exception>,
    cancellations: HashMap<u8, Exception>,
}

struct RacedJob {
    handle: Handle,
    /// A coroutine's task, until `End` runs it.
    task: Option<Arc<Mutex<Option<Runnable>>>>,
}

impl Round {
    fn new(race: &Race) -> Arc<Round> {
        let (mut failures, mut cancellations) = (HashMap::new(), HashMap::new());
        let (mut jobs, mut handlers) = (0, 0);
        for call in race.calls() {
            jobs = jobs.max(call.job());
            match *call {
                Call::End { failure: Some(number), .. } => {
                    failures.insert(number, Exception::msg(format!("e{number}")));
                }
                Call::Cancel { cancellation: number, .. } => {
                    cancellations.insert(number, Exception::cancellation(format!("e{number}")));
                }
                Call::OnCompletion { handler, .. } | Call::OnCancelling { handler, .. } => {
                    handlers = handlers.max(handler);
                }
                _ => {}
            }
        }
        Arc::new(Round {
            absent: AtomicUsize::new(race.threads.len()),
            jobs: (0..=jobs).map(|_| OnceLock::new()).collect(),
            handlers: (0..=handlers).map(|_| OnceLock::new()).collect(),
            failures,
            cancellations,
        })
    }

    /// Waits for the other racers, and then for a random moment, so that the rounds try many offsets.
    fn race(self: &Arc<Self>, calls: &[Call]) -> Vec<Event> {
        let offset = fastrand::u32(..1 << fastrand::u32(..7));
        self.absent.fetch_sub(1, Relaxed);
        for spins in (0_u64..).take_while(|_| self.absent.load(Relaxed) > 0) {
            if spins < 2000 { hint::spin_loop() } else { thread::yield_now() }
        }
        (0..offset).for_each(|_| hint::spin_loop());
        self.run(calls)
    }

    fn run(self: &Arc<Self>, calls: &[Call]) -> Vec<Event> {
        self.call_each(calls);
        LOG.take()
    }

    fn call_each(self: &Arc<Self>, calls: &[Call]) {
        for call in calls {
            let end = Exception::catch(|| self.perform(call));
            record(end.unwrap_or_else(|thrown| Event::Threw(describe_briefly(&thrown))));
        }
    }

    fn made(&self, job: u8) -> &RacedJob {
        self.jobs[usize::from(job)].get().expect("a valid race uses only what is in sight")
    }

    /// The number of a job. A new child is listed before its thread has stored it, so this may wait.
    fn number_of(&self, job: &Job) -> u8 {
        let is_it = |made: &OnceLock<RacedJob>| made.get().is_some_and(|it| it.handle.job() == job);
        loop {
            match self.jobs.iter().position(is_it) {
                Some(number) => return number as u8,
                None => thread::yield_now(),
            }
        }
    }

    fn perform(self: &Arc<Self>, call: &Call) -> Event {
        let job = || self.made(call.job()).handle.job();
        match *call {
            Call::New { job, kind, parent, lazy } => {
                let parent = parent.map(|parent| self.made(parent).handle.job());
                self.jobs[usize::from(job)].get_or_init(|| make(job, kind, parent, lazy));
            }
            Call::Start { .. } => return Event::Returned(job().start()),
            Call::Cancel { cancellation, .. } => {
                job().cancel_with(self.cancellations[&cancellation].clone());
            }
            Call::End { job, failure } => {
                let failure = failure.map(|number| self.failures[&number].clone());
                return Event::Returned(self.made(job).end(failure));
            }
            Call::OnCompletion { handler, .. } => {
                let handle = job().invoke_on_completion(self.handler(handler, call));
                self.handlers[usize::from(handler)].get_or_init(|| handle);
            }
            Call::OnCancelling { handler, .. } => {
                let handle = job().invoke_on_cancelling(self.handler(handler, call));
                self.handlers[usize::from(handler)].get_or_init(|| handle);
            }
            Call::Dispose { handler, .. } => {
                self.handlers[usize::from(handler)].get().expect("it is in sight").dispose();
            }
            Call::IsActive { .. } => return Event::Returned(job().is_active()),
            Call::IsCancelled { .. } => return Event::Returned(job().is_cancelled()),
            Call::IsCompleted { .. } => return Event::Returned(job().is_completed()),
            Call::Children { .. } => {
                return Event::Children(
                    job().children().iter().map(|it| self.number_of(it)).collect(),
                );
            }
            Call::Exceptions { .. } => {
                let winner = job().exception().filter(|_| job().is_completed());
                let all = winner.iter().flat_map(|it| [vec![it.clone()], it.suppressed()].concat());
                return Event::Exceptions(all.map(|it| describe_briefly(&it)).collect());
            }
            _ => unreachable!("the greeting names no feature with another call"),
        }
        Event::Done
    }

    fn handler(
        self: &Arc<Self>,
        handler: u8,
        call: &Call,
    ) -> impl FnOnce(Option<&Exception>) + use<> {
        let (round, body) = (Arc::downgrade(self), call.body().to_vec());
        move |exception| {
            if let Some(round) = round.upgrade() {
                record(Event::Fired { handler, exception: exception.map(describe_briefly) });
                round.call_each(&body);
            }
        }
    }
}

fn make(number: u8, kind: Kind, parent: Option<&Job>, lazy: bool) -> RacedJob {
    let bodiless = |kind| RacedJob { handle: Handle::bodiless(kind, parent), task: None };
    match kind {
        Kind::Job => return bodiless(JobKind::Job),
        Kind::SupervisorJob => return bodiless(JobKind::SupervisorJob),
        Kind::CompletableDeferred => return bodiless(JobKind::CompletableDeferred),
        _ => {}
    }
    let task = Arc::new(Mutex::new(None));
    let kept = Arc::downgrade(&task);
    let keeper = Dispatcher::from_executor("keeper", move |task| {
        if lazy {
            record(Event::Started(number));
        }
        if let Some(kept) = kept.upgrade() {
            *kept.lock().expect("nothing panics") = Some(task);
        }
        Ok(())
    });
    let reporter = ExceptionHandler::new(move |_, exception| {
        record(Event::Reported { job: number, exception: describe_briefly(&exception) });
    });
    let scope = parent.map_or_else(Scope::global, Scope::new);
    let builder = scope.with(keeper).with(reporter);
    let builder = builder.start(if lazy { Start::Lazy } else { Start::Atomic });
    let body = async |_| FAILURE.take().map_or(Ok(0), Err);
    let handle = match kind {
        Kind::Async => Handle::Async(builder.spawn(body)),
        _ => Handle::Coroutine(builder.launch(async move |scope| body(scope).await.map(drop))),
    };
    RacedJob { handle, task: Some(task) }
}

impl RacedJob {
    fn end(&self, failure: Option<Exception>) -> bool {
        let Some(task) = &self.task else {
            return self.handle.complete(failure.map_or(Ok(0), Err));
        };
        let Some(task) = task.lock().expect("nothing panics").take() else { return false };
        FAILURE.set(failure);
        task.run();
        true
    }
}
