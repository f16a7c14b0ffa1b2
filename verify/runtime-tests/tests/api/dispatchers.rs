//! Dispatchers, their views and their shutdown, on real threads: `DISP-6`, `DISP-7`, `DISP-8` and `RUST-6`.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use crate::support::*;
use jobtree::*;

fn thread_name() -> String {
    thread::current().name().unwrap_or_default().to_owned()
}

#[test]
fn a_view_of_an_event_loop_shares_its_queue() {
    let log = Log::default();
    run_blocking(async |scope| {
        let own = scope.context().get::<Dispatcher>().unwrap().clone();
        let view = own.limited_parallelism(1);
        for (number, dispatcher) in [view.clone(), own, view].into_iter().enumerate() {
            let log = log.clone();
            scope.with(dispatcher).launch(async move |_| {
                log.add(number);
                Ok(())
            });
        }
        Ok(())
    })
    .unwrap();
    assert_eq!(log.take(), ["0", "1", "2"]);
    assert_eq!(Dispatcher::main().limited_parallelism(1), Dispatcher::main());
}

#[test]
fn with_context_goes_to_each_dispatcher_and_comes_back() {
    with_watchdog(|| {
        let home = thread::current().id();
        let single = Dispatcher::single_thread("single").unwrap();
        let places = [
            (Dispatcher::default(), "jobtree-worker-"),
            (Dispatcher::io(), "jobtree-worker-"),
            (single.limited_parallelism(1), "single"),
            (single, "single"),
        ];
        run_blocking(async |_| {
            for (dispatcher, prefix) in places {
                let names = with_context(dispatcher, async |_| {
                    let before = thread_name();
                    delay(ms(1)).await?;
                    yield_now().await?;
                    Ok([before, thread_name()])
                });
                let names = names.await?;
                assert!(names.iter().all(|name| name.starts_with(prefix)), "{names:?}");
                assert_eq!(thread::current().id(), home);
            }
            Ok(())
        })
        .unwrap();
    });
}

/// Runs `2 * limit` tasks that can end only in groups of `limit`, and returns the most that ran at once.
fn peak_parallelism(dispatcher: Dispatcher, limit: usize) -> usize {
    let shared = Arc::new((Barrier::new(limit), AtomicUsize::new(0), AtomicUsize::new(0)));
    let result = run_blocking(async |scope| {
        for _ in 0..2 * limit {
            let shared = shared.clone();
            scope.with(&dispatcher).launch(async move |_| {
                let (barrier, running, peak) = &*shared;
                peak.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
                barrier.wait();
                // Leaves time for one too many to show up.
                thread::sleep(ms(20));
                running.fetch_sub(1, SeqCst);
                Ok(())
            });
        }
        Ok(())
    });
    result.map(|()| shared.2.load(SeqCst)).unwrap()
}

#[test]
fn each_dispatcher_reaches_its_limit_and_keeps_to_it() {
    with_watchdog(|| {
        let io_limit = thread::available_parallelism().unwrap().get().max(64);
        let pool = ThreadPool::builder().core_size(3).max_size(5).build();
        for (dispatcher, limit) in [
            (Dispatcher::io(), io_limit),
            (Dispatcher::io().limited_parallelism(io_limit + 6), io_limit + 6),
            (pool.dispatcher(), 3),
            (pool.blocking_dispatcher(), 5),
            (pool.dispatcher().limited_parallelism(2), 2),
            (pool.dispatcher().limited_parallelism(2).limited_parallelism(9), 2),
            (pool.dispatcher().limited_parallelism(2).limited_parallelism(1), 1),
        ] {
            assert_eq!(peak_parallelism(dispatcher.clone(), limit), limit, "{dispatcher:?}");
        }
    });
}

#[test]
fn a_view_of_one_keeps_its_order_and_is_no_lock() {
    with_watchdog(|| {
        let order = Arc::new(Mutex::new(Vec::new()));
        let seen = order.clone();
        let result =
            run_blocking_with(Dispatcher::default().limited_parallelism(1), async |scope| {
                let seen = seen;
                for index in 0..100 {
                    let seen = seen.clone();
                    scope.launch(async move |_| {
                        seen.lock().unwrap().push(index);
                        yield_now().await?;
                        seen.lock().unwrap().push(100 + index);
                        Ok(())
                    });
                }
                Ok(())
            });
        assert_eq!((result, order.lock().unwrap().clone()), (Ok(()), (0..200).collect()));
    });
}

#[test]
fn a_limit_of_zero_or_on_unconfined_is_refused() {
    let zero = Exception::catch(|| Dispatcher::default().limited_parallelism(0));
    assert_eq!(message(zero), "the limit of a dispatcher's parallelism must be at least 1");
    let unconfined = Exception::catch(|| Dispatcher::unconfined().limited_parallelism(1));
    assert_eq!(message(unconfined), "Unconfined has no parallelism to limit");
}

#[test]
fn a_thread_name_with_a_nul_is_refused_on_both_clocks() {
    let refusal = || Dispatcher::single_thread("a\0b").unwrap_err().to_string();
    assert_eq!(refusal(), r#"the thread name "a\0b" must not contain a NUL"#);
    assert_eq!(VirtualTime::new().run(async |_| Ok(refusal())), Ok(refusal()));
}

#[test]
fn a_rejected_coroutine_is_cancelled_and_cleans_up_on_io() {
    with_watchdog(|| {
        let rejects = Dispatcher::from_executor("rejects", Err);
        for dispatcher in [rejects.limited_parallelism(1), rejects] {
            let log = Log::default();
            let result = run_blocking(async |scope| {
                for _ in 0..40 {
                    let log = log.clone();
                    scope.with(&dispatcher).start(Start::Undispatched).launch(async move |_| {
                        let thrown = message(yield_now().await);
                        log.add(format!("{thrown}, {}", &thread_name()[..14]));
                        Ok(())
                    });
                }
                Ok(())
            });
            assert_eq!(result, Ok(()));
            assert_eq!(log.take(), ["The task was rejected, jobtree-worker"; 40]);
        }
    });
}

#[test]
fn a_dispatcher_that_panics_fails_the_coroutine_and_the_builder() {
    let broken = Dispatcher::from_executor("broken", |_| Exception::msg("no room").raise());
    for dispatcher in [broken.limited_parallelism(1), broken] {
        let scope = Scope::new(dispatcher + Log::default().handler());
        let thrown = Exception::catch(|| scope.launch(async |_| Ok(()))).unwrap_err();
        assert_eq!(thrown.to_string(), "no room");
        assert_eq!(scope.job().unwrap().phase(), Phase::Cancelled);
        assert_eq!(scope.job().unwrap().exception(), Some(thrown));
    }
}

#[test]
fn shutting_a_pool_down_abandons_its_coroutines_and_strands_no_parent() {
    with_watchdog(|| {
        let (pool, log) = (ThreadPool::builder().core_size(1).build(), Log::default());
        let result = run_blocking(async |scope| {
            for dispatcher in [pool.dispatcher(), pool.dispatcher().limited_parallelism(1)] {
                let held = log.on_drop("dropped");
                scope.with(dispatcher).launch(async move |_| {
                    let _held = held;
                    loop {
                        yield_now().await?;
                    }
                });
            }
            pool.shutdown_and_wait();
            with_context(pool.blocking_dispatcher(), async |_| Ok(())).await
        });
        assert_eq!(message(result), "The task was dropped unrun");
        assert_eq!((log.take(), pool.threads()), (vec!["dropped".into(); 2], 0));
    });
}

#[test]
fn a_yield_does_not_wait_ever_longer_beside_a_chain_of_launches() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    const LINKS: usize = 100_000;
    static RUN: AtomicUsize = AtomicUsize::new(0);
    fn launch_next(scope: Scope) {
        scope.clone().launch(async move |_| {
            if RUN.fetch_add(1, Relaxed) < LINKS {
                launch_next(scope);
            }
            Ok(())
        });
    }
    let pool = ThreadPool::builder().core_size(1).build();
    let longest_wait = run_blocking_with(pool.dispatcher(), async |scope| {
        launch_next(scope);
        let mut longest = 0;
        while let before @ ..LINKS = RUN.load(Relaxed) {
            yield_now().await?;
            longest = longest.max(RUN.load(Relaxed) - before);
        }
        Ok(longest)
    });
    // 256 pops (`QUEUE-2`), and the searches between them that begin at the bottom (`SCHED-4`).
    assert!((256..300).contains(&longest_wait.clone().unwrap()), "{longest_wait:?}");
}

#[test]
fn a_single_thread_ends_with_its_last_user() {
    thread_local! {
        static AT_EXIT: std::cell::Cell<Option<OnDrop>> = const { std::cell::Cell::new(None) };
    }
    let log = Log::default();
    let at_exit = log.on_drop("ended");
    let dispatcher = Dispatcher::single_thread("short-lived").unwrap();
    Scope::global().with(dispatcher).launch(async |_| {
        delay(ms(5)).await?;
        AT_EXIT.set(Some(at_exit));
        Ok(())
    });
    eventually("the thread ends", || log.take() == ["ended"]);
}

#[test]
fn a_coroutine_that_outlives_run_blocking_goes_on_in_the_timer_thread() {
    with_watchdog(|| {
        let gate = CompletableJob::new();
        let opened = gate.clone();
        let orphan = run_blocking(async |scope| {
            Ok(scope.with(NonCancellable).spawn(async move |_| {
                delay(ms(5)).await?;
                opened.join().await?;
                yield_now().await?;
                Ok(thread_name())
            }))
        });
        gate.complete();
        assert_eq!(run_blocking(async |_| orphan?.await).unwrap(), "jobtree-timer");
    });
}

#[test]
fn run_blocking_nests_even_inside_an_unconfined_loop() {
    with_watchdog(|| {
        let unconfined = Scope::new(Dispatcher::unconfined());
        let outer = unconfined.spawn(async |_| {
            run_blocking(async |scope| {
                scope.with(Dispatcher::unconfined()).spawn(async |_| Ok(7)).await
            })
        });
        assert_eq!(outer.result(), Some(Ok(7)));
    });
}

#[test]
fn a_yield_on_unconfined_does_not_suspend_if_no_other_task_waits() {
    let poll_yield = async |_| {
        let mut pause = std::pin::pin!(yield_now());
        Ok(std::future::poll_fn(|context| pause.as_mut().poll(context).is_ready().into()).await)
    };
    assert_eq!(run_blocking_with(Dispatcher::unconfined(), poll_yield), Ok(true));
    assert_eq!(run_blocking(poll_yield), Ok(false));
}
