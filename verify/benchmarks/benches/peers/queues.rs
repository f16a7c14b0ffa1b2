//! The scheduler's queues beside crossbeam-deque's. Items are boxes that are pushed again
//! once they are popped, as tasks are.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam_deque::{Injector, Steal, Worker};
use jobtree::queues::{GlobalQueue, LocalQueue};

use crate::workload::*;

type Item = Box<u64>;

/// How many items go in before any is taken out. A local queue holds 256.
const BURST: u64 = 200;

/// Pushes so many items in bursts, and takes what it can after each. Returns how many it took.
fn fill_and_empty(items: u64, push: impl Fn(Item), pop: impl Fn() -> Option<Item>) -> u64 {
    let (mut spare, mut taken) = (Vec::new(), 0);
    for _ in 0..items / BURST {
        (0..BURST).for_each(|_| push(spare.pop().unwrap_or_else(|| Box::new(1))));
        spare.extend(std::iter::from_fn(&pop).inspect(|item| taken += **item));
    }
    taken
}

/// The first thread is the owner, and the others steal until it has finished.
fn with_thieves(
    threads: usize,
    own: impl Fn() -> u64 + Sync,
    steal: impl Fn() -> Option<Item> + Sync,
) -> Run {
    let finished = AtomicBool::new(false);
    on_threads(threads, |index| {
        if index == 0 {
            let taken = own();
            finished.store(true, Relaxed);
            return taken;
        }
        let attempts = std::iter::from_fn(|| (!finished.load(Relaxed)).then(&steal));
        attempts.flatten().map(|item| *item).sum()
    })
}

pub fn our_local(threads: usize) -> Run {
    let queue = LocalQueue::<_>::new();
    let own = || {
        let owner = queue.claim().unwrap();
        fill_and_empty(ITEMS, |item| owner.push_back(item).unwrap(), || owner.pop())
    };
    with_thieves(threads, own, || queue.steal())
}

pub fn our_global(threads: usize) -> Run {
    let queue = GlobalQueue::new();
    on_threads(threads, |_| {
        let cursor = queue.cursor();
        fill_and_empty(ITEMS / threads as u64, |item| cursor.push(item), || cursor.pop())
    })
}

pub struct Crossbeam {
    pub threads: usize,
}

fn retrying(steal: impl Fn() -> Steal<Item>) -> Option<Item> {
    std::iter::repeat_with(steal).find(|stolen| !stolen.is_retry())?.success()
}

impl Peer for Crossbeam {
    fn name(&self) -> &'static str {
        "crossbeam-deque"
    }

    fn run(&mut self, workload: Workload) -> anyhow::Result<Option<Run>> {
        let threads = self.threads;
        Ok(Some(match workload {
            Workload::LocalQueue => {
                let worker = Worker::new_fifo();
                let (stealer, worker) = (worker.stealer(), Mutex::new(worker));
                let own = || {
                    let worker = worker.lock().unwrap();
                    fill_and_empty(ITEMS, |item| worker.push(item), || worker.pop())
                };
                with_thieves(threads, own, || retrying(|| stealer.steal()))
            }
            Workload::GlobalQueue => {
                let queue = Injector::new();
                let (push, pop) = (|item| queue.push(item), || retrying(|| queue.steal()));
                on_threads(threads, |_| fill_and_empty(ITEMS / threads as u64, push, pop))
            }
            _ => return Ok(None),
        }))
    }
}
