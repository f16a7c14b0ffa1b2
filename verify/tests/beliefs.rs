//! The false beliefs at the end of `spec/laws.md` that a litmus program cannot show.

#![expect(unsafe_code, reason = "it drives the checked cells and allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use jobtree::{CompletableDeferred, Dispatcher, Runnable, Scope};
use jobtree_engines::{Search, Violation, explore};

/// `DISP-1`.
#[test]
fn only_a_start_and_a_real_suspension_are_dispatched() {
    let dispatches = |real_waits: usize| {
        let (queue, tasks) = mpsc::channel::<Runnable>();
        let dispatcher =
            Dispatcher::from_executor("Counted", move |task| queue.send(task).map_err(|it| it.0));
        let gates: Vec<_> = (0..real_waits).map(|_| CompletableDeferred::<()>::new()).collect();
        let awaited = gates.clone();
        let job = Scope::new(dispatcher).launch(async move |_| {
            let ready = CompletableDeferred::new();
            ready.complete(());
            for gate in awaited {
                gate.await?;
            }
            ready.join().await?;
            jobtree::delay(Duration::ZERO).await?;
            jobtree::coroutine_scope(async |_| ready.await).await
        });
        let mut gates = gates.iter();
        let run = |task: Runnable| {
            task.run();
            gates.next().map(|gate| gate.complete(()))
        };
        let count = tasks.try_iter().map(run).count();
        assert!(job.is_completed() && !job.is_cancelled());
        count
    };
    assert_eq!([0, 1, 5].map(dispatches), [1, 2, 6]);
}

/// What a search finds wrong when two coroutines each read a counter and write it back plus one.
fn fault_in_two_increments(dispatcher: fn() -> jobtree_checked::Dispatcher) -> Option<String> {
    use jobtree_checked::sys::AtomicUsize;

    let report = explore(&Search::Bounded { preemptions: 1 }.into(), || {
        let counter = Arc::new(AtomicUsize::new(0));
        let ended = jobtree_checked::run_blocking(async |scope| {
            let dispatcher = dispatcher();
            for counter in [counter.clone(), counter.clone()] {
                scope.with(&dispatcher).launch(async move |_| {
                    counter.store(counter.load(SeqCst) + 1, SeqCst);
                    Ok(())
                });
            }
            Ok(())
        });
        assert!(ended.is_ok());
        jobtree_checked::end_shared_threads();
        match counter.load(SeqCst) {
            2 => Ok(()),
            count => Err(Violation::unlabelled(format!("the count is {count}"))),
        }
    });
    report.result.err().map(|failure| failure.violation.message)
}

#[test]
fn two_coroutines_on_a_pool_can_lose_an_update() {
    use jobtree_checked::Dispatcher;

    assert_eq!(fault_in_two_increments(Dispatcher::default).as_deref(), Some("the count is 1"));
    assert_eq!(fault_in_two_increments(Dispatcher::unconfined), None);
}

thread_local! {
    static BYTES_TAKEN: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES_TAKEN.set(BYTES_TAKEN.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// It counts what was freed again too, so the true size is no larger.
#[test]
fn a_suspended_coroutine_takes_under_a_kilobyte() {
    let (scope, count) = (Scope::new(Dispatcher::unconfined()), 10_000);
    let before = BYTES_TAKEN.get();
    for _ in 0..count {
        scope.launch(async |_| jobtree::await_cancellation().await);
    }
    let each = (BYTES_TAKEN.get() - before) / count;
    println!("{each} bytes each");
    assert_eq!(scope.job().unwrap().children().len(), count);
    assert!((1..1024).contains(&each), "{each} bytes each");
    scope.cancel();
}
