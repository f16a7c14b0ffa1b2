//! `RUST-5`: futures and wakers that know nothing of jobs.

use std::future::{pending, poll_fn, ready};
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Poll, Waker};

use crate::support::*;
use jobtree::*;

#[test]
fn a_foreign_wake_never_polls_the_body_in_place() {
    with_watchdog(|| {
        let slot: Arc<Mutex<Option<Waker>>> = Arc::default();
        let (shared, mut polls) = (slot.clone(), 0);
        let needs_the_lock = poll_fn(move |context| {
            *shared.lock().unwrap() = Some(context.waker().clone());
            polls += 1;
            let name = std::thread::current().name().map(str::to_owned);
            if polls == 1 { Poll::Pending } else { Poll::Ready(Ok(name)) }
        });
        let deferred = Scope::global().with(Dispatcher::unconfined()).spawn(|_| needs_the_lock);
        let mut locked = slot.lock().unwrap();
        locked.take().unwrap().wake();
        drop(locked);
        let name = run_blocking(async |_| deferred.await).unwrap().unwrap();
        assert!(name.starts_with("jobtree-worker-"), "{name}");
    });
}

#[test]
fn wakes_during_a_poll_give_one_more_poll_and_later_ones_give_none() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let (wakers, received) = mpsc::channel();
    let (log_too, mut polls) = (log.clone(), 0);
    let job = Scope::global().launch(move |_| {
        poll_fn(move |context| {
            polls += 1;
            log_too.add(polls);
            wakers.send(context.waker().clone()).unwrap();
            if polls == 1 {
                (0..3).for_each(|_| context.waker().wake_by_ref());
            }
            if polls == 3 { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
    });
    for expected in [&["1", "2"][..], &["3"], &[]] {
        time.run_until_idle();
        assert_eq!(log.take(), expected);
        received.recv().unwrap().wake();
    }
    assert_eq!(job.phase(), Phase::Completed);
}

#[test]
fn one_cancel_ends_every_suspension_of_a_body() {
    let time = VirtualTime::new();
    let result = time.run(async |scope| {
        let never = CompletableDeferred::<u8>::new();
        let (log, waiter) = (Log::default(), never.clone());
        let log_too = log.clone();
        let job = scope.launch(async move |_| {
            let (a, b, c) =
                ::tokio::join!(delay(ms(50)), waiter.join(), cancellable(pending::<()>()));
            [a, b, c].into_iter().for_each(|result| log_too.add(message(result)));
            Ok(())
        });
        delay(ms(1)).await?;
        job.cancel_with(Exception::cancellation("stop"));
        job.join().await?;
        Ok((log.take(), never.is_active()))
    });
    assert_eq!((result, time.elapsed()), (Ok((vec!["stop".into(); 3], true)), ms(1)));
}

#[test]
fn scopes_side_by_side_in_one_body_each_have_their_own_job() {
    let time = VirtualTime::new();
    let wait = |limit| with_timeout_or_none(ms(limit), async |_| delay(ms(20)).await);
    let results = time.run(async |_| Ok(::tokio::join!(wait(10), wait(30))));
    assert_eq!((results, time.elapsed()), (Ok((Ok(None), Ok(Some(())))), ms(20)));
}

#[test]
fn cancellable_drops_its_future_and_a_bare_await_does_not() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let stuck = |line| {
        let held = log.on_drop(line);
        async move { (pending::<()>().await, held).0 }
    };
    let (wrapped, bare) = (stuck("wrapped"), stuck("bare"));
    let scope = Scope::new(Context::new());
    let wrapped = scope.launch(async |_| cancellable(wrapped).await);
    let bare = scope.launch(async |_| {
        bare.await;
        Ok(())
    });
    time.run_until_idle();
    scope.cancel();
    time.run_until_idle();
    assert_eq!(log.take(), ["wrapped"]);
    assert_eq!((wrapped.phase(), bare.phase()), (Phase::Cancelled, Phase::Cancelling));
}

#[test]
fn cancellable_does_not_poll_for_a_cancelled_caller() {
    let mut results = Vec::new();
    let root = run_blocking(async |scope| {
        results.push(cancellable(ready(1)).await.ok());
        scope.cancel();
        results.push(cancellable(ready(2)).await.ok());
        Ok(())
    });
    assert_eq!(root, Ok(()));
    assert_eq!(results, [Some(1), None]);
}

#[test]
fn a_foreign_wake_whose_task_is_refused_polls_no_unconfined_child() {
    let refusals: [fn(Runnable) -> Result<(), Runnable>; 2] = [Err, |_dropped| Ok(())];
    for refuse in refusals {
        let (time, log) = (VirtualTime::new(), Log::default());
        let ((wakers, received), log_too) = (mpsc::channel(), log.clone());
        let parent = Scope::new(Dispatcher::from_executor("closed", refuse));
        let parent = parent.start(Start::Undispatched).launch(async move |scope| {
            scope.with(Dispatcher::unconfined()).launch(async move |_| {
                await_cancellation::<()>().await.inspect_err(|_| log_too.add("the child ran"))
            });
            cancellable(poll_fn(|context| {
                wakers.send(context.waker().clone()).unwrap();
                Poll::Pending
            }))
            .await
        });
        received.recv().unwrap().wake();
        log.add("the wake returned");
        time.run_until_idle();
        assert_eq!(log.take(), ["the wake returned", "the child ran"]);
        assert_eq!(parent.phase(), Phase::Cancelled);
    }
}

#[test]
fn a_wait_that_outlives_its_coroutine_throws_the_cancellation_that_ended_it() {
    let (sender, escaped) = mpsc::channel();
    let job = Scope::global().with(Dispatcher::unconfined()).spawn(async move |_| {
        let mut wait = Box::pin(await_cancellation::<()>());
        let _ = poll_fn(|context| Poll::Ready(wait.as_mut().poll(context))).await;
        sender.send(wait).unwrap();
        await_cancellation::<()>().await.or_else(|_| fail("clean-up"))
    });
    let reason = Exception::cancellation("stop");
    job.cancel_with(reason.clone());
    assert_eq!(message(job.result().unwrap()), "clean-up");
    assert_eq!(run_blocking(|_| escaped.recv().unwrap()), Err(reason));
}
