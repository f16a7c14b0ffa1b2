//! `DISP-10`: if code that a timer has called blocks, the other timers still fire.

use std::sync::{Arc, Barrier};
use std::task::{self, Wake, Waker};
use std::thread;

use crate::support::*;
use jobtree::*;

/// `start` arranges for a timer to call [`Blocker::block`], which returns only once another has fired.
fn timers_fire_while_blocked<T>(start: impl FnOnce(Arc<Blocker>) -> T + Send + 'static) {
    with_watchdog(|| {
        let blocker = Arc::new(Blocker(Barrier::new(2)));
        let _kept = start(blocker.clone());
        blocker.0.wait();
        run_blocking_with(Dispatcher::default(), async |_| delay(ms(1)).await).unwrap();
        blocker.0.wait();
    });
}

struct Blocker(Barrier);

impl Blocker {
    fn block(&self) {
        self.0.wait();
        self.0.wait();
    }
}

impl Wake for Blocker {
    fn wake(self: Arc<Self>) {
        self.block();
    }
}

/// Returns from a delay that has really suspended.
async fn reach_timer_thread() -> Result<()> {
    while thread::current().name() != Some("jobtree-timer") {
        delay(ms(1)).await?;
    }
    Ok(())
}

#[test]
fn an_unconfined_coroutine_blocks() {
    timers_fire_while_blocked(|blocker| {
        let body = async move |_| reach_timer_thread().await.map(|()| blocker.block());
        Scope::new(Dispatcher::unconfined()).launch(body)
    });
}

#[test]
fn a_coroutine_that_has_outlived_run_blocking_blocks() {
    timers_fire_while_blocked(|blocker| {
        let body = async move |_| reach_timer_thread().await.map(|()| blocker.block());
        run_blocking(async |scope| Ok(scope.with(NonCancellable).launch(body)))
    });
}

#[test]
fn the_cancellation_action_of_a_timeout_blocks() {
    timers_fire_while_blocked(|blocker| {
        let wait = async |_| {
            let keep = |kept: Continuation<()>| move || drop((blocker.block(), kept));
            suspend_cancellable(keep).await
        };
        Scope::global().spawn(async |_| with_timeout_or_none(ms(50), wait).await)
    });
}

#[test]
fn a_foreign_waker_blocks() {
    timers_fire_while_blocked(|blocker| {
        let waker = Waker::from(blocker);
        loop {
            let mut wait = Box::pin(delay(ms(5)));
            if wait.as_mut().poll(&mut task::Context::from_waker(&waker)).is_pending() {
                return wait;
            }
        }
    });
}

#[test]
fn several_block_at_once() {
    with_watchdog(|| {
        let all_there = Arc::new(Barrier::new(5));
        let result = run_blocking(async |scope| {
            for all_there in std::iter::repeat_n(all_there, 5) {
                let body = async move |_| reach_timer_thread().await.map(|()| _ = all_there.wait());
                scope.with(Dispatcher::unconfined()).launch(body);
            }
            Ok(())
        });
        assert_eq!(result, Ok(()));
    });
}
