//! A model of crossbeam-epoch's contract that reclaims as early as the contract allows.
//!
//! Garbage waits for the threads that were pinned when it was deferred, and the last of them to
//! unpin reclaims it. Nobody blocks. Reclaiming happens after the deferral, the unpins before it and
//! those that it waited for. A later pin sees what was written before the deferral. Nothing else is ordered.

use super::memory::EPOCH;
use crate::clock::{Clock, ThreadSet, View};
use crate::fingerprint::Fingerprint;

/// The code that frees a piece of garbage.
pub type Reclaim = Box<dyn FnOnce()>;

#[derive(Default)]
pub struct Epoch {
    pinned: ThreadSet,
    garbage: Vec<Garbage>,
    /// What the unpins so far have released.
    unpins: View,
    /// The writes that preceded the deferrals so far. A thread that pins cannot miss them.
    pub deferrals: Clock,
}

pub struct Garbage {
    awaits: ThreadSet,
    /// What happens before it is reclaimed.
    pub after: View,
    pub reclaim: Reclaim,
}

impl Garbage {
    pub fn describe(&self, print: &mut Fingerprint) {
        print.add((self.awaits, &raw const *self.reclaim));
        print.add_view(&self.after);
    }
}

impl Epoch {
    pub fn pin(&mut self, thread: usize) {
        self.pinned.insert(thread);
    }

    pub fn defer(&mut self, reclaim: Reclaim) {
        self.garbage.push(Garbage { awaits: self.pinned, after: self.unpins, reclaim });
    }

    /// Whether some garbage waits both for this thread and for another.
    pub fn is_awaited_with_others(&self, thread: usize) -> bool {
        self.garbage.iter().any(|it| it.awaits.contains(thread) && it.awaits.len() > 1)
    }

    pub fn describe(&self, print: &mut Fingerprint) {
        let Self { pinned, garbage, unpins, deferrals } = self;
        print.add((pinned, garbage.len()));
        garbage.iter().for_each(|garbage| garbage.describe(print));
        print.add_view_of(EPOCH, unpins);
        print.add_view(&View { visible: *deferrals, ..View::default() });
    }

    /// Returns the garbage that waited only for this thread.
    pub fn unpin(&mut self, thread: usize, released: &View) -> Vec<Garbage> {
        self.pinned.remove(thread);
        self.unpins.join(released);
        for garbage in self.garbage.iter_mut().filter(|it| it.awaits.contains(thread)) {
            garbage.awaits.remove(thread);
            garbage.after.join(released);
        }
        self.garbage.extract_if(.., |it| it.awaits.is_empty()).collect()
    }
}
