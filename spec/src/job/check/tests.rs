use std::collections::BTreeSet;

use super::ops::*;
use super::world::World;
use super::*;
use crate::job::Kind::{Job, Launch};
use crate::job::Query::{Children, IsActive, IsCancelled, IsCompleted};
use crate::job::{
    Attach, Duty, Event, Exception, HandlerId, History, JobId, Kind, Op, Reply, Seen,
};

const BOTH: [Attach; 2] = [Attach::Strict, Attach::Kotlin];

fn bounds(attach: Attach, operations: usize) -> Bounds {
    Bounds { attach, jobs: 3, operations, rich: true, fuse: true }
}

#[test]
fn each_law_has_a_case_in_which_it_fires() {
    let shown: BTreeSet<_> = CASES.iter().map(|case| case.law).collect();
    assert_eq!(shown, LAWS.iter().copied().collect());
    for (case, attach) in CASES.iter().flat_map(|case| BOTH.map(|attach| (case, attach))) {
        assert_eq!(case.check(attach), Ok(()), "{}", case.scenario());
    }
}

#[test]
fn the_search_applies_every_law() {
    let mut fired = BTreeSet::new();
    for setup in trees(2, &[Job, Kind::SupervisorScope], &[Job, Launch]) {
        fired.extend(model_check(&setup, bounds(Attach::Strict, 2)).unwrap().fired.into_keys());
    }
    assert_eq!(fired, LAWS.iter().copied().collect());
}

#[test]
fn fusing_private_steps_loses_no_state_at_rest() {
    for attach in BOTH {
        for (jobs, operations, rich) in [(2, 2, true), (3, 2, false), (1, 3, false)] {
            for setup in trees(jobs, &[Job, Launch], &[Job, Launch]) {
                let fused = Bounds { rich, ..bounds(attach, operations) };
                let plain = model_check(&setup, Bounds { fuse: false, ..fused }).unwrap();
                let fused = model_check(&setup, fused).unwrap();
                assert_eq!(fused.at_rest, plain.at_rest, "{setup:?}");
                assert!(fused.states < plain.states);
            }
        }
    }
}

#[test]
fn trees_are_counted_up_to_the_order_of_sibling_leaves() {
    // 7 kinds, and 9 for a leaf, as two may be lazy. Three jobs are a chain or a fork.
    let counts = [1, 2, 3].map(|jobs| trees(jobs, &Kind::ALL, &Kind::ALL).len());
    assert_eq!(counts, [9, 7 * 9, 7 * 7 * 9 + 7 * (9 * 10 / 2)]);
}

#[test]
fn the_named_races_hold_with_either_attach() {
    for race in races() {
        for attach in BOTH {
            assert_eq!(race.check(attach).map(drop), Ok(()), "{}", race.name);
        }
    }
}

#[test]
fn strict_attach_refines_kotlins_and_not_the_reverse() {
    assert!(refines(&two_attachers(), Attach::Strict, Attach::Kotlin).is_ok());
    assert_eq!(
        refines(&two_attachers(), Attach::Kotlin, Attach::Strict).unwrap_err().law,
        Law::Job4
    );
}

type Events = Vec<(usize, Event)>;

fn judge(events: &Events) -> Result<(), Law> {
    History::new(events, |_, _| true).judge(Attach::Strict).map_err(|impossible| impossible.law)
}

/// A call that nothing overlaps.
fn whole(thread: usize, op: Op, reply: Reply<Seen>) -> Events {
    vec![(thread, Event::Call(op)), (thread, Event::Return(reply))]
}

fn built(setup: &[Op]) -> Events {
    let outcome = outcomes(&Scenario::new(setup, &[]), Attach::Strict).pop_first().unwrap();
    outcome.concat().into_iter().map(|event| (0, event)).collect()
}

/// One execution of the spec, with threads picked at random.
fn execution(scenario: &Scenario, mut seed: u64) -> Events {
    let (mut world, mut events) = (World::new(scenario, Attach::Strict), Vec::new());
    while let ready @ [_, ..] = &world.ready()[..] {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let thread = ready[(seed >> 33) as usize % ready.len()];
        events.extend(world.advance(scenario, thread).1.map(|event| (thread, event)));
    }
    events
}

/// Each way to change an answer, or to drop or repeat a duty.
fn corruptions(events: &Events) -> Vec<Events> {
    let mut all = Vec::new();
    for (index, (thread, event)) in events.iter().enumerate() {
        let replacements = match event {
            Event::Return(Reply::Bool(answer)) => vec![vec![Event::Return(Reply::Bool(!answer))]],
            Event::Return(Reply::Exceptions(all)) if !all.is_empty() => {
                vec![vec![Event::Return(Reply::Exceptions(all[1..].to_vec()))]]
            }
            Event::Duty(..) => vec![vec![], vec![event.clone(); 2]],
            _ => vec![],
        };
        for replacement in replacements {
            let mut corrupt = events.clone();
            corrupt.splice(index..=index, replacement.into_iter().map(|event| (*thread, event)));
            all.push(corrupt);
        }
    }
    all
}

#[test]
fn the_judge_accepts_the_specs_executions_and_no_corruption_that_the_spec_cannot_show() {
    let mut rejected = 0;
    for Race { name, scenario, .. } in races() {
        let possible = outcomes(&scenario, Attach::Strict);
        for seed in 0..8 {
            let events = execution(&scenario, seed);
            assert_eq!(judge(&events), Ok(()), "{name}");
            for corrupt in corruptions(&events) {
                let mut outcome = vec![Vec::new(); scenario.threads.len() + 1];
                corrupt.iter().for_each(|(thread, event)| outcome[*thread].push(event.clone()));
                if !possible.contains(&outcome) {
                    assert!(judge(&corrupt).is_err(), "{name}: {corrupt:?}");
                    rejected += 1;
                }
            }
        }
    }
    assert!(rejected > 2000, "{rejected}");
}

#[test]
fn a_stale_read_is_wrong_only_if_it_is_ordered_after_the_write() {
    let cancelled = whole(1, cancel(0), Reply::Unit);
    let stale = whole(2, read(0, IsCancelled), Reply::Bool(false));
    let events = [built(&[root(0, Launch)]), cancelled, stale].concat();
    assert_eq!(judge(&events), Err(Law::Can1));
    let unordered = History::new(&events, |i, j| [0, events[j].0].contains(&events[i].0));
    assert_eq!(unordered.judge(Attach::Strict), Ok(()));
}

#[test]
fn a_child_that_was_seen_active_and_not_awaited_is_rejected_though_the_end_states_look_right() {
    let history = |seen_active| {
        [
            built(&[root(0, Job), child(1, Job, 0), end(0)]),
            vec![(1, Event::Call(end(1)))],
            whole(2, child(2, Job, 0), Reply::Unit),
            whole(2, read(2, IsActive), Reply::Bool(seen_active)),
            vec![(1, Event::Return(Reply::Bool(true)))],
            whole(0, read(0, IsCompleted), Reply::Bool(true)),
            whole(0, read(2, IsCancelled), Reply::Bool(true)),
        ]
        .concat()
    };
    assert_eq!(judge(&history(false)), Ok(()));
    assert_eq!(judge(&history(true)), Err(Law::Job3));
}

#[test]
fn handlers_must_fire_in_order_once_and_with_the_final_exception() {
    let history = |fired: &[(u32, u32)]| {
        let fire = |&(handler, failure)| {
            let given = Some(Seen::Given(Exception::failure(failure)));
            (1, Event::Duty(JobId(0), Duty::Fire(HandlerId(handler), given)))
        };
        let mut events = built(&[root(0, Job), on_completion(0, 0), on_completion(0, 1)]);
        events.push((1, Event::Call(fail(0))));
        events.extend(fired.iter().map(fire));
        events.push((1, Event::Return(Reply::Bool(true))));
        events
    };
    assert_eq!(judge(&history(&[(0, 0), (1, 0)])), Ok(()));
    assert_eq!(judge(&history(&[(1, 0), (0, 0)])), Err(Law::Job6));
    assert_eq!(judge(&history(&[(0, 0)])), Err(Law::Job6));
    assert_eq!(judge(&history(&[(0, 0), (1, 0), (1, 0)])), Err(Law::Job6));
    assert_eq!(judge(&history(&[(0, 0), (1, 5)])), Err(Law::Exc1));
}

#[test]
fn children_may_miss_only_a_child_that_leaves_meanwhile() {
    let history = |listed: &[u32]| {
        [
            built(&[root(0, Job), child(1, Job, 0), child(2, Job, 0)]),
            vec![(1, Event::Call(read(0, Children)))],
            whole(2, end(1), Reply::Bool(true)),
            vec![(1, Event::Return(Reply::Jobs(listed.iter().map(|&n| JobId(n)).collect())))],
        ]
        .concat()
    };
    let allowed = [&[1, 2][..], &[2], &[1], &[2, 1], &[2, 2]].map(|it| judge(&history(it)).is_ok());
    assert_eq!(allowed, [true, true, false, false, false]);
}

#[test]
fn a_malformed_history_is_rejected_with_its_reason() {
    let reason = |events: Events| {
        History::new(&events, |_, _| true).judge(Attach::Strict).unwrap_err().to_string()
    };
    let unknown_job = reason(whole(0, cancel(3), Reply::Unit));
    assert!(
        unknown_job.ends_with("calls j3.cancel(Cancellation3), which the spec cannot do there")
    );
    let cut_off = reason(vec![(0, Event::Call(root(0, Job)))]);
    assert!(cut_off.ends_with("in j0 = Job(), stops where the spec returns"), "{cut_off}");
}
