//! `RUST-7`: deep trees need constant stack. These tests have 256 KB, which a recursion of 100,000
//! levels would overflow many times over.

use std::pin::Pin;

use crate::support::*;
use jobtree::*;

const DEPTH: usize = 100_000;

fn chain() -> Vec<CompletableJob> {
    let mut jobs = vec![CompletableJob::new()];
    for _ in 1..DEPTH {
        jobs.push(CompletableJob::child_of(jobs.last().unwrap()));
    }
    jobs
}

#[test]
fn cancelling_the_root_reaches_the_leaf() {
    with_watchdog(|| {
        let jobs = chain();
        jobs[0].cancel();
        assert!(jobs.iter().all(|job| job.phase() == Phase::Cancelled));
    });
}

#[test]
fn handlers_that_hold_each_others_handles_are_freed() {
    with_watchdog(|| {
        let alive = std::sync::Arc::new(());
        let hold = |before: Option<DisposableHandle>, alive| {
            Some(CompletableJob::new().invoke_on_completion(move |_| drop((before, alive))))
        };
        drop(std::iter::repeat_n(alive.clone(), DEPTH).fold(None, hold));
        assert_eq!(std::sync::Arc::strong_count(&alive), 1);
    });
}

#[test]
fn the_failure_of_the_leaf_reaches_the_root() {
    with_watchdog(|| {
        let (jobs, boom) = (chain(), Exception::msg("boom"));
        jobs[DEPTH - 1].complete_exceptionally(boom.clone());
        assert!(jobs.iter().all(|job| job.is_completed() && job.exception() == Some(boom.clone())));
    });
}

#[test]
fn completing_the_leaf_last_finishes_the_root() {
    with_watchdog(|| {
        let jobs = chain();
        assert!(jobs.iter().all(|job| !jobs[0].is_completed() && job.complete()));
        assert!(jobs.iter().all(|job| job.phase() == Phase::Completed));
    });
}

#[test]
fn dropping_the_last_handle_frees_the_chain_from_either_end() {
    for keep in [0, DEPTH - 1] {
        with_watchdog(move || {
            let (jobs, log) = (chain(), Log::default());
            let freed = log.on_drop("freed");
            jobs[DEPTH / 2].invoke_on_completion(move |_| drop(freed));
            let last = jobs.into_iter().nth(keep);
            assert_eq!(log.take(), [""; 0]);
            drop(last);
            assert_eq!(log.take(), ["freed"]);
        });
    }
}

type Boxed = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

/// Each level launches the next and waits to be cancelled, and then fails if `fails`.
fn nest(scope: Scope, levels: usize, fails: bool) -> Boxed {
    Box::pin(async move {
        if levels > 0 {
            scope.launch(move |scope| nest(scope, levels - 1, fails));
        }
        await_cancellation().await.or_else(|it| if fails { fail("clean-up") } else { Err(it) })
    })
}

#[test]
fn nested_launches_are_cancelled_and_fail() {
    for fails in [false, true] {
        with_watchdog(move || {
            let time = VirtualTime::new();
            let root = Scope::global().spawn(move |scope| nest(scope, DEPTH, fails));
            time.run_until_idle();
            assert_eq!(root.dump().entries().len(), DEPTH + 1);
            root.cancel();
            time.run_until_idle();
            let exception = root.result().unwrap().unwrap_err();
            assert_eq!(exception.is_cancellation(), !fails);
            assert!(format!("{exception:?}").lines().count() > if fails { DEPTH } else { 0 });
        });
    }
}

/// Each coroutine joins the one before it, and the first joins `gate`.
fn joiners(gate: &Job, dispatcher: &Dispatcher) -> Job {
    (0..DEPTH).fold(gate.clone(), |before, _| {
        let scope = Scope::global();
        scope.with(dispatcher).start(Start::Undispatched).launch(async move |_| before.join().await)
    })
}

#[test]
fn unconfined_coroutines_that_resume_each_other_do_not_nest() {
    with_watchdog(|| {
        let gate = CompletableJob::new();
        let last = joiners(&gate, &Dispatcher::unconfined());
        gate.complete();
        assert_eq!(last.phase(), Phase::Completed);
    });
}

#[test]
fn abandoned_coroutines_that_resume_each_other_do_not_nest() {
    with_watchdog(|| {
        let gate = CompletableJob::new();
        let last = joiners(
            &gate,
            &Dispatcher::from_executor("drops", |task| {
                drop(task);
                Ok(())
            }),
        );
        gate.complete();
        assert_eq!(last.phase(), Phase::Cancelled);
    });
}

#[test]
fn views_of_views_run_a_task_and_are_freed() {
    let run_in_views = || {
        let narrower = |view: Dispatcher, limit| view.limited_parallelism(limit);
        let view = (1..=DEPTH / 5).rev().fold(Dispatcher::default(), narrower);
        let name = format!("{view:?}");
        assert!(name.len() < 300 && name.ends_with("(19993)….limitedParallelism(1)"), "{name}");
        assert_eq!(run_blocking_with(view, async |_| delay(ms(1)).await), Ok(()));
    };
    with_watchdog(run_in_views);
    with_watchdog(move || {
        let _time = VirtualTime::new();
        run_in_views();
    });
}
