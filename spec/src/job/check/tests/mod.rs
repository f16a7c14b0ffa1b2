mod invariants;
mod judge;

use std::collections::BTreeSet;

use super::ops::*;
use super::*;
use crate::job::Kind::{Job, Launch};
use crate::job::{Attach, Event, Kind, Op, Query, Reply, Semantics};
use crate::search::Counts;

const BOTH: [Attach; 2] = [Attach::Strict, Attach::Kotlin];

fn bounds(attach: Attach, operations: usize) -> Bounds {
    Bounds { attach, semantics: Semantics::Kotlin, jobs: 3, operations, rich: true, fuse: true }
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
fn each_safeguard_has_a_case_that_kotlins_semantics_would_fail() {
    let shown: BTreeSet<_> = RUST_CASES.iter().map(|case| case.law).collect();
    assert_eq!(shown, RUST_LAWS.iter().copied().collect());
    let mut differing = BTreeSet::new();
    for case in RUST_CASES {
        assert_eq!(case.check(Attach::Strict), Ok(()), "{}", case.scenario());
        let as_kotlin = Scenario { semantics: Semantics::Kotlin, ..case.scenario() };
        if outcomes(&as_kotlin, Attach::Strict) != outcomes(&case.scenario(), Attach::Strict) {
            differing.insert(case.law);
        }
    }
    assert_eq!(differing, shown);
}

#[test]
fn the_search_applies_every_law() {
    let mut fired = BTreeSet::new();
    for setup in trees(2, &[Job, Kind::SupervisorScope], &[Job, Launch]) {
        fired.extend(model_check(&setup, bounds(Attach::Strict, 2)).unwrap().fired.into_keys());
    }
    assert_eq!(fired, LAWS.iter().copied().collect());
}

/// A search that did less would still hold, so only its counts show the loss.
#[test]
fn the_search_keeps_its_counts() {
    let setup = [root(0, Job), child(1, Launch, 0), child(2, Job, 0)];
    let Counts { states, at_rest, fired } = model_check(&setup, bounds(Attach::Strict, 2)).unwrap();
    assert_eq!((states, at_rest, fired.values().sum::<u64>()), (3_613, 402, 23_805));
}

#[test]
fn a_search_that_fails_shows_the_way_there() {
    // The spec fires a handler for each time that it is added, and the invariants expect one.
    let setup = [root(0, Job), on_completion(0, 5), on_completion(0, 5)];
    let broken = model_check(&setup, bounds(Attach::Strict, 0)).unwrap_err();
    assert_eq!((broken.law, broken.visited), (Law::Job6, 2));
    assert_eq!(broken.trace[..2], ["a thread calls j0 = Job()", "  JOB-1 on j0"]);
    assert_eq!(broken.trace.last().unwrap(), "  JOB-6 on j0: Fire(HandlerId(5), None)");

    // Here the invariants take one handler for the other, but only after a cancel.
    let setup = [root(0, Launch), on_completion(0, 5), on_cancelling(0, 5)];
    let trace = model_check(&setup, bounds(Attach::Strict, 1)).unwrap_err().trace;
    let after_setup = [
        "a thread calls j0.cancel(Cancellation0)",
        "  CAN-1 on j0: Cancelled(Cancellation(0), Caller)",
        "  CAN-1 on j0",
        "  CAN-1 on j0: Fire(HandlerId(5), Some(Cancellation(0)))",
    ];
    assert_eq!(trace[2 * setup.len()..], after_setup);
}

#[test]
fn fusing_private_steps_loses_no_state_at_rest() {
    let kotlin = BOTH.map(|attach| (attach, Semantics::Kotlin));
    for (attach, semantics) in kotlin.into_iter().chain([(Attach::Strict, Semantics::Rust)]) {
        for (jobs, operations, rich) in [(2, 2, true), (3, 2, false), (1, 3, false)] {
            for setup in trees(jobs, &[Job, Launch], &[Job, Launch]) {
                let fused = Bounds { rich, semantics, ..bounds(attach, operations) };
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
    let broken = refines(&two_attachers(), Attach::Kotlin, Attach::Strict).unwrap_err();
    assert_eq!(
        (broken.law, broken.visited, &**broken.trace.last().unwrap()),
        (Law::Job4, 20_219, "thread 1 returns")
    );
}

#[test]
fn a_case_fails_on_other_events_and_on_a_law_that_no_step_applies() {
    let case =
        Case { law: Law::Job9, program: &const { [root(0, Job), end(0)] }, shows: "returns true" };
    let fault = |case: Case| case.check(Attach::Strict).err().map(|broken| broken.message);
    assert_eq!(fault(case), None);
    assert_eq!(fault(Case { shows: "", ..case }).unwrap(), "the spec shows `returns true`, not ``");
    assert_eq!(fault(Case { law: Law::Job8, ..case }).unwrap(), "no step applies the law");
}

/// The outcome with every answer the other way round, no exception or child, and no callback done.
fn contrary(outcome: &Outcome, thread: usize) -> Outcome {
    let mut outcome = outcome.clone();
    outcome[thread].retain(|event| !matches!(event, Event::Callback(_)));
    for event in &mut outcome[thread] {
        match event {
            Event::Return(Reply::Bool(answer)) => *answer = !*answer,
            Event::Return(Reply::Exceptions(all)) => all.clear(),
            _ => {}
        }
    }
    outcome
}

#[test]
fn a_named_race_rejects_a_situation_that_never_arises_or_goes_otherwise() {
    let race = races().swap_remove(0);
    let all = outcomes(&race.scenario, Attach::Strict);
    assert_eq!(race.check(Attach::Strict), Ok(all.len() as u64));
    assert_eq!(
        race.check_outcomes([]).unwrap_err().message,
        "the situation in question never arises"
    );
    let wrong: Vec<_> = all.iter().map(|outcome| contrary(outcome, 0)).collect();
    let broken = race.check_outcomes(&wrong).unwrap_err();
    assert_eq!((broken.law, &*broken.message), (Law::Job4, "a forbidden outcome is possible"));
    assert!(broken.trace[2].ends_with("calls j2.isActive; returns true"), "{:?}", broken.trace);
}

#[test]
fn a_scenario_lists_and_prints_every_operation() {
    let scenario =
        Scenario::new(&[lazy(0, Launch)], &[&[on_completion(0, 1), start(0)], &[time_out(0)]]);
    let scenario = Scenario { finish: vec![read(0, Query::Children)], ..scenario };
    let scenario = scenario.reacting(1, &[cancel(0)]).throwing(2);
    let ops: Vec<Op> = scenario.ops().collect();
    assert_eq!(ops[3..], [time_out(0), cancel(0), read(0, Query::Children)]);
    assert_eq!(
        scenario.to_string(),
        "j0 = launch(LAZY); then { j0.onCompletion(h1); j0.start() || j0.cancel(Timeout0) }; \
         h1 = { j0.cancel(Cancellation0) }; h2 = { throw Failure2 }"
    );
}
