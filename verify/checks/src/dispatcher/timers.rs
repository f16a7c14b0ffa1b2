//! Timers, against their cancellation and against the sleep and the end of the loop that keeps them.

use std::time::Duration;

use jobtree_checked::sys::{Instant, thread};
use jobtree_checked::{
    CompletableDeferred, Dispatcher, Job, Result, Semantics, Start, await_cancellation, delay,
    run_blocking, with_context, with_timeout,
};
use jobtree_spec::Law;

use super::loops::{AppLoop, own_dispatcher};
use crate::coroutine::fixtures::{
    Notes, Untracked, at_once, end_shared_threads, endings, got, root, wait_for,
};
use crate::coroutine::scenario::{Allowed, Scenario, Size, under_both_semantics};

const SHORT: Duration = Duration::from_secs(1);
const LONG: Duration = Duration::from_secs(9);

/// Runs `wait` here until it suspends. When it ends, notes its result and the time since `zero`.
fn timed(
    dispatcher: &Dispatcher,
    (notes, zero): (&Notes, Instant),
    wait: impl Future<Output = Result<()>> + Send + 'static,
) -> Job {
    let notes = notes.clone();
    let body = async move |_| {
        let result = wait.await;
        notes.add(format!("{} at {}", got(&result), zero.elapsed().as_secs()));
        Ok(())
    };
    root(dispatcher, Start::Undispatched).launch(body)
}

/// Main, run by an application's loop. The clock moves only when the scenario or that loop sleeps.
struct OnMain {
    app: AppLoop,
    main: Dispatcher,
    notes: Notes,
    zero: Instant,
}

impl OnMain {
    fn new() -> Self {
        let (app, notes) = (AppLoop::install(), Notes::default());
        Self { app, main: Dispatcher::main(), notes, zero: jobtree_checked::now() }
    }

    fn start(&self, wait: impl Future<Output = Result<()>> + Send + 'static) -> Job {
        timed(&self.main, (&self.notes, self.zero), wait)
    }

    fn outcome(&self) -> String {
        self.app.finish();
        self.notes.text()
    }
}

pub fn against_cancellation() -> Vec<Scenario> {
    vec![
        Scenario::listed(
            "a delay rings as it is cancelled",
            Law::Disp10,
            &["value at 1", "cancellation at 1"],
            || {
                let it = OnMain::new();
                let job = it.start(delay(SHORT));
                thread::sleep(SHORT);
                at_once([&|| it.app.run_pending(), &|| job.cancel()]);
                it.outcome()
            },
        ),
        Scenario::listed(
            "a delay begins as it is cancelled",
            Law::Disp2,
            &["cancellation at 0"],
            || {
                let (it, go) = (OnMain::new(), CompletableDeferred::new());
                let awaited = go.clone();
                let job = it.start(async move {
                    drop(awaited.await);
                    delay(SHORT).await
                });
                go.complete(());
                at_once([&|| it.app.run_pending(), &|| job.cancel()]);
                it.outcome()
            },
        ),
        Scenario::listed(
            "a timeout rings as its block is resumed",
            Law::Can9,
            &["value at 1", "timeout at 1"],
            || {
                let (it, signal) = (OnMain::new(), CompletableDeferred::new());
                let awaited = signal.clone();
                it.start(with_timeout(SHORT, |_| awaited.into_future()));
                it.app.run_pending();
                let ring = || {
                    thread::sleep(SHORT);
                    it.app.run_pending();
                    // This round runs the cancelled block. A value that comes before it is kept (`RUST-9`).
                    it.app.run_pending();
                };
                at_once([&ring, &|| _ = signal.complete(())]);
                it.outcome()
            },
        ),
        Scenario::listed(
            "a timeout rings as a block that never suspended returns",
            Law::Can9,
            &["value at 1"],
            || {
                let it = OnMain::new();
                let sleep = async |_| {
                    thread::sleep(SHORT);
                    Ok(())
                };
                at_once([&|| it.app.run_pending(), &|| _ = it.start(with_timeout(SHORT, sleep))]);
                it.outcome()
            },
        ),
        Scenario::listed(
            "a delay rings on the timer thread as it is cancelled",
            Law::Disp10,
            &["value at 1", "cancellation at 0", "cancellation at 1"],
            || {
                let (zero, notes) = (Instant::now(), Notes::default());
                let job = timed(&Dispatcher::unconfined(), (&notes, zero), delay(SHORT));
                job.cancel();
                wait_for(&job);
                end_shared_threads();
                notes.text()
            },
        )
        .size(Size::Large)
        .sleeping(),
    ]
}

pub fn against_the_loop() -> Vec<Scenario> {
    let set_as_it_sleeps = |first: Option<Duration>, second: Duration, outcome| {
        let name = format!("a delay of {second:?} is set as the loop plans to sleep for {first:?}");
        Scenario::listed(name, Law::Disp10, &[outcome], move || {
            let it = OnMain::new();
            first.inspect(|&time| _ = it.start(delay(time)));
            at_once([&|| it.app.run_pending(), &|| _ = it.start(delay(second))]);
            it.outcome()
        })
    };
    let mut scenarios = vec![
        set_as_it_sleeps(None, SHORT, "value at 1"),
        set_as_it_sleeps(Some(LONG), SHORT, "value at 1, value at 9"),
        set_as_it_sleeps(Some(SHORT), LONG, "value at 1, value at 9"),
        Scenario::listed(
            "a delay is set as the loop rings its last timer",
            Law::Disp10,
            &["value at 1, value at 10"],
            || {
                let it = OnMain::new();
                it.start(delay(SHORT));
                it.app.run_pending();
                thread::sleep(SHORT);
                at_once([&|| it.app.run_pending(), &|| _ = it.start(delay(LONG))]);
                it.outcome()
            },
        ),
        Scenario::listed(
            "a timeout is taken back as a delay is set",
            Law::Disp10,
            &["value at 0, value at 1, value at 9"],
            || {
                let it = OnMain::new();
                it.start(delay(LONG));
                it.app.run_pending();
                let brief = || _ = it.start(with_timeout(LONG, async |_| Ok(())));
                at_once([&brief, &|| _ = it.start(delay(SHORT))]);
                it.outcome()
            },
        ),
        Scenario::listed(
            "a timeout is taken back as the loop takes it",
            Law::Disp10,
            &["value at 0, value at 1"],
            || {
                let it = OnMain::new();
                it.start(delay(SHORT));
                it.app.run_pending();
                let brief = || _ = it.start(with_timeout(LONG, async |_| Ok(())));
                at_once([&brief, &|| it.app.run_pending()]);
                it.outcome()
            },
        ),
        Scenario::listed("a delay outlives its run_blocking", Law::Disp10, &["value at 1"], || {
            let (zero, notes) = (Instant::now(), Notes::default());
            let job =
                run_blocking(async |_| Ok(timed(&own_dispatcher(), (&notes, zero), delay(SHORT))));
            wait_for(&job.expect("nothing fails"));
            end_shared_threads();
            notes.text()
        })
        .size(Size::Huge)
        .sleeping(),
    ];
    scenarios.extend(under_both_semantics(against_the_drop_of_main()));
    scenarios.extend(super::shared_threads::scenarios());
    scenarios
}

/// A body that passes on the cancellation of an abandoned timer was not cancelled itself, so under
/// Rust's semantics it fails.
fn against_the_drop_of_main() -> Vec<Scenario> {
    let scenario = |what: &str, own_end: &str, size, body: fn() -> String| {
        let name = format!("a {what} is set as Main is dropped");
        Scenario::listed(name, Law::Disp10, &["cancellation", own_end], body)
            .but_under_rust_only(
                Law::Rust11,
                Allowed::listed(&["cancellation", "failure", own_end]),
            )
            .size(size)
            .sleeping()
    };
    vec![
        scenario("delay", "completed", Size::Large, || set_against_drop(delay(SHORT))),
        scenario("timeout", "timeout", Size::Huge, || {
            let endless = |_| with_context(Dispatcher::unconfined(), |_| await_cancellation());
            set_against_drop(with_timeout(SHORT, endless))
        })
        .size_under_kotlin(Size::Large),
    ]
}

/// Nothing can run the coroutine again, so it must be abandoned, now or when its timer rings. Only
/// a timer that rings before the first suspension lets it end by itself.
fn set_against_drop(wait: impl Future<Output = Result<()>> + Send + 'static) -> String {
    let (app, wait) = (Untracked::holding(AppLoop::install()), Untracked::holding(wait));
    let (main, semantics, job) = (Dispatcher::main(), Semantics::current(), Untracked::default());
    let start = || {
        let wait = wait.take();
        job.put(root(&main, Start::Undispatched).launch(|_| wait));
    };
    at_once([&|| drop(app.take()), &|| semantics.apply(start)]);
    endings(&[job.take()])
}
