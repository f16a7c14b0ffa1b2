//! Weak memory: RC11 (Lahav, Vafeiadis, Kang, Hur and Dreyer, "Repairing Sequential Consistency in
//! C/C++11", PLDI 2017), with the release sequences of C++20, which only updates continue.
//!
//! Each atomic keeps its writes in modification order. An access picks one of them, and reads it,
//! or puts its own write just after it, or both. It may pick any write unless:
//!
//! - its thread knows of a newer one;
//! - it writes, and would come between an update and the write which that update read;
//! - it would close a cycle in the order of `SeqCst` events.
//!
//! The newest write can always be picked. A load reads only writes that have run, so there is no
//! load buffering, which RC11 forbids too.

mod seq_cst;
mod write;

use crate::clock::{Clock, View};
use crate::fingerprint::Fingerprint;
use crate::step::{Dependence, Features, ObjectId, Rule};
pub use seq_cst::Candidate;
use seq_cst::SeqCstOrder;
use write::{Write, newest_known};

#[derive(Default)]
pub struct Rc11 {
    /// In order of id, the atomics that a thread has accessed while it was not solo, each with its
    /// writes, oldest first.
    atomics: Vec<(ObjectId, Vec<Write>)>,
    /// The index of the atomic whose access began last.
    accessed: usize,
    seq_cst: SeqCstOrder,
}

/// What a write leaves for those who read it.
#[derive(Clone, Copy)]
pub struct Message {
    pub value: u64,
    pub released: View,
}

impl Rc11 {
    /// Starts an access to an atomic, whose newest write is `newest`. Returns the indices of the
    /// writes that coherence lets a thread with this view pick.
    pub fn begin_access(
        &mut self,
        thread: usize,
        view: &View,
        object: ObjectId,
        Message { value, released }: Message,
    ) -> std::ops::Range<usize> {
        let index = self.atomics.binary_search_by_key(&object, |it| it.0).unwrap_or_else(|index| {
            let newest = Write { value, released, ..Write::default() };
            self.atomics.insert(index, (object, vec![newest]));
            index
        });
        self.accessed = index;
        let writes = &self.atomics[index].1;
        self.seq_cst.continue_run(thread, object, &view.happened);
        newest_known(writes, &view.visible)..writes.len()
    }

    pub fn message(&self, index: usize) -> Message {
        let Write { value, released, .. } = self.atomics[self.accessed].1[index];
        Message { value, released }
    }

    /// Whether an access that coherence allows also keeps updates atomic and `SeqCst` events ordered.
    pub fn allows(&self, access: &Candidate) -> bool {
        let writes = &self.atomics[self.accessed].1;
        match writes.get(access.index + 1) {
            None => true,
            Some(next) => !(access.writes && next.is_update) && self.seq_cst.allows(access, writes),
        }
    }

    pub fn read(&mut self, access: &Candidate) {
        let writes = &mut self.atomics[self.accessed].1;
        let fences = self.seq_cst.add_access(access, writes);
        note_use(&mut writes[access.index], access, &fences);
    }

    /// Returns whether the write is now the newest.
    pub fn write(&mut self, access: &Candidate, message: Message, is_update: bool) -> bool {
        let writes = &mut self.atomics[self.accessed].1;
        let fences_before = self.seq_cst.add_access(access, writes);
        let mut write = Write {
            value: message.value,
            released: message.released,
            is_update,
            writer: access.thread,
            fences_before,
            is_seq_cst: access.is_seq_cst,
            ..Write::default()
        };
        note_use(&mut write, access, &fences_before);
        writes.insert(access.index + 1, write);
        access.index + 2 == writes.len()
    }

    pub fn seq_cst_fence(&mut self, thread: usize, happened: Clock) {
        self.seq_cst.add_fence(thread, happened, self.atomics.iter().map(|it| &it.1[..]));
    }

    /// Notes that a thread fences, uses a cell, or synchronises by other means than an atomic.
    pub fn other_event(&mut self, thread: usize, now: u16) {
        self.seq_cst.end_run(thread, now);
    }
}

/// What a search of states needs.
impl Rc11 {
    /// Drops the writes and `SeqCst` events that can no longer affect a thread with one of these views.
    pub fn forget_unreadable(&mut self, views: &[View], is_dropped: impl Fn(ObjectId) -> bool) {
        let oldest_readable = |id, writes: &[Write]| match writes.len() == 1 || is_dropped(id) {
            true => writes.len() - 1,
            false => views.iter().map(|it| newest_known(writes, &it.visible)).min().unwrap_or(0),
        };
        let lists = self.atomics.iter().filter(|(_, writes)| writes.len() > 1);
        self.seq_cst
            .forget_settled(lists.map(|(id, writes)| &writes[oldest_readable(*id, writes) + 1..]));
        self.atomics.retain_mut(|(id, writes)| {
            let unreadable = writes[..oldest_readable(*id, writes)].iter();
            let count = unreadable.take_while(|write| !self.seq_cst.has_events_at(write)).count();
            writes.drain(..count);
            // The atomic's object has its newest write.
            writes.len() > 1 || self.seq_cst.has_events_at(&writes[0])
        });
    }

    /// Who has seen which write is left out. All that matters of it is the newest write that each
    /// view knows, since a later view is a join of these. `least` are the views of the threads.
    pub fn describe(
        &self,
        least: &[View],
        features: Features,
        rules: &Dependence,
        print: &mut Fingerprint,
    ) {
        let lists = || self.atomics.iter().filter(|_| rules.heeds(Rule::KeyWrites));
        for (id, writes) in lists() {
            print.add((*id as u32, writes.len() as u32));
            for (write, next) in writes.iter().zip(&writes[1..]) {
                print.add((write.value, next.is_update));
                print.add_view_of(*id, &write.released);
            }
        }
        print.add(u32::MAX);
        for (_, writes) in lists().filter(|_| rules.heeds(Rule::KeyKnownWrites)) {
            // Whether a view knows of the oldest write matters only to a fence.
            let moot = usize::from(!self.seq_cst.has_events_at(&writes[0]));
            add_newest(writes, moot, least, print, |it, view| it.is_known_to(&view.visible));
            if features.fences || features.seq_cst_accesses {
                add_newest(writes, moot, least, print, |it, view| it.is_known_to(&view.happened));
            }
            if features.seq_cst_accesses {
                add_newest(writes, moot, least, print, |it, view| {
                    it.happens_before(&view.happened)
                });
            }
        }
        if rules.heeds(Rule::KeySeqCst) {
            self.seq_cst.describe(self.atomics.iter().flat_map(|(_, writes)| writes), print);
        }
    }
}

/// Adds for each view the newest write that it `knows`, unless that is one of the first `moot`, or
/// all the `least` views know of one as new.
#[inline]
fn add_newest(
    writes: &[Write],
    moot: usize,
    least: &[View],
    print: &mut Fingerprint,
    knows: impl Fn(&Write, &View) -> bool,
) {
    let rank = |view: &View| writes.iter().rposition(|it| knows(it, view)).map_or(0, |it| it + 1);
    print.add_ranks(least.iter().map(rank).min().unwrap_or(0).max(moot), rank);
}

fn note_use(write: &mut Write, access: &Candidate, fences: &Clock) {
    let (thread, now) = (access.thread, access.happened[access.thread]);
    if write.seen[thread] == 0 {
        write.seen[thread] = now;
    }
    write.fences_before_use.join(fences);
    if access.is_seq_cst {
        write.seq_cst_uses[thread] = now;
    }
}
