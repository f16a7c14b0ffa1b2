//! A failure races with whoever could take it. It must be delivered or reported, and not both.
//!
//! The spec keeps every handle to the end and frees nothing, so these races state invariants.

use jobtree_checked::{
    CompletableDeferred, CompletableJob, Continuation, Deferred, Exception, Job, Result, Scope,
    Start, VirtualTime, await_all, await_cancellation, coroutine_scope, suspend_cancellable,
};
use jobtree_spec::Law;

use super::fixtures::{Executor, Reports, Untracked, at_once, failure, got, poll_once};
use super::scenario::{Scenario, Size, Verdict, require};

const ONCE: &str = "reported [failure]";

pub fn scenarios() -> Vec<Scenario> {
    let owed =
        |name, outcome, body: fn() -> String| Scenario::always(name, Law::Rust10, outcome, body);
    let either = |name, body: fn() -> Verdict| Scenario::invariant(name, Law::Rust10, 2, body);
    vec![
        owed("a deferred fails as its handle goes", ONCE, || handles_go(1)),
        owed("a deferred fails as its two handles go", ONCE, || handles_go(2)),
        owed("one handle is read as the other goes", "failure; reported []", read_against_drop),
        either("a deferred fails as its awaiter is cancelled", cancelled_awaiter)
            .size(Size::Medium),
        owed("both inputs of await_all fail", "failure; reported [failure]", two_failing_inputs)
            .size(Size::Medium),
        owed("a scope's child fails as the scope's future goes", ONCE, dropped_scope)
            .size(Size::Large),
        either("a continuation fails as its waiter is cancelled", late_resume),
        owed("a continuation fails as its future goes", ONCE, resume_against_drop),
        owed("a bodiless deferred fails as it is cancelled", ONCE, late_completion),
        owed("a child's failure is recorded as its tree goes", ONCE, freed_tree),
        Scenario::always(
            "two threads report to one test",
            Law::Rust13,
            "failure, and 1 more",
            two_reports,
        ),
        // The checker fails an execution that leaves an exception unfreed.
        Scenario::always("two exceptions suppress each other", Law::Rust7, "1 and 1", || {
            let (first, second) = (failure(), failure());
            at_once([&|| first.add_suppressed(second.clone()), &|| {
                second.add_suppressed(first.clone())
            }]);
            format!("{} and {}", first.suppressed().len(), second.suppressed().len())
        }),
    ]
}

/// A queued deferred that has no parent, and will fail.
fn failing(reports: &Reports) -> (Executor, Deferred<u8>) {
    let executor = Executor::new();
    let deferred = reports.builder(&executor).spawn(async |_| Err(failure()));
    (executor, deferred)
}

fn handles_go(count: usize) -> String {
    let reports = Reports::default();
    let (executor, deferred) = failing(&reports);
    let handles = Untracked::<Vec<_>>::default();
    let all = vec![deferred; count];
    *handles.get() = all;
    jobtree_engines::race(count + 1, |thread| match thread {
        0 => executor.drain(),
        _ => {
            let handle = handles.get().pop();
            drop(handle);
        }
    });
    reports.text()
}

fn read_against_drop() -> String {
    let reports = Reports::default();
    let (executor, deferred) = failing(&reports);
    executor.drain();
    let (read, dropped) = (Untracked::holding(deferred.clone()), Untracked::holding(deferred));
    let result = Untracked::default();
    at_once([&|| result.put(got(&read.take().result().expect("it is final"))), &|| {
        drop(dropped.take())
    }]);
    format!("{}; {}", result.take(), reports.text())
}

/// A coroutine that is suspended in `wait`, and keeps what that gave.
struct Waiter {
    executor: Executor,
    job: Job,
    result: Untracked<Option<&'static str>>,
}

impl Waiter {
    fn new<T>(reports: &Reports, wait: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        let (executor, result) = (Executor::new(), Untracked::default());
        let its_result = result.clone();
        let job = reports.builder(&executor).launch(async move |_| {
            its_result.put(got(&wait.await));
            Ok(())
        });
        executor.drain();
        Self { executor, job, result }
    }

    fn cancel_and_run(&self) {
        self.job.cancel();
        self.executor.drain();
    }

    fn outcome(&self, reports: &Reports) -> String {
        self.executor.drain();
        format!("{}; {}", self.result.take(), reports.text())
    }

    /// Judges a wait whose cancellation raced with one failure.
    fn judge(&self, reports: &Reports) -> Verdict {
        let outcome = self.outcome(reports);
        let holds = match outcome.split_once("; ") {
            Some(("failure", reported)) => reported == "reported []",
            other => other == Some(("cancellation", ONCE)),
        };
        require(
            "the failure is reported if, and only if, the waiter does not get it",
            holds,
            outcome,
        )
    }
}

fn cancelled_awaiter() -> Verdict {
    let reports = Reports::default();
    let (executor, deferred) = failing(&reports);
    let waiter = Waiter::new(&reports, deferred.into_future());
    at_once([&|| executor.drain(), &|| waiter.cancel_and_run()]);
    waiter.judge(&reports)
}

fn two_failing_inputs() -> String {
    let reports = Reports::default();
    let ((first, one), (second, other)) = (failing(&reports), failing(&reports));
    let waiter = Waiter::new(&reports, await_all::<u8>([one, other]));
    let end_and_run_waiter = |input: &Executor| {
        input.drain();
        waiter.executor.drain();
    };
    at_once([&|| end_and_run_waiter(&first), &|| second.drain()]);
    waiter.outcome(&reports)
}

fn dropped_scope() -> String {
    let (reports, callers, workers) = (Reports::default(), Executor::new(), Executor::new());
    let elsewhere = workers.dispatcher();
    reports.builder(&callers).launch(async |_| {
        let scope = coroutine_scope(async |scope| {
            scope.with(elsewhere).start(Start::Atomic).launch(async |_| Err(failure()));
            std::future::pending::<Result<()>>().await
        });
        poll_once(scope).await;
        Ok(())
    });
    at_once([&|| callers.drain(), &|| workers.drain()]);
    workers.drain();
    reports.text()
}

/// A wait, and the place where its first poll puts its continuation.
fn callback() -> (impl Future<Output = Result<()>>, Untracked<Option<Continuation<()>>>) {
    let continuation = Untracked::default();
    let kept = continuation.clone();
    let keep = move |continuation| {
        kept.put(continuation);
        || ()
    };
    (suspend_cancellable(keep), continuation)
}

fn resume_against_drop() -> String {
    let (reports, executor, (wait, continuation)) =
        (Reports::default(), Executor::new(), callback());
    let future = Untracked::default();
    let kept = future.clone();
    let job = reports.builder(&executor).launch(async move |_| {
        let mut wait = Box::pin(wait);
        poll_once(&mut wait).await;
        kept.put(wait);
        await_cancellation().await
    });
    executor.drain();
    at_once([&|| _ = continuation.take().resume(Err(failure())), &|| drop(future.take())]);
    job.cancel();
    executor.drain();
    reports.text()
}

fn late_resume() -> Verdict {
    let (reports, (wait, continuation)) = (Reports::default(), callback());
    let waiter = Waiter::new(&reports, wait);
    at_once([&|| _ = continuation.take().resume(Err(failure())), &|| waiter.job.cancel()]);
    waiter.judge(&reports)
}

/// Whichever call wins, nobody awaits the failure.
fn late_completion() -> String {
    let (reports, executor, made) = (Reports::default(), Executor::new(), Untracked::default());
    let its_made = made.clone();
    reports.builder(&executor).launch(async move |_| {
        its_made.put(CompletableDeferred::<u8>::new());
        Ok(())
    });
    executor.drain();
    let deferred = made.take();
    at_once([&|| _ = deferred.complete_exceptionally(failure()), &|| deferred.cancel()]);
    drop(deferred);
    reports.text()
}

/// The parent accepts the failure, and can never finish: nobody will wake its body.
fn freed_tree() -> String {
    let (reports, executor) = (Reports::default(), Executor::new());
    let parent = reports.builder(&executor).launch(|_| std::future::pending());
    executor.drain();
    let child = Untracked::holding(CompletableJob::child_of(&parent));
    let handle = Untracked::holding(parent);
    at_once([&|| _ = child.take().complete_exceptionally(failure()), &|| drop(handle.take())]);
    reports.text()
}

fn two_reports() -> String {
    let (time, executors) = (VirtualTime::new(), [Executor::new(), Executor::new()]);
    for executor in &executors {
        Scope::global().with(executor.dispatcher()).launch(async |_| Err(failure()));
    }
    at_once([&|| executors[0].drain(), &|| executors[1].drain()]);
    let result = time.run(async |_| Ok(()));
    let others = result.as_ref().err().map(Exception::suppressed).unwrap_or_default();
    format!("{}, and {} more", got(&result), others.len())
}
