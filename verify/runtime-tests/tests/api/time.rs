//! Delays and timeouts, on the real clock and in virtual time.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::support::*;
use jobtree::*;

#[test]
fn a_real_delay_never_ends_early() {
    with_watchdog(|| {
        let single = Dispatcher::single_thread("single").unwrap();
        let dispatchers = [Dispatcher::default(), Dispatcher::unconfined(), single];
        for context in dispatchers.map(Context::from).into_iter().chain([Context::new()]) {
            let waited = run_blocking_with(context, async |scope| {
                // The timers' thread must be woken from this longer sleep.
                let sleeper = scope.launch(async |_| delay(Duration::from_secs(3600)).await);
                let start = now();
                delay(ms(10)).await?;
                delay(ms(10)).await?;
                sleeper.cancel();
                Ok(now() - start)
            });
            assert!(waited.unwrap() >= ms(20));
        }
    });
}

#[test]
fn a_timeout_reaches_a_body_that_holds_the_thread() {
    let result = with_watchdog(|| {
        run_blocking(async |_| {
            with_timeout(ms(5), async |_| {
                yield_now().await?;
                eventually("the timeout fires", || !is_active());
                ensure_active()
            })
            .await
        })
    });
    assert_eq!(message(result), "Timed out waiting for 5 ms");
}

#[test]
fn the_longest_times_do_not_overflow() {
    let never = async |_| with_timeout(Duration::MAX, async |_| delay(Duration::MAX).await).await;
    let real = run_blocking(async |_| with_timeout_or_none(ms(1), never).await);
    assert_eq!(real, Ok(None));
    let time = VirtualTime::new();
    assert!(time.run(never).unwrap_err().is::<Stalled>());
    assert_eq!(time.elapsed(), ms(0));
}

#[test]
fn advance_runs_what_is_due_and_no_more() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let (start, log_too) = (now(), log.clone());
    Scope::global().with(time.dispatcher()).launch(async move |_| {
        loop {
            delay(ms(10)).await?;
            log_too.add((now() - start).as_millis());
        }
    });
    time.advance(ms(25));
    assert_eq!((log.take(), time.elapsed()), (vec!["10".into(), "20".into()], ms(25)));
}

#[test]
fn a_virtual_sleep_holds_its_own_thread_and_no_other() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let result = time.run(async |scope| {
        let start = now();
        for (name, context) in [("here", Context::new()), ("pool", Dispatcher::io().into())] {
            let log = log.clone();
            scope.with(context).launch(async move |_| {
                delay(ms(10)).await?;
                log.add(format!("{name} {}", (now() - start).as_millis()));
                Ok(())
            });
        }
        yield_now().await?;
        sleep_blocking(ms(25));
        Ok(())
    });
    assert_eq!((result, log.take()), (Ok(()), vec!["pool 10".into(), "here 25".into()]));
}

#[test]
fn a_cancelled_timer_does_not_move_the_virtual_clock() {
    let time = VirtualTime::new();
    // With these still set, the cancelled timer is not swept away.
    for _ in 0..3 {
        Scope::global().launch(async |_| delay(ms(2)).await);
    }
    time.run(async |_| with_timeout(ms(500), async |_| delay(ms(1)).await).await).unwrap();
    time.run_until_idle();
    assert_eq!(time.elapsed(), ms(2));
}

#[test]
fn patience_lets_another_thread_end_a_stall() {
    let time = VirtualTime::new().with_patience(Duration::from_secs(120));
    let answer = CompletableDeferred::new();
    let sender = answer.clone();
    std::thread::spawn(move || (std::thread::sleep(ms(20)), sender.complete(7)));
    assert_eq!(time.run(async |_| answer.await), Ok(7));
}

/// The order in which three tasks run under this seed.
fn order(seed: u64, dispatcher: fn() -> Dispatcher) -> String {
    let (time, log) = (VirtualTime::shuffled(seed), Log::default());
    let scope = Scope::new(dispatcher());
    for line in ["a", "b", "c"] {
        let log = log.clone();
        scope.launch(async move |_| {
            log.add(line);
            Ok(())
        });
    }
    time.run_until_idle();
    log.take().concat()
}

#[test]
fn seeds_reach_every_order_of_a_pool_and_keep_that_of_a_queue() {
    let orders = |dispatcher| (0..100).map(|seed| order(seed, dispatcher)).collect::<BTreeSet<_>>();
    assert_eq!(orders(Dispatcher::default).len(), 6);
    for queue in [Dispatcher::main, || Dispatcher::io().limited_parallelism(1)] {
        assert_eq!(orders(queue), BTreeSet::from(["abc".to_owned()]));
    }
    assert!((0..20).all(|seed| order(seed, Dispatcher::io) == order(seed, Dispatcher::io)));
}

/// Users keep the seed of an order that failed.
#[test]
fn a_seed_keeps_its_order() {
    let orders = Vec::from_iter((0..8).map(|seed| order(seed, Dispatcher::default)));
    assert_eq!(orders.join(" "), "bac cba bac acb bac cab cba abc");
}

#[test]
fn a_due_delay_goes_on_before_a_task_that_is_queued_later() {
    let log = Log::default();
    let (first, second) = (log.clone(), log.clone());
    let result = run_blocking(async move |scope| {
        let undispatched = scope.start(Start::Undispatched);
        undispatched.launch(async move |_| delay(ms(1)).await.map(|()| first.add("delayed")));
        std::thread::sleep(ms(5));
        scope.launch(async move |_| {
            second.add("queued");
            Ok(())
        });
        Ok(())
    });
    assert_eq!((result, log.take()), (Ok(()), vec!["delayed".into(), "queued".into()]));
}
