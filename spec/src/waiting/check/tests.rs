use super::invariants::{State, check_step};
use super::{Scenario, model_check};
use crate::Law;
use crate::job::Semantics::{self, Kotlin, Rust};
use crate::machine::{Event, EventOf, judge};
use crate::waiting::world::Slot;
use crate::waiting::{Clause, Objects, Op, Outcome, Overflow, Undelivered, Wait, World};

const RECEIVE: Wait = Wait::One(Clause::Receive(0));

fn send(item: u16) -> Wait {
    Wait::One(Clause::Send(0, item))
}

fn channel(semantics: Semantics, capacity: usize) -> Objects {
    Objects::channels(semantics, &[(capacity, Overflow::Wait)])
}

/// The law that is broken if one thread's calls end in these ways, after these calls of the hook.
fn broken_by(objects: &Objects, calls: &[(Op, &[u16], Outcome)]) -> Option<Law> {
    let mut events: Vec<(usize, EventOf<World>)> = Vec::new();
    for (op, hooked, outcome) in calls {
        events.push((0, Event::Call(op.clone())));
        events.extend(hooked.iter().map(|&item| (0, Event::Callback(Undelivered(item)))));
        events.push((0, Event::Return((*outcome).into())));
    }
    judge(World::new(objects, 2), &events, |_, _| true).err().map(|impossible| impossible.law)
}

#[test]
fn a_served_receiver_that_is_cancelled_loses_its_element_only_in_kotlin() {
    let ending = |semantics, hooked, outcome| {
        let calls = [
            (Op::Start(0, RECEIVE), &[][..], Outcome::Pending),
            (Op::TrySend(0, 7), &[], Outcome::Done),
            (Op::Cancel(0), &[], Outcome::Done),
            (Op::Poll(0), hooked, outcome),
        ];
        broken_by(&channel(semantics, 0), &calls)
    };
    assert_eq!(ending(Kotlin, &[7], Outcome::Cancelled), None);
    assert_eq!(ending(Kotlin, &[], Outcome::Cancelled), Some(Law::Chan6));
    assert!(ending(Kotlin, &[], Outcome::Element(7)).is_some());
    assert_eq!(ending(Rust, &[], Outcome::Element(7)), None);
    assert_eq!(ending(Rust, &[7], Outcome::Cancelled), Some(Law::Rust15));
}

#[test]
fn kotlin_gives_the_hook_a_cancelled_channel_newest_first() {
    let cancel = |hooked| {
        let calls = [
            (Op::TrySend(0, 1), &[][..], Outcome::Done),
            (Op::Start(0, send(2)), &[], Outcome::Pending),
            (Op::Start(1, send(3)), &[], Outcome::Pending),
            (Op::CancelChannel(0, 0), hooked, Outcome::Answer(true)),
        ];
        broken_by(&channel(Kotlin, 1), &calls)
    };
    assert_eq!(cancel(&[3, 2, 1]), None);
    assert_eq!(cancel(&[1, 2, 3]), Some(Law::Chan6));
    assert_eq!(cancel(&[3, 2]), Some(Law::Chan6));
}

#[test]
fn the_oldest_waiter_must_be_woken_and_no_other() {
    let woken = |first, second| {
        let calls = [
            (Op::Start(0, Wait::One(Clause::Acquire)), &[][..], Outcome::Pending),
            (Op::Start(1, Wait::One(Clause::Acquire)), &[], Outcome::Pending),
            (Op::Release, &[], Outcome::Answer(true)),
            (Op::IsWoken(0), &[], Outcome::Answer(first)),
            (Op::IsWoken(1), &[], Outcome::Answer(second)),
        ];
        broken_by(&Objects::semaphore(Rust, 0, 1), &calls)
    };
    assert_eq!(woken(true, false), None);
    for (first, second) in [(false, false), (false, true), (true, true)] {
        assert_eq!(woken(first, second), Some(Law::Lock1));
    }
}

/// One element is buffered, and two senders wait.
fn full_channel() -> Scenario {
    let setup = vec![Op::TrySend(0, 1), Op::Start(0, send(2)), Op::Start(1, send(3))];
    let threads = vec![vec![Op::TryReceive(0)], vec![Op::Cancel(0)]];
    Scenario { objects: channel(Rust, 1), setup, threads }
}

#[test]
fn a_race_is_searched_through_more_than_one_order() {
    // No call has ended, either one has, or both have in either order.
    assert_eq!(model_check(&full_channel()).unwrap().at_rest, 5);
}

#[test]
fn the_invariants_fail_on_a_state_that_is_tampered_with() {
    let scenario = full_channel();
    let at_rest = |tamper: fn(&mut World)| {
        let mut state = State::after_setup(&scenario).unwrap();
        tamper(&mut state.world);
        state.check_at_rest(&scenario).err().map(|broken| broken.message)
    };
    assert_eq!(at_rest(|_| ()), None);
    let lost = at_rest(|world| _ = world.channel_mut(0).try_receive());
    assert_eq!(lost.unwrap(), "an element is lost");
    let doubled = at_rest(|world| world.future_mut(0).unsent.push(1));
    assert_eq!(doubled.unwrap(), "an element is in two places");
    let unlisted = at_rest(|world| _ = world.channel_mut(0).withdraw(&(1, 0)));
    assert_eq!(unlisted.unwrap(), "a clause that waits is in no queue");
    let uncancelled = at_rest(|world| world.waiter_mut(0).is_cancelled = true);
    assert_eq!(uncancelled.unwrap(), "a cancelled job waits");

    let before = State::after_setup(&scenario).unwrap().world;
    let overtaking = check_step(&before, &before, Some(2)).unwrap_err();
    assert_eq!(overtaking.message, "an element is received before an older one");
    let mut after = before.clone();
    after.future_mut(1).slot = Slot::Unopened;
    assert_eq!(check_step(&before, &after, None).unwrap_err().law, Law::Sel1);
}
