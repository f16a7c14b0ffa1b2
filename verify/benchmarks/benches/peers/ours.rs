//! The workloads on jobtree, through its public API.

use std::time::Instant;

use anyhow::anyhow;
use jobtree::sync::Mutex;
use jobtree::{
    CompletableJob, Dispatcher, Result, Scope, ThreadPool, await_cancellation, coroutine_scope,
    run_blocking_with, with_context, with_timeout, yield_now,
};

use crate::talking::{self, OurChannel, Spawner};
use crate::workload::*;
use crate::{queues, service};

pub struct Ours {
    pool: ThreadPool,
    /// Stands in for `Dispatcher::io()`, which belongs to the shared pool, whose size cannot be chosen.
    io: Dispatcher,
    workers: usize,
}

impl Ours {
    pub fn new(workers: usize) -> Self {
        let pool = ThreadPool::builder().core_size(workers).build();
        Self { io: pool.blocking_dispatcher().limited_parallelism(64), pool, workers }
    }

    fn in_task<Fut>(&self, body: impl FnOnce(Scope) -> Fut + Send + 'static) -> anyhow::Result<Run>
    where
        Fut: Future<Output = Result<Run>> + Send + 'static,
    {
        run_blocking_with(self.pool.dispatcher(), body).map_err(|thrown| anyhow!("{thrown:?}"))
    }
}

impl Peer for Ours {
    fn name(&self) -> &'static str {
        "jobtree"
    }

    fn run(&mut self, workload: Workload) -> anyhow::Result<Option<Run>> {
        let io = self.io.clone();
        Ok(Some(match workload {
            Workload::Spawn => self.in_task(|_| spawn())?,
            Workload::Skynet => self.in_task(async |scope| {
                let start = Instant::now();
                Ok(Run::since(start, skynet(scope, 0, LEAVES).await?))
            })?,
            Workload::Yield => self.in_task(|_| yields())?,
            Workload::Cancel => self.in_task(cancel)?,
            Workload::Job => jobs(self.workers),
            Workload::Wake => {
                let scope = Scope::new(self.pool.dispatcher());
                wake_ups(|started| {
                    scope.launch(async move |_| Ok(started.send(Instant::now())?));
                })
            }
            Workload::PingPong => self.in_task(ping_pong)?,
            Workload::RoundTrip => self.in_task(|_| round_trips(io))?,
            Workload::Timers => self.in_task(|_| timers())?,
            Workload::Service | Workload::ServiceP99 => {
                self.in_task(move |scope| service::on_jobtree(scope, workload))?
            }
            Workload::LocalQueue => queues::our_local(self.workers),
            Workload::GlobalQueue => queues::our_global(self.workers),
            _ => self.in_task(async move |scope| {
                Ok(match talking::locking::<_, Mutex<u64>>(scope.clone(), workload) {
                    Some(body) => body.await,
                    None => {
                        talking::sending::<_, OurChannel>(scope, workload)
                            .expect("no other is left")
                            .await
                    }
                })
            })?,
        }))
    }
}

impl Spawner for Scope {
    fn start<F>(&self, task: F) -> impl Future<Output = ()> + Send + use<F>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let job = self.launch(async |_| {
            task.await;
            Ok(())
        });
        async move { job.join().await.unwrap() }
    }

    async fn yield_now() {
        yield_now().await.unwrap();
    }
}

async fn spawn() -> Result<Run> {
    let (before, start) = (counted(), Instant::now());
    coroutine_scope(async |scope| {
        for _ in 0..CHILDREN {
            scope.launch(async |_| {
                count();
                Ok(())
            });
        }
        Ok(())
    })
    .await?;
    Ok(Run::since(start, counted() - before))
}

#[expect(clippy::manual_async_fn, reason = "a recursive future must be declared `Send`")]
fn skynet(scope: Scope, first: u64, size: u64) -> impl Future<Output = Result<u64>> + Send {
    async move {
        if size == 1 {
            return Ok(first);
        }
        let part = size / FAN_OUT;
        let child = |index| scope.spawn(move |scope| skynet(scope, first + index * part, part));
        let mut sum = 0;
        for child in Vec::from_iter((0..FAN_OUT).map(child)) {
            sum += child.await?;
        }
        Ok(sum)
    }
}

async fn yields() -> Result<Run> {
    let (before, start) = (counted(), Instant::now());
    coroutine_scope(async |scope| {
        for _ in 0..YIELDERS {
            scope.launch(async |_| {
                for _ in 0..YIELDS {
                    yield_now().await?;
                    count();
                }
                Ok(())
            });
        }
        Ok(())
    })
    .await?;
    Ok(Run::since(start, counted() - before))
}

async fn cancel(scope: Scope) -> Result<Run> {
    let suspended = counted() + CHILDREN;
    let parent = scope.launch(async |scope| {
        for _ in 0..CHILDREN {
            scope.launch(async |_| {
                let _counter = LifetimeCounter::new();
                await_cancellation().await
            });
        }
        Ok(())
    });
    while counted() < suspended {
        yield_now().await?;
    }
    let start = Instant::now();
    parent.cancel_and_join().await?;
    Ok(Run::since(start, counted() - suspended))
}

fn jobs(threads: usize) -> Run {
    let parent = CompletableJob::new();
    let one = |_| u64::from(CompletableJob::child_of(&parent).complete());
    let run = on_threads(threads, |_| (0..JOBS / threads as u64).map(one).sum());
    assert!(parent.complete() && parent.is_completed());
    run
}

async fn ping_pong(scope: Scope) -> Result<Run> {
    let ((ping, pong), start) = (ping_and_pong(), Instant::now());
    scope.launch(async |_| {
        pong.await;
        Ok(())
    });
    Ok(Run::since(start, ping.await))
}

async fn round_trips(io: Dispatcher) -> Result<Run> {
    let (mut trips, start) = (0, Instant::now());
    for _ in 0..TRIPS {
        trips = with_context(&io, async move |_| Ok(trips + 1)).await?;
    }
    Ok(Run::since(start, trips))
}

async fn timers() -> Result<Run> {
    let (mut in_time, start) = (0, Instant::now());
    for _ in 0..TIMERS {
        in_time += u64::from(with_timeout(HOUR, |_| yield_now()).await.is_ok());
    }
    Ok(Run::since(start, in_time))
}
