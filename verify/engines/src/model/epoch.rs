//! A model of crossbeam-epoch's contract that reclaims as early as the contract allows.
//!
//! Garbage waits for the threads that were pinned when it was deferred, and the last of them to
//! unpin reclaims it. Nobody blocks. Reclaiming happens after the deferral and after every unpin
//! so far, and a later pin sees what was written before the deferral. Nothing else is ordered.

use crate::clock::{Clock, ThreadSet, View};
use crate::fingerprint::Fingerprint;

/// The code that frees a piece of garbage.
pub type Reclaim = Box<dyn FnOnce()>;

#[derive(Default)]
pub struct Epoch {
    pinned: ThreadSet,
    garbage: Vec<Garbage>,
    /// What the unpins so far have released. Reclaiming happens after all of it.
    pub unpins: View,
    /// The writes that preceded the deferrals so far. A thread that pins cannot miss them.
    pub deferrals: Clock,
}

struct Garbage {
    awaits: ThreadSet,
    reclaim: Reclaim,
}

impl Epoch {
    pub fn pin(&mut self, thread: usize) {
        self.pinned.insert(thread);
    }

    pub fn defer(&mut self, reclaim: Reclaim) {
        self.garbage.push(Garbage { awaits: self.pinned, reclaim });
    }

    pub fn is_awaited(&self, thread: usize) -> bool {
        self.garbage.iter().any(|it| it.awaits.contains(thread))
    }

    /// Whether some garbage waits both for this thread and for another.
    pub fn is_awaited_with_others(&self, thread: usize) -> bool {
        self.garbage.iter().any(|it| it.awaits.contains(thread) && it.awaits.len() > 1)
    }

    pub fn describe(&self, is_weak: bool, print: &mut Fingerprint) {
        let Self { pinned, garbage, unpins, deferrals } = self;
        print.add((pinned, garbage.len()));
        garbage.iter().for_each(|it| print.add((it.awaits, &raw const *it.reclaim)));
        print.add_acquirable(unpins, is_weak);
        if is_weak {
            print.add_view(deferrals);
        }
    }

    /// Returns the garbage that waited only for this thread.
    pub fn unpin(&mut self, thread: usize) -> Vec<Reclaim> {
        self.pinned.remove(thread);
        self.garbage.iter_mut().for_each(|garbage| garbage.awaits.remove(thread));
        self.garbage.extract_if(.., |it| it.awaits.is_empty()).map(|it| it.reclaim).collect()
    }
}
