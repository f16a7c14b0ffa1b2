//! A workload like a real service, on jobtree and on structured Tokio.
//!
//! Each client sends one request after another. A request is a task with a timeout, which fans out to
//! calls that yield as if for I/O. In a request that is cancelled or fails, one call never ends by itself.

use std::future::pending;
use std::hint::black_box;
use std::time::{Duration, Instant};

use jobtree::{Exception, Scope, await_all, await_cancellation, supervisor_scope, with_timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::workload::{CALLS, CLIENTS, HOUR, REQUESTS, Run, Workload};

/// How a request is to end. Its value is what the request adds to the run's result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Answered = (CALLS * (CALLS - 1) / 2) as isize,
    /// Its client cancels it.
    Cancelled = 1_000,
    /// Its last call fails.
    Failed = 1_000_000,
}

impl Fate {
    fn of(request: u64) -> Self {
        match request % 20 {
            0 | 10 => Self::Cancelled,
            5 => Self::Failed,
            _ => Self::Answered,
        }
    }
}

/// What a run must have summed.
pub fn result() -> u64 {
    (0..REQUESTS).map(|request| Fate::of(request) as u64).sum()
}

/// The fates of one client's requests.
fn fates(client: u64) -> impl Iterator<Item = Fate> {
    let share = REQUESTS / CLIENTS;
    (0..share).map(move |index| Fate::of(client + index))
}

/// A little work, which gives back `call`.
fn compute(call: u64) -> u64 {
    black_box((0..100).fold(black_box(call), |hash, round| (hash ^ round).wrapping_mul(31)));
    call
}

/// What one client has summed, and how long each of its requests took.
type Served = (u64, Vec<Duration>);

/// For `ServiceP99`, the run's time is as if each request had the 99th percentile of latency.
fn summarise(workload: Workload, start: Instant, clients: Vec<Served>) -> Run {
    let mut run = Run::since(start, clients.iter().map(|(sum, _)| sum).sum());
    if workload == Workload::ServiceP99 {
        let mut latencies: Vec<_> =
            clients.into_iter().flat_map(|(_, latencies)| latencies).collect();
        latencies.sort_unstable();
        run.time = latencies[latencies.len() * 99 / 100] * REQUESTS as u32;
    }
    run
}

pub async fn on_jobtree(scope: Scope, workload: Workload) -> jobtree::Result<Run> {
    async fn call(fate: Fate, index: u64) -> jobtree::Result<u64> {
        jobtree::yield_now().await?;
        match (fate, index) {
            (Fate::Cancelled | Fate::Failed, 0) => await_cancellation().await,
            (Fate::Failed, _) if index == CALLS - 1 => Err(Exception::msg("down")),
            _ => Ok(compute(index)),
        }
    }

    async fn handle(scope: Scope, fate: Fate) -> jobtree::Result<u64> {
        let calls = (0..CALLS).map(|index| scope.spawn(move |_| call(fate, index)));
        Ok(await_all(Vec::from_iter(calls)).await?.into_iter().sum())
    }

    async fn client(scope: Scope, number: u64) -> jobtree::Result<Served> {
        let (mut sum, mut latencies) = (0, Vec::new());
        for fate in fates(number) {
            let sent = Instant::now();
            let request =
                scope.spawn(move |_| with_timeout(HOUR, move |scope| handle(scope, fate)));
            if fate == Fate::Cancelled {
                jobtree::yield_now().await?;
                request.cancel();
            }
            sum += request.await.unwrap_or_else(|thrown| match thrown.is_cancellation() {
                true => Fate::Cancelled as u64,
                false => Fate::Failed as u64,
            });
            latencies.push(sent.elapsed());
        }
        Ok((sum, latencies))
    }

    let start = Instant::now();
    let serve = |number| scope.spawn(move |_| supervisor_scope(move |scope| client(scope, number)));
    Ok(summarise(workload, start, await_all(Vec::from_iter((0..CLIENTS).map(serve))).await?))
}

pub async fn on_structured_tokio(workload: Workload) -> Run {
    /// A call that fails cancels its request, and so its siblings.
    async fn call(fate: Fate, index: u64, request: CancellationToken) -> Result<u64, Fate> {
        tokio::task::yield_now().await;
        match (fate, index) {
            (Fate::Cancelled | Fate::Failed, 0) => pending().await,
            (Fate::Failed, _) if index == CALLS - 1 => {
                request.cancel();
                Err(Fate::Failed)
            }
            _ => Ok(compute(index)),
        }
    }

    async fn handle(token: CancellationToken, fate: Fate) -> Result<u64, Fate> {
        let tracker = TaskTracker::new();
        let spawn = |index| {
            tracker.spawn(token.child_token().run_until_cancelled_owned(call(
                fate,
                index,
                token.clone(),
            )))
        };
        let calls = Vec::from_iter((0..CALLS).map(spawn));
        let gather = async {
            let (mut sum, mut is_cancelled) = (0, false);
            for call in calls {
                match call.await.unwrap() {
                    Some(answer) => sum += answer?,
                    None => is_cancelled = true,
                }
            }
            if is_cancelled { Err(Fate::Cancelled) } else { Ok(sum) }
        };
        let answer = tokio::time::timeout(HOUR, gather).await.unwrap();
        tracker.close();
        tracker.wait().await;
        answer
    }

    async fn client(token: CancellationToken, number: u64) -> Served {
        let (mut sum, mut latencies) = (0, Vec::new());
        for fate in fates(number) {
            let (sent, token) = (Instant::now(), token.child_token());
            let request = tokio::spawn(handle(token.clone(), fate));
            if fate == Fate::Cancelled {
                tokio::task::yield_now().await;
                token.cancel();
            }
            sum += request.await.unwrap().unwrap_or_else(|fate| fate as u64);
            latencies.push(sent.elapsed());
        }
        (sum, latencies)
    }

    let (token, start, mut served) = (CancellationToken::new(), Instant::now(), Vec::new());
    let serve = |number| tokio::spawn(client(token.child_token(), number));
    for client in Vec::from_iter((0..CLIENTS).map(serve)) {
        served.push(client.await.unwrap());
    }
    summarise(workload, start, served)
}
