//! `RUST-12`: a timeout ends its block even if that waits on a future which ignores cancellation.

use std::future::{pending, poll_fn};
use std::sync::{Arc, Barrier, mpsc};
use std::task::{self, Wake, Waker};
use std::thread;

use crate::support::*;
use futures_util::FutureExt;
use futures_util::stream::{FuturesUnordered, StreamExt};
use jobtree::*;

async fn stuck(log: Log) -> Result<()> {
    let _local = log.on_drop("dropped");
    pending().await
}

#[test]
fn whatever_waits_only_on_foreign_futures_beneath_a_timeout_is_dropped() {
    for place in ["block", "child", "inner scope", "other dispatcher", "after clean-up"] {
        let (time, log) = (VirtualTime::new(), Log::default());
        let stuck = stuck(log.clone());
        let block = async |scope: Scope| match place {
            "block" => stuck.await,
            "child" => scope.launch(|_| stuck).join().await,
            "inner scope" => coroutine_scope(|_| stuck).await,
            "other dispatcher" => with_context(Dispatcher::io(), |_| stuck).await,
            _ => {
                drop(await_cancellation::<()>().await);
                stuck.await
            }
        };
        let result = time.run(|_| with_timeout_or_none(ms(50), block));
        assert_eq!(
            (result, time.elapsed(), log.take()),
            (Ok(None), ms(50), vec!["dropped".into()]),
            "{place}"
        );
    }
}

#[test]
fn a_block_that_waits_on_the_library_is_told_and_can_clean_up() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let block =
        async |_| delay(ms(100)).await.inspect_err(|thrown| log.add(thrown.is_cancellation()));
    assert!(time.run(|_| with_timeout(ms(50), block)).unwrap_err().is_timeout());
    assert_eq!(log.take(), ["true"]);
}

#[test]
fn non_cancellable_shields_a_foreign_wait() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let (sender, reply) = ::tokio::sync::oneshot::channel();
    Scope::global().launch(async |_| delay(ms(80)).await.map(|()| sender.send("flushed").unwrap()));
    let block = async |_| {
        log.add(non_cancellable(async |_| Ok(reply.await?)).await?);
        stuck(log.clone()).await
    };
    assert_eq!(time.run(|_| with_timeout_or_none(ms(50), block)), Ok(None));
    assert_eq!((time.elapsed(), log.take()), (ms(80), vec!["flushed".into(), "dropped".into()]));
}

#[test]
fn a_real_timeout_ends_a_foreign_wait_on_any_executor() {
    with_watchdog(|| {
        let timed = || with_timeout_or_none(ms(5), |_| stuck(Log::default()));
        assert_eq!(run_blocking(|_| timed()), Ok(None));
        assert_eq!(run_blocking_with(Dispatcher::default(), move |_| timed()), Ok(None));
        let tokio = ::tokio::runtime::Builder::new_current_thread().build().unwrap();
        assert_eq!(tokio.block_on(timed()), Ok(None));
    });
}

/// A scope of each kind that takes this long, whether or not it is cancelled, and gives that time.
fn slow_scopes(time: u64) -> [futures_util::future::BoxFuture<'static, Result<u64>>; 4] {
    let work = move |_| non_cancellable(async move |_| delay(ms(time)).await.map(|()| time));
    let with_child = async move |scope: Scope| {
        scope.spawn(work);
        Ok(time)
    };
    [
        work(Scope::global()).boxed(),
        coroutine_scope(work).boxed(),
        coroutine_scope(with_child).boxed(),
        with_context(Dispatcher::io(), work).boxed(),
    ]
}

#[test]
fn scopes_that_are_polled_only_when_they_wake_still_give_their_values() {
    let time = VirtualTime::new();
    let all = FuturesUnordered::from_iter([80, 90].into_iter().flat_map(slow_scopes));
    let block = async |_| Ok(all.map(Result::unwrap).collect::<Vec<_>>().await);
    let result = time.run(|_| with_timeout(ms(50), block));
    assert_eq!(result, Ok([[80; 4], [90; 4]].concat()));
}

#[test]
fn a_scope_that_has_ended_and_is_no_longer_polled_holds_up_no_timeout() {
    for (work, ends) in [(10, 50), (80, 80)] {
        for kind in 2..4 {
            let time = VirtualTime::new();
            let mut scope = slow_scopes(work).into_iter().nth(kind).unwrap();
            let block = async |_| {
                assert!(futures_util::future::poll_immediate(&mut scope).await.is_none());
                stuck(Log::default()).await
            };
            assert_eq!(time.run(|_| with_timeout_or_none(ms(50), block)), Ok(None));
            assert_eq!(time.elapsed(), ms(ends), "kind {kind}");
        }
    }
}

#[test]
fn a_set_of_scopes_that_is_no_longer_polled_holds_up_no_timeout() {
    let time = VirtualTime::new();
    let elsewhere = |time| slow_scopes(time).into_iter().last().unwrap();
    let mut all = FuturesUnordered::from_iter([10, 80, 90].map(elsewhere));
    let block = async |_| all.next().await.unwrap().and(stuck(Log::default()).await);
    assert_eq!(
        (time.run(|_| with_timeout_or_none(ms(50), block)), time.elapsed()),
        (Ok(None), ms(90))
    );
}

#[test]
fn a_caller_goes_on_after_its_stuck_scope_on_any_dispatcher() {
    let block = async |_| {
        let inner = coroutine_scope(|_| stuck(Log::default()));
        Ok(FuturesUnordered::from_iter([inner]).next().await.unwrap().is_err())
    };
    for dispatcher in [Dispatcher::default(), Dispatcher::unconfined()] {
        let timed = move || run_blocking_with(&dispatcher, move |_| with_timeout(ms(1), block));
        assert!(with_watchdog(move || (0..100).all(|_| timed() == Ok(true))));
    }
}

/// Stops whoever wakes `future` just before the wake, as the system may, for two rounds of `stop`.
fn with_late_wake<F>(stop: Arc<Barrier>, mut future: F) -> impl Future<Output = F::Output>
where
    F: Future + Unpin,
{
    struct Late(Arc<Barrier>, Waker);

    impl Wake for Late {
        fn wake(self: Arc<Self>) {
            self.0.wait();
            self.0.wait();
            self.1.wake_by_ref();
        }
    }

    poll_fn(move |context| {
        let late = Waker::from(Arc::new(Late(stop.clone(), context.waker().clone())));
        future.poll_unpin(&mut task::Context::from_waker(&late))
    })
}

#[test]
fn a_value_whose_wake_is_on_its_way_to_a_set_of_futures_outlives_the_timeout() {
    let outcome = |source| {
        let (time, log, stop) = (VirtualTime::new(), Log::default(), Arc::new(Barrier::new(2)));
        let ((sender, continuations), deferred) = (mpsc::channel(), CompletableDeferred::new());
        let (its_log, awaited) = (log.clone(), deferred.clone());
        let wait = match source {
            "await" => awaited.into_future().boxed(),
            "await_all" => await_all::<u8>([awaited]).map(|all| Ok(all?[0])).boxed(),
            _ => suspend_cancellable(move |continuation| {
                sender.send(continuation).unwrap();
                move || its_log.add("called off")
            })
            .boxed(),
        };
        let mut set = FuturesUnordered::from_iter([with_late_wake(stop.clone(), wait)]);
        let block = async move |_| set.next().await.unwrap();
        let timed = Scope::global().spawn(|_| with_timeout_or_none(ms(50), block));
        time.advance(ms(49));
        let continuation = continuations.try_recv();
        let giver = thread::spawn(move || match continuation {
            Ok(continuation) => continuation.resume(Ok(7)),
            Err(_) => deferred.complete(7),
        });
        stop.wait();
        time.advance(ms(1));
        stop.wait();
        assert!(giver.join().unwrap());
        time.run_until_idle();
        (timed.result(), log.take())
    };
    let outcomes = with_watchdog(move || ["continuation", "await", "await_all"].map(outcome));
    assert_eq!(outcomes, [(); 3].map(|()| (Some(Ok(Some(7))), vec![])));
}

#[test]
fn a_set_of_waits_that_is_no_longer_polled_holds_up_no_timeout() {
    let time = VirtualTime::new();
    let mut all = FuturesUnordered::from_iter([10, 20, 90].map(|time| delay(ms(time))));
    let block = async |_| all.next().await.unwrap().and(stuck(Log::default()).await);
    assert_eq!(
        (time.run(|_| with_timeout_or_none(ms(50), block)), time.elapsed()),
        (Ok(None), ms(50))
    );
}

#[test]
fn a_scope_that_is_dropped_in_the_timeouts_own_turn_holds_up_nothing() {
    let time = VirtualTime::new();
    let child = async |_| {
        ::tokio::select! { biased; _ = non_cancellable(|_| delay(ms(200))) => {}, _ = delay(ms(100)) => {} }
        stuck(Log::default()).await
    };
    let block = async |scope: Scope| scope.launch(child).join().await;
    assert_eq!(
        (time.run(|_| with_timeout_or_none(ms(50), block)), time.elapsed()),
        (Ok(None), ms(50))
    );
}

#[test]
fn a_scope_that_another_body_began_is_a_foreign_future() {
    let time = VirtualTime::new();
    let result = time.run(async |_| {
        let mut slow = coroutine_scope(|_| delay(ms(5_000))).boxed();
        assert!(futures_util::future::poll_immediate(&mut slow).await.is_none());
        with_timeout_or_none(ms(50), |_| &mut slow).await
    });
    assert_eq!((result, time.elapsed()), (Ok(None), ms(50)));
}

#[test]
fn a_timeout_whose_future_was_dropped_still_ends_its_children() {
    let time = VirtualTime::new();
    let timed =
        with_timeout(ms(50), async |scope| scope.launch(|_| stuck(Log::default())).join().await);
    let select = async |_| ::tokio::select! { biased; result = timed => result, result = delay(ms(10)) => result };
    assert_eq!((time.run(select), time.elapsed()), (Ok(()), ms(50)));
}

#[test]
fn a_timeout_keeps_what_its_block_has_suppressed() {
    let block = async |_| {
        delay(ms(9)).await.inspect_err(|it| it.add_suppressed(Exception::msg("rollback")))
    };
    let timeout = VirtualTime::new().run(|_| with_timeout(ms(1), block)).unwrap_err();
    assert_eq!(timeout.suppressed()[0].to_string(), "rollback");
}

#[test]
fn a_timeout_that_is_dropped_lets_go_of_its_waker() {
    struct Idle;

    impl Wake for Idle {
        fn wake(self: Arc<Self>) {}
    }

    let (_time, idle, mut kept) = (VirtualTime::new(), Arc::new(Idle), None);
    let mut timeout = Box::pin(with_timeout(ms(100), |scope| {
        kept = Some(scope);
        pending::<Result<()>>()
    }));
    let polled = timeout.as_mut().poll(&mut task::Context::from_waker(&idle.clone().into()));
    assert!(polled.is_pending() && Arc::strong_count(&idle) > 1);
    drop(timeout);
    assert_eq!((kept.is_some(), Arc::strong_count(&idle)), (true, 1));
}
