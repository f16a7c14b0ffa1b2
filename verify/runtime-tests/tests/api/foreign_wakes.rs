//! `RUST-5` and `RUST-6`: a waker may hold a lock, even if the coroutine's dispatcher has ended.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::support::*;
use jobtree::*;

/// Wakes a coroutine of `dispatcher` under a lock that its body and its handler take as they end.
fn wake_under_lock(dispatcher: Dispatcher, end_dispatcher: impl FnOnce()) -> String {
    let waiter = Arc::new(Mutex::new(None::<Waker>));
    let (for_body, for_drop, for_handler) = (waiter.clone(), waiter.clone(), waiter.clone());
    let unregister = OnDrop(Some(Box::new(move || drop(for_drop.lock()))));
    let job = Scope::global().with(dispatcher).start(Start::Undispatched).spawn(async move |_| {
        let _unregister = unregister;
        let register = poll_fn(|context| {
            *for_body.lock().unwrap() = Some(context.waker().clone());
            Poll::<()>::Pending
        });
        let wait = |kept: Continuation<()>| move || drop((for_handler.lock(), kept));
        ::tokio::select! {
            biased;
            () = register => Ok(()),
            result = suspend_cancellable(wait) => result,
        }
    });
    end_dispatcher();
    let mut locked = waiter.lock().unwrap();
    locked.take().unwrap().wake();
    drop(locked);
    message(run_blocking(async |_| job.await))
}

#[test]
fn after_a_shutdown_the_body_is_dropped_elsewhere() {
    with_watchdog(|| {
        let views: [fn(&ThreadPool) -> Dispatcher; 3] =
            [ThreadPool::dispatcher, ThreadPool::blocking_dispatcher, |pool| {
                pool.dispatcher().limited_parallelism(1)
            }];
        for view in views {
            let pool = ThreadPool::builder().build();
            assert_eq!(
                wake_under_lock(view(&pool), || pool.shutdown()),
                "The task was dropped unrun"
            );
        }
        let ended_time = VirtualTime::new().dispatcher();
        assert_eq!(wake_under_lock(ended_time, || ()), "The task was dropped unrun");
    });
}

#[test]
fn after_an_executor_refuses_the_task_the_body_is_dropped_elsewhere() {
    let cases = || {
        let drops = Dispatcher::from_executor("drops", |task| Ok(()).inspect(|()| drop(task)));
        assert_eq!(wake_under_lock(drops, || ()), "The task was dropped unrun");
        let rejects = Dispatcher::from_executor("rejects", Err);
        assert_eq!(wake_under_lock(rejects, || ()), "The task was rejected");
        let panics = Dispatcher::from_executor("panics", |_| Exception::msg("no room").raise());
        assert_eq!(wake_under_lock(panics, || ()), "no room");
    };
    with_watchdog(cases);
    with_watchdog(move || {
        let _time = VirtualTime::new();
        cases();
    });
}
