//! Counts the allocations of the whole process, so it is one test in a binary of its own.

#![expect(unsafe_code, reason = "a counting allocator")]

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use crate::support::*;
use jobtree::*;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);
static LIVE_BLOCKS: AtomicIsize = AtomicIsize::new(0);
/// The part of `LIVE_BYTES` that is in the collector's bags.
static BAG_BYTES: AtomicIsize = AtomicIsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

/// Counts an allocation, or with a `sign` of -1 a free. The epoch collector always keeps a varying few
/// of its own bags, of just over 2 KB each, so those do not count as blocks.
fn count(layout: Layout, sign: isize) {
    let bytes = sign * layout.size() as isize;
    LIVE_BYTES.fetch_add(bytes, Relaxed);
    if (2048..2100).contains(&layout.size()) {
        BAG_BYTES.fetch_add(bytes, Relaxed);
    } else {
        LIVE_BLOCKS.fetch_add(sign, Relaxed);
    }
}

struct Counting;

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout, 1);
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: `System` has the same contract as this method, and made every block.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(layout, -1);
        // SAFETY: `System` has the same contract as this method, and made every block.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The blocks and bytes in use, once the epoch collector has freed what it was given.
fn live() -> (isize, isize) {
    // The timer thread never ends. It sweeps cancelled timers when it is woken, and frees its garbage
    // once it has then been idle for 50 ms.
    run_blocking_with(Dispatcher::unconfined(), async |_| delay(ms(1)).await).unwrap();
    live_undisturbed()
}

/// As [`live`], but does not wake the timer thread, which has to hear of cancelled timers by itself.
fn live_undisturbed() -> (isize, isize) {
    std::thread::sleep(ms(100));
    for _ in 0..2_000 {
        flush_garbage();
    }
    (LIVE_BLOCKS.load(Relaxed), LIVE_BYTES.load(Relaxed))
}

#[test]
fn memory_comes_back() {
    with_watchdog(|| {
        stress_leaves_no_allocation();
        a_coroutine_is_one_allocation();
        a_suspended_coroutine_is_small();
        a_long_lived_job_stays_flat();
        waiters_that_leave_a_queue_leave_nothing();
        a_million_cancelled_timeouts_leave_nothing();
        delays_cancelled_after_their_loop_has_closed_leave_nothing();
        delays_that_outlive_their_loop_and_are_cancelled_leave_nothing();
        timers_cancelled_by_a_task_that_never_suspends_leave_nothing();
        garbage_is_freed_once_its_thread_is_idle();
        a_flood_of_launches_leaves_no_large_queue();
        nested_views_take_linear_memory();
    });
}

const HOUR: Duration = Duration::from_secs(3600);
const FAN_OUT: usize = 4;
const NODES: usize = (FAN_OUT.pow(8) - 1) / (FAN_OUT - 1);

struct Stress {
    dispatchers: [Dispatcher; 4],
    runs: Vec<AtomicU8>,
}

/// A tree of coroutines that hop between dispatchers, yield, sleep, and cancel or fail helpers.
fn grow_tree(
    scope: Scope,
    stress: Arc<Stress>,
    node: usize,
) -> Pin<Box<dyn Future<Output = Result<usize>> + Send>> {
    Box::pin(async move {
        stress.runs[node].fetch_add(1, Relaxed);
        let on = |index: usize| stress.dispatchers[index % 4].clone();
        let children = (node * FAN_OUT + 1..NODES).take(FAN_OUT).map(|child| {
            let stress = stress.clone();
            scope.with(on(child / 3)).spawn(move |scope| grow_tree(scope, stress, child))
        });
        let children: Vec<_> = children.collect();
        match node % 5 {
            0 => yield_now().await?,
            1 => delay(Duration::from_micros(50)).await?,
            2 => with_context(on(node), async |_| yield_now().await).await?,
            3 => scope.with(on(node)).launch(async |_| await_cancellation().await).cancel(),
            _ => {
                let failed = coroutine_scope(async |scope| {
                    scope.with(on(node)).launch(async |_| fail("boom"));
                    await_cancellation::<()>().await
                });
                assert_eq!(message(failed.await), "boom");
            }
        }
        Ok(1 + await_all::<usize>(children).await?.iter().sum::<usize>())
    })
}

fn stress_round() {
    let pool = ThreadPool::builder().core_size(16).max_size(24).keep_alive(ms(1)).build();
    let single = Dispatcher::single_thread("single").unwrap();
    let (cpu, blocking) = (pool.dispatcher(), pool.blocking_dispatcher());
    let stress = Arc::new(Stress {
        dispatchers: [cpu.limited_parallelism(3), cpu.clone(), blocking, single],
        runs: (0..NODES).map(|_| AtomicU8::new(0)).collect(),
    });
    let shared = stress.clone();
    assert_eq!(run_blocking_with(cpu, |scope| grow_tree(scope, shared, 0)), Ok(NODES));
    assert!(stress.runs.iter().all(|runs| runs.load(Relaxed) == 1));
    assert!(pool.threads() > 2);
    pool.shutdown_and_wait();
}

/// The first round starts the timer thread, which stays. The later ones must leave nothing more.
fn stress_leaves_no_allocation() {
    // With one timer always set, the timer thread's heap is one block before and after.
    let sleeper = Scope::new(Dispatcher::unconfined()).launch(async |_| delay(HOUR).await);
    stress_round();
    let before = (0..10).map(|_| live()).min().unwrap();
    (0..4).for_each(|_| stress_round());
    eventually("no block is left", || live().0 <= before.0 && live().1 - before.1 < FIXED_OVERHEAD);
    sleeper.cancel();
}

fn a_coroutine_is_one_allocation() {
    let (parent, count) = (Scope::new(Dispatcher::unconfined()), 10_000);
    let before = ALLOCATIONS.load(Relaxed);
    (0..count).for_each(|index| drop(parent.spawn(async move |_| Ok(index))));
    assert_eq!((ALLOCATIONS.load(Relaxed) - before) / (count / 100), 100);
}

fn a_suspended_coroutine_is_small() {
    let (parent, count) = (Scope::new(Dispatcher::unconfined()), 100_000);
    let body = async |_: Scope| await_cancellation().await;
    let (own_state, before) = (size_of_val(&body(parent.clone())) as isize, live().1);
    (0..count).for_each(|_| drop(parent.launch(body)));
    let each = (live().1 - before) / count - own_state;
    // This includes the word for the safeguards, and the pointer for what the features carry over.
    assert!((64..=128).contains(&each), "each takes {each} bytes beyond its {own_state}");
    parent.cancel();
}

/// The bytes that may stay in use however much was done: the tombstones of 256 timers, and each thread's bag of garbage.
const FIXED_OVERHEAD: isize = 64 << 10;

fn a_long_lived_job_stays_flat() {
    let (scope, target) = (Scope::new(Dispatcher::unconfined()), CompletableJob::new());
    let before = live().1;
    for _ in 0..100_000 {
        let target_too = target.clone();
        scope.launch(async move |_| target_too.join().await).cancel();
        target.invoke_on_completion(|_| ()).dispose();
    }
    eventually("the children and handlers are freed", || live().1 - before < FIXED_OVERHEAD);
    assert!(scope.is_active() && target.is_active());
}

/// `LOCK-2`: each leaves from behind a waiter that stays, from the middle or from the end.
fn waiters_that_leave_a_queue_leave_nothing() {
    let (scope, (_sender, receiver)) =
        (Scope::new(Dispatcher::unconfined()), channel::rendezvous::<u8>());
    let wait = || {
        let receiver = receiver.clone();
        scope.launch(async move |_| receiver.recv().await.map(drop))
    };
    let (_oldest, before) = (wait(), live().1);
    for _ in 0..50_000 {
        [wait(), wait()].iter().for_each(Job::cancel);
    }
    eventually("the waiters are freed", || live().1 - before < FIXED_OVERHEAD);
    scope.cancel();
}

fn a_million_cancelled_timeouts_leave_nothing() {
    let before = live().1;
    run_blocking(async |scope| {
        // This timer has the earliest deadline, so the cancelled ones never reach the top of the heap.
        let earliest =
            scope.with(Dispatcher::unconfined()).launch(async move |_| delay(HOUR / 2).await);
        let timed = || with_timeout(HOUR, async |_| yield_now().await);
        for _ in 0..500_000 {
            // Only the newest timer can be taken back, so the first of each two has to be swept.
            futures_util::future::try_join(timed(), timed()).await?;
        }
        eventually("the timeouts are freed", || live_undisturbed().1 - before < FIXED_OVERHEAD);
        earliest.cancel_and_join().await
    })
    .unwrap();
}

fn delays_cancelled_after_their_loop_has_closed_leave_nothing() {
    let closed = run_blocking(async |_| Ok(current_context().get::<Dispatcher>().cloned()));
    let scope = Scope::new(closed.unwrap().unwrap());
    let before = live().1;
    let earliest = scope.start(Start::Undispatched).launch(async |_| delay(HOUR / 2).await);
    let sleepers = (0..5_000).map(|_| {
        let sleeper = scope.start(Start::Undispatched).launch(async |_| delay(HOUR).await);
        sleeper.cancel();
        run_blocking(async |_| sleeper.join().await)
    });
    sleepers.collect::<Result<()>>().unwrap();
    eventually("the delays are freed", || live().1 - before < FIXED_OVERHEAD);
    earliest.cancel();
}

fn delays_that_outlive_their_loop_and_are_cancelled_leave_nothing() {
    let earliest = Scope::new(Dispatcher::unconfined()).launch(async |_| delay(HOUR / 2).await);
    let before = live().1;
    for _ in 0..5_000 {
        let sleep = async |_| delay(HOUR).await;
        let sleeper = run_blocking(async |scope| {
            Ok(scope.with(NonCancellable).start(Start::Undispatched).launch(sleep))
        });
        run_blocking(async |_| sleeper?.cancel_and_join().await).unwrap();
    }
    eventually("the delays are freed", || live().1 - before < FIXED_OVERHEAD);
    earliest.cancel();
}

fn timers_cancelled_by_a_task_that_never_suspends_leave_nothing() {
    let growth = async |_| {
        let before = LIVE_BYTES.load(Relaxed);
        for _ in 0..20_000 {
            with_timeout(HOUR, async |_| Ok(())).await?;
            tokio::select! {
                biased;
                result = delay(HOUR) => result?,
                () = std::future::ready(()) => {}
            }
        }
        Ok(LIVE_BYTES.load(Relaxed) - before)
    };
    let single = Dispatcher::single_thread("single").unwrap();
    let simulated = VirtualTime::new().run(growth);
    for grown in [run_blocking_with(single, growth), run_blocking(growth), simulated] {
        assert!(grown.as_ref().is_ok_and(|&bytes| bytes < FIXED_OVERHEAD), "{grown:?}");
    }
}

/// A child that ends while its parent's list is being read becomes garbage. Nothing here flushes it.
fn garbage_is_freed_once_its_thread_is_idle() {
    const BALLAST: usize = 16 << 10;
    /// This thread pins and never rests, so it may keep up to 64 bags that it has emptied.
    const OWN_BAGS: isize = 64 * 2100;

    let parent = Scope::new(Dispatcher::unconfined());
    // These children make each reading of the list slow.
    (0..2_000).for_each(|_| drop(parent.launch(async |_| await_cancellation().await)));
    let make_garbage = |dispatcher: &Dispatcher| {
        let its_parent = parent.clone();
        let maker = Scope::global().with(dispatcher).launch(async move |_| {
            for ballast in std::iter::repeat_n([0_u8; BALLAST], 3_000) {
                its_parent.launch(async move |_| {
                    std::hint::black_box(ballast);
                    Ok(())
                });
            }
            Ok(())
        });
        while !maker.is_completed() {
            drop(parent.job().unwrap().children());
        }
    };
    let pool = ThreadPool::builder().core_size(1).build();
    for dispatcher in [pool.dispatcher(), Dispatcher::single_thread("single").unwrap()] {
        let (before, bags_before) = (live().1, BAG_BYTES.load(Relaxed));
        for _ in 0..3 {
            make_garbage(&dispatcher);
            eventually("the garbage is freed", || {
                let bags = BAG_BYTES.load(Relaxed) - bags_before;
                let rest = LIVE_BYTES.load(Relaxed) - before - bags;
                rest < BALLAST as isize && bags < OWN_BAGS + FIXED_OVERHEAD
            });
        }
    }
    parent.cancel();
}

fn a_flood_of_launches_leaves_no_large_queue() {
    let pool = ThreadPool::builder().core_size(1).build();
    let launch = |children| {
        let flood = async move |scope: Scope| {
            (0..children).for_each(|_| drop(scope.launch(async |_| Ok(()))));
            Ok(())
        };
        run_blocking_with(pool.dispatcher(), flood).unwrap();
    };
    launch(1);
    let before = live().1;
    // More than a worker's stack can hold.
    launch(300_000);
    let kept = live().1 - before;
    assert!(kept < FIXED_OVERHEAD, "{kept} bytes are kept");
}

fn nested_views_take_linear_memory() {
    let (before, depth) = (live().1, 2_000);
    let narrower = |view: Dispatcher, limit| view.limited_parallelism(limit);
    let _view = (1..=depth).rev().fold(Dispatcher::default(), narrower);
    let each = (live().1 - before) / depth as isize;
    assert!(each < 2_000, "each takes {each} bytes");
}
