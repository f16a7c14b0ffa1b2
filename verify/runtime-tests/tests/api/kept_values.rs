//! `RUST-9`: a value that was produced reaches its caller.

use std::sync::mpsc;
use std::time::Duration;

use crate::support::*;
use ::tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use jobtree::*;

#[test]
fn a_block_that_returns_after_its_deadline_keeps_its_value() {
    let late = async |_| {
        yield_now().await?;
        sleep_blocking(ms(100));
        Ok((7, is_active()))
    };
    let time = VirtualTime::new();
    assert_eq!(time.run(|_| with_timeout(ms(50), late)), Ok((7, false)));
    assert_eq!(time.run(|_| with_timeout_or_none(ms(50), late)), Ok(Some((7, false))));
}

/// What a coroutine got from `call`, which takes 100 ms, and from its next suspension. It is cancelled after 50.
fn cancelled_during<Fut>(call: impl FnOnce() -> Fut + Send + 'static) -> (Result<u8>, bool)
where
    Fut: Future<Output = Result<u8>> + Send,
{
    let (sender, got) = mpsc::channel();
    let result = VirtualTime::new().run(async |scope| {
        let caller = scope
            .launch(async move |_| Ok(sender.send((call().await, yield_now().await.is_err()))?));
        delay(ms(50)).await?;
        caller.cancel_and_join().await
    });
    result.unwrap();
    got.recv().unwrap()
}

#[test]
fn a_cancelled_caller_gets_the_value_of_any_scope_and_is_told_at_its_next_suspension() {
    let slow = async |_| non_cancellable(|_| delay(ms(100))).await.map(|()| 7);
    let with_slow_child = async move |scope: Scope| {
        scope.spawn(slow);
        Ok(7)
    };
    let kept = (Ok(7), true);
    assert_eq!(cancelled_during(move || with_context(Dispatcher::io(), slow)), kept);
    assert_eq!(cancelled_during(move || with_context(Name::new("same"), slow)), kept);
    assert_eq!(cancelled_during(move || coroutine_scope(with_slow_child)), kept);
    assert_eq!(cancelled_during(move || supervisor_scope(with_slow_child)), kept);
    assert_eq!(cancelled_during(move || non_cancellable(with_slow_child)), kept);
}

#[test]
fn an_awaiter_that_is_cancelled_before_its_turn_gets_the_values() {
    for awaits_all in [false, true] {
        let (time, input) = (VirtualTime::new(), CompletableDeferred::new());
        let awaited = input.clone();
        let awaiter = Scope::global().start(Start::Undispatched).spawn(async move |_| {
            if awaits_all { Ok(await_all::<u8>([awaited]).await?[0]) } else { awaited.await }
        });
        input.complete(7);
        awaiter.cancel();
        time.run_until_idle();
        assert_eq!((awaiter.result(), awaiter.phase()), (Some(Ok(7)), Phase::Cancelled));
    }
}

/// Gives `wait` an input that has its value, which is not `Clone`, and one that fails or is timed out.
fn with_one_value_of_two(wait: impl AsyncFn(Vec<Deferred<OnDrop>>, &Log)) -> [Vec<String>; 2] {
    [10, 90].map(|fails_at| {
        let log = Log::default();
        let value = log.on_drop("dropped");
        let block = async |scope: Scope| {
            let failing = async move |_| delay(ms(fails_at)).await.and(fail("boom"));
            wait(vec![scope.spawn(async |_| Ok(value)), scope.spawn(failing)], &log).await;
            Ok(())
        };
        drop(VirtualTime::new().run(|_| with_timeout(ms(50), block)));
        log.take()
    })
}

#[test]
fn await_all_that_throws_has_dropped_its_values_as_a_loop_of_awaits_would() {
    let at_once = async |inputs, log: &Log| log.add(await_all::<OnDrop>(inputs).await.is_err());
    assert_eq!(with_one_value_of_two(at_once), [["dropped", "true"]; 2]);
}

#[test]
fn a_caller_that_joins_first_keeps_each_value_after_a_failure_or_a_timeout() {
    let keeping = async |mut inputs: Vec<Deferred<OnDrop>>, log: &Log| {
        assert!(join_all(&inputs).await.is_err());
        let kept = inputs.remove(0).await;
        log.add(kept.is_ok());
    };
    assert_eq!(with_one_value_of_two(keeping), [["true", "dropped"]; 2]);
}

#[test]
fn await_all_that_throws_leaves_each_value_with_the_other_handles() {
    let inputs = [(); 2].map(|()| CompletableDeferred::new());
    inputs[0].complete(7);
    let time = VirtualTime::new();
    let all = |_| await_all::<u8>(inputs.clone());
    assert_eq!(time.run(|_| with_timeout_or_none(ms(50), all)), Ok(None));
    assert!(inputs[1].complete_exceptionally(Exception::msg("boom")));
    assert_eq!((message(time.run(all)), inputs[0].result()), ("boom".into(), Some(Ok(7))));
}

#[test]
fn a_timeout_waits_for_the_child_that_its_block_awaits() {
    let finishing = async |_| non_cancellable(|_| delay(ms(100))).await.map(|()| 7);
    let block = async |scope: Scope| scope.spawn(finishing).await;
    assert_eq!(VirtualTime::new().run(|_| with_timeout(ms(50), block)), Ok(7));
}

#[test]
fn a_unit_value_is_not_kept_if_a_timeout_cut_a_child_short() {
    let block = async |scope: Scope| {
        scope.launch(|_| delay(ms(100)));
        Ok(())
    };
    assert_eq!(VirtualTime::new().run(|_| with_timeout_or_none(ms(50), block)), Ok(None));
}

#[test]
fn a_late_launch_does_not_change_a_final_result() {
    let (sender, escaped) = mpsc::channel();
    let deferred = Scope::global().start(Start::Undispatched).spawn(async move |scope| {
        scope.cancel();
        Ok(sender.send(scope)?)
    });
    escaped.recv().unwrap().launch(async |_| Ok(()));
    assert_eq!(deferred.result(), Some(Ok(())));
}

#[test]
fn a_siblings_uncaught_timeout_does_not_prolong_an_await() {
    let time = VirtualTime::new();
    let block = async |scope: Scope| {
        let (_stop, stopped) = ::tokio::sync::oneshot::channel::<()>();
        scope.launch(|_| with_timeout(ms(10), |_| await_cancellation()));
        scope.spawn(async |_| Ok(stopped.await.is_err())).await
    };
    assert!(time.run(|_| with_timeout(ms(5_000), block)).is_err());
    assert_eq!(time.elapsed(), ms(10));
}

#[test]
fn a_failure_still_wins_over_a_value() {
    let result = VirtualTime::new().run(async |scope| {
        scope.launch(async |_| fail("boom"));
        Ok(7)
    });
    assert_eq!(message(result), "boom");
}

/// Takes items with a timeout that is about as long as the gaps between them, until there are no more.
async fn poll_all(mut items: UnboundedReceiver<u32>, is_wrapped: bool) -> Result<Vec<u32>> {
    let mut taken = Vec::new();
    loop {
        let next = async |_| {
            if is_wrapped { cancellable(items.recv()).await } else { Ok(items.recv().await) }
        };
        match with_timeout_or_none(Duration::from_micros(20), next).await? {
            Some(Some(item)) => taken.push(item),
            Some(None) => return Ok(taken),
            None => {}
        }
    }
}

#[test]
fn a_consumer_that_polls_with_a_timeout_loses_no_item() {
    const ITEMS: u32 = 20_000;
    for is_wrapped in [true, false] {
        let (sender, items) = unbounded_channel();
        std::thread::spawn(move || {
            for item in 0..ITEMS {
                sender.send(item).unwrap();
                std::thread::sleep(Duration::from_micros(u64::from(item % 3)));
            }
        });
        let consume =
            move || run_blocking_with(Dispatcher::default(), move |_| poll_all(items, is_wrapped));
        let taken = with_watchdog(consume).unwrap();
        assert!(taken.iter().copied().eq(0..ITEMS), "{} items arrived", taken.len());
    }
}

#[test]
fn a_unit_value_is_not_kept_if_a_child_came_after_the_timeout() {
    let block = async |scope: Scope| {
        drop(delay(ms(100)).await);
        scope.launch(async |_| Ok(()));
        Ok(())
    };
    assert_eq!(VirtualTime::new().run(|_| with_timeout_or_none(ms(50), block)), Ok(None));
}
