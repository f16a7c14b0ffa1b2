//! Holds a program, and a search of it, to limits of time and of resident memory.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish};
use jobtree_eval::Program;
use jobtree_spec::explore::{Explorer, Limit, Watchdog};

const MEGABYTE: usize = 1_000_000;
/// How much a program may allocate between two looks at the process's memory.
const BYTES_BETWEEN_LOOKS: usize = 2 * MEGABYTE;
/// How often a search looks at its memory, and says how far it is.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);
/// The time that explanations get even if the search has used it all.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// What one command may use.
#[derive(Clone, Copy)]
pub struct Budget {
    /// The limit on time.
    pub seconds: u64,
    /// The limit on memory.
    pub megabytes: usize,
}

impl Budget {
    /// For `explore`.
    pub const DEFAULT: Budget = Budget { seconds: 60, megabytes: 2_000 };
    /// For `run`. It has room for the most jobs that a run may make, all alive at once.
    pub const RUN: Budget = Budget { megabytes: 4_000, ..Budget::DEFAULT };

    /// Has the program stop before any allocation that would pass the limit on memory.
    pub fn hold(self, program: Program) -> Program {
        let (unseen, megabytes) = (AtomicUsize::new(0), self.megabytes);
        program.within_memory(move |bytes| {
            if unseen.fetch_add(bytes, Relaxed) + bytes >= BYTES_BETWEEN_LOOKS {
                unseen.store(0, Relaxed);
                if (resident_bytes() + bytes) / MEGABYTE >= megabytes {
                    return Err(format!("the program needs more than the limit of {megabytes} MB"));
                }
            }
            Ok(())
        })
    }

    /// Holds the explorer to both limits, with its time counted from now.
    pub fn watch(self, explorer: Explorer<'_>) -> Explorer<'_> {
        let (started, mut first_replay) = (Instant::now(), None);
        let replays = Box::new(move |_| {
            let has_had_grace = first_replay.get_or_insert_with(Instant::now).elapsed() >= GRACE;
            (has_had_grace && started.elapsed().as_secs() >= self.seconds).then_some(Limit::Time)
        });
        explorer.watched(self.search_watchdog(started)).watched_in_replays(replays)
    }

    /// The watchdog of a search, which also shows the search's progress on a terminal.
    fn search_watchdog(self, started: Instant) -> Watchdog<'static> {
        let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        // The last tenth is for listing and explaining what was found.
        let most = self.megabytes.saturating_mul(MEGABYTE / 10 * 9);
        let mut next_look = WATCH_INTERVAL;
        Box::new(move |states| {
            let elapsed = started.elapsed();
            if elapsed.as_secs() >= self.seconds {
                return Some(Limit::Time);
            }
            if elapsed < next_look {
                return None;
            }
            next_look = elapsed + WATCH_INTERVAL;
            progress.set_message(format!("{states} states in {} s", elapsed.as_secs()));
            (resident_bytes() >= most).then_some(Limit::Memory)
        })
    }
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}
