//! The mutex and the semaphore: `LOCK-1`, `LOCK-2` and `LOCK-4`.

use std::sync::Arc;
use std::thread;

use futures_util::FutureExt;
use jobtree::sync::{Mutex, Semaphore};
use jobtree::*;

use crate::support::*;

#[test]
fn waiters_are_served_in_order_and_a_try_does_not_overtake_them() {
    let order = VirtualTime::new().run(async |_| {
        let order = Arc::new(Mutex::new(Vec::new()));
        coroutine_scope(async |scope| {
            let held = order.lock().await?;
            let wait = |name| {
                let order = order.clone();
                scope.launch(async move |_| order.lock().await.map(|mut it| it.push(name)))
            };
            let waiters = ["a", "b", "c", "d"].map(wait);
            yield_now().await?;
            waiters[1].cancel();
            drop(held);
            assert!(order.try_lock().is_none() && order.is_locked());
            Ok(())
        })
        .await?;
        Ok(order.try_lock().unwrap().clone())
    });
    assert_eq!(order.unwrap(), ["a", "c", "d"]);
}

#[test]
fn a_waiter_that_is_cancelled_after_it_was_served_passes_its_permit_on() {
    let result = VirtualTime::new().run(async |scope| {
        let permits = Arc::new(Semaphore::new(0));
        let [first, second] = [(); 2].map(|()| {
            let permits = permits.clone();
            scope.spawn(async move |_| permits.acquire_owned().await)
        });
        yield_now().await?;
        permits.release()?;
        first.cancel();
        assert!(first.await.unwrap_err().is_cancellation());
        drop(second.await?);
        Ok(permits.available_permits())
    });
    assert_eq!(result, Ok(1));
}

#[test]
fn a_timeout_or_a_dropped_future_keeps_no_permit() {
    let permits = Semaphore::new(1);
    let held = permits.try_acquire().unwrap();
    let timed = async |_| with_timeout_or_none(ms(5), |_| permits.acquire()).await;
    assert!(VirtualTime::new().run(timed).unwrap().is_none());

    let [mut served, mut next] = [(); 2].map(|()| Box::pin(permits.acquire()));
    assert!((&mut served).now_or_never().is_none() && (&mut next).now_or_never().is_none());
    drop(held);
    assert!((&mut next).now_or_never().is_none());
    drop(served);
    drop(next.now_or_never().unwrap().unwrap());
    assert_eq!(permits.available_permits(), 1);
}

#[test]
fn waiters_can_leave_from_any_part_of_the_queue_in_any_order() {
    for leavers in [[3, 2, 1], [1, 2, 3], [2, 3, 0], [0, 1, 2], [1, 3, 0]] {
        let permits = Semaphore::new(0);
        let wait = || {
            let mut waiter = Box::pin(permits.acquire());
            assert!((&mut waiter).now_or_never().is_none());
            Some(waiter)
        };
        let mut waiters = Vec::from_iter((0..4).map(|_| wait()));
        for leaver in leavers {
            waiters[leaver] = None;
        }
        waiters.push(wait());
        for waiter in waiters.into_iter().flatten() {
            permits.release().unwrap();
            waiter.now_or_never().unwrap().unwrap().forget();
        }
        assert_eq!(permits.available_permits(), 0);
    }
}

#[test]
fn a_free_lock_ignores_a_cancellation_and_a_held_one_does_not() {
    let mutex = Mutex::new(());
    let results = VirtualTime::new().run(async |scope| {
        scope.cancel();
        let first = mutex.lock().await;
        Ok((first.is_ok(), mutex.lock().await.is_err_and(|it| it.is_cancellation())))
    });
    assert_eq!(results, Ok((true, true)));
    assert!(!mutex.is_locked());
}

#[test]
fn a_release_past_the_limit_fails_and_changes_nothing() {
    let permits = Semaphore::with_limit(1, 2);
    assert_eq!(permits.release(), Ok(()));
    assert_eq!(message(permits.release()), "the semaphore already has its limit of 2 free permits");
    permits.try_acquire().unwrap().forget();
    assert_eq!(permits.available_permits(), 1);
}

#[test]
fn a_panic_under_the_lock_frees_it() {
    let mutex = Mutex::new(1);
    let result: Result<()> = run_blocking(async |_| {
        let _held = mutex.lock().await?;
        panic!("under the lock")
    });
    assert_eq!(message(result), "under the lock");
    assert_eq!(format!("{mutex:?}"), "Mutex(1)");
}

#[test]
fn a_forgotten_waiter_is_freed_with_its_semaphore() {
    let permits = Semaphore::new(0);
    let (log, mut waiter) = (Log::default(), Box::pin(permits.acquire()));
    struct Logged(#[expect(dead_code, reason = "it is only dropped")] OnDrop);
    impl std::task::Wake for Logged {
        fn wake(self: Arc<Self>) {}
    }
    let waker = Arc::new(Logged(log.on_drop("waker"))).into();
    assert!(waiter.as_mut().poll(&mut std::task::Context::from_waker(&waker)).is_pending());
    drop(waker);
    std::mem::forget(waiter);
    drop(permits);
    assert_eq!(log.take(), ["waker"]);
}

#[test]
fn coroutines_tokio_tasks_and_threads_share_one_static_mutex() {
    static TOTAL: Mutex<u32> = Mutex::new(0);
    const EACH: u32 = 3_000;
    async fn add() -> Result<()> {
        for _ in 0..EACH {
            let mut total = TOTAL.lock().await?;
            let before = *total;
            yield_now().await?;
            *total = before + 1;
        }
        Ok(())
    }
    with_watchdog(|| {
        let runtime = ::tokio::runtime::Builder::new_multi_thread().build().unwrap();
        let tasks = [(); 2].map(|()| runtime.spawn(add()));
        let plain = thread::spawn(|| (0..EACH).for_each(|_| *TOTAL.blocking_lock().unwrap() += 1));
        let launch = async |scope: Scope| Ok([(); 2].map(|()| scope.launch(|_| add())));
        run_blocking_with(Dispatcher::default(), launch).unwrap();
        tasks.into_iter().for_each(|task| runtime.block_on(task).unwrap().unwrap());
        plain.join().unwrap();
    });
    assert_eq!(*TOTAL.try_lock().unwrap(), 5 * EACH);
}
