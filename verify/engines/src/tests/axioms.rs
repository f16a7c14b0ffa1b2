//! RC11 as its axioms, which judge every graph of a litmus test. It shares nothing with the model.

use std::ops::{BitAnd, BitOr, Mul};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

use super::litmus::{Instruction, Litmus, Op, Outcomes};

const MAX_EVENTS: usize = 16;

/// A relation on events, as a row of bits for each. `*` composes.
#[derive(Clone, Copy)]
struct Relation([u16; MAX_EVENTS]);

impl Relation {
    fn of(count: usize, holds: impl Fn(usize, usize) -> bool) -> Self {
        let row = |a| (0..count).filter(|&b| a < count && holds(a, b)).map(|b| 1 << b).sum();
        Self(std::array::from_fn(row))
    }

    fn optional(self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] | 1 << a))
    }

    fn transitive(self) -> Self {
        (0..MAX_EVENTS.ilog2()).fold(self, |relation, _| relation | (relation * relation))
    }

    fn is_irreflexive(self) -> bool {
        (0..MAX_EVENTS).all(|a| self.0[a] >> a & 1 == 0)
    }
}

impl BitOr for Relation {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] | other.0[a]))
    }
}

impl BitAnd for Relation {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] & other.0[a]))
    }
}

impl Mul for Relation {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let mut rows = [0; MAX_EVENTS];
        for (b, onward) in other.0.into_iter().enumerate() {
            (0..MAX_EVENTS).for_each(|a| rows[a] |= (self.0[a] >> b & 1) * onward);
        }
        Self(rows)
    }
}

/// An instruction in one graph. Ranks number an atomic's writes in order, and 0 is its first value.
#[derive(Clone, Copy)]
struct Event {
    thread: usize,
    instruction: Instruction,
    order: Ordering,
    reads: Option<usize>,
    writes: Option<usize>,
}

pub fn outcomes(litmus: &Litmus) -> Outcomes {
    let mut events = Vec::new();
    for (thread, instructions) in litmus.threads.iter().enumerate() {
        events.extend(instructions.iter().map(|&instruction| Event {
            thread,
            instruction,
            order: instruction.order,
            reads: None,
            writes: None,
        }));
    }
    assert!(events.len() <= MAX_EVENTS);
    let mut outcomes = Outcomes::new();
    order_writes(&events, &vec![vec![0]; litmus.places], 0, &mut outcomes);
    outcomes
}

/// Tries each way to go on with the writes to the atomics from `at` on. `values` has those so far.
fn order_writes(events: &[Event], values: &[Vec<usize>], at: usize, outcomes: &mut Outcomes) {
    let Some(written) = values.get(at) else { return pick_reads(events, values, outcomes) };
    let (rank, old, mut is_complete) = (written.len(), written[written.len() - 1], true);
    for (index, event) in events.iter().enumerate() {
        let Instruction { op, value, .. } = event.instruction;
        let new = match op {
            _ if event.instruction.at != at || event.writes.is_some() => continue,
            Op::Store | Op::Swap => value,
            Op::Add => old + value,
            Op::Cas { expect, .. } if expect == old => value,
            _ => continue,
        };
        is_complete &= matches!(op, Op::Cas { .. });
        let (mut events, mut values) = (events.to_vec(), values.to_vec());
        events[index].reads = (op != Op::Store).then_some(rank - 1);
        events[index].writes = Some(rank);
        values[at].push(new);
        order_writes(&events, &values, at, outcomes);
    }
    if is_complete {
        order_writes(events, values, at + 1, outcomes);
    }
}

/// Tries each write for each load, and for each exchange that did not write.
fn pick_reads(events: &[Event], values: &[Vec<usize>], outcomes: &mut Outcomes) {
    let is_open = |it: &Event| it.instruction.op != Op::Fence && it.reads.or(it.writes).is_none();
    let Some(index) = events.iter().position(is_open) else {
        let reads = events.iter().filter_map(|it| Some(values[it.instruction.at][it.reads?]));
        let outcome = reads.chain(values.iter().map(|it| it[it.len() - 1])).collect();
        if !outcomes.contains(&outcome) && is_consistent(events) {
            outcomes.insert(outcome);
        }
        return;
    };
    let (Instruction { op, at, .. }, mut events) = (events[index].instruction, events.to_vec());
    for (rank, &value) in values[at].iter().enumerate() {
        match op {
            Op::Cas { expect, .. } if expect == value => continue,
            Op::Cas { failure, .. } => events[index].order = failure,
            _ => {}
        }
        events[index].reads = Some(rank);
        pick_reads(&events, values, outcomes);
    }
}

/// The relations have the names that the paper gives them.
fn is_consistent(events: &[Event]) -> bool {
    let count = events.len();
    let pairs = |holds: &dyn Fn(&Event, &Event) -> bool| {
        Relation::of(count, |a, b| a != b && holds(&events[a], &events[b]))
    };
    let only = |is: &dyn Fn(&Event) -> bool| Relation::of(count, |a, b| a == b && is(&events[a]));
    let is_fence = |it: &Event| it.instruction.op == Op::Fence;
    let is_local =
        |a: &Event, b: &Event| !is_fence(a) && !is_fence(b) && a.instruction.at == b.instruction.at;

    let sb = Relation::of(count, |a, b| a < b && events[a].thread == events[b].thread);
    let loc = pairs(&is_local);
    let rf = loc & pairs(&|a, b| a.writes.is_some() && a.writes == b.reads);
    let mo = loc & pairs(&|a, b| a.writes.is_some() && a.writes < b.writes);
    let rb = loc & pairs(&|a, b| a.reads.is_some() && a.reads < b.writes);
    let eco = (rf | mo | rb).transitive();
    if !(sb | rf).transitive().is_irreflexive() || !(sb * eco).is_irreflexive() {
        return false;
    }
    let fence = only(&is_fence);
    let release = only(&|it| matches!(it.order, Release | AcqRel | SeqCst));
    let acquire = only(&|it| matches!(it.order, Acquire | AcqRel | SeqCst));
    let sw =
        release * (fence * sb).optional() * rf.transitive() * (sb * fence).optional() * acquire;
    let hb = (sb | sw).transitive();

    let sb_elsewhere = sb & pairs(&|a, b| !is_local(a, b));
    let scb = sb | (sb_elsewhere * hb * sb_elsewhere) | (hb & loc) | mo | rb;
    let sc = only(&|it| it.order == SeqCst);
    let sc_fence = sc & fence;
    let psc_base = (sc | (sc_fence * hb)) * scb * (sc | (hb * sc_fence));
    let psc_fence = sc_fence * (hb | (hb * eco * hb)) * sc_fence;
    (hb * eco.optional()).is_irreflexive() && (psc_base | psc_fence).transitive().is_irreflexive()
}
