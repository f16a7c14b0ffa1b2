//! Every way for a few threads to make a few calls, from every kind of starting state.

use std::fmt;

use jobtree_spec::queue::Op::{self, *};

// The checked build's sizes are stated here, not read from it, so that a change to them is caught.
pub(super) const CAPACITY: usize = 2;
pub(super) const STREAK: usize = 1;

pub(super) const INDEX_BITS: u32 = 3;
const INDICES: usize = 1 << INDEX_BITS;

/// The most items that may enter the ring during one call (law `QUEUE-3`).
pub(super) const LONGEST_STALL: usize = INDICES - CAPACITY - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queue {
    Global { cursors: bool },
    Local,
}

/// How many threads make how many calls each: one number for each thread.
pub(super) type Shape = &'static [usize];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Scenario {
    pub queue: Queue,
    start: String,
    pub before: Vec<Op>,
    pub threads: Vec<Vec<Op>>,
    /// Calls that show that the race left the queue in working order. Other items are dropped with it.
    pub after: Vec<Op>,
}

impl Scenario {
    /// Gives each pushed item a number of its own.
    fn new(queue: Queue, start: String, before: Vec<Op>, threads: Vec<Vec<Op>>) -> Self {
        let after = vec![if queue == Queue::Local { PushBack(0) } else { Push(0) }, Pop];
        let mut scenario = Self { queue, start, before, threads, after };
        let Self { before, threads, after, .. } = &mut scenario;
        let items = before.iter_mut().chain(threads.iter_mut().flatten()).chain(after);
        let items = items.filter_map(|op| match op {
            Push(item) | PushBack(item) => Some(item),
            _ => None,
        });
        items.zip(0..).for_each(|(item, number)| *item = number);
        scenario
    }

    /// Whether the stack and the ring can both hold an item during the race.
    pub fn uses_stack_and_ring(&self) -> bool {
        let ops = || self.before.iter().chain(self.threads.iter().flatten());
        ops().any(|op| matches!(op, Push(_))) && ops().any(|op| matches!(op, PushBack(_)))
    }
}

/// What released tokens call a scenario. They are of a queue that had a slot in place of the stack.
pub(super) fn released_name(name: &str) -> String {
    let name = name.replace("on the stack", "in the slot").replace("the stack", "the slot");
    name.replace("TakeBottom", "TakeNewest")
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thread =
            |ops: &Vec<Op>| ops.iter().map(|op| format!("{op:?}")).collect::<Vec<_>>().join(", ");
        let threads: Vec<_> = self.threads.iter().map(thread).collect();
        write!(f, "{}: {}", self.start, threads.join(" || "))
    }
}

/// Every choice of calls for `shape`. Thread 0 draws on `first`, and the others on `rest`.
///
/// Of choices that differ only in the order of like threads, one is kept.
fn programs(shape: Shape, first: &[Op], rest: &[Op]) -> Vec<Vec<Vec<Op>>> {
    let alphabet = |thread| if thread == 0 { first } else { rest };
    let mut codes = vec![Vec::new()];
    for (thread, &calls) in shape.iter().enumerate() {
        let like_last = thread > 0 && (shape[thread - 1], alphabet(thread - 1)) == (calls, rest);
        let extend = |codes: Vec<usize>| {
            let lowest = if like_last { codes[thread - 1] } else { 0 };
            (lowest..alphabet(thread).len().pow(calls as u32))
                .map(move |code| [&codes[..], &[code]].concat())
        };
        codes = codes.into_iter().flat_map(extend).collect();
    }
    let decode = |(thread, &code): (usize, &usize)| {
        let ops = alphabet(thread);
        (0..shape[thread] as u32)
            .map(|digit| ops[code / ops.len().pow(digit) % ops.len()])
            .collect()
    };
    codes.iter().map(|codes| codes.iter().enumerate().map(decode).collect()).collect()
}

/// Starts have up to `most` items pushed and any number of them popped. A segment has two cells.
pub(super) fn global(shapes: &[Shape], most: usize) -> Vec<Scenario> {
    let ops = [Push(0), Pop, IsEmpty];
    let mut scenarios = Vec::new();
    for threads in shapes.iter().flat_map(|shape| programs(shape, &ops, &ops)) {
        for (pushed, popped) in (0..=most).flat_map(|pushed| (0..=pushed).map(move |n| (pushed, n)))
        {
            for cursors in [false, true] {
                let through = if cursors { " through cursors" } else { "" };
                let start = format!("{pushed} pushed and {popped} popped{through}");
                let before = [vec![Push(0); pushed], vec![Pop; popped]].concat();
                scenarios.push(Scenario::new(
                    Queue::Global { cursors },
                    start,
                    before,
                    threads.clone(),
                ));
            }
        }
    }
    scenarios
}

/// A set-up that passes `passed` items through a new ring, and then adds `held` there and `stacked` to
/// the stack. The indices of both begin just before they wrap.
fn ring(passed: usize, held: usize, stacked: usize) -> (String, Vec<Op>) {
    let passing = [PushBack(0), TakeOldest].repeat(passed);
    let stack = if stacked > 0 { format!(", {stacked} on the stack") } else { String::new() };
    let ops = [vec![Claim], passing, vec![PushBack(0); held], vec![Push(0); stacked]];
    (format!("{passed} passed, {held} in the ring{stack}"), ops.concat())
}

/// Starts have every number of items, with the head or the tail about to wrap. Thread 0 is the owner.
pub(super) fn local(shapes: &[Shape]) -> Vec<Scenario> {
    let (owner, thief) = ([Push(0), PushBack(0), Pop], [TakeOldest, TakeBottom, IsEmpty]);
    let mut scenarios = Vec::new();
    for threads in shapes.iter().flat_map(|shape| programs(shape, &owner, &thief)) {
        for (held, stacked) in
            (0..=CAPACITY).flat_map(|held| (0..=CAPACITY).map(move |n| (held, n)))
        {
            let wraps_head = held > 0 && stacked < CAPACITY;
            for passed in std::iter::once(0).chain(wraps_head.then_some(INDICES - held)) {
                let (start, before) = ring(passed, held, stacked);
                scenarios.push(Scenario::new(Queue::Local, start, before, threads.clone()));
            }
        }
    }
    // A pop meets a thief only if that takes all that lies beneath its item. The thief then takes or looks again.
    let after_theft = [
        [TakeBottom, TakeBottom],
        [IsEmpty, TakeBottom],
        [TakeBottom, IsEmpty],
        [IsEmpty, IsEmpty],
    ];
    let thefts =
        after_theft.map(|[second, third]| vec![vec![Pop], vec![TakeBottom, second, third]]);
    for threads in thefts.into_iter().chain([vec![vec![Pop, Pop], vec![TakeBottom, TakeBottom]]]) {
        let (start, before) = ring(0, 0, CAPACITY);
        let pop_against_thief = Scenario::new(Queue::Local, start, before, threads);
        scenarios.extend(Some(pop_against_thief).filter(|it| !scenarios.contains(it)));
    }
    for (add, take) in [Push(0), PushBack(0)].into_iter().flat_map(|add| [(add, add), (add, Pop)]) {
        let threads = vec![vec![Claim, add, Release], vec![Claim, take, Release]];
        scenarios.push(Scenario::new(Queue::Local, "no owner".to_owned(), Vec::new(), threads));
    }
    // A stack with two items has grown. It shrinks if its owner leaves it empty, and may then grow again.
    for (pops, pushes) in (0..=CAPACITY).flat_map(|pops| (0..=CAPACITY).map(move |n| (pops, n))) {
        let owner = [vec![Pop; pops], vec![Release, Claim], vec![Push(0); pushes]].concat();
        let (start, before) = ring(0, 0, CAPACITY);
        scenarios.push(Scenario::new(Queue::Local, start, before, vec![owner, vec![TakeBottom]]));
    }
    for held in 0..CAPACITY {
        let (start, before) = ring(0, held, 1);
        let before = [before, vec![Pop, Push(0)]].concat();
        let threads = vec![vec![PushBack(0), Pop], vec![TakeOldest]];
        scenarios.push(Scenario::new(Queue::Local, start + " after a streak", before, threads));
    }
    scenarios
}

/// A thief stalls anywhere while the owner passes `passing` items through the ring.
fn stalled_thief(held: usize, passing: usize) -> Scenario {
    let (start, before) = ring(0, held, 0);
    let threads = vec![[Pop, PushBack(0)].repeat(passing), vec![TakeOldest]];
    Scenario::new(Queue::Local, start, before, threads)
}

/// As [`stalled_thief`], on the stack. Each pop of the last item moves its head on.
fn stalled_thief_of_stack(passing: usize) -> Scenario {
    let (start, before) = ring(0, 0, 1);
    let threads = vec![[Pop, Push(0)].repeat(passing), vec![TakeBottom]];
    Scenario::new(Queue::Local, start, before, threads)
}

/// Every stall of up to `longest` items. The indices wrap in each.
pub(super) fn r8(longest: usize) -> Vec<Scenario> {
    let stalls = (1..=longest).flat_map(|passing| (1..=CAPACITY).map(move |held| (held, passing)));
    let of_ring = stalls.map(|(held, passing)| stalled_thief(held, passing));
    of_ring.chain((1..=longest).map(stalled_thief_of_stack)).collect()
}

#[cfg(test)]
mod tests {
    use super::super::harness::case;
    use super::*;

    #[test]
    fn programs_are_complete_up_to_the_order_of_like_threads() {
        let (ops, others) = ([Push(0), Pop, IsEmpty], [TakeOldest, TakeBottom]);
        let counts = [&[1, 1][..], &[2, 1], &[2, 2]].map(|shape| programs(shape, &ops, &ops).len());
        assert_eq!(counts, [6, 27, 45]);
        assert_eq!(programs(&[1, 1, 1], &ops, &others).len(), 3 * 3);
    }

    #[test]
    fn the_bound_on_a_stall_is_tight() {
        let too_long = stalled_thief(CAPACITY, LONGEST_STALL + 1);
        let failure = case(too_long, crate::searches::SC.into()).run().result.unwrap_err();
        assert_eq!(failure.violation.law, Some("QUEUE-2"));
    }
}
