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

use crate::clock::{Clock, MAX_THREADS, View};
use crate::fingerprint::Fingerprint;
use crate::step::{Dependence, ObjectId, Rule};
pub use seq_cst::Candidate;
use seq_cst::SeqCstOrder;
use write::{Write, newest_known};

#[derive(Default)]
pub struct Rc11 {
    /// By object, its writes, oldest first. Empty until a thread that is not solo accesses it.
    writes: Vec<Vec<Write>>,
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
        if self.writes.len() <= object {
            self.writes.resize_with(object + 1, Vec::new);
        }
        let writes = &mut self.writes[object];
        if writes.is_empty() {
            *writes = vec![Write { value, released, ..Write::default() }];
        }
        self.seq_cst.continue_run(thread, object, &view.happened);
        newest_known(writes, &view.visible)..writes.len()
    }

    pub fn message(&self, object: ObjectId, index: usize) -> Message {
        let Write { value, released, .. } = self.writes[object][index];
        Message { value, released }
    }

    /// Whether an access that coherence allows also keeps updates atomic and `SeqCst` events ordered.
    pub fn allows(&self, access: &Candidate) -> bool {
        let writes = &self.writes[access.object];
        match writes.get(access.index + 1) {
            None => true,
            Some(next) => !(access.writes && next.is_update) && self.seq_cst.allows(access, writes),
        }
    }

    pub fn read(&mut self, access: &Candidate) {
        let writes = &mut self.writes[access.object];
        let fences = self.seq_cst.add_access(access, writes);
        note_use(&mut writes[access.index], access, &fences);
    }

    /// Returns whether the write is now the newest.
    pub fn write(&mut self, access: &Candidate, message: Message, is_update: bool) -> bool {
        let writes = &mut self.writes[access.object];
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
        self.seq_cst.add_fence(thread, happened, &self.writes);
    }

    /// Notes that a thread fences, uses a cell, or synchronises by other means than an atomic.
    pub fn other_event(&mut self, thread: usize, now: u16) {
        self.seq_cst.end_run(thread, now);
    }
}

/// What a search of states needs.
impl Rc11 {
    /// Drops the writes and `SeqCst` events that can no longer affect a thread with one of these clocks.
    pub fn forget_unreadable(&mut self, visible: &[Clock], is_dropped: impl Fn(ObjectId) -> bool) {
        let oldest_readable = |id, writes: &[Write]| match is_dropped(id) {
            true => writes.len() - 1,
            false => visible.iter().map(|clock| newest_known(writes, clock)).min().unwrap_or(0),
        };
        let lists = self.writes.iter().enumerate().filter(|(_, writes)| writes.len() > 1);
        self.seq_cst
            .forget_settled(lists.map(|(id, writes)| &writes[oldest_readable(id, writes) + 1..]));
        for (id, writes) in
            self.writes.iter_mut().enumerate().filter(|(_, writes)| writes.len() > 1)
        {
            let unreadable = writes[..oldest_readable(id, writes)].iter();
            let count = unreadable.take_while(|write| !self.seq_cst.has_events_at(write)).count();
            writes.drain(..count);
        }
    }

    /// An atomic's newest write is described with its object, so most lists add nothing.
    pub fn describe(&self, rules: &Dependence, print: &mut Fingerprint) {
        let lists = self.writes.iter().enumerate().filter(|(_, writes)| match &writes[..] {
            [] => false,
            [only] => self.seq_cst.has_events_at(only),
            _ => true,
        });
        for (id, writes) in lists.clone().filter(|_| rules.heeds(Rule::KeyWrites)) {
            print.add((id as u32, writes.len() as u32));
            for (index, write) in writes.iter().enumerate() {
                print.add(write.value);
                print.add_acquirable(&write.released, true);
                // Who has seen the oldest write matters only to a fence.
                if index > 0 || self.seq_cst.has_events_at(write) {
                    let has_seen: [_; MAX_THREADS] = std::array::from_fn(|it| write.seen[it] != 0);
                    print.add((true, write.is_update, write.writer as u8, has_seen));
                    print.add_marks(&write.seen);
                } else {
                    print.add(false);
                }
            }
        }
        print.add(u32::MAX);
        if rules.heeds(Rule::KeySeqCst) {
            self.seq_cst.describe(lists.flat_map(|(_, writes)| writes), print);
        }
    }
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
