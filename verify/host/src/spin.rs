//! Notices a body that waits in a busy loop. On a virtual clock it would hold up time, and every
//! other thread, for ever.
//!
//! A *poll* is a request that changes nothing. A machine *spins* once it comes back to an earlier
//! state through polls alone. After each further lap the others get a turn, and if nothing but
//! spinning happened during that lap, a millisecond passes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use jobtree_eval::Machine;

/// So many polls in a row go by before a machine is worth copying.
const UNWATCHED_POLLS: u8 = 16;

/// Counts all that happens in a run, except spinning. Only a virtual clock's one thread uses it.
#[derive(Default)]
pub(super) struct Progress(AtomicU64);

impl Progress {
    pub fn note(&self) {
        self.0.store(self.count() + 1, Relaxed);
    }

    fn count(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// The kinds of poll. A lap is of the last kind that it contains.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Poll {
    /// It keeps its thread.
    Read,
    Yield,
    /// A `delay` on a test's clock, which takes no real time.
    TestDelay,
}

/// One machine's latest run of polls.
#[derive(Default)]
pub(super) struct Polls {
    unwatched: u8,
    /// The one that it is making.
    current: Option<Poll>,
    landmark: Option<Box<Landmark>>,
}

/// A state that the machine may come back to. As in Brent's search for a cycle, one that is not met
/// again in time gives way to a later state, which gets twice as long.
struct Landmark {
    machine: Machine,
    polls_since: u32,
    patience: u32,
    kind: Poll,
    /// The progress when the machine last came back here, if it has.
    progress: Option<u64>,
}

/// A lap of a machine that spins.
pub(super) struct Lap {
    pub kind: Poll,
    /// Whether nothing but spinning happened during it.
    pub was_quiet: bool,
}

impl Polls {
    /// The machine has made a request, which is this kind of poll or none.
    pub fn begin(&mut self, poll: Option<Poll>, progress: &Progress) {
        if poll.is_none() {
            *self = Polls::default();
        }
        self.current = poll;
        if !self.spins() {
            progress.note();
        }
    }

    pub fn spins(&self) -> bool {
        self.landmark.as_ref().is_some_and(|landmark| landmark.progress.is_some())
    }

    /// The machine has its answer. Gives the lap that this ends, if it ends one.
    pub fn end(&mut self, machine: &Machine, progress: &Progress) -> Option<Lap> {
        let poll = self.current.take()?;
        if self.unwatched < UNWATCHED_POLLS {
            self.unwatched += 1;
            return None;
        }
        let Some(landmark) = &mut self.landmark else { return self.mark(machine, 1) };
        landmark.polls_since += 1;
        landmark.kind = landmark.kind.max(poll);
        if landmark.machine == *machine {
            landmark.patience = std::mem::take(&mut landmark.polls_since);
            let was_quiet = landmark.progress.replace(progress.count()) == Some(progress.count());
            return Some(Lap { kind: landmark.kind, was_quiet });
        }
        if landmark.polls_since < landmark.patience {
            return None;
        }
        // A loop that has just read a new time will most likely go on with laps of the same length.
        let factor = if landmark.progress.is_some() { 1 } else { 2 };
        let patience = landmark.patience.saturating_mul(factor);
        progress.note();
        self.mark(machine, patience)
    }

    fn mark(&mut self, machine: &Machine, patience: u32) -> Option<Lap> {
        let (machine, kind) = (machine.clone(), Poll::Read);
        let landmark = Landmark { machine, polls_since: 0, patience, kind, progress: None };
        self.landmark = Some(Box::new(landmark));
        None
    }
}
