//! Notices a body that waits in a busy loop. On a virtual clock it would hold up time, and every
//! other thread, for ever.
//!
//! A *poll* is a request that changes nothing. A machine *spins* once it comes back to an earlier
//! state through polls alone, and each such round is a *lap*. After each further lap the other
//! coroutines may run, and if nothing but spinning happened during that lap, a millisecond passes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use jobtree_eval::Machine;

/// How many polls in a row a machine makes before its state is copied to look for a cycle.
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

/// The kinds of poll. A lap has the greatest kind of any of its polls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Poll {
    /// A read, during which the machine keeps its thread.
    Read,
    Yield,
    /// A `delay` on a test's clock, which takes no real time.
    TestDelay,
}

/// One machine's latest run of polls.
#[derive(Default)]
pub(super) struct Polls {
    unwatched: u8,
    /// The poll that the machine is making.
    current: Option<Poll>,
    checkpoint: Option<Box<Checkpoint>>,
}

/// A state that the machine may come back to. As in Brent's search for a cycle, one that is not met
/// again in time gives way to a later state, which gets twice as long.
struct Checkpoint {
    machine: Machine,
    polls_since: u32,
    polls_allowed: u32,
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
        self.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.progress.is_some())
    }

    /// The machine has its answer. Gives the lap that this ends, if it ends one.
    pub fn end(&mut self, machine: &Machine, progress: &Progress) -> Option<Lap> {
        let poll = self.current.take()?;
        if self.unwatched < UNWATCHED_POLLS {
            self.unwatched += 1;
            return None;
        }
        let Some(checkpoint) = &mut self.checkpoint else { return self.mark(machine, 1) };
        checkpoint.polls_since += 1;
        checkpoint.kind = checkpoint.kind.max(poll);
        if checkpoint.machine == *machine {
            checkpoint.polls_allowed = std::mem::take(&mut checkpoint.polls_since);
            let was_quiet = checkpoint.progress.replace(progress.count()) == Some(progress.count());
            return Some(Lap { kind: checkpoint.kind, was_quiet });
        }
        if checkpoint.polls_since < checkpoint.polls_allowed {
            return None;
        }
        // A loop that has just read a new time will most likely go on with laps of the same length.
        let factor = if checkpoint.progress.is_some() { 1 } else { 2 };
        let polls_allowed = checkpoint.polls_allowed.saturating_mul(factor);
        progress.note();
        self.mark(machine, polls_allowed)
    }

    fn mark(&mut self, machine: &Machine, polls_allowed: u32) -> Option<Lap> {
        let (machine, kind) = (machine.clone(), Poll::Read);
        let checkpoint =
            Checkpoint { machine, polls_since: 0, polls_allowed, kind, progress: None };
        self.checkpoint = Some(Box::new(checkpoint));
        None
    }
}
