//! What is measured, and the pieces that all the Rust peers share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Barrier, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use serde::Serialize;

pub const CHILDREN: u64 = 100_000;
pub const FAN_OUT: u64 = 10;
pub const LEAVES: u64 = 100_000;
pub const YIELDERS: u64 = 100;
pub const YIELDS: u64 = 10_000;
pub const JOBS: u64 = 1_000_000;
pub const WAKES: u64 = 100;
pub const EXCHANGES: u64 = 100_000;
pub const TRIPS: u64 = 5_000;
pub const TIMERS: u64 = 100_000;
pub const REQUESTS: u64 = 12_800;
pub const CLIENTS: u64 = 64;
pub const CALLS: u64 = 8;
pub const ITEMS: u64 = 2_000_000;
pub const MESSAGES: u64 = 160_000;
pub const LOCKERS: u64 = 16;
pub const SENDERS: u64 = 16;
pub const BUFFER: usize = 64;
pub const HOUR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Workload {
    /// A task starts 100,000 empty children, and waits for them
    Spawn,
    /// A tree of tasks with fan-out 10 and depth 5 sums its leaves' numbers
    Skynet,
    /// 100 tasks yield 10,000 times each
    Yield,
    /// A task cancels 100,000 suspended children, and waits for them
    Cancel,
    /// Each thread creates, attaches and completes bare jobs under one shared parent
    Job,
    /// The time from a submission to an idle pool until the task runs
    Wake,
    /// Two tasks pass a number there and back through channels
    PingPong,
    /// A task has a call run on the blocking threads, and gets its result
    RoundTrip,
    /// A timeout is set around one yield, and so is cancelled
    Timers,
    /// Requests fan out under a timeout. A tenth are cancelled, and a twentieth fail
    Service,
    /// The 99th percentile of those requests' latency
    ServiceP99,
    /// A worker's queue is filled and emptied by its owner, while any other thread steals
    LocalQueue,
    /// Each thread fills and empties the shared queue
    GlobalQueue,
    /// 16 tasks lock one mutex and add to its number. Only threads contend
    Mutex,
    /// The same, and each yields while it holds the lock, so that every lock waits
    MutexHeld,
    /// One task sends numbers to another, through a channel that holds none
    Rendezvous,
    /// The same, with 16 senders
    RendezvousMany,
    /// One task sends numbers to another, through a channel that holds 64
    Buffered,
    /// The same, with 16 senders
    BufferedMany,
}

impl Workload {
    pub fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().to_owned()
    }

    /// How many tasks, yields, messages or items one run has.
    pub fn operations(self) -> u64 {
        match self {
            Self::Spawn | Self::Cancel => CHILDREN,
            Self::Skynet => (LEAVES * FAN_OUT - 1) / (FAN_OUT - 1),
            Self::Yield => YIELDERS * YIELDS,
            Self::Job => JOBS,
            Self::Wake => WAKES,
            Self::PingPong => EXCHANGES,
            Self::RoundTrip => TRIPS,
            Self::Timers => TIMERS,
            Self::Service | Self::ServiceP99 => REQUESTS,
            Self::LocalQueue | Self::GlobalQueue => ITEMS,
            Self::Mutex | Self::MutexHeld => MESSAGES,
            Self::Rendezvous | Self::RendezvousMany | Self::Buffered | Self::BufferedMany => {
                MESSAGES
            }
        }
    }

    /// What a run must have counted or summed.
    pub fn result(self) -> u64 {
        match self {
            Self::Skynet => LEAVES * (LEAVES - 1) / 2,
            Self::Service | Self::ServiceP99 => crate::service::result(),
            _ => self.operations(),
        }
    }
}

/// One run of a workload.
pub struct Run {
    pub time: Duration,
    pub result: u64,
}

impl Run {
    pub fn since(start: Instant, result: u64) -> Self {
        Self { time: start.elapsed(), result }
    }
}

/// A runtime with a fixed number of workers.
pub trait Peer {
    fn name(&self) -> &'static str;

    /// `None` if it has nothing like that workload.
    fn run(&mut self, workload: Workload) -> anyhow::Result<Option<Run>>;
}

/// Each thread counts on a cache line of its own, so that checking a result shares nothing.
#[repr(align(128))]
struct Counter(AtomicU64);

static COUNTERS: Mutex<Vec<&Counter>> = Mutex::new(Vec::new());

/// Counts one finished operation.
pub fn count() {
    thread_local! {
        static OWN: &'static Counter = {
            let counter = Box::leak(Box::new(Counter(AtomicU64::new(0))));
            COUNTERS.lock().unwrap().push(counter);
            counter
        };
    }
    OWN.with(|Counter(own)| own.store(own.load(Relaxed) + 1, Relaxed));
}

/// All that has been counted so far.
pub fn counted() -> u64 {
    COUNTERS.lock().unwrap().iter().map(|counter| counter.0.load(Relaxed)).sum()
}

/// Counts when it is made and again when it is dropped.
pub struct LifetimeCounter;

impl LifetimeCounter {
    pub fn new() -> Self {
        count();
        Self
    }
}

impl Drop for LifetimeCounter {
    fn drop(&mut self) {
        count();
    }
}

/// Runs `work` on so many threads at once, and sums what they return.
pub fn on_threads(threads: usize, work: impl Fn(usize) -> u64 + Sync) -> Run {
    let ready = Barrier::new(threads);
    let timed = |index| {
        ready.wait();
        (Instant::now(), work(index))
    };
    let ends: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|index| scope.spawn(move || timed(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    Run::since(ends.iter().map(|end| end.0).min().unwrap(), ends.iter().map(|end| end.1).sum())
}

/// Times the start of tasks that `submit` gives to an idle pool. The run's time is as if each had
/// the median latency.
pub fn wake_ups(submit: impl Fn(mpsc::Sender<Instant>)) -> Run {
    let (sender, started) = mpsc::channel();
    let latency = |_| {
        thread::sleep(Duration::from_millis(1));
        let submitted = Instant::now();
        submit(sender.clone());
        started.recv().unwrap() - submitted
    };
    let mut latencies: Vec<_> = (0..WAKES).map(latency).collect();
    latencies.sort_unstable();
    Run { time: latencies[latencies.len() / 2] * WAKES as u32, result: latencies.len() as u64 }
}

/// The two sides of ping-pong. Tokio's channels work on any executor, so all Rust peers use them.
pub fn ping_and_pong() -> (impl Future<Output = u64> + Send, impl Future<Output = ()> + Send) {
    let (serve, mut served) = tokio::sync::mpsc::unbounded_channel();
    let (reply, mut replied) = tokio::sync::mpsc::unbounded_channel();
    let ping = async move {
        let mut ball = 0;
        for _ in 0..EXCHANGES {
            serve.send(ball).unwrap();
            ball = replied.recv().await.unwrap();
        }
        ball
    };
    let pong = async move {
        while let Some(ball) = served.recv().await {
            reply.send(ball + 1).unwrap();
        }
    };
    (ping, pong)
}
