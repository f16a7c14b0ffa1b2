//! `run_blocking` inside a coroutine (`DISP-9`). Each case ends alike in real and in virtual time.

use std::cell::Cell;
use std::rc::Rc;
use std::thread;

use crate::support::*;
use jobtree::*;

fn on_both_clocks(test: fn()) {
    with_watchdog(test);
    with_watchdog(move || {
        let _time = VirtualTime::new();
        test();
    });
}

async fn seven_soon(_: Scope) -> Result<u8> {
    with_timeout(ms(60_000), async |_| delay(ms(1)).await).await?;
    Ok(7)
}

#[test]
fn a_nested_call_awaits_a_coroutine_of_the_outer_loop() {
    on_both_clocks(|| {
        let result = run_blocking(async |scope| {
            let outer = scope.spawn(seven_soon);
            run_blocking(async |_| outer.await)
        });
        assert_eq!(result, Ok(7));
    });
}

#[test]
fn a_nested_call_runs_in_the_context_of_the_outer_loop() {
    on_both_clocks(|| {
        let nested = async |scope: Scope| run_blocking_with(scope.context(), seven_soon);
        assert_eq!(run_blocking(nested), Ok(7));
    });
}

#[test]
fn a_nested_call_shares_the_order_of_the_outer_loop_and_leaves_it_the_rest() {
    on_both_clocks(|| {
        let log = Log::default();
        let note = |scope: &Scope, line| {
            let log = log.clone();
            scope.launch(async move |_| {
                log.add(line);
                Ok(())
            });
        };
        let result = run_blocking(async |outer| {
            note(&outer, "before");
            run_blocking(async |_| {
                log.add("inner");
                yield_now().await?;
                log.add("resumed");
                note(&outer, "queued meanwhile");
                Ok(())
            })?;
            log.add("returned");
            Ok(())
        });
        assert_eq!(result, Ok(()));
        assert_eq!(log.take(), ["inner", "before", "resumed", "returned", "queued meanwhile"]);
    });
}

/// One coroutine blocks on `work`, and a later one blocks on the first.
async fn one_call_waits_for_another<Fut>(scope: Scope, work: fn(Scope) -> Fut) -> Result<u8>
where
    Fut: Future<Output = Result<u8>> + 'static,
{
    let first = scope.spawn(async move |_| run_blocking(work));
    scope.spawn(async |_| run_blocking(|_| first.into_future())).await
}

#[test]
fn a_call_that_never_suspends_is_not_held_up_by_a_later_one() {
    on_both_clocks(|| {
        let seven_now = |_| async { Ok(7) };
        assert_eq!(run_blocking(|scope| one_call_waits_for_another(scope, seven_now)), Ok(7));
    });
}

#[test]
fn a_single_thread_runs_no_other_task_inside_a_nested_call() {
    on_both_clocks(|| {
        let single = Dispatcher::single_thread("single").unwrap();
        assert_eq!(
            run_blocking_with(single, |scope| one_call_waits_for_another(scope, seven_soon)),
            Ok(7)
        );
    });
}

#[test]
fn a_closing_loop_hands_on_a_due_timer_however_many_others_are_cancelled() {
    let detached = with_watchdog(|| {
        run_blocking(async |scope| {
            let detached = scope.with(NonCancellable).spawn(|_| delay(ms(20)));
            scope.with(NonCancellable).launch(async |_| {
                let mut delays: Vec<_> = (0..300).map(|_| Box::pin(delay(ms(3_600_000)))).collect();
                for wait in &mut delays {
                    assert!(futures_util::future::poll_immediate(wait).await.is_none());
                }
                yield_now().await?;
                thread::sleep(ms(40));
                Ok(())
            });
            yield_now().await.map(|()| detached)
        })
    });
    assert_eq!(run_blocking(|_| detached.unwrap().into_future()), Ok(()));
}

#[test]
fn a_nested_call_awaits_what_waits_in_the_unconfined_loop() {
    on_both_clocks(|| {
        let outer = Scope::new(Dispatcher::unconfined()).spawn(async |scope| {
            let waiting = scope.spawn(async |_| Ok(7));
            run_blocking(async |_| waiting.await)
        });
        assert_eq!(outer.result(), Some(Ok(7)));
    });
}

#[test]
fn a_nested_call_awaits_what_is_left_in_a_loop_that_has_closed() {
    on_both_clocks(|| {
        let (sender, got) = std::sync::mpsc::channel();
        let result = run_blocking(async |scope| {
            let (later, home) = (CompletableDeferred::new(), thread::current().id());
            let done = later.clone();
            scope.with(NonCancellable).launch(async move |_| {
                let stays_home = async |_| later.await.map(|()| thread::current().id() == home);
                Ok(sender.send(run_blocking(stays_home))?)
            });
            scope.with(NonCancellable).launch(async move |_| {
                done.complete(());
                Ok(())
            });
            Ok(())
        });
        assert_eq!((result, got.try_recv()), (Ok(()), Ok(Ok(true))));
    });
}

#[test]
fn what_outlives_a_nested_call_also_outlives_a_single_thread() {
    with_watchdog(|| {
        let single = Dispatcher::single_thread("single").unwrap();
        let orphan = run_blocking_with(single, async |_| {
            let slow = async |_| delay(ms(50)).await.map(|()| 7);
            run_blocking(async |scope| Ok(scope.with(NonCancellable).spawn(slow)))
        });
        assert_eq!(run_blocking(async |_| orphan?.await), Ok(7));
    });
}

#[test]
fn thousands_of_calls_wait_at_once_on_a_small_stack() {
    on_both_clocks(|| {
        let sum = run_blocking(async |scope| {
            let gate = CompletableDeferred::new();
            let wait = |_| {
                let gate = gate.clone();
                scope.spawn(async move |_| run_blocking(async |_| gate.await))
            };
            let waiters: Vec<_> = (0..5_000).map(wait).collect();
            scope.spawn(async move |_| Ok(gate.complete(1))).await?;
            Ok(await_all::<u32>(waiters).await?.iter().sum::<u32>())
        });
        assert_eq!(sum, Ok(5_000));
    });
}

#[test]
fn a_call_made_on_the_timer_thread_keeps_its_body_there() {
    for semantics in [Semantics::Rust, Semantics::Kotlin] {
        let after_timer = async |_| {
            delay(ms(1)).await?;
            let (home, moves) = (thread::current().id(), Rc::new(Cell::new(0)));
            let body = async |_| {
                for _ in 0..3 {
                    with_timeout_or_none(ms(1), async |_| await_cancellation::<()>().await).await?;
                    delay(ms(1)).await?;
                    moves.set(moves.get() + u8::from(thread::current().id() != home));
                }
                Ok(moves.get())
            };
            Semantics::Rust.apply(|| run_blocking(body))
        };
        let run = move || run_blocking_with(Dispatcher::unconfined(), after_timer);
        assert_eq!(with_watchdog(move || semantics.apply(run)), Ok(0));
    }
}
