//! What dropping a handle, a future or a dispatcher does: `RUST-2`, `RUST-3`,
//! `RUST-4`, and the memory half of `RUST-7`.

use std::sync::mpsc;
use std::task::{self, Waker};

use crate::support::*;
use jobtree::*;

#[test]
fn dropping_a_handle_cancels_nothing() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let (scope, log_too) = (Scope::new(Context::new()), log.clone());
    drop(scope.spawn(async move |_| {
        log_too.add(delay(ms(1)).await.is_ok());
        Ok(())
    }));
    drop(scope);
    time.run_until_idle();
    assert_eq!(log.take(), ["true"]);
}

#[test]
fn an_unreachable_tree_drops_its_lazy_bodies_and_handlers_unrun() {
    let (scope, log) = (Scope::new(Context::new()), Log::default());
    let (body, handler, log_too) = (log.on_drop("body"), log.on_drop("handler"), log.clone());
    let lazy = scope.start(Start::Lazy).launch(async move |_| {
        drop(body);
        Ok(())
    });
    lazy.invoke_on_completion(move |_| {
        log_too.add("ran");
        drop(handler);
    });
    drop(lazy);
    assert_eq!(log.take(), [""; 0]);
    drop(scope);
    assert_eq!(log.take(), ["handler", "body"]);
}

#[test]
fn a_body_is_dropped_before_its_job_is_final() {
    let log = Log::default();
    for mode in [Start::Default, Start::Lazy, Start::Atomic, Start::Undispatched] {
        let time = VirtualTime::new();
        let (held, log_too) = (log.on_drop("body"), log.clone());
        let job = Scope::global().start(mode).launch(async move |_| {
            let _held = held;
            await_cancellation().await
        });
        job.invoke_on_completion(move |_| log_too.add("final"));
        job.cancel();
        time.run_until_idle();
        assert_eq!(log.take(), ["body", "final"], "{mode:?}");
    }
}

#[test]
fn a_living_parent_keeps_neither_a_result_nor_a_disposed_handler() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let scope = Scope::new(Context::new());
    let (result, handler) = (log.on_drop("result"), log.on_drop("handler"));
    scope.spawn(async |_| Ok(result));
    time.run_until_idle();
    let handle = scope.job().unwrap().invoke_on_completion(|_| drop(handler));
    handle.dispose();
    assert_eq!(log.take(), ["result", "handler"]);
    assert!(scope.is_active());
}

/// Starts a child whose clean-up takes 10 ms, and waits for ever or for that child.
async fn slow_to_stop(scope: Scope, log: Log, waits_itself: bool) -> Result<()> {
    let _block = log.on_drop("block dropped");
    scope.launch(async move |_| {
        log.add(message(await_cancellation::<()>().await));
        non_cancellable(async |_| delay(ms(10)).await).await
    });
    if waits_itself { await_cancellation().await } else { Ok(()) }
}

#[test]
fn dropping_a_scope_cancels_it_and_its_parent_still_waits() {
    for (waits_itself, elsewhere) in [(true, false), (false, false), (true, true), (false, true)] {
        let (time, log) = (VirtualTime::new(), Log::default());
        let result = time.run(async |_| {
            let context = if elsewhere { Dispatcher::io().into() } else { Context::new() };
            let log = log.clone();
            let scope = with_context(context, move |scope| slow_to_stop(scope, log, waits_itself));
            ::tokio::select! { biased; result = scope => result, result = delay(ms(1)) => result }
        });
        assert_eq!((result, time.elapsed()), (Ok(()), ms(11)));
        let mut lines = log.take();
        lines.sort();
        assert_eq!(lines, ["The scope's future was dropped", "block dropped"]);
    }
}

#[test]
fn forgetting_a_scope_leaves_its_parent_waiting() {
    let result = VirtualTime::new().run(async |_| {
        let mut scope = Box::pin(coroutine_scope(async |_| delay(ms(1)).await));
        assert!(scope.as_mut().poll(&mut task::Context::from_waker(Waker::noop())).is_pending());
        std::mem::forget(scope);
        Ok(())
    });
    let stalled = result.unwrap_err();
    let entries = stalled.downcast_ref::<Stalled>().unwrap().dump().entries();
    let kinds: Vec<JobKind> = entries.iter().map(|entry| entry.job.kind()).collect();
    assert_eq!(kinds, [JobKind::Blocking, JobKind::Scope]);
}

#[test]
fn the_end_of_virtual_time_abandons_tasks_and_delays() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let start = |line| {
        let held = log.on_drop(line);
        Scope::global().launch(async move |_| {
            let _held = held;
            delay(ms(10)).await
        })
    };
    let delayed = start("delayed");
    time.advance(ms(9));
    let queued = start("queued");
    drop(time);
    assert_eq!(log.take(), ["queued", "delayed"]);
    assert_eq!([delayed.phase(), queued.phase()], [Phase::Cancelled; 2]);
}

#[test]
fn the_destructor_of_an_abandoned_body_may_block_on_the_stopped_pool() {
    const QUEUED: usize = 10_000;
    with_watchdog(|| {
        let (pool, log) = (ThreadPool::builder().core_size(1).build(), Log::default());
        let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel());
        let scope = Scope::new(pool.dispatcher());
        scope.launch(async move |_| {
            started.send(())?;
            Ok(released.recv()?)
        });
        has_started.recv().unwrap();
        for _ in 0..QUEUED {
            let (stopped, log) = (pool.dispatcher(), log.clone());
            let held = OnDrop(Some(Box::new(move || {
                let refusal = run_blocking_with(stopped, async |_| Ok(())).unwrap_err();
                log.add(refusal.is_cancellation());
            })));
            scope.launch(async move |_| {
                drop(held);
                Ok(())
            });
        }
        pool.shutdown();
        release.send(()).unwrap();
        assert_eq!(log.take(), ["true"; QUEUED]);
    });
}

#[test]
fn a_long_chain_of_deferreds_is_dropped_on_a_small_stack() {
    #[expect(dead_code, reason = "its fields are there to be dropped")]
    struct Link(Option<Deferred<Link>>, OnDrop);
    let log = Log::default();
    let drops = log.clone();
    with_watchdog(move || {
        let scope = Scope::global();
        let link = |next, log: OnDrop| {
            scope.start(Start::Undispatched).spawn(async |_| Ok(Link(next, log)))
        };
        drop((0..100_000).fold(None, |next, _| Some(link(next, drops.on_drop("dropped")))));
    });
    assert_eq!(log.take().len(), 100_000);
}

#[test]
fn a_body_that_is_woken_as_its_clock_ends_is_dropped_on_the_clocks_thread() {
    struct TellsThread(mpsc::Sender<std::thread::ThreadId>);

    impl Drop for TellsThread {
        fn drop(&mut self) {
            self.0.send(std::thread::current().id()).unwrap();
        }
    }

    let (time, scope) = (VirtualTime::new(), Scope::global());
    let ((to_waker, wakers), (to_test, threads)) = (mpsc::channel(), mpsc::channel());
    scope.launch(async move |_| {
        let _guard = TellsThread(to_test);
        std::future::poll_fn(move |context| {
            to_waker.send(context.waker().clone()).unwrap();
            task::Poll::Pending
        })
        .await
    });
    time.run_until_idle();
    let waker: Waker = wakers.recv().unwrap();
    scope.with(Dispatcher::unconfined()).launch(async move |_| {
        drop(delay(ms(1)).await);
        waker.wake();
        Ok(())
    });
    drop(time);
    assert_eq!(threads.try_recv(), Ok(std::thread::current().id()));
}
