//! `runTest`. Its dispatcher and `Dispatchers.Main` have the test's clock, and all others the run's.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use jobtree_eval::{Class, Details, Position, Value, wording};

use super::body::Body;
use super::entry::in_place;
use super::machine::duration;
use super::runtime::{self, Dispatcher, Exception, Name, Scope, Stalled};
use super::test_scheduler::{Event, TestDispatch, TestScheduler};
use super::{Halt, Host, Served, lock, take};

/// Kotlin sets no timer for a `delay` of this many milliseconds or more.
pub(super) const FOREVER: i64 = i64::MAX / 2 / 1_000_000;

pub struct Test {
    pub scheduler: Arc<TestScheduler>,
    pub dispatcher: Dispatcher,
    pub main: Dispatcher,
    pub root: OnceLock<runtime::Job>,
    body_has_ended: AtomicBool,
    /// What would have reached the last resort, for as long as the test runs.
    kept: Mutex<Option<Vec<Arc<Exception>>>>,
    /// Once its real time is up: the error that it will throw, and the cancellation that it got.
    timed_out: OnceLock<(Exception, Exception)>,
}

impl Test {
    fn new(scheduler: TestScheduler) -> Test {
        let scheduler = Arc::new(scheduler);
        let dispatcher = |name: &str| Dispatcher::new(name, TestDispatch(scheduler.clone()));
        Test {
            dispatcher: dispatcher(&wording::test_dispatcher()),
            main: dispatcher("Dispatchers.Main"),
            scheduler,
            root: OnceLock::new(),
            body_has_ended: AtomicBool::new(false),
            kept: Mutex::new(Some(Vec::new())),
            timed_out: OnceLock::new(),
        }
    }

    pub fn is_running(&self) -> bool {
        lock(&self.kept).is_some()
    }

    /// Keeps an exception from the last resort, unless the test has ended.
    pub fn keep(&self, exception: &Arc<Exception>) -> bool {
        lock(&self.kept).as_mut().map(|kept| kept.push(exception.clone())).is_some()
    }

    /// What `runTest` gives: the first of the test's failures, with the others as suppressed.
    fn result(&self, result: runtime::Result<Value>) -> runtime::Result<Value> {
        let (error, cancellation) = self.timed_out.get().cloned().unzip();
        let own = result.clone().err().filter(|own| Some(own) != cancellation.as_ref());
        let mut seen = rustc_hash::FxHashSet::default();
        let kept = take(&self.kept).unwrap_or_default();
        #[allow(clippy::mutable_key_type, reason = "an exception hashes by its identity")]
        let kept = kept.iter().map(|it| Exception::clone(it)).filter(|it| seen.insert(it.clone()));
        let mut failures = error.into_iter().chain(own).chain(kept);
        let Some(first) = failures.next() else { return result };
        failures.filter(|later| *later != first).for_each(|later| first.add_suppressed(later));
        Err(first)
    }

    pub async fn delay(&self, millis: i64, repeats: bool) -> runtime::Result<()> {
        if !(1..FOREVER).contains(&millis) {
            return runtime::delay(duration(millis)).await;
        }
        runtime::suspend_cancellable(|continuation| {
            let slot = self.scheduler.add(millis, Event::Delay { continuation, repeats });
            let scheduler = self.scheduler.clone();
            move || scheduler.remove(slot)
        })
        .await
    }
}

impl Host {
    pub(super) fn latest_test(&self) -> Option<Arc<Test>> {
        lock(&self.tests).last().cloned()
    }

    /// The test whose clock the running coroutine is on.
    pub(super) fn test_here(&self) -> Option<Arc<Test>> {
        self.latest_test().filter(|test| {
            let context = runtime::current_context();
            context.get().is_some_and(|own| [&test.dispatcher, &test.main].contains(&own))
        })
    }

    /// The test whose job passes `is_wanted`.
    pub(super) fn test_with(&self, is_wanted: impl Fn(&runtime::Job) -> bool) -> Option<Arc<Test>> {
        lock(&self.tests).iter().rfind(|test| test.root.get().is_some_and(&is_wanted)).cloned()
    }

    pub(super) fn run_test(
        self: &Arc<Self>,
        context: runtime::Context,
        (timeout, at): (i64, Position),
        body: impl FnOnce(Scope) -> Body + Send + 'static,
    ) -> runtime::Result<Value> {
        let test = Arc::new(Test::new(TestScheduler::new(self.monitor.clone())));
        lock(&self.tests).push(test.clone());
        let scheduler = test.scheduler.clone();
        let thread = Dispatcher::single_thread("runTest")?;
        let runner = Scope::global().with(thread).launch(async move |_| scheduler.run().await);
        let (host, timed) = (self.clone(), test.clone());
        let time_limit = Scope::global().with(in_place("time limit")).launch(async move |_| {
            runtime::delay(duration(timeout)).await?;
            host.time_out(&timed, timeout).map_err(|halt| host.unwind(halt, at))
        });

        let context = runtime::Context::from(&test.dispatcher).plus(context);
        let running = test.clone();
        let result = runtime::run_blocking_with(context, async move |scope| {
            drop(scope.job().map(|root| running.root.set(root.clone())));
            let result = body(scope).await;
            running.body_has_ended.store(true, SeqCst);
            result
        });
        time_limit.cancel();
        if result.as_ref().is_err_and(Exception::is::<Stalled>) {
            return result;
        }
        test.scheduler.drain();
        runtime::run_blocking(async |_| runner.join().await)?;
        test.result(result)
    }

    /// The test's real time is up. It is cancelled, and will fail once it has cleaned up.
    fn time_out(&self, test: &Test, timeout: i64) -> Served<()> {
        let Some(root) = test.root.get().filter(|root| !root.is_completed()) else { return Ok(()) };
        let active = root.children().into_iter().filter(runtime::Job::is_active);
        let active = active.map(|child| Ok(self.describe_job(&self.record(&child)?.1)));
        let active = active.collect::<Served<Vec<_>>>()?;
        let message = wording::unfinished_test(timeout, test.body_has_ended.load(SeqCst), &active);
        let error = self.exception(Class::UNCOMPLETED_COROUTINES, &message);
        let cancellation = self.exception(Class::CANCELLATION, wording::TEST_TIMED_OUT);
        drop(test.timed_out.set((error, cancellation.clone())));
        root.cancel_with(cancellation);
        Ok(())
    }

    /// Runs a block with a time limit on the test's clock. The inner error is the block's own timeout.
    /// The library's scope gets no limit, since the library's timers are on the other clock.
    pub(super) async fn timed_by_test(
        self: &Arc<Self>,
        test: &Test,
        limit: i64,
        block: impl FnOnce(Scope) -> Body,
    ) -> Served<Result<Value, Exception>> {
        let context = runtime::current_context();
        let name = context.get::<Name>().map(Name::as_str);
        // In Kotlin, Main uses the test's clock, but its timeouts have the ordinary message.
        let message = if context.get() == Some(&test.main) {
            wording::timeout(limit, name)
        } else {
            wording::virtual_timeout(limit, name)
        };
        self.monitor.keep(name.unwrap_or_default()).map_err(Halt::Refused)?;
        let details = Details::new(Class::TIMEOUT_CANCELLATION, Some(&message));
        let timeout = self.new_exception(details, None, None);

        let mut timer = None;
        let result = runtime::with_timeout(Duration::MAX, |scope| {
            let job = scope.job().expect("a block's scope has its job").clone();
            let (host, timeout) = (self.clone(), timeout.clone());
            let cancel = move || {
                Exception::catch(|| job.cancel_with(timeout))
                    .unwrap_or_else(|it| host.last_resort(it))
            };
            let set = || test.scheduler.add(limit, Event::Timeout(Box::new(cancel)));
            timer = (limit < FOREVER).then(set);
            block(scope)
        })
        .await;
        timer.inspect(|&slot| test.scheduler.remove(slot));
        match result {
            Err(thrown) if thrown == timeout => Ok(Err(thrown)),
            other => Ok(Ok(other?)),
        }
    }
}
