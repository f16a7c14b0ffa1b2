//! A timeout rings on Main, as another thread runs the block or its child.
//!
//! These races are about which bodies a timeout drops, and about a child's only handle. The spec has
//! neither foreign futures nor dropped handles, so they state invariants.

use std::future::{pending, poll_fn};
use std::mem::ManuallyDrop;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use jobtree_checked::sys::{AtomicBool, thread};
use jobtree_checked::{
    CompletableDeferred, Dispatcher, Result, Scope, Start, await_cancellation, coroutine_scope,
    non_cancellable, with_timeout,
};
use jobtree_spec::Law;

use super::fixtures::{Executor, Notes, at_once, got, poll_once, root};
use super::scenario::{Scenario, Size, Verdict, require};
use crate::dispatcher::AppLoop;

const LIMIT: Duration = Duration::from_secs(1);

pub fn scenarios() -> Vec<Scenario> {
    let race = |name, law, outcome, body: fn() -> String| {
        Scenario::always(name, law, outcome, body).size(Size::Large)
    };
    vec![
        race(
            "a child's inner scope is stuck as the time is up",
            Law::Rust12,
            "dropped, went on, timeout",
            || {
                against_timeout(async |scope, Work { elsewhere, notes }| {
                    let child =
                        scope.with(elsewhere).start(Start::Atomic).launch(async move |_| {
                            let stuck = async |_| {
                                (notes.on_drop("dropped"), pending::<Result<()>>().await).1
                            };
                            drop(only_when_woken(coroutine_scope(stuck)).await);
                            notes.add("went on");
                            Ok(())
                        });
                    child.join().await
                })
            },
        )
        .size(Size::Huge),
        race(
            "a scope that is polled only when it wakes returns as the time is up",
            Law::Rust9,
            "produced, value",
            || against_timeout(async |_, work| only_when_woken(work.produce_in_scope()).await),
        ),
        race(
            "a scope that is no longer polled ends as the time is up",
            Law::Rust12,
            "produced, timeout",
            || {
                against_timeout(async |_, work| {
                    let mut scope = pin!(work.produce_in_scope());
                    poll_once(scope.as_mut()).await;
                    pending::<Result<()>>().await
                })
            },
        ),
        Scenario::invariant(
            "a foreign future is ready as the time is up",
            Law::Rust12,
            2,
            ready_in_time,
        ),
        race("a child returns its value as the time is up", Law::Rust9, "produced, value", || {
            against_timeout(async |scope, Work { elsewhere, notes }| {
                let produce = async move |_| {
                    notes.add("produced");
                    Ok(7)
                };
                scope.with(elsewhere).start(Start::Atomic).spawn(produce).await
            })
        }),
        race(
            "a child begins a foreign wait as the time is up",
            Law::Rust12,
            "dropped, timeout",
            || against_timeout(async |scope, work| work.launch_stuck(&scope).join().await),
        ),
        race(
            "a block has returned `Ok(())` as its child is cut short",
            Law::Rust9,
            "dropped, timeout",
            || {
                against_timeout(async |scope, work| {
                    work.launch_stuck(&scope);
                    Ok(())
                })
            },
        ),
        race(
            "a child begins one of our own waits as the time is up",
            Law::Rust12,
            "timeout, timeout",
            || {
                against_timeout(async |scope, Work { elsewhere, notes }| {
                    let child =
                        scope.with(elsewhere).start(Start::Atomic).launch(async move |_| {
                            notes.add(got(&await_cancellation::<()>().await));
                            Ok(())
                        });
                    child.join().await
                })
            },
        )
        .size(Size::Huge),
        race("a grandchild attaches as the time is up", Law::Rust12, "dropped, timeout", || {
            against_timeout(async |scope, work: Work| {
                let child = scope.with(work.elsewhere.clone()).start(Start::Atomic);
                child.launch(async move |scope| work.launch_stuck(&scope).join().await).join().await
            })
        })
        .size(Size::Huge),
        race(
            "a shielded wait ends as the time is up",
            Law::Rust12,
            "finished, dropped, timeout",
            shield_ends,
        ),
    ]
}

/// What a block needs to give work to the other thread.
struct Work {
    elsewhere: Dispatcher,
    /// The work and then the caller write here, and only the scope orders the two.
    notes: Notes,
}

impl Work {
    fn produce_in_scope(self) -> impl Future<Output = Result<u8>> + Send {
        coroutine_scope(async move |scope| {
            scope.with(self.elsewhere).start(Start::Atomic).launch(async move |_| {
                self.notes.add("produced");
                Ok(())
            });
            Ok(7)
        })
    }

    fn launch_stuck(self, scope: &Scope) -> jobtree_checked::Job {
        let local = self.notes.on_drop("dropped");
        scope.with(self.elsewhere).start(Start::Atomic).launch(async move |_| {
            let _local = local;
            pending().await
        })
    }
}

/// Polls `future` at first, and then only after it has woken, as a set of futures would.
async fn only_when_woken<F: Future>(future: F) -> F::Output {
    /// The checkers cannot see the count of std's `Arc`, and would take a drop of the flag for a race.
    struct Relay(ManuallyDrop<AtomicBool>, Waker);

    impl Wake for Relay {
        fn wake(self: Arc<Self>) {
            self.0.store(true, Relaxed);
            self.1.wake_by_ref();
        }
    }

    let outer = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    let (mut future, relay) =
        (pin!(future), Arc::new(Relay(ManuallyDrop::new(AtomicBool::new(true)), outer)));
    let waker = Waker::from(relay.clone());
    poll_fn(|_| {
        let is_woken = relay.0.swap(false, Relaxed);
        if is_woken {
            future.as_mut().poll(&mut Context::from_waker(&waker))
        } else {
            Poll::Pending
        }
    })
    .await
}

fn against_timeout<T: Send, Fut: Future<Output = Result<T>> + Send>(
    block: impl FnOnce(Scope, Work) -> Fut + Send + 'static,
) -> String {
    race_timeout(block, Executor::drain)
}

fn race_timeout<T: Send, Fut: Future<Output = Result<T>> + Send>(
    block: impl FnOnce(Scope, Work) -> Fut + Send + 'static,
    meanwhile: impl Fn(&Executor),
) -> String {
    let (app, executor, notes) = (AppLoop::install(), Executor::new(), Notes::default());
    let work = Work { elsewhere: executor.dispatcher(), notes: notes.clone() };
    let its_notes = notes.clone();
    root(&Dispatcher::main(), Start::Undispatched).launch(async move |_| {
        its_notes.add(got(&with_timeout(LIMIT, |scope| block(scope, work)).await));
        Ok(())
    });
    thread::sleep(LIMIT);
    // One round rings the timer, and the next gives the block its turn.
    at_once([&|| (0..2).for_each(|_| app.run_pending()), &|| meanwhile(&executor)]);
    executor.drain();
    app.finish();
    notes.text()
}

/// The block's future is ready once a flag is set. Nobody wakes it, so only the timeout's turn can see that.
fn ready_in_time() -> Verdict {
    let is_ready = Arc::new(AtomicBool::new(false));
    let seen = is_ready.clone();
    let block = async move |_, work: Work| {
        let _local = work.notes.on_drop("dropped");
        poll_fn(|_| if seen.load(Relaxed) { Poll::Ready(Ok(7)) } else { Poll::Pending }).await
    };
    let notes = race_timeout(block, |_| is_ready.store(true, Relaxed));
    let holds = matches!(notes.strip_prefix("dropped, "), Some("value" | "timeout"));
    require(
        "the block is dropped once, before the caller gets its value or the timeout",
        holds,
        notes,
    )
}

/// The child leaves `non_cancellable`, and goes straight on to a wait that only a drop can end.
fn shield_ends() -> String {
    let go = CompletableDeferred::new();
    let awaited = go.clone();
    let block = async move |scope: Scope, Work { elsewhere, notes }| {
        let child = scope.with(elsewhere).start(Start::Undispatched).launch(async move |_| {
            let _local = notes.on_drop("dropped");
            non_cancellable(|_| awaited.into_future()).await?;
            notes.add("finished");
            pending().await
        });
        child.join().await
    };
    race_timeout(block, |executor| {
        go.complete(());
        executor.drain();
    })
}
