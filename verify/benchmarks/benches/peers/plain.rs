//! The workloads on Tokio and smol, whose tasks have no parents.

use std::future::pending;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use smol::future::FutureExt;

use crate::talking::{self, AsyncChannel, Channel, Flume, Lock, Spawner, TokioChannel};
use crate::workload::*;

/// What the workloads need of a runtime. Each runtime does these in its own fastest way.
pub trait Runtime: Copy + Send + Sync + 'static {
    type Task<T: Send + 'static>: Send;

    fn spawn<T: Send + 'static>(
        self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> Self::Task<T>;

    fn join<T: Send + 'static>(task: Self::Task<T>) -> impl Future<Output = T> + Send;

    fn detach(task: Self::Task<()>);

    fn cancel_all(tasks: Vec<Self::Task<()>>) -> impl Future<Output = ()> + Send;

    fn yield_now() -> impl Future<Output = ()> + Send;

    fn unblock(call: impl FnOnce() -> u64 + Send + 'static) -> impl Future<Output = u64> + Send;

    /// Sets a timeout of an hour around one yield, and says whether the yield ended first.
    fn yields_within_an_hour() -> impl Future<Output = bool> + Send;
}

/// Spawns on the runtime that the thread has entered.
#[derive(Clone, Copy)]
pub struct OnTokio;

impl Runtime for OnTokio {
    type Task<T: Send + 'static> = tokio::task::JoinHandle<T>;

    fn spawn<T: Send + 'static>(
        self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> Self::Task<T> {
        tokio::spawn(task)
    }

    async fn join<T: Send + 'static>(task: Self::Task<T>) -> T {
        task.await.unwrap()
    }

    fn detach(_: Self::Task<()>) {}

    async fn cancel_all(tasks: Vec<Self::Task<()>>) {
        tasks.iter().for_each(|task| task.abort());
        for task in tasks {
            assert!(task.await.is_err());
        }
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        tokio::task::yield_now()
    }

    async fn unblock(call: impl FnOnce() -> u64 + Send + 'static) -> u64 {
        tokio::task::spawn_blocking(call).await.unwrap()
    }

    async fn yields_within_an_hour() -> bool {
        tokio::time::timeout(HOUR, Self::yield_now()).await.is_ok()
    }
}

#[derive(Clone, Copy)]
struct OnSmol(&'static smol::Executor<'static>);

impl Runtime for OnSmol {
    type Task<T: Send + 'static> = smol::Task<T>;

    fn spawn<T: Send + 'static>(
        self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> Self::Task<T> {
        self.0.spawn(task)
    }

    fn join<T: Send + 'static>(task: Self::Task<T>) -> impl Future<Output = T> + Send {
        task
    }

    fn detach(task: Self::Task<()>) {
        task.detach();
    }

    /// Dropping a task cancels it. To await each one's `cancel` in sequence would be much slower.
    async fn cancel_all(tasks: Vec<Self::Task<()>>) {
        let ended = counted() + tasks.len() as u64;
        drop(tasks);
        while counted() < ended {
            Self::yield_now().await;
        }
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        smol::future::yield_now()
    }

    fn unblock(call: impl FnOnce() -> u64 + Send + 'static) -> impl Future<Output = u64> + Send {
        smol::unblock(call)
    }

    async fn yields_within_an_hour() -> bool {
        let timer = async {
            smol::Timer::after(HOUR).await;
            false
        };
        let work = async {
            Self::yield_now().await;
            true
        };
        work.or(timer).await
    }
}

pub struct Tokio(pub Arc<tokio::runtime::Runtime>);

impl Tokio {
    pub fn new(workers: usize) -> std::io::Result<Self> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        Ok(Self(Arc::new(builder.worker_threads(workers).enable_time().build()?)))
    }
}

impl Peer for Tokio {
    fn name(&self) -> &'static str {
        "tokio"
    }

    fn run(&mut self, workload: Workload) -> anyhow::Result<Option<Run>> {
        let _entered = self.0.enter();
        Ok(run::<_, tokio::sync::Mutex<u64>, TokioChannel>(OnTokio, workload))
    }
}

pub struct FlumeOnTokio(pub Arc<tokio::runtime::Runtime>);

impl Peer for FlumeOnTokio {
    fn name(&self) -> &'static str {
        "flume"
    }

    fn run(&mut self, workload: Workload) -> anyhow::Result<Option<Run>> {
        let _entered = self.0.enter();
        Ok(talking::sending::<_, Flume>(Plain(OnTokio), workload)
            .map(|body| in_task(OnTokio, body)))
    }
}

#[derive(Clone)]
struct Plain<R>(R);

impl<R: Runtime> Spawner for Plain<R> {
    fn start<F>(&self, task: F) -> impl Future<Output = ()> + Send + use<R, F>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        R::join(self.0.spawn(task))
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        R::yield_now()
    }
}

pub struct Smol(OnSmol);

impl Smol {
    pub fn new(workers: usize) -> Self {
        let executor: &smol::Executor<'_> = Box::leak(Box::default());
        for _ in 0..workers {
            thread::spawn(|| smol::future::block_on(executor.run(pending::<()>())));
        }
        Self(OnSmol(executor))
    }
}

impl Peer for Smol {
    fn name(&self) -> &'static str {
        "smol"
    }

    fn run(&mut self, workload: Workload) -> anyhow::Result<Option<Run>> {
        Ok(run::<_, smol::lock::Mutex<u64>, AsyncChannel>(self.0, workload))
    }
}

pub fn in_task<R: Runtime>(runtime: R, body: impl Future<Output = Run> + Send + 'static) -> Run {
    smol::future::block_on(R::join(runtime.spawn(body)))
}

fn run<R: Runtime, L: Lock, C: Channel + 'static>(runtime: R, workload: Workload) -> Option<Run> {
    Some(match workload {
        Workload::Spawn => in_task(runtime, all_of(runtime, CHILDREN, || async { count() })),
        Workload::Skynet => in_task(runtime, async move {
            let start = Instant::now();
            Run::since(start, skynet(runtime, 0, LEAVES).await)
        }),
        Workload::Yield => in_task(runtime, all_of(runtime, YIELDERS, yields::<R>)),
        Workload::Cancel => in_task(runtime, cancel(runtime)),
        Workload::Wake => wake_ups(|started| {
            R::detach(runtime.spawn(async move { started.send(Instant::now()).unwrap() }));
        }),
        Workload::PingPong => in_task(runtime, async move {
            let ((ping, pong), start) = (ping_and_pong(), Instant::now());
            R::detach(runtime.spawn(pong));
            Run::since(start, ping.await)
        }),
        Workload::RoundTrip => in_task(runtime, async {
            let (mut trips, start) = (0, Instant::now());
            for _ in 0..TRIPS {
                trips = R::unblock(move || trips + 1).await;
            }
            Run::since(start, trips)
        }),
        Workload::Timers => in_task(runtime, async {
            let (mut in_time, start) = (0, Instant::now());
            for _ in 0..TIMERS {
                in_time += u64::from(R::yields_within_an_hour().await);
            }
            Run::since(start, in_time)
        }),
        _ => match talking::locking::<_, L>(Plain(runtime), workload) {
            Some(body) => in_task(runtime, body),
            None => in_task(runtime, talking::sending::<_, C>(Plain(runtime), workload)?),
        },
    })
}

async fn all_of<R: Runtime, Fut>(runtime: R, tasks: u64, body: impl Fn() -> Fut) -> Run
where
    Fut: Future<Output = ()> + Send + 'static,
{
    let (before, start) = (counted(), Instant::now());
    for task in Vec::from_iter((0..tasks).map(|_| runtime.spawn(body()))) {
        R::join(task).await;
    }
    Run::since(start, counted() - before)
}

#[expect(clippy::manual_async_fn, reason = "a recursive future must be declared `Send`")]
fn skynet<R: Runtime>(runtime: R, first: u64, size: u64) -> impl Future<Output = u64> + Send {
    async move {
        if size == 1 {
            return first;
        }
        let part = size / FAN_OUT;
        let child = |index| runtime.spawn(skynet(runtime, first + index * part, part));
        let mut sum = 0;
        for child in Vec::from_iter((0..FAN_OUT).map(child)) {
            sum += R::join(child).await;
        }
        sum
    }
}

pub async fn yields<R: Runtime>() {
    for _ in 0..YIELDS {
        R::yield_now().await;
        count();
    }
}

pub async fn suspended_for_ever() {
    let _counter = LifetimeCounter::new();
    pending().await
}

async fn cancel<R: Runtime>(runtime: R) -> Run {
    let suspended = counted() + CHILDREN;
    let tasks = (0..CHILDREN).map(|_| runtime.spawn(suspended_for_ever())).collect();
    while counted() < suspended {
        R::yield_now().await;
    }
    let start = Instant::now();
    R::cancel_all(tasks).await;
    Run::since(start, counted() - suspended)
}
