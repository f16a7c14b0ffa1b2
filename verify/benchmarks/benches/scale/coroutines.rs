//! Shapes of coroutines, all on the thread of `run_blocking`.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use jobtree::sync::Semaphore;
use jobtree::{
    CompletableJob, Dispatcher, Exception, Job, Result, Scope, Start, await_cancellation,
    coroutine_scope, current_context, delay, run_blocking, yield_now,
};

use crate::Shape;
use crate::jobs::{ENDINGS, Ending};

pub fn shapes() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (name, is_comb) in [("nested launches", false), ("comb of launches", true)] {
        shapes.extend(ENDINGS.map(|ending| {
            Shape::new(format!("{name}: {ending:?}"), move |depth| nested(depth, is_comb, ending))
        }));
    }
    let long_lived = |name, run: fn(usize)| Shape { smaller: 1_000_000, ..Shape::new(name, run) };
    shapes.extend([
        Shape::new("children all fail", all_fail),
        Shape::new("suspended in await_cancellation", |size| suspended(size, await_cancellation)),
        Shape::new("suspended in delay", |size| {
            suspended(size, || delay(Duration::from_secs(3600)))
        }),
        Shape::new("waiters of one lock, cancelled newest first", cancelled_waiters),
        long_lived("short children of one job", short_children),
        long_lived("cancelled joins of one job", cancelled_joins),
    ]);
    shapes
}

fn cancelled_waiters(size: usize) {
    let (scope, lock) = (Scope::new(Dispatcher::unconfined()), Arc::new(Semaphore::new(0)));
    let wait = |lock: Arc<Semaphore>| scope.launch(async move |_| lock.acquire().await.map(drop));
    let waiters = Vec::from_iter(std::iter::repeat_n(lock.clone(), size).map(wait));
    waiters.iter().rev().for_each(Job::cancel);
    lock.release().unwrap();
    assert!(lock.available_permits() == 1 && waiters.iter().all(Job::is_completed));
}

struct Plan {
    is_comb: bool,
    ending: Ending,
    levels_left: AtomicUsize,
}

async fn idle(ending: Ending) -> Result<()> {
    match ending {
        Ending::Cancel | Ending::Fail => await_cancellation().await,
        Ending::Complete => Ok(()),
        // This wait keeps no handle to its job, so the tree becomes unreachable.
        Ending::Drop => pending().await,
    }
}

#[expect(clippy::manual_async_fn, reason = "a recursive future must be declared `Send`")]
fn level(scope: Scope, plan: Arc<Plan>) -> impl Future<Output = Result<()>> + Send {
    async move {
        let ending = plan.ending;
        if plan.is_comb {
            scope.launch(move |_| idle(ending));
        }
        if plan.levels_left.fetch_sub(1, Relaxed) > 1 {
            let plan = plan.clone();
            scope.launch(|scope| level(scope, plan));
        } else if ending == Ending::Fail {
            return Err(Exception::msg("planned"));
        }
        drop(scope);
        idle(ending).await
    }
}

fn nested(depth: usize, is_comb: bool, ending: Ending) {
    let plan = Arc::new(Plan { is_comb, ending, levels_left: AtomicUsize::new(depth) });
    let ran = run_blocking(async |_| {
        let (here, shared) = (current_context().minus::<Job>(), plan.clone());
        let root = Scope::global().with(here).spawn(|scope| level(scope, shared));
        while plan.levels_left.load(Relaxed) > 0 {
            yield_now().await?;
        }
        match ending {
            Ending::Cancel => root.cancel(),
            Ending::Fail | Ending::Complete => {}
            Ending::Drop => return yield_now().await,
        }
        let result = root.await.map_err(|thrown| thrown.is_cancellation());
        assert_eq!(
            result,
            if ending == Ending::Complete { Ok(()) } else { Err(ending == Ending::Cancel) }
        );
        Ok(())
    });
    assert_eq!((ran, Arc::strong_count(&plan)), (Ok(()), 1));
}

fn all_fail(size: usize) {
    let ended = run_blocking(async |scope| {
        let fail = async |_| Err(Exception::msg("planned"));
        (0..size).for_each(|_| drop(scope.start(Start::Atomic).launch(fail)));
        Ok(())
    });
    assert_eq!(ended.unwrap_err().suppressed().len(), size - 1);
}

/// Suspends and cancels coroutines. They are unconfined, so no queue adds to the memory.
fn suspended<Fut>(size: usize, wait: fn() -> Fut)
where
    Fut: Future<Output = Result<()>> + Send + 'static,
{
    let scope = Scope::new(Dispatcher::unconfined());
    (0..size).for_each(|_| drop(scope.launch(move |_| wait())));
    scope.cancel();
    assert!(scope.job().is_some_and(Job::is_completed));
}

fn short_children(count: usize) {
    let ended = run_blocking(|_| {
        coroutine_scope(async |scope| {
            let mut sum = 0;
            for _ in 0..count {
                sum += scope.spawn(async |_| Ok(1)).await?;
            }
            Ok(sum)
        })
    });
    assert_eq!(ended, Ok(count));
}

fn cancelled_joins(count: usize) {
    let (scope, target) = (Scope::new(Dispatcher::unconfined()), CompletableJob::new());
    for _ in 0..count {
        let target = target.clone();
        let joiner = scope.launch(async move |_| target.join().await);
        joiner.cancel();
        assert!(joiner.is_completed());
    }
    assert!(scope.is_active() && target.is_active());
}
