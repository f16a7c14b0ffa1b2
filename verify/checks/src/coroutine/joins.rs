//! `join`, `await` and `await_all`, against the end of their target and the waiter's cancellation.

use jobtree_checked::{
    CompletableDeferred, Deferred, Dispatcher, Job, Result, Semantics, Start, await_all,
    await_cancellation,
};
use jobtree_spec::Law;

use super::scenario::{Scenario, Size};
use super::stage::{Executor, Notes, Unseen, at_once, ending, failure, got, root};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wait {
    Join,
    Await,
    AwaitAll,
}

/// A coroutine whose one turn is queued on an executor of its own, and writes plain memory.
struct Target {
    executor: Executor,
    deferred: Deferred<u8>,
    written: Notes,
}

impl Target {
    fn new(fails: bool) -> Self {
        let (executor, written) = (Executor::new(), Notes::default());
        let notes = written.clone();
        let deferred = executor.spawn(async move |_| {
            notes.add("written");
            if fails { Err(failure()) } else { Ok(7) }
        });
        Self { executor, deferred, written }
    }
}

/// A queued coroutine that waits for targets. If the wait ends well it reads what they wrote.
struct Waiter {
    executor: Executor,
    job: Job,
    notes: Notes,
}

impl Waiter {
    fn new(wait: Wait, targets: &[&Target]) -> Self {
        let (executor, notes) = (Executor::new(), Notes::default());
        let deferreds: Vec<_> = targets.iter().map(|target| target.deferred.clone()).collect();
        let written: Vec<_> = targets.iter().map(|target| target.written.clone()).collect();
        let its_notes = notes.clone();
        let body = async move |_| {
            let result: Result<Vec<u8>> = match wait {
                Wait::Join => deferreds[0].join().await.map(|()| Vec::new()),
                Wait::Await => (&deferreds[0]).await.map(|value| vec![value]),
                Wait::AwaitAll => await_all(deferreds).await,
            };
            its_notes.add(got(&result));
            if let Ok(values) = result {
                assert!(values.iter().all(|&value| value == 7));
                assert!(written.iter().all(|notes| notes.text() == "written"));
            }
            Ok(())
        };
        let job = root(&executor.dispatcher(), Start::Atomic, |builder| builder.spawn(body));
        Self { executor, job: Job::clone(&job), notes }
    }

    fn suspended(wait: Wait, targets: &[&Target]) -> Self {
        let waiter = Self::new(wait, targets);
        waiter.executor.drain();
        waiter
    }

    fn outcome(&self) -> String {
        self.executor.drain();
        self.notes.text()
    }
}

pub fn scenarios() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for wait in [Wait::Join, Wait::Await, Wait::AwaitAll] {
        for fails in [false, true] {
            scenarios.extend(against_one_target(wait, fails));
        }
    }
    for (fails, result) in [(false, "value"), (true, "failure")] {
        let name = format!("the two inputs of await_all end, one with a {result}");
        let scenario = Scenario::new(name, Law::Can11, &[result], move || two_inputs(fails));
        scenarios.push(scenario.size(if fails { Size::Large } else { Size::Medium }));
    }
    scenarios.extend([
        Scenario::new(
            "await begins against complete and cancel of its target",
            Law::Job9,
            &["complete won: value", "complete won: cancellation", "complete lost: cancellation"],
            await_against_complete_and_cancel,
        )
        .but_under_rust(Law::Rust9, &["complete won: value", "complete lost: cancellation"])
        .size(Size::Huge),
        Scenario::new(
            "two awaiters begin on a final deferred",
            Law::Mem2,
            &["value value"],
            || {
                let target = Target::new(false);
                let waiters = [(); 2].map(|()| Waiter::new(Wait::Await, &[&target]));
                target.executor.drain();
                at_once([&|| waiters[0].executor.drain(), &|| waiters[1].executor.drain()]);
                waiters.map(|waiter| waiter.outcome()).join(" ")
            },
        ),
    ]);
    let allowed = ["join gave cancellation; failure"];
    let name = "R2: a queued parent joins a child that is failing";
    scenarios.push(Scenario::new(name, Law::Exc3, &allowed, queued_join_failing).size(Size::Huge));
    for in_place in [false, true] {
        let parent = if in_place { "an Unconfined parent" } else { "a parent" };
        let name = format!("R2: {parent} is resumed and joins a child that is failing");
        let scenario = Scenario::new(name, Law::Exc3, &allowed, move || join_failing(in_place));
        scenarios.push(scenario.size(Size::Huge));
    }
    scenarios
}

fn against_one_target(wait: Wait, fails: bool) -> [Scenario; 2] {
    let ends = if fails { "fails" } else { "completes" };
    let result = if fails && wait != Wait::Join { "failure" } else { "value" };
    let begins = move || {
        let target = Target::new(fails);
        let waiter = Waiter::new(wait, &[&target]);
        at_once([&|| waiter.executor.drain(), &|| target.executor.drain()]);
        waiter.outcome()
    };
    // The waiter runs once the cancel has returned, so no value may reach it.
    let allowed: &[_] =
        if result == "value" { &["cancellation"] } else { &["cancellation", "failure"] };
    let is_cancelled = move || {
        let target = Target::new(fails);
        let waiter = Waiter::suspended(wait, &[&target]);
        at_once([&|| waiter.job.cancel(), &|| target.executor.drain()]);
        assert_eq!(ending(&target.deferred), if fails { "failure" } else { "completed" });
        waiter.outcome()
    };
    // By then its target is final, so under Rust's semantics `await` has a result to give.
    let under_rust: &[_] = match (wait, fails) {
        (Wait::Join, _) | (Wait::AwaitAll, true) => allowed,
        (Wait::Await, true) => &["failure"],
        (_, false) => &["value"],
    };
    [
        Scenario::new(
            format!("{wait:?} begins as its target {ends}"),
            Law::Mem2,
            &[result],
            begins,
        ),
        Scenario::new(
            format!("{wait:?} is cancelled as its target {ends}"),
            Law::Can4,
            allowed,
            is_cancelled,
        )
        .but_under_rust(Law::Rust9, under_rust),
    ]
}

/// The waiter's turn is taken by the thread of the first input, which may not be the one that ends last.
fn two_inputs(one_fails: bool) -> String {
    let targets = [Target::new(false), Target::new(one_fails)];
    let waiter = Waiter::suspended(Wait::AwaitAll, &[&targets[0], &targets[1]]);
    let end_and_run_waiter = |target: &Target| {
        target.executor.drain();
        waiter.executor.drain();
    };
    at_once([&|| end_and_run_waiter(&targets[0]), &|| end_and_run_waiter(&targets[1])]);
    assert_eq!(ending(&targets[0].deferred), "completed");
    waiter.outcome()
}

fn await_against_complete_and_cancel() -> String {
    let (executor, target) = (Executor::new(), CompletableDeferred::new());
    let (awaited, won) = (target.clone(), Unseen::default());
    let waiter = executor.spawn(async |_| Ok(got(&awaited.await)));
    at_once([&|| executor.drain(), &|| won.put(target.complete(7)), &|| target.cancel()]);
    executor.drain();
    let result = waiter.result().and_then(Result::ok).unwrap_or("nothing");
    let keeps_value = target.semantics() == Semantics::Rust;
    assert!(keeps_value || (result == "value") == (ending(&target) == "completed"));
    format!("complete {}: {result}", if won.take() { "won" } else { "lost" })
}

/// The child is attached from outside, and the parent's turn is only its join.
fn queued_join_failing() -> String {
    let (parents, childs, notes) = (Executor::new(), Executor::new(), Notes::default());
    let child = Unseen::<Option<Job>>::default();
    let (its_child, its_notes) = (child.clone(), notes.clone());
    let parent = root(&parents.dispatcher(), Start::Atomic, |builder| {
        builder.spawn(async move |_| {
            its_notes.add(got(&its_child.take().join().await));
            Ok(())
        })
    });
    child.put(root(&childs.dispatcher(), Start::Default, |builder| {
        builder.with(Job::clone(&parent)).launch(async |_| Err(failure()))
    }));
    at_once([&|| childs.drain(), &|| parents.drain()]);
    parents.drain();
    format!("join gave {}; {}", notes.text(), ending(&parent))
}

fn join_failing(in_place: bool) -> String {
    let (parents, childs, notes) = (Executor::new(), Executor::new(), Notes::default());
    let (go, elsewhere) = (CompletableDeferred::new(), childs.dispatcher());
    let (its_go, its_notes) = (go.clone(), notes.clone());
    let dispatcher = if in_place { Dispatcher::unconfined() } else { parents.dispatcher() };
    let parent = root(&dispatcher, Start::Undispatched, |builder| {
        builder.spawn(async move |scope| {
            let child = scope.with(elsewhere).launch(async |_| Err(failure()));
            // A cancellation here must not keep the body from its join.
            drop(its_go.await);
            its_notes.add(got(&child.join().await));
            await_cancellation::<()>().await
        })
    });
    at_once([&|| childs.drain(), &|| {
        go.complete(());
        parents.drain();
    }]);
    parents.drain();
    format!("join gave {}; {}", notes.text(), ending(&parent))
}
