//! A body and its result are dropped once, however the coroutine ends.
//!
//! Each drop is a note in plain memory, so one that nothing orders before the job's end is a data race.

use jobtree_checked::{Deferred, Job, Start, await_cancellation};
use jobtree_spec::Law;

use super::scenario::Scenario;
use super::stage::{
    Answer, Executor, Notes, OnDrop, Unseen, at_once, failure, root, throw, with_own_io,
};
use super::wakes::Gate;

/// What a body does once it has begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Body {
    Returns,
    Fails,
    Panics,
    Waits,
}

struct Watched {
    executor: Executor,
    deferred: Deferred<OnDrop>,
    notes: Notes,
}

impl Watched {
    fn new(mode: Start, body: Body) -> Self {
        let (executor, notes) = (Executor::new(), Notes::default());
        let (captured, its_notes) = (notes.on_drop("body dropped"), notes.clone());
        let body = async move |_| {
            let _captured = captured;
            its_notes.add("began");
            match body {
                Body::Returns => Ok(its_notes.on_drop("value dropped")),
                Body::Fails => Err(failure()),
                Body::Panics => throw(),
                Body::Waits => await_cancellation().await,
            }
        };
        let deferred = root(&executor.dispatcher(), mode, |builder| builder.spawn(body));
        notes.follow(&deferred);
        Self { executor, deferred, notes }
    }

    fn outcome(self) -> String {
        self.executor.drain();
        drop(self.deferred);
        self.notes.text()
    }
}

const SKIPPED: &str = "body dropped, cancellation";
const CANCELLED: &str = "began, body dropped, cancellation";
const COMPLETED: &str = "began, body dropped, completed, value dropped";
const VOIDED: &str = "began, body dropped, cancellation, value dropped";
const FAILED: &str = "began, body dropped, failure";
const PANICKED: &str = "began, body dropped, panic";

pub fn scenarios() -> Vec<Scenario> {
    let against_cancel = |mode, body, law, allowed: &[&str]| {
        let race = if (mode, body) == (Start::Lazy, Body::Fails) { "R3: " } else { "" };
        let name = format!("{race}a {mode:?} start against a cancel; the body {body:?}");
        Scenario::new(name, law, allowed, move || {
            let it = Watched::new(mode, body);
            let start = || {
                it.deferred.start();
                it.executor.drain();
            };
            at_once([&start, &|| it.deferred.cancel()]);
            it.outcome()
        })
    };
    let mut scenarios = vec![
        against_cancel(Start::Default, Body::Returns, Law::Rust8, &[SKIPPED, VOIDED, COMPLETED]),
        against_cancel(Start::Atomic, Body::Returns, Law::Start1, &[VOIDED, COMPLETED]),
        against_cancel(Start::Lazy, Body::Returns, Law::Job2, &[SKIPPED, VOIDED, COMPLETED]),
        against_cancel(Start::Lazy, Body::Fails, Law::Job2, &[SKIPPED, FAILED]),
        against_cancel(Start::Default, Body::Panics, Law::Rust1, &[SKIPPED, PANICKED]),
        against_cancel(Start::Default, Body::Waits, Law::Rust8, &[SKIPPED, CANCELLED]),
        Scenario::new("two threads start a lazy coroutine", Law::Job2, &[COMPLETED], || {
            let it = Watched::new(Start::Lazy, Body::Returns);
            let start = || {
                it.deferred.start();
                it.executor.drain();
            };
            at_once([&start, &start]);
            it.outcome()
        }),
        Scenario::new("the last handle goes as the body runs", Law::Rust2, &[COMPLETED], || {
            let Watched { executor, deferred, notes } = Watched::new(Start::Default, Body::Returns);
            let handle = Unseen::default();
            handle.put(deferred);
            at_once([&|| executor.drain(), &|| drop(handle.take())]);
            notes.text()
        }),
        Scenario::new("the first task is dropped against a cancel", Law::Rust6, &[SKIPPED], || {
            let it = Watched::new(Start::Atomic, Body::Returns);
            at_once([&|| drop(it.executor.pop()), &|| it.deferred.cancel()]);
            it.outcome()
        }),
        Scenario::new(
            "a cancel's task is dropped as the body begins to wait",
            Law::Rust6,
            &[CANCELLED],
            || {
                let it = Watched::new(Start::Atomic, Body::Waits);
                it.executor.answer(Answer::Drops);
                at_once([&|| it.executor.drain(), &|| it.deferred.cancel()]);
                it.outcome()
            },
        ),
    ];
    scenarios.extend([Answer::Drops, Answer::Rejects, Answer::Panics].map(wake_refused));
    scenarios
}

/// A turn that finds its gate shut or open, against a wake whose task the executor does not take.
fn wake_refused(answer: Answer) -> Scenario {
    let allowed: &[_] = match answer {
        Answer::Panics => &[
            "passed, body dropped, completed",
            "passed, body dropped, panic",
            "body dropped, panic",
        ],
        Answer::Rejects => {
            &["passed, body dropped, completed", "passed, body dropped, cancellation"]
        }
        _ => &["passed, body dropped, completed", "passed, body dropped, cancellation", SKIPPED],
    };
    let law = match answer {
        Answer::Panics => Law::Disp6,
        Answer::Rejects => Law::Disp7,
        _ => Law::Rust6,
    };
    let name = format!("a wake against a turn; the executor {answer:?}");
    Scenario::new(name, law, allowed, move || {
        let (executor, gate, notes) = (Executor::new(), Gate::new(1), Notes::default());
        let (its_gate, its_notes) = (gate.clone(), notes.clone());
        let job = Job::clone(&executor.spawn(async move |_| {
            let _local = its_notes.on_drop("body dropped");
            its_gate.pass().await.inspect(|()| its_notes.add("passed"))
        }));
        notes.follow(&job);
        executor.drain();
        let waker = gate.waker();
        waker.wake_by_ref();
        executor.answer(answer);
        at_once([&|| executor.drain(), &|| with_own_io(|| gate.open(0, &waker))]);
        notes.text()
    })
}
