//! `RUST-10`: every failure is delivered or reported, once.

use crate::support::*;
use jobtree::*;

const NONE: [&str; 0] = [];

/// What is reported when `body` runs under a supervisor, and returns.
fn reported<Fut: Future<Output = Result<()>>>(body: impl FnOnce(Scope) -> Fut) -> Vec<String> {
    let (result, reports) = run_reporting(|_| supervisor_scope(body));
    result.unwrap();
    reports
}

async fn boom(_: Scope) -> Result<()> {
    fail("boom")
}

#[test]
fn a_spawn_that_nobody_awaits_is_reported_whether_its_handle_goes_first_or_last() {
    let first = async |scope: Scope| {
        drop(scope.spawn(boom));
        Ok(())
    };
    assert_eq!(reported(first), ["boom"]);
    let last = async |scope: Scope| {
        let deferred = scope.spawn(boom);
        let _other_handle = deferred.clone();
        deferred.join().await
    };
    assert_eq!(reported(last), ["boom"]);
}

#[test]
fn a_failure_that_was_handled_is_never_reported() {
    let handled = async |scope: Scope| {
        let [awaited, read, looked_at] = [(); 3].map(|()| scope.spawn(boom));
        let _other_handle = awaited.clone();
        assert_eq!(message(awaited.await), "boom");
        assert_eq!(message(read.result().unwrap()), "boom");
        assert!(looked_at.exception().is_some());
        assert_eq!(message(coroutine_scope(boom).await), "boom");
        assert_eq!(message(with_context(Dispatcher::io(), boom).await), "boom");
        Ok(())
    };
    assert_eq!(reported(handled), NONE);
}

#[test]
fn a_failure_that_a_parent_accepts_is_not_reported_too() {
    let (result, reports) = run_reporting(async |scope| {
        drop(scope.spawn(boom));
        Ok(())
    });
    assert_eq!((message(result), reports), ("boom".to_owned(), vec![]));
}

#[test]
fn a_failure_that_only_a_completion_handler_sees_is_reported() {
    let watched = async |scope: Scope| {
        scope.spawn(boom).invoke_on_completion(|_| ());
        Ok(())
    };
    assert_eq!(reported(watched), ["boom"]);
}

#[test]
fn a_failure_that_only_its_own_job_looks_at_is_reported() {
    let looks_at_itself = async |scope: Scope| {
        let own = CompletableDeferred::<Deferred<()>>::new();
        let handle = own.clone();
        let deferred = scope.spawn(async |inner| {
            let itself = handle.await?;
            drop(inner.launch(boom).join().await);
            assert!(inner.job().unwrap().exception().is_some());
            itself.await
        });
        own.complete(deferred);
        Ok(())
    };
    assert_eq!(reported(looks_at_itself), ["boom"]);
}

#[test]
fn await_all_returns_one_failure_and_the_others_are_reported() {
    let three = async |scope: Scope| {
        let failing = |name, after| {
            scope.spawn(async move |_| delay(ms(after)).await.and_then(|()| fail::<()>(name)))
        };
        let inputs = [failing("first", 1), failing("second", 1), failing("third", 9)];
        assert_eq!(message(await_all(inputs).await), "first");
        Ok(())
    };
    assert_eq!(reported(three), ["second", "third"]);
}

#[test]
fn a_failure_whose_awaiter_was_cancelled_first_is_reported() {
    let abandoned = async |scope: Scope| {
        let slow = scope.spawn(async |_| delay(ms(9)).await.and_then(|()| fail::<()>("boom")));
        assert_eq!(with_timeout_or_none(ms(1), |_| slow.into_future()).await, Ok(None));
        Ok(())
    };
    assert_eq!(reported(abandoned), ["boom"]);
}

#[test]
fn a_failure_that_comes_after_the_first_was_handled_is_reported() {
    let handled_early = async |scope: Scope| {
        let deferred = scope.spawn(async |inner| {
            inner.launch(boom);
            non_cancellable(|_| delay(ms(200))).await?;
            fail::<()>("in clean-up")
        });
        assert_eq!(message(with_timeout(ms(100), |_| deferred.into_future()).await), "boom");
        Ok(())
    };
    assert_eq!(reported(handled_early), ["in clean-up"]);
}

#[test]
fn a_scope_whose_future_was_dropped_reports_its_failure() {
    let dropped = async |_| {
        let work = coroutine_scope(async |scope| {
            scope.launch(async |_| await_cancellation::<()>().await.or_else(|_| fail("boom")));
            Ok(())
        });
        ::tokio::select! { biased; result = work => result, result = delay(ms(20)) => result }
    };
    assert_eq!(reported(dropped), ["boom"]);
}

#[test]
fn a_bare_job_under_a_supervisor_leaves_its_children_to_report() {
    let grouped = async |scope: Scope| {
        let group = CompletableJob::child_of(scope.job().unwrap());
        scope.with(group.clone()).launch(boom);
        group.complete();
        Ok(())
    };
    assert_eq!(reported(grouped), ["boom"]);
}

#[test]
fn a_bodiless_job_reports_what_it_was_failed_with_in_time_or_too_late() {
    let failed = async |_| {
        let (job, deferred) = (CompletableJob::new(), CompletableDeferred::<u8>::new());
        assert!(job.complete_exceptionally(Exception::msg("in time")));
        assert!(
            deferred.complete(7) && !deferred.complete_exceptionally(Exception::msg("too late"))
        );
        Ok(())
    };
    assert_eq!(reported(failed), ["too late", "in time"]);
}

#[test]
fn a_failure_for_a_continuation_whose_waiter_has_gone_is_reported() {
    let late = async |_| {
        let mut kept = None;
        let keep = |continuation: Continuation<()>| {
            kept = Some(continuation);
            || ()
        };
        assert_eq!(with_timeout_or_none(ms(1), |_| suspend_cancellable(keep)).await, Ok(None));
        assert!(!kept.unwrap().resume(fail("boom")));
        Ok(())
    };
    assert_eq!(reported(late), ["boom"]);
}

#[test]
fn a_cancelled_unconfined_caller_still_gets_the_failure_of_its_scope() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let caller = Scope::global().with(Dispatcher::unconfined()).with(log.handler()).launch(|_| {
        with_context(Dispatcher::io(), async |_| {
            await_cancellation::<()>().await.or_else(|_| fail("boom"))
        })
    });
    time.run_until_idle();
    caller.cancel();
    time.run_until_idle();
    assert_eq!(log.take(), ["Failure: boom"]);
}

#[test]
fn a_tree_that_is_freed_unfinished_reports_what_it_has_recorded() {
    let log = Log::default();
    Scope::global().with(Dispatcher::unconfined()).with(log.handler()).launch(|scope| {
        scope.launch(boom);
        std::future::pending()
    });
    assert_eq!(log.take(), ["Failure: boom"]);
}

#[test]
fn on_a_pool_each_failure_is_delivered_or_reported_exactly_once() {
    const FAILURES: usize = 5_000;
    let (delivered, reported) = (Log::default(), Log::default());
    let (context, log) =
        (Context::from(Dispatcher::default()).plus(reported.handler()), delivered.clone());
    let race = async move |scope: Scope| {
        for number in 0..FAILURES {
            let (failing, log) =
                (scope.spawn(async move |_| fail::<()>(&number.to_string())), log.clone());
            let awaiter = scope.launch(async move |_| match failing.await {
                Err(failure) if !failure.is_cancellation() => {
                    log.add(format!("Failure: {failure}"));
                    Ok(())
                }
                other => other,
            });
            (0..number % 3).for_each(|_| std::thread::yield_now());
            awaiter.cancel();
        }
        Ok(())
    };
    with_watchdog(|| run_blocking_with(context, |_| supervisor_scope(race))).unwrap();
    let mut all = Vec::new();
    eventually("all have arrived", || {
        all.extend(delivered.take().into_iter().chain(reported.take()));
        all.len() >= FAILURES
    });
    let mut expected: Vec<_> = (0..FAILURES).map(|number| format!("Failure: {number}")).collect();
    all.sort();
    expected.sort();
    assert!(all == expected);
}
