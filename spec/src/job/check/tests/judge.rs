//! The judge of histories: what it accepts, and which law it blames.

use crate::Law;
use crate::job::Kind::{Job, Launch, Scope, SupervisorJob};
use crate::job::Query::{Children, Exceptions, IsActive, IsCancelled, IsCompleted};
use crate::job::check::ops::*;
use crate::job::check::world::World;
use crate::job::check::{Race, Scenario, outcomes, races};
use crate::job::{Attach, Callback, Event, Exception, HandlerId, JobId, Op, Reply, Seen, Tree};
use crate::machine;

type Events = Vec<(usize, Event)>;

fn judge(events: &Events) -> Result<(), Law> {
    machine::judge(Tree::new(Attach::Strict), events, |_, _| true).map(drop).map_err(|it| it.law)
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

/// Each way to change an answer, or to drop or repeat a callback.
fn corruptions(events: &Events) -> Vec<Events> {
    let mut all = Vec::new();
    for (index, (thread, event)) in events.iter().enumerate() {
        let replacements = match event {
            Event::Return(Reply::Bool(answer)) => vec![vec![Event::Return(Reply::Bool(!answer))]],
            Event::Return(Reply::Exceptions(all)) if !all.is_empty() => {
                vec![vec![Event::Return(Reply::Exceptions(all[1..].to_vec()))]]
            }
            Event::Callback(_) => vec![vec![], vec![event.clone(); 2]],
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
    let unordered = |i: usize, j: usize| [0, events[j].0].contains(&events[i].0);
    assert_eq!(machine::judge(Tree::new(Attach::Strict), &events, unordered).err(), None);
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
            (1, Event::Callback(Callback::Fire(JobId(0), HandlerId(handler), given)))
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
        machine::judge(Tree::new(Attach::Strict), &events, |_, _| true).unwrap_err().to_string()
    };
    let unknown_job = reason(whole(0, cancel(3), Reply::Unit));
    assert!(
        unknown_job.ends_with("calls j3.cancel(Cancellation3), which the spec cannot do there")
    );
    let cut_off = reason(vec![(0, Event::Call(root(0, Job)))]);
    assert!(cut_off.ends_with("in j0 = Job(), stops where the spec returns"), "{cut_off}");
}

#[test]
fn a_wrong_reply_is_blamed_on_the_law_that_decides_it() {
    let failures = |ids: &[u32]| {
        Reply::Exceptions(ids.iter().map(|&id| Seen::Given(Exception::failure(id))).collect())
    };
    let (yes, no) = (Reply::Bool(true), Reply::Bool(false));
    let pair = [root(0, Launch), child(1, Launch, 0)];
    let two_failed = [pair[0], pair[1], fail(1), fail(0)];
    let supervised = [root(0, SupervisorJob), child(1, Launch, 0), fail(1)];
    let cases: &[(&[Op], Op, Reply<Seen>, Law)] = &[
        (&pair, read(0, IsActive), no.clone(), Law::Job1),
        (&pair, read(0, IsCompleted), yes.clone(), Law::Job1),
        (&pair, cancel(0), yes.clone(), Law::Job1),
        (&pair, start(0), yes.clone(), Law::Job2),
        (&[lazy(0, Launch)], start(0), yes.clone(), Law::Job2),
        (&[pair[0], pair[1], end(0)], read(0, IsActive), no.clone(), Law::Job3),
        (&[pair[0], pair[1], fail(0)], read(0, IsCompleted), yes.clone(), Law::Job3),
        (&[supervised[0], supervised[1], end(0)], read(0, IsActive), no.clone(), Law::Job3),
        (&pair, read(0, Children), Reply::Jobs(Vec::new()), Law::Job4),
        (&[pair[0], end(0), pair[1]], read(1, IsActive), yes.clone(), Law::Job4),
        (&pair, end(1), Reply::Threw(Seen::Wrapper(Vec::new())), Law::Job8),
        (&pair, end(1), no.clone(), Law::Job9),
        (&[pair[0], pair[1], fail(0)], read(1, IsActive), yes.clone(), Law::Can1),
        (&[pair[0], cancel(0)], read(0, IsCompleted), yes.clone(), Law::Can1),
        (&two_failed, read(0, Exceptions), failures(&[0, 1]), Law::Exc1),
        (&two_failed, read(0, Exceptions), failures(&[1]), Law::Exc2),
        (&[pair[0], pair[1], fail(1)], read(0, IsActive), yes.clone(), Law::Exc3),
        (&pair[..1], fail(0), yes.clone(), Law::Exc4),
        (&supervised, read(0, IsActive), no, Law::Exc5),
        (&[root(0, Scope)], end(0), yes, Law::Disp3),
    ];
    for (setup, op, reply, law) in cases {
        let events = [built(setup), whole(0, *op, reply.clone())].concat();
        assert_eq!(judge(&events), Err(*law), "{op} after {setup:?}");
    }
}

#[test]
fn a_callback_that_is_not_due_is_blamed_on_the_child_that_is_not_awaited() {
    let blame = |setup: &[Op], op, callback| {
        let events = [Event::Call(op), Event::Callback(callback)].map(|event| (0, event));
        judge(&[built(setup), events.to_vec()].concat())
    };
    let fire = || Callback::Fire(JobId(0), HandlerId(0), None);
    let parent = [root(0, Scope), on_completion(0, 0), child(1, Launch, 0)];
    assert_eq!(blame(&parent, end(0), fire()), Err(Law::Job3));
    assert_eq!(blame(&parent, end(0), Callback::ResumeCaller(JobId(0))), Err(Law::Job3));
    assert_eq!(blame(&parent[..2], cancel(0), fire()), Err(Law::Job6));
    assert_eq!(blame(&parent[..2], cancel(0), Callback::ResumeCaller(JobId(0))), Err(Law::Disp3));
}

#[test]
fn only_a_running_handler_may_call_or_throw_inside_a_call() {
    let inside_a_cancel = |nested: Events| {
        let (call, end) = ((0, Event::Call(cancel(0))), (0, Event::Return(Reply::Unit)));
        judge(&[built(&[root(0, Launch)]), vec![call], nested, vec![end]].concat())
    };
    assert_eq!(inside_a_cancel(Vec::new()), Ok(()));
    assert!(inside_a_cancel(whole(0, read(0, IsCompleted), Reply::Bool(false))).is_err());
    let thrown = Exception::failure(0);
    let events = [
        Event::Call(cancel(0)),
        Event::Throw(thrown),
        Event::Return(Reply::Threw(Seen::Given(thrown))),
    ];
    assert!(
        judge(&[built(&[root(0, Launch)]), events.map(|it| (0, it)).to_vec()].concat()).is_err()
    );
}

#[test]
fn a_job_is_made_once_and_after_its_parent() {
    for op in [root(0, Job), child(1, Job, 2)] {
        assert!(
            judge(&[built(&[root(0, Job)]), whole(0, op, Reply::Unit)].concat()).is_err(),
            "{op}"
        );
    }
}
