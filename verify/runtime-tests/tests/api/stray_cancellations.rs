//! `RUST-11`: only a cancelled job ends as cancelled. Any other cancellation that it throws is a failure.

use crate::support::*;
use jobtree::*;

/// What a child with this body fails its parent with.
fn failure_of<Fut>(body: impl FnOnce(Scope) -> Fut + Send + 'static) -> Exception
where
    Fut: Future<Output = Result<()>> + Send + 'static,
{
    let failure =
        VirtualTime::new().run(async |scope| scope.launch(body).join().await).unwrap_err();
    assert!(!failure.is_cancellation(), "{failure:?}");
    failure
}

fn timing_out() -> impl Future<Output = Result<()>> + Send {
    with_timeout(ms(10), |_| await_cancellation())
}

#[test]
fn an_uncaught_timeout_is_a_failure() {
    let failure = failure_of(|_| timing_out());
    assert!(failure.is_timeout());
    assert_eq!(failure.to_string(), "Timed out waiting for 10 ms");
}

#[derive(Debug, thiserror::Error)]
#[error("the fetch failed")]
struct FetchFailed(#[source] Exception);

#[test]
fn an_error_that_wraps_a_timeout_stays_that_error() {
    let failure = failure_of(async |_| Ok(timing_out().await.map_err(FetchFailed)?));
    assert!(failure.is::<FetchFailed>() && failure.is_timeout());
    assert_eq!(failure.to_string(), "the fetch failed");
}

#[test]
fn an_error_that_wraps_a_childs_failure_takes_its_place() {
    let failure = failure_of(async |scope| {
        Ok(scope.spawn(async |_| fail("boom")).await.map_err(FetchFailed)?)
    });
    assert_eq!(without_locations(&failure), "Failure: the fetch failed\n  caused by Failure: boom");
}

#[test]
fn each_level_can_add_its_own_context() {
    let failure = failure_of(async |scope| {
        let middle = scope.spawn(async |scope| {
            Ok(scope.spawn(async |_| fail("boom")).await.context("middle")?)
        });
        Ok(middle.await.context("outer")?)
    });
    assert_eq!(format!("{:#}", anyhow::Error::from(failure)), "outer: middle: boom");
}

#[test]
fn somebody_elses_cancellation_is_a_failure_with_that_as_its_cause() {
    let (other, reason) = (CompletableDeferred::<()>::new(), Exception::cancellation("stop"));
    other.cancel_with(reason.clone());
    let (awaited, checked) = (other.clone(), other);
    assert_eq!(failure_of(|_| awaited.into_future()).cause(), Some(&reason));
    assert_eq!(failure_of(async move |_| checked.ensure_active()).cause(), Some(&reason));
}

#[test]
fn a_dropped_continuation_is_a_failure() {
    let failure = failure_of(|_| suspend_cancellable(|_dropped| || ()));
    assert_eq!(failure.to_string(), "The continuation was dropped");
}

#[test]
fn a_launch_in_a_scope_that_has_completed_is_reported_before_the_builder_returns() {
    let log = Log::default();
    let finished = run_blocking(async |scope| Ok(scope)).unwrap();
    let late = finished.with(log.handler()).launch(async |_| unreachable!("it never runs"));
    assert_eq!(late.phase(), Phase::Cancelled);
    assert_eq!(
        log.take(),
        ["Failure: launch came too late: its scope or parent job has completed"]
    );
}

#[test]
fn what_somebody_did_cancel_stays_quiet() {
    let (result, reports) = run_reporting(async |scope| {
        let first = scope.spawn(|_| await_cancellation::<()>());
        let second = scope.launch(|_| first.into_future());
        let closed = Scope::new(Context::new());
        closed.cancel();
        let late = closed.launch(async |_| Ok(()));
        yield_now().await?;
        scope.job().unwrap().cancel_children();
        join_all([&second, &late]).await?;
        Ok([second, late].map(|job| job.exception().unwrap().is_cancellation()))
    });
    assert_eq!((result, reports), (Ok([true; 2]), vec![]));
}
