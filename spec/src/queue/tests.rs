use super::Op::*;
use super::Reply::{Answer, Dropped, Item, Nothing};
use super::{Capacity, Op, Queue, Reply, Stale};
use crate::machine::{Event, judge};

const TWO_EACH: Capacity = Capacity { stack: 2, ring: 2 };

/// A call on a thread of its own, which begins after the calls with the indices in `after` have ended.
struct Call {
    op: Op,
    reply: Reply,
    after: Vec<usize>,
}

fn in_order(calls: &[(Op, Reply)]) -> Vec<Call> {
    let call = |(index, (op, reply))| Call { op, reply, after: (0..index).collect() };
    calls.iter().cloned().enumerate().map(call).collect()
}

/// Whether the queue allows the calls, and is `left` with these items.
fn allows(queue: Queue, calls: &[Call], left: &[u8]) -> bool {
    let last = Call { op: Drop, reply: Dropped(left.to_vec()), after: (0..calls.len()).collect() };
    let calls = Vec::from_iter(calls.iter().chain([&last]));
    let events = calls.iter().enumerate().flat_map(|(thread, call)| {
        [(thread, Event::Call(call.op)), (thread, Event::Return(call.reply.clone()))]
    });
    let precedes = |i: usize, j: usize| i / 2 == j / 2 || calls[j / 2].after.contains(&(i / 2));
    judge(queue, &Vec::from_iter(events), precedes).is_ok()
}

#[test]
fn overlapping_pushes_go_in_either_order_and_others_do_not() {
    let mut calls = in_order(&[(Push(1), Nothing), (Push(2), Nothing), (Pop, Item(2))]);
    assert!(!allows(Queue::global(), &calls, &[1]));
    calls[1].after.clear();
    assert!(allows(Queue::global(), &calls, &[1]));
}

#[test]
fn a_lost_or_doubled_item_is_refused() {
    let calls = in_order(&[(Push(1), Nothing), (Push(2), Nothing), (Pop, Item(1))]);
    let allowed = [&[][..], &[2], &[1, 2]].map(|left| allows(Queue::global(), &calls, left));
    assert_eq!(allowed, [false, true, false]);
}

#[test]
fn an_unfinished_push_may_not_hide_a_finished_one() {
    let mut calls = in_order(&[(Push(2), Nothing), (Pop, Nothing)]);
    calls.push(Call { op: Push(1), reply: Nothing, after: Vec::new() });
    assert!(!allows(Queue::global(), &calls, &[1, 2]));
}

#[test]
fn the_stack_goes_first_until_its_streak_ends() {
    let calls = in_order(&[
        (PushBack(0), Nothing),
        (Push(1), Nothing),
        (Pop, Item(1)),
        (Push(2), Nothing),
        (Pop, Item(0)),
    ]);
    let allowed =
        [1, 2].map(|streak| allows(Queue::local(TWO_EACH, streak, Stale::Never), &calls, &[2]));
    assert_eq!(allowed, [true, false]);
}

#[test]
fn a_first_item_in_the_ring_goes_behind_the_whole_stack() {
    let pushes = [(Push(0), Nothing), (Push(1), Nothing), (PushBack(2), Nothing), (Pop, Item(1))];
    let allows_next = |(next, left)| {
        let calls = in_order(&[&pushes[..], &[(Pop, Item(next))]].concat());
        allows(Queue::local(TWO_EACH, 1, Stale::Never), &calls, &[left])
    };
    assert_eq!([(0, 2), (2, 0)].map(allows_next), [true, false]);
}

#[test]
fn a_streak_that_kept_nothing_waiting_does_not_count() {
    let mut calls = in_order(&[
        (Push(0), Nothing),
        (Pop, Item(0)),
        (Push(1), Nothing),
        (PushBack(2), Nothing),
        (Pop, Item(1)),
    ]);
    assert!(allows(Queue::local(TWO_EACH, 1, Stale::Never), &calls, &[2]));
    calls[4].reply = Item(2);
    assert!(!allows(Queue::local(TWO_EACH, 1, Stale::Never), &calls, &[1]));
}

#[test]
fn a_thief_takes_the_bottom_of_the_stack_and_a_push_hides_nothing() {
    let allows_theft = |(stolen, left): (Reply, &[u8])| {
        let mut calls = in_order(&[(Push(0), Nothing), (TakeBottom, stolen)]);
        calls.push(Call { op: Push(1), reply: Nothing, after: vec![0] });
        allows(Queue::local(TWO_EACH, 1, Stale::Never), &calls, left)
    };
    let thefts = [(Item(0), &[1][..]), (Item(1), &[0]), (Nothing, &[0, 1])];
    assert_eq!(thefts.map(allows_theft), [true, false, false]);
}

#[test]
fn each_level_of_staleness_allows_only_its_own() {
    let levels = [Stale::Never, Stale::Fullness, Stale::AnyLook];
    let judge =
        |calls, left| levels.map(|l| allows(Queue::local(TWO_EACH, 1, l), &in_order(calls), left));
    assert_eq!(judge(&[(PushBack(0), Item(0))], &[]), [false, true, true]);
    assert_eq!(judge(&[(Push(0), Item(0))], &[]), [false, true, true]);
    assert_eq!(judge(&[(PushBack(0), Nothing), (TakeOldest, Nothing)], &[0]), [false, false, true]);
    assert_eq!(judge(&[(PushBack(0), Nothing), (TakeOldest, Item(0))], &[0]), [false; 3]);
    assert_eq!(judge(&[(IsEmpty, Answer(false))], &[]), [false, false, true]);
}
