//! The threads that ring the shared timers, so that code which blocks there stops no timer (`DISP-10`).
//!
//! The timer thread puts each entry that is due in one queue, and a helper thread, the *ringer*,
//! runs them in order. If one entry takes too long while others wait, a new ringer takes over the
//! queue.
//!
//! The timer thread needs to watch the ringer only while an entry is waiting and the ringer is
//! running another. The two agree on that through the ringer's word, which is `IDLE`, `ASKED`, or
//! the number of the running entry. The timer thread queues an entry and then updates the word; the
//! ringer swaps the word and then reads the queue. So either the timer thread sees a number and
//! looks again in time, or the ringer sees the entry and wakes the timer thread.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::Entry;
use crate::queue::GlobalQueue;
use crate::sys::{Arc, AtomicBool, AtomicU64, Instant, thread};

const THREAD_NAME: &str = "jobtree-timer";

/// How long one entry may hold up the others.
const PATIENCE: Duration = Duration::from_millis(20);
/// While one entry after another blocks, the patience halves down to this. Otherwise each would
/// delay the rest by the full [`PATIENCE`].
const LEAST_PATIENCE: Duration = Duration::from_micros(200);

const IDLE: u64 = 0;
/// The ringer is idle, and must wake the timer thread if it begins an entry while another waits.
const ASKED: u64 = 1;

/// The timer thread's view of its ringers.
pub(super) struct Ringers {
    due: Arc<GlobalQueue<Box<Entry>>>,
    current: Option<Ringer>,
    patience: Duration,
}

/// A running ringer. Dropping this makes its thread end after the present entry.
struct Ringer {
    thread: thread::Thread,
    state: Arc<State>,
    /// The number of the entry that the ringer was last seen running, and since when.
    seen: Option<(u64, Instant)>,
}

struct State {
    word: AtomicU64,
    is_replaced: AtomicBool,
}

impl Ringers {
    pub(super) fn new() -> Self {
        Self { due: Arc::new(GlobalQueue::new()), current: None, patience: PATIENCE }
    }

    /// Gives the entry back if there is no ringer, and the system refuses one.
    pub(super) fn hand_over(&mut self, entry: Entry) -> Result<(), Entry> {
        if self.current.is_none() {
            self.current = Ringer::start(&self.due);
        }
        let Some(ringer) = &self.current else { return Err(entry) };
        self.due.push(Box::new(entry));
        ringer.thread.unpark();
        Ok(())
    }

    /// Replaces a ringer that is stuck. Returns how long the timer thread may sleep; `None` is for
    /// ever.
    pub(super) fn watch(&mut self) -> Option<Duration> {
        loop {
            let Some(ringer) = self.current.as_mut().filter(|_| !self.due.is_empty()) else {
                self.patience = PATIENCE;
                return None;
            };
            let ask = |word| (word <= ASKED).then_some(ASKED);
            // ORDERING: Release pairs with the swap in `ring`, and shows the ringer what has been
            // queued.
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
            Arc::new(State { word: AtomicU64::new(IDLE), is_replaced: AtomicBool::new(false) });
        let (due, its_state, timer_thread) = (due.clone(), state.clone(), thread::current());
        let builder = thread::Builder::new().name(THREAD_NAME.to_owned());
        let thread =
            builder.spawn(move || ring(&due, &its_state, &timer_thread)).ok()?.thread().clone();
        Some(Self { thread, state, seen: None })
    }
}

impl Drop for Ringer {
    fn drop(&mut self) {
        // ORDERING: Relaxed, as the wake publishes it.
        self.state.is_replaced.store(true, Relaxed);
        self.thread.unpark();
    }
}

/// The whole life of a ringer.
fn ring(due: &GlobalQueue<Box<Entry>>, state: &State, timer_thread: &thread::Thread) {
    let mut number = ASKED;
    while !state.is_replaced.load(Relaxed) {
        let Some(entry) = due.pop() else {
            thread::rest(None);
            continue;
        };
        number += 1;
        // ORDERING: Acquire pairs with `Ringers::watch`.
        if state.word.swap(number, Acquire) == ASKED && !due.is_empty() {
            // MUTANT: ringer-wakes-no-keeper
            timer_thread.unpark();
        }
        entry.run();
        state.word.store(IDLE, Relaxed);
    }
}
