//! The threads that ring the shared timers, so that code which blocks there stops no timer (`DISP-10`).
//!
//! The thread that keeps time puts each entry that is due in one queue, and one *ringer* runs them in
//! order. If entries wait while it stays in the same one for too long, a new ringer takes its place.
//!
//! The keeper needs to look only while both hold: an entry waits, and the ringer is in another. They
//! agree on that through the ringer's word, which is `IDLE`, `ASKED`, or the number of its entry.
//! The keeper queues and then updates the word; the ringer swaps the word and then reads the queue.
//! So either the keeper sees a number and looks again in time, or the ringer sees the entry and wakes it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::Entry;
use crate::queue::GlobalQueue;
use crate::sys::{Arc, AtomicBool, AtomicU64, Instant, thread};

const THREAD_NAME: &str = "jobtree-timer";

/// How long one entry may hold up the others.
const PATIENCE: Duration = Duration::from_millis(20);
/// It shrinks to this while one entry after another blocks, or each would delay the rest by as much again.
const LEAST_PATIENCE: Duration = Duration::from_micros(200);

const IDLE: u64 = 0;
/// As `IDLE`, and the keeper wants waking if the ringer begins an entry while another waits.
const ASKED: u64 = 1;

/// The keeper's side.
pub(super) struct Ringers {
    due: Arc<GlobalQueue<Box<Entry>>>,
    on_duty: Option<Ringer>,
    patience: Duration,
}

/// Dropping it has the thread end after its present entry.
struct Ringer {
    thread: thread::Thread,
    state: Arc<State>,
    /// The entry that it was last seen in, and since when.
    seen: Option<(u64, Instant)>,
}

struct State {
    word: AtomicU64,
    is_relieved: AtomicBool,
}

impl Ringers {
    pub(super) fn new() -> Self {
        Self { due: Arc::new(GlobalQueue::new()), on_duty: None, patience: PATIENCE }
    }

    /// Gives the entry back if there is no ringer, and the system refuses one.
    pub(super) fn hand_over(&mut self, entry: Entry) -> Result<(), Entry> {
        if self.on_duty.is_none() {
            self.on_duty = Ringer::start(&self.due);
        }
        let Some(ringer) = &self.on_duty else { return Err(entry) };
        self.due.push(Box::new(entry));
        ringer.thread.unpark();
        Ok(())
    }

    /// Relieves a ringer that is stuck. Returns how long the keeper may sleep; `None` is for ever.
    pub(super) fn watch(&mut self) -> Option<Duration> {
        loop {
            let Some(ringer) = self.on_duty.as_mut().filter(|_| !self.due.is_empty()) else {
                self.patience = PATIENCE;
                return None;
            };
            let ask = |word| (word <= ASKED).then_some(ASKED);
            // ORDERING: Release pairs with the swap in `ring`, and shows it what has been queued.
            let entry = ringer.state.word.fetch_update(Release, Relaxed, ask).err()?;
            let same = ringer.seen.filter(|(seen, _)| *seen == entry);
            let (_, since) = *ringer.seen.insert(same.unwrap_or_else(|| (entry, Instant::now())));
            let left = self.patience.saturating_sub(since.elapsed());
            if !left.is_zero() {
                return Some(left);
            }
            match Ringer::start(&self.due) {
                Some(fresh) => {
                    (*ringer, self.patience) = (fresh, LEAST_PATIENCE.max(self.patience / 2))
                }
                // MUTANT: refused-relief-is-final
                None => return Some(PATIENCE),
            }
        }
    }
}

impl Ringer {
    fn start(due: &Arc<GlobalQueue<Box<Entry>>>) -> Option<Self> {
        let state =
            Arc::new(State { word: AtomicU64::new(IDLE), is_relieved: AtomicBool::new(false) });
        let (due, its_state, keeper) = (due.clone(), state.clone(), thread::current());
        let builder = thread::Builder::new().name(THREAD_NAME.to_owned());
        let thread = builder.spawn(move || ring(&due, &its_state, &keeper)).ok()?.thread().clone();
        Some(Self { thread, state, seen: None })
    }
}

impl Drop for Ringer {
    fn drop(&mut self) {
        // ORDERING: Relaxed, as the wake publishes it.
        self.state.is_relieved.store(true, Relaxed);
        self.thread.unpark();
    }
}

/// The whole life of a ringer.
fn ring(due: &GlobalQueue<Box<Entry>>, state: &State, keeper: &thread::Thread) {
    let mut number = ASKED;
    while !state.is_relieved.load(Relaxed) {
        let Some(entry) = due.pop() else {
            thread::rest(None);
            continue;
        };
        number += 1;
        // ORDERING: Acquire pairs with `Ringers::watch`.
        if state.word.swap(number, Acquire) == ASKED && !due.is_empty() {
            // MUTANT: ringer-wakes-no-keeper
            keeper.unpark();
        }
        entry.run();
        state.word.store(IDLE, Relaxed);
    }
}
