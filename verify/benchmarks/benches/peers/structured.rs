//! The workloads on Tokio with what a job gives: a child `CancellationToken` for each task, whose
//! body runs under it, and a `TaskTracker` with which its parent waits for it.

use std::sync::Arc;
use std::time::Instant;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::plain::{OnTokio, in_task, suspended_for_ever, yields};
use crate::workload::*;

pub struct StructuredTokio {
    pub runtime: Arc<tokio::runtime::Runtime>,
    pub workers: usize,
}

#[derive(Default)]
struct Parent {
    token: CancellationToken,
    tracker: TaskTracker,
}

impl Parent {
    fn launch(&self, body: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.token.child_token().run_until_cancelled_owned(body));
    }

    /// For a child that has children of its own, and so needs its token.
    fn spawn<Fut>(&self, body: impl FnOnce(CancellationToken) -> Fut) -> JoinHandle<Option<u64>>
    where
        Fut: Future<Output = u64> + Send + 'static,
    {
        let token = self.token.child_token();
        self.tracker.spawn(token.clone().run_until_cancelled_owned(body(token)))
    }

    async fn wait(&self) {
        self.tracker.close();
        self.tracker.wait().await;
    }
}

impl Peer for StructuredTokio {
    fn name(&self) -> &'static str {
        "structured-tokio"
    }

    fn run(&mut self, workload: Workload) -> anyhow::Result<Option<Run>> {
        let _entered = self.runtime.enter();
        Ok(Some(match workload {
            Workload::Spawn => in_task(OnTokio, all_of(CHILDREN, || async { count() })),
            Workload::Skynet => in_task(OnTokio, async {
                let start = Instant::now();
                Run::since(start, skynet(CancellationToken::new(), 0, LEAVES).await)
            }),
            Workload::Yield => in_task(OnTokio, all_of(YIELDERS, yields::<OnTokio>)),
            Workload::Cancel => in_task(OnTokio, cancel()),
            Workload::Job => jobs(self.workers),
            Workload::Service | Workload::ServiceP99 => {
                in_task(OnTokio, crate::service::on_structured_tokio(workload))
            }
            _ => return Ok(None),
        }))
    }
}

async fn all_of<Fut>(tasks: u64, body: impl Fn() -> Fut) -> Run
where
    Fut: Future<Output = ()> + Send + 'static,
{
    let (parent, before, start) = (Parent::default(), counted(), Instant::now());
    (0..tasks).for_each(|_| parent.launch(body()));
    parent.wait().await;
    Run::since(start, counted() - before)
}

#[expect(clippy::manual_async_fn, reason = "a recursive future must be declared `Send`")]
fn skynet(token: CancellationToken, first: u64, size: u64) -> impl Future<Output = u64> + Send {
    async move {
        if size == 1 {
            return first;
        }
        let (parent, part) = (Parent { token, tracker: TaskTracker::new() }, size / FAN_OUT);
        let child = |index| parent.spawn(|token| skynet(token, first + index * part, part));
        let mut sum = 0;
        for child in Vec::from_iter((0..FAN_OUT).map(child)) {
            sum += child.await.unwrap().unwrap();
        }
        parent.wait().await;
        sum
    }
}

async fn cancel() -> Run {
    let (parent, suspended) = (Parent::default(), counted() + CHILDREN);
    (0..CHILDREN).for_each(|_| parent.launch(suspended_for_ever()));
    while counted() < suspended {
        tokio::task::yield_now().await;
    }
    let start = Instant::now();
    parent.token.cancel();
    parent.wait().await;
    Run::since(start, counted() - suspended)
}

fn jobs(threads: usize) -> Run {
    let parent = Parent::default();
    let one = |_| {
        let child = std::hint::black_box((parent.token.child_token(), parent.tracker.token()));
        drop(child);
        1
    };
    let run = on_threads(threads, |_| (0..JOBS / threads as u64).map(one).sum());
    assert!(parent.tracker.is_empty());
    run
}
