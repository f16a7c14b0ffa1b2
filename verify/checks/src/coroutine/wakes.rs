//! A wake against a poll. The spec has no wakers, so all but the last of these races state invariants.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, Waker};

use jobtree_checked::sys::{AtomicBool, thread};
use jobtree_checked::{CompletableDeferred, Job, Result, Start, yield_now};
use jobtree_spec::Law;

use super::fixtures::{Executor, Notes, Untracked, at_once, ending, root};
use super::program::Race;
use super::program::steps::{Coroutine, await_value, complete, new_deferred, note, note_ending};
use super::scenario::{Scenario, require};

/// A foreign future that is ready once its flags are set. The flags are relaxed, so only a wake
/// can make a poll see them.
#[derive(Clone)]
pub struct Gate {
    flags: Arc<Vec<AtomicBool>>,
    waker: Untracked<Option<Waker>>,
    /// Each poll writes here, so two that are not ordered are a data race.
    polls: Notes,
}

impl Gate {
    pub fn new(flags: usize) -> Self {
        let flags = Arc::new((0..flags).map(|_| AtomicBool::new(false)).collect());
        Self { flags, waker: Untracked::default(), polls: Notes::default() }
    }

    pub async fn pass(self) -> Result<()> {
        let mut is_first = true;
        poll_fn(|context| {
            self.polls.add("poll");
            if std::mem::take(&mut is_first) {
                self.waker.put(context.waker().clone());
            }
            let is_open = self.flags.iter().all(|flag| flag.load(Relaxed));
            if is_open { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
        .await
    }

    /// The waker of the first poll.
    pub fn waker(&self) -> Waker {
        self.waker.take()
    }

    pub fn open(&self, flag: usize, waker: &Waker) {
        self.flags[flag].store(true, Relaxed);
        waker.wake_by_ref();
    }
}

/// A coroutine that is suspended at a gate, and then adds "passed" to the notes.
struct AtGate {
    executor: Executor,
    gate: Gate,
    waker: Waker,
    job: Job,
    notes: Notes,
}

impl AtGate {
    fn new(flags: usize) -> Self {
        let (executor, gate, notes) = (Executor::new(), Gate::new(flags), Notes::default());
        let (its_gate, its_notes) = (gate.clone(), notes.clone());
        let job = Job::clone(
            &executor
                .spawn(async move |_| its_gate.pass().await.inspect(|()| its_notes.add("passed"))),
        );
        executor.drain();
        Self { executor, waker: gate.waker(), gate, job, notes }
    }

    fn open_and_drain(&self, flag: usize) {
        self.gate.open(flag, &self.waker);
        self.executor.drain();
    }

    /// Runs no more tasks: each thread that queued one has drained the queue, so one that is left was lost.
    fn outcome(&self) -> String {
        format!("{}: {}", ending(&self.job), self.notes.text())
    }
}

pub fn scenarios() -> Vec<Scenario> {
    let passes =
        |name, body: fn() -> String| Scenario::always(name, Law::Rust8, "completed: passed", body);
    vec![
        passes("a wake against a turn that is queued", || {
            let it = AtGate::new(1);
            it.waker.wake_by_ref();
            at_once([&|| it.executor.drain(), &|| it.open_and_drain(0)]);
            it.outcome()
        }),
        passes("two threads wake and run it", || {
            let it = AtGate::new(2);
            at_once([&|| it.open_and_drain(0), &|| it.open_and_drain(1)]);
            it.outcome()
        }),
        passes("a wake against the last turn", || {
            let it = AtGate::new(1);
            it.gate.open(0, &it.waker);
            at_once([&|| it.executor.drain(), &|| it.open_and_drain(0)]);
            it.outcome()
        }),
        passes("two wakes in a row against a turn", || {
            let it = AtGate::new(2);
            it.waker.wake_by_ref();
            at_once([&|| it.executor.drain(), &|| (0..2).for_each(|flag| it.open_and_drain(flag))]);
            it.outcome()
        }),
        passes("two wakes against a turn", || {
            let it = AtGate::new(2);
            it.waker.wake_by_ref();
            at_once([&|| it.executor.drain(), &|| it.open_and_drain(0), &|| it.open_and_drain(1)]);
            it.outcome()
        }),
        Scenario::always("a wake against a yield", Law::Rust8, "completed", wake_against_yield),
        Scenario::always(
            "a wake during a turn, and then another task",
            Law::Disp1,
            "completed: passed, the other ran",
            wake_then_launch,
        ),
        Scenario::always(
            "an undispatched start wakes itself",
            Law::Start1,
            "on the builder's thread, on a worker",
            || undispatched(true),
        ),
        Scenario::invariant("an undispatched start is resumed by a worker", Law::Start1, 2, || {
            let polls = undispatched(false);
            let later = polls.strip_prefix("on the builder's thread");
            let holds = matches!(later, Some("" | ", on a worker"));
            require(
                "only the first poll is on the builder's thread, and one more may follow",
                holds,
                polls,
            )
        }),
        unconfined_resumed_twice(),
    ]
}

fn wake_against_yield() -> String {
    let (executor, gate) = (Executor::new(), Gate::new(1));
    let (first, second) = (Gate::new(1), gate.clone());
    let its_first = first.clone();
    let job = executor.spawn(async move |_| {
        its_first.pass().await?;
        yield_now().await?;
        second.pass().await
    });
    executor.drain();
    let waker = first.waker();
    first.open(0, &waker);
    at_once([&|| executor.drain(), &|| {
        gate.open(0, &waker);
        executor.drain();
    }]);
    ending(&job).to_owned()
}

/// There is one worker, so the order of the turns is that of the queue.
fn wake_then_launch() -> String {
    let it = AtGate::new(1);
    it.waker.wake_by_ref();
    at_once([&|| it.executor.drain(), &|| {
        it.gate.open(0, &it.waker);
        let notes = it.notes.clone();
        it.executor.spawn(async move |_| {
            notes.add("the other ran");
            Ok(())
        });
    }]);
    it.executor.drain();
    it.outcome()
}

/// Says where each poll ran. The builder's thread is no worker.
fn undispatched(wakes_itself: bool) -> String {
    let (executor, notes) = (Executor::new(), Notes::default());
    let (dispatcher, signal) = (executor.dispatcher(), CompletableDeferred::new());
    let build = || {
        let (notes, builder_thread) = (notes.clone(), thread::current().id());
        let (mut awaited, mut is_first) = (signal.clone().into_future(), true);
        let body = poll_fn(move |context| {
            let is_builder = thread::current().id() == builder_thread;
            notes.add(if is_builder { "on the builder's thread" } else { "on a worker" });
            if !wakes_itself {
                std::pin::Pin::new(&mut awaited).poll(context)
            } else if std::mem::take(&mut is_first) {
                context.waker().wake_by_ref();
                Poll::Pending
            } else {
                Poll::Ready(Ok(()))
            }
        });
        root(&dispatcher, Start::Undispatched).spawn(|_| body);
    };
    at_once([&build, &|| {
        if !wakes_itself {
            signal.complete(());
        }
        executor.drain();
    }]);
    executor.drain();
    notes.text()
}

fn unconfined_resumed_twice() -> Scenario {
    let signals = ["first", "second"];
    let waiter = Coroutine { name: Some("waiter"), ..Coroutine::default() }
        .spawn(signals.map(|signal| note("waiter", await_value(signal))));
    let race = Race::new(
        [signals.map(new_deferred).into(), waiter],
        signals.map(complete),
        note_ending("waiter"),
    );
    Scenario::from_spec("two threads resume an Unconfined coroutine", Law::Disp4, race)
}
