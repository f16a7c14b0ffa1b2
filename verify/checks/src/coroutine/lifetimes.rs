//! A body and its result are dropped once, however the coroutine ends.
//!
//! Each drop is a note in plain memory, so one that nothing orders before the job's end is a data race.

use jobtree_checked::{Deferred, Job, Start, await_cancellation};
use jobtree_spec::Law;

use super::fixtures::{
    Executor, Notes, OnDispatch, OnDrop, Untracked, at_once, failure, root, throw, with_own_io,
};
use super::program::steps::{cancel, drain};
use super::program::{Race, Step};
use super::scenario::{Scenario, require};
use super::wakes::Gate;

/// What a body does once it has begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Body {
    Returns,
    Fails,
    Panics,
    Waits,
}

/// A queued coroutine that notes its beginning, its ending, and the drops of its body and its value.
fn watched(executor: &Executor, notes: &Notes, mode: Start, body: Body) -> Deferred<OnDrop> {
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
    let deferred = root(&executor.dispatcher(), mode).spawn(body);
    notes.follow(&deferred);
    deferred
}

/// [`watched`], as a step. The spec says whether the body runs and how the job ends. It has no
/// destructors, so the Kotlin notes each drop where `RUST-8` puts it.
fn spawn_watched(mode: Start, body: Body) -> Step {
    let end = match body {
        Body::Returns => "hasValue = true",
        Body::Fails => "throw Exception()",
        Body::Panics => "throw Panic()",
        Body::Waits => "awaitCancellation()",
    };
    let start = format!("{mode:?}").to_uppercase();
    let kotlin = format!(
        r#"var hasValue = false
        job_it = scope.async(executor_it, CoroutineStart.{start}) {{ notes_it.add("began"); {end} }}
        job_it!!.invokeOnCompletion {{
            notes_it.add("body dropped, " + describe(it))
            if (hasValue) notes_it.add("value dropped")
        }}"#
    );
    Step::command(kotlin, move |env| {
        env.keep("it", watched(env.executor("it"), env.notes("it"), mode, body));
    })
}

pub fn scenarios() -> Vec<Scenario> {
    let start = Step::query("job_it!!.start()", |env| env.handle("it").job().start());
    let start = Step::from([start, drain("it")]);
    let against_start =
        |mode, body, other| Race::new(spawn_watched(mode, body), [start, other], drain("it"));
    let against_cancel = |mode, body, law| {
        let race = if (mode, body) == (Start::Lazy, Body::Fails) { "R3: " } else { "" };
        let name = format!("{race}a {mode:?} start against a cancel; the body {body:?}");
        Scenario::from_spec(name, law, against_start(mode, body, cancel("it")))
    };
    let two_starts = against_start(Start::Lazy, Body::Returns, start);
    let mut scenarios = vec![
        against_cancel(Start::Default, Body::Returns, Law::Rust8),
        against_cancel(Start::Atomic, Body::Returns, Law::Start1),
        against_cancel(Start::Lazy, Body::Returns, Law::Job2),
        against_cancel(Start::Lazy, Body::Fails, Law::Job2),
        against_cancel(Start::Default, Body::Panics, Law::Rust1),
        against_cancel(Start::Default, Body::Waits, Law::Rust8),
        Scenario::from_spec("two threads start a lazy coroutine", Law::Job2, two_starts),
        // The spec drops no handle and no task, which the rest are about.
        Scenario::always(
            "the last handle goes as the body runs",
            Law::Rust2,
            "began, body dropped, completed, value dropped",
            || {
                let (executor, notes) = (Executor::new(), Notes::default());
                let handle =
                    Untracked::holding(watched(&executor, &notes, Start::Default, Body::Returns));
                at_once([&|| executor.drain(), &|| drop(handle.take())]);
                notes.text()
            },
        ),
        Scenario::always(
            "the first task is dropped against a cancel",
            Law::Rust6,
            "body dropped, cancellation",
            || task_dropped(Body::Returns, OnDispatch::Queues, |executor| drop(executor.pop())),
        ),
        Scenario::always(
            "a cancel's task is dropped as the body begins to wait",
            Law::Rust6,
            "began, body dropped, cancellation",
            || task_dropped(Body::Waits, OnDispatch::Drops, Executor::drain),
        ),
    ];
    scenarios
        .extend([OnDispatch::Drops, OnDispatch::Rejects, OnDispatch::Panics].map(wake_refused));
    scenarios
}

/// One thread does `work` on the executor of a queued coroutine, as another cancels the coroutine.
fn task_dropped(body: Body, later_tasks: OnDispatch, work: fn(&Executor)) -> String {
    let (executor, notes) = (Executor::new(), Notes::default());
    let deferred = watched(&executor, &notes, Start::Atomic, body);
    executor.on_dispatch(later_tasks);
    at_once([&|| work(&executor), &|| deferred.cancel()]);
    executor.drain();
    drop(deferred);
    notes.text()
}

/// A turn that finds its gate shut or open, against a wake whose task the executor does not take.
fn wake_refused(answer: OnDispatch) -> Scenario {
    let (law, refusal, outcomes) = match answer {
        OnDispatch::Panics => (Law::Disp6, "panic", 3),
        OnDispatch::Rejects => (Law::Disp7, "cancellation", 2),
        _ => (Law::Rust6, "cancellation", 3),
    };
    let name = format!("a wake against a turn; the executor {answer:?}");
    Scenario::invariant(name, law, outcomes, move || {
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
        executor.on_dispatch(answer);
        at_once([&|| executor.drain(), &|| with_own_io(|| gate.open(0, &waker))]);
        let outcome = notes.text();
        let holds = match outcome.split_once("body dropped, ") {
            Some(("passed, ", ending)) => ending == "completed" || ending == refusal,
            // A rejected task still runs, on IO.
            Some(("", ending)) => ending == refusal && answer != OnDispatch::Rejects,
            _ => false,
        };
        let invariant =
            "the body is dropped once, and the job then ends by the body or by the refusal";
        require(invariant, holds, outcome)
    })
}
