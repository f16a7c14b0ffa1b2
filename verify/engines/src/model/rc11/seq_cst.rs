//! RC11's order on `SeqCst` fences and accesses, `psc`, which must have no cycle.
//!
//! The order in which they run will not do in its place: RC11 lets a fence precede one that ran
//! earlier, if only relaxed accesses lead from that one to it. So the partial order itself is kept.
//! It includes program order, so a set of events with all their predecessors is a [`Clock`].
//!
//! Event `a` precedes event `b` if:
//!
//! 1. `a` happens before `b`, and they are of one thread, or on one atomic, or either is a fence;
//! 2. after `a` its thread does something other than access that atomic, and this happens before
//!    such a thing that the thread of `b` does before `b`;
//! 3. `a` is, or is a fence that happens before, a use of some write, and `b` is, or is a fence
//!    that happens after, a newer write to that atomic;
//! 4. both are fences, `a` happens before a write or a use of an older one, and `b` happens after
//!    a read of that write.
//!
//! For a fence and an access, rule 1 gives a few pairs that RC11 does not. They close no new cycle,
//! as rules 2 to 4 let a fence stand in for any access that happens before or after it.

use super::write::{Write, newest_known};
use crate::clock::{Clock, MAX_THREADS};
use crate::fingerprint::Fingerprint;
use crate::step::ObjectId;

#[derive(Default)]
pub struct SeqCstOrder {
    /// In the order in which they ran.
    events: Vec<Event>,
    runs: [Option<Run>; MAX_THREADS],
}

/// A `SeqCst` fence or access. No two of a thread have the same time.
struct Event {
    thread: usize,
    time: u16,
    /// This event and all that precede it.
    closure: Clock,
    kind: Kind,
}

enum Kind {
    Fence {
        happened: Clock,
    },
    /// `run_ended` is the thread's time when the [`Run`] of this access ended.
    Access {
        object: ObjectId,
        run_ended: Option<u16>,
    },
}

/// A thread's latest accesses, all to one atomic and with nothing else between them.
#[derive(Clone, Copy)]
struct Run {
    object: ObjectId,
    /// The accesses that rule 2 puts before those of this run.
    preceding: Clock,
}

/// An access, of any ordering, that a thread could make.
pub struct Candidate {
    pub thread: usize,
    pub object: ObjectId,
    /// The index of the write that it reads, or that it comes just after.
    pub index: usize,
    pub writes: bool,
    pub is_seq_cst: bool,
    /// The thread's clock, with all that the access acquires.
    pub happened: Clock,
}

/// New pairs of the order: each event in `from` precedes the events whose times are in `to`.
#[derive(Default)]
struct Edges {
    from: Clock,
    to: Clock,
}

impl SeqCstOrder {
    /// Notes that a thread whose clock is `happened` is about to access an atomic.
    pub fn continue_run(&mut self, thread: usize, object: ObjectId, happened: &Clock) {
        if self.runs[thread].is_none_or(|run| run.object != object) {
            self.end_run(thread, happened[thread]);
            let preceding = self.closure(|event| match event.kind {
                Kind::Access { run_ended: Some(time), .. } => time <= happened[event.thread],
                _ => false,
            });
            self.runs[thread] = Some(Run { object, preceding });
        }
    }

    /// Notes that a thread does something other than access the atomic that it accessed last.
    pub fn end_run(&mut self, thread: usize, now: u16) {
        if self.runs[thread].take().is_some() {
            for event in self.events.iter_mut().filter(|event| event.thread == thread) {
                if let Kind::Access { run_ended, .. } = &mut event.kind {
                    run_ended.get_or_insert(now);
                }
            }
        }
    }

    /// Whether the order would still have no cycle after this access to an atomic with these writes.
    pub fn allows(&self, access: &Candidate, writes: &[Write]) -> bool {
        self.events.is_empty()
            || !self.edges(access, writes).iter().any(|edges| edges.to.any_reached_by(&edges.from))
    }

    /// Adds an access that is allowed, before its write joins `writes`. Returns the fences that
    /// happen before it.
    pub fn add_access(&mut self, access: &Candidate, writes: &[Write]) -> Clock {
        let &Candidate { thread, object, happened, is_seq_cst, .. } = access;
        if self.events.is_empty() && !is_seq_cst {
            return Clock::default();
        }
        let [of_fences, of_access] = self.edges(access, writes);
        for event in &mut self.events {
            for edges in [&of_fences, &of_access] {
                if edges.to.any_reached_by(&event.closure) {
                    event.closure.join(&edges.from);
                }
            }
        }
        if is_seq_cst {
            let kind = Kind::Access { object, run_ended: None };
            self.events.push(Event {
                thread,
                time: happened[thread],
                closure: of_access.from,
                kind,
            });
        }
        let mut fences = Clock::default();
        for fence in self.events.iter().filter(|it| it.is_fence() && it.is_in(&happened)) {
            fences[fence.thread] = fence.time;
        }
        fences
    }

    /// Adds a fence, given the writes of every atomic. Nothing follows it yet, so it closes no cycle.
    pub fn add_fence<'a>(
        &mut self,
        thread: usize,
        happened: Clock,
        atomics: impl Iterator<Item = &'a [Write]>,
    ) {
        let mut preceding = happened;
        for writes in atomics {
            let made = writes.iter().rposition(|write| write.happens_before(&happened));
            writes[..made.unwrap_or(0)].iter().for_each(|it| preceding.join(&it.seq_cst_uses));
            let known = newest_known(writes, &happened);
            writes[..known].iter().for_each(|older| preceding.join(&older.fences_before_use));
            if writes[known].is_known_to(&happened) {
                preceding.join(&writes[known].fences_before);
            }
        }
        let (time, mut closure) = (happened[thread], self.closure(|it| it.is_in(&preceding)));
        closure[thread] = time;
        self.events.push(Event { thread, time, closure, kind: Kind::Fence { happened } });
    }

    /// What an access adds: for the fences that happen before it, and for itself if it is `SeqCst`.
    fn edges(&self, access: &Candidate, writes: &[Write]) -> [Edges; 2] {
        let &Candidate { thread, object, index, happened, .. } = access;
        let (older, newer) = writes.split_at(index + 1);
        let from = self.closure(|event| event.is_fence() && event.is_in(&happened));
        let to = self.following(newer, Write::is_known_to);
        let of_fences = Edges { from, to };
        if !access.is_seq_cst {
            return [of_fences, Edges::default()];
        }
        let mut preceding = self.runs[thread].expect("an access is in a run").preceding;
        preceding[thread] = happened[thread];
        for write in older.iter().filter(|_| access.writes) {
            preceding.join(&write.fences_before_use);
            preceding.join(&write.seq_cst_uses);
        }
        let mut from = self.closure(|event| {
            let is_elsewhere =
                matches!(event.kind, Kind::Access { object: it, .. } if it != object);
            event.is_in(&preceding) || (!is_elsewhere && event.is_in(&happened))
        });
        from[thread] = happened[thread];
        [of_fences, Edges { from, to: self.following(newer, Write::happens_before) }]
    }

    /// Each thread's first event that is one of `writes`, or is a fence that `follows` one.
    fn following(&self, writes: &[Write], follows: impl Fn(&Write, &Clock) -> bool) -> Clock {
        let mut first = Clock::default();
        for event in self.events.iter().rev() {
            if writes.iter().any(|write| event.is_or_follows(write, &follows)) {
                first[event.thread] = event.time;
            }
        }
        first
    }

    /// The events that are selected, and all that precede them.
    fn closure(&self, selects: impl Fn(&Event) -> bool) -> Clock {
        let mut closure = Clock::default();
        self.events.iter().filter(|it| selects(it)).for_each(|it| closure.join(&it.closure));
        closure
    }
}

/// What a search of states needs.
impl SeqCstOrder {
    /// Drops the events that can be in no cycle. An old event gains a predecessor only when an access
    /// passes over a write, and `passable` has all the writes that one can still pass over.
    pub fn forget_settled<'a>(&mut self, passable: impl Iterator<Item = &'a [Write]>) {
        if self.events.is_empty() {
            return;
        }
        let mut exposed = Clock::default();
        for first in passable.map(|writes| self.following(writes, Write::is_known_to)) {
            for thread in (0..MAX_THREADS).filter(|&thread| first[thread] != 0) {
                if exposed[thread] == 0 || first[thread] < exposed[thread] {
                    exposed[thread] = first[thread];
                }
            }
        }
        self.events.retain(|event| exposed.any_reached_by(&event.closure));
    }

    /// Whether a later event could come to follow some event because of this write or a read of it.
    pub fn has_events_at(&self, write: &Write) -> bool {
        self.events
            .iter()
            .any(|it| it.is_in(&write.fences_before_use) || it.is_in(&write.seq_cst_uses))
    }

    /// A set of events is described by how many it has of each thread.
    pub fn describe<'a>(
        &self,
        writes: impl Iterator<Item = &'a Write> + Clone,
        print: &mut Fingerprint,
    ) {
        print.add(self.events.len() as u32);
        if self.events.is_empty() {
            return;
        }
        let counts = |set: &Clock| {
            let mut counts = Clock::default();
            self.events.iter().filter(|it| it.is_in(set)).for_each(|it| counts[it.thread] += 1);
            counts.to_bytes()
        };
        for write in writes.clone() {
            print.add(
                [&write.fences_before, &write.fences_before_use, &write.seq_cst_uses].map(counts),
            );
        }
        for (thread, run) in self.runs.iter().enumerate() {
            print.add(run.map(|run| (run.object, counts(&run.preceding))));
            for event in self.events.iter().filter(|event| event.thread == thread) {
                print.add((u8::MAX, counts(&event.closure), event.is_fence()));
                print.add_mark(thread, event.time);
                if let Kind::Access { object, run_ended } = event.kind {
                    print.add((object, run_ended.is_some()));
                    print.add_mark(thread, run_ended.unwrap_or(0));
                }
                for write in writes.clone() {
                    print.add(event.is_or_follows(write, Write::is_known_to));
                    print.add(event.is_or_follows(write, Write::happens_before));
                }
            }
        }
    }
}

impl Event {
    fn is_or_follows(&self, write: &Write, follows: impl Fn(&Write, &Clock) -> bool) -> bool {
        match &self.kind {
            Kind::Fence { happened } => follows(write, happened),
            Kind::Access { .. } => {
                write.is_seq_cst
                    && write.writer == self.thread
                    && write.seen[self.thread] == self.time
            }
        }
    }

    fn is_fence(&self) -> bool {
        matches!(self.kind, Kind::Fence { .. })
    }

    fn is_in(&self, clock: &Clock) -> bool {
        self.time <= clock[self.thread]
    }
}
