//! The threads that the whole process shares, when code blocks them or the system refuses them.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use jobtree_checked::sys::thread;
use jobtree_checked::{
    Dispatcher, Job, Result, Semantics, Start, ThreadPool, delay, run_blocking, with_context,
};
use jobtree_spec::Law;

use crate::coroutine::fixtures::{Notes, Untracked, at_once, ending, endings, root, wait_for};
use crate::coroutine::scenario::{Allowed, Scenario, Size, under_both_semantics};

const TIME: Duration = Duration::from_secs(1);

fn unconfined(body: impl Future<Output = Result<()>> + Send + 'static) -> Job {
    root(&Dispatcher::unconfined(), Start::Default).launch(|_| body)
}

pub fn scenarios() -> Vec<Scenario> {
    const BOTH: &[&str] = &["completed, completed"];
    let blocked = |name: &str, refusals| {
        let name = format!("a coroutine blocks the timer thread until a later timer rings{name}");
        Scenario::listed(name, Law::Disp10, BOTH, move || {
            thread::refuse_spawns(refusals);
            let later = unconfined(delay(2 * TIME));
            let awaited = later.clone();
            endings(&[
                unconfined(async move { delay(TIME).await.map(|()| wait_for(&awaited)) }),
                later,
            ])
        })
        .size(Size::Huge)
    };
    let mut scenarios = vec![
        blocked("", 0),
        blocked(", and the first thread to relieve it is refused", 0b100),
        Scenario::listed(
            "the timer thread is refused to one delay, and not to the next",
            Law::Rust11,
            &["failure, completed"],
            || {
                thread::refuse_spawns(0b11);
                endings(&[unconfined(delay(TIME)), unconfined(delay(TIME))])
            },
        )
        .size(Size::Large),
        Scenario::listed(
            "two threads start the timer thread after a refusal",
            Law::Disp10,
            BOTH,
            start_after_refusal,
        )
        .size(Size::Huge),
        Scenario::listed(
            "a foreign wake comes as its pool shuts down",
            Law::Rust6,
            &["completed: woken", "cancellation: woken"],
            wake_against_shutdown,
        )
        .size(Size::Large),
    ];
    let refused_worker = Scenario::listed(
        "the first worker is refused",
        Law::Sched11,
        &["cancellation, completed"],
        || {
            thread::refuse_spawns(0b1);
            let launch = || root(&Dispatcher::default(), Start::Default).launch(async |_| Ok(()));
            endings(&[launch(), launch()])
        },
    );
    let nested = Scenario::listed(
        "run_blocking on the timer thread has a delay",
        Law::Disp10,
        &["completed"],
        || {
            let wait = |_| with_context(Dispatcher::unconfined(), |_| delay(TIME));
            endings(&[unconfined(
                async move { delay(TIME).await.and_then(|()| run_blocking(wait)) },
            )])
        },
    );
    scenarios.extend(under_both_semantics(vec![
        refused_worker
            .but_under_rust_only(Law::Rust11, Allowed::listed(&["failure, completed"]))
            .size(Size::Medium),
        nested.size(Size::Huge),
    ]));
    scenarios.into_iter().map(|scenario| scenario.sleeping().on_shared_threads()).collect()
}

/// Under Kotlin's semantics the timer thread starts no helper, which keeps this within loom's five threads.
fn start_after_refusal() -> String {
    let start = || Semantics::Kotlin.apply(|| unconfined(delay(TIME)));
    thread::refuse_spawns(0b11);
    assert_eq!(ending(&start()), "failure");
    let jobs = [Untracked::default(), Untracked::default()];
    at_once([&|| jobs[0].put(start()), &|| jobs[1].put(start())]);
    endings(&jobs.map(|job| job.take()))
}

/// Notes that it is dropped by the thread that made it.
struct DroppedInPlace(thread::ThreadId, Notes);

impl Drop for DroppedInPlace {
    fn drop(&mut self) {
        if thread::current().id() == self.0 {
            self.1.add("dropped by the waker");
        }
    }
}

fn wake_against_shutdown() -> String {
    let (pool, notes, waker) =
        (ThreadPool::builder().build(), Notes::default(), Untracked::default());
    let (local, its_waker) = (DroppedInPlace(thread::current().id(), notes.clone()), waker.clone());
    let body = async move |_| {
        let (_local, mut has_waited) = (local, false);
        let wait_once = poll_fn(|context| {
            if std::mem::replace(&mut has_waited, true) {
                return Poll::Ready(Ok(()));
            }
            its_waker.put(context.waker().clone());
            Poll::Pending
        });
        wait_once.await
    };
    let job = root(&pool.dispatcher(), Start::Undispatched).launch(body);
    let closer = thread::Builder::new().spawn(move || pool.shutdown_and_wait());
    waker.take().wake();
    notes.add("woken");
    closer.expect("it can be started").join().expect("it does not panic");
    format!("{}: {}", endings(&[job]), notes.text())
}
