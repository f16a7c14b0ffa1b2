//! Keeps a worker process busy on each core.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZero;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::work_queue::{ScenarioIndex, WorkQueue};
use crate::worker::Worker;

/// How soon an interruption is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A worker whose last scenario took less than this is sent [`MAX_IN_FLIGHT`] at a time, so that it
/// need not wait for each.
const BRIEF_SECONDS: f64 = 0.02;
const MAX_IN_FLIGHT: usize = 3;

/// Runs scenarios until the queue is empty, or this process is told to stop.
/// A worker is this program, started with `arguments`.
pub fn run(queue: &mut WorkQueue<'_>, arguments: &[&str]) -> Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let (sender, answers) = mpsc::channel();
    let (mut pool, mut ids) = (BTreeMap::<usize, Member>::new(), 0..);
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    while !interrupted.load(Relaxed) {
        let wasted = Vec::from_iter(pool.extract_if(.., |_, member| member.is_wasted(queue)));
        wasted.into_iter().for_each(|(_, member)| queue.put_back(member.in_flight));
        while pool.len() < cores
            && let Some(scenario) = queue.pop()
        {
            let id = ids.next().expect("the range has no end");
            let worker = Worker::start(arguments, id, sender.clone())?;
            let (in_flight, since) = (VecDeque::new(), Instant::now());
            let member = Member { worker, in_flight, since, capacity: 1 };
            pool.entry(id).or_insert(member).send(scenario, queue);
        }
        for member in pool.values_mut() {
            while member.in_flight.len() < member.capacity
                && let Some(scenario) = queue.pop()
            {
                member.send(scenario, queue);
            }
        }
        if pool.values().all(|member| member.in_flight.is_empty()) {
            break;
        }
        let Ok((id, answer)) = answers.recv_timeout(POLL_INTERVAL) else { continue };
        let Some(member) = pool.get_mut(&id) else { continue };
        let scenario = member.in_flight.pop_front();
        let since = mem::replace(&mut member.since, Instant::now());
        if let (Some(scenario), Some(answer)) = (scenario, answer) {
            let was_brief = answer.finished.seconds < BRIEF_SECONDS;
            member.capacity = if was_brief { MAX_IN_FLIGHT } else { 1 };
            queue.record(scenario, answer);
        } else if let Some(mut member) = pool.remove(&id) {
            let how = format!("the search's process ended with {}", member.worker.end()?);
            if let Some(scenario) = scenario {
                queue.record(scenario, queue.request(scenario).crashed(how, since));
            }
            queue.put_back(member.in_flight);
        }
    }
    Ok(())
}

/// A worker of the pool, and what it is doing.
struct Member {
    worker: Worker,
    /// The scenarios that it has been sent and has not answered, oldest first.
    in_flight: VecDeque<ScenarioIndex>,
    /// When it began the oldest.
    since: Instant,
    /// How many scenarios may be in flight.
    capacity: usize,
}

impl Member {
    fn send(&mut self, scenario: ScenarioIndex, queue: &WorkQueue<'_>) {
        if self.in_flight.is_empty() {
            self.since = Instant::now();
        }
        self.worker.send(queue.request(scenario));
        self.in_flight.push_back(scenario);
    }

    /// Whether it is running a scenario that comes after a failure of the same row.
    fn is_wasted(&self, queue: &WorkQueue<'_>) -> bool {
        self.in_flight.front().is_some_and(|&scenario| !queue.is_needed(scenario))
    }
}
