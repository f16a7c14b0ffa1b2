use super::Event::*;
use super::Kind::{Blocking, Cpu};
use super::{Event, Judge, Law};
use crate::scheduler::Census;
use crate::scheduler::Order::{Block, Compute};

const fn census(permits: u8, idle: u8, workers: u8) -> Census {
    Census { permits, idle, workers, closed: false }
}

/// Follows each thread's events in turn. An error has the broken law and its message.
fn follow(judge: &mut Judge, script: &[(usize, &[Event])]) -> Result<(), (Law, String)> {
    let mut events =
        script.iter().flat_map(|&(thread, all)| all.iter().map(move |&it| (thread, it)));
    let result = events.try_for_each(|(thread, event)| judge.follow(thread, event, drop));
    result.map_err(|broken| (broken.law, broken.message))
}

/// A pool of one permit, whose thread 1 has run a task of thread 0's, and is searching again.
fn after_one_task(allows_stale_reads: bool) -> Judge {
    let mut judge = Judge::new(1, 2, allows_stale_reads);
    let submits = [Submits(Cpu), Read(census(1, 0, 0)), Wrote(census(0, 0, 1)), Started(1)];
    let runs = [Woke(Compute), Took(Some(Cpu)), Read(census(0, 0, 1)), Began(Cpu), Ended];
    follow(&mut judge, &[(0, &submits), (1, &runs)]).unwrap();
    judge
}

const GIVES_BACK_PERMIT: &[Event] = &[Took(None), Stacked, Wrote(census(1, 1, 1))];
const FINDS_NO_PERMIT: &[Event] = &[Submits(Cpu), Read(census(0, 0, 1))];
const SEES_NOTHING: &[Event] = &[Looked(Cpu, false), Looked(Blocking, false)];

#[test]
fn a_worker_that_sleeps_is_at_rest_and_one_that_searches_is_not() {
    let mut judge = after_one_task(false);
    assert_eq!(
        judge.follow_rest(true).unwrap_err().message,
        "thread 1 stops before its step Search"
    );
    follow(&mut judge, &[(1, GIVES_BACK_PERMIT), (1, SEES_NOTHING)]).unwrap();
    assert_eq!(judge.follow_rest(true), Ok(()));
}

#[test]
fn a_call_returns_only_after_its_last_step() {
    let mut judge = after_one_task(false);
    follow(&mut judge, &[(0, &FINDS_NO_PERMIT[..1])]).unwrap();
    assert!(judge.follow_return(0).is_err());
    follow(&mut judge, &[(0, &FINDS_NO_PERMIT[1..])]).unwrap();
    assert_eq!(judge.follow_return(0), Ok(()));
}

#[test]
fn a_look_may_miss_a_task_that_came_during_it_and_no_other() {
    let submits = [Submits(Cpu), Read(census(1, 1, 1))];
    let script = [(1, GIVES_BACK_PERMIT), (0, &submits), (1, SEES_NOTHING)];
    assert_eq!(follow(&mut after_one_task(false), &script), Ok(()));
    let mut judge = after_one_task(false);
    follow(&mut judge, &[(0, FINDS_NO_PERMIT), (1, GIVES_BACK_PERMIT)]).unwrap();
    let (law, message) = follow(&mut judge, &[(1, SEES_NOTHING)]).unwrap_err();
    assert!(law == Law::Sched8 && message.contains("Looked(Cpu, false) of thread 1"), "{message}");
}

#[test]
fn a_look_sees_no_task_that_nobody_has_submitted() {
    let script = [(1, GIVES_BACK_PERMIT), (1, &[Looked(Cpu, true)])];
    assert!(follow(&mut after_one_task(false), &script).is_err());
    let script = [script[0], (0, &[Submits(Cpu)]), script[1]];
    assert_eq!(follow(&mut after_one_task(false), &script), Ok(()));
}

#[test]
fn a_stale_read_is_refused_or_else_judged_by_what_follows() {
    let script = [(1, GIVES_BACK_PERMIT), (0, FINDS_NO_PERMIT)];
    assert!(follow(&mut after_one_task(false), &script).is_err());
    let mut judge = after_one_task(true);
    follow(&mut judge, &script).unwrap();
    let (_, message) = follow(&mut judge, &[(1, SEES_NOTHING)]).unwrap_err();
    assert_eq!(message, "a CPU task is queued, a permit is free, and no worker will look");
}

#[test]
fn a_write_must_be_the_models() {
    for allows_stale_reads in [false, true] {
        let keeps_permit = [Took(None), Stacked, Wrote(census(0, 1, 1))];
        assert!(follow(&mut after_one_task(allows_stale_reads), &[(1, &keeps_permit)]).is_err());
        let miscounts = [Submits(Blocking), WroteUnfinished(2)];
        assert!(follow(&mut after_one_task(allows_stale_reads), &[(0, &miscounts)]).is_err());
    }
}

/// Thread 2 was started for a blocking task. Thread 1 has missed that task, so thread 2 has it.
fn after_a_take_that_was_not_told() -> Judge {
    let mut judge = after_one_task(false);
    let busy = Read(census(0, 0, 1));
    let counts = [Submits(Blocking), WroteUnfinished(1), busy, busy, ReadUnfinished(1)];
    let starts = [Wrote(census(0, 0, 2)), Started(2)];
    let sleeps = [Took(None), Stacked, Wrote(census(1, 1, 2))];
    let script = [(0, &counts[..]), (0, &starts), (2, &[Woke(Block)]), (1, &sleeps)];
    follow(&mut judge, &script).and(follow(&mut judge, &[(1, SEES_NOTHING)])).unwrap();
    judge
}

#[test]
fn a_take_may_be_told_late_but_must_be_told() {
    let tell = |taken| follow(&mut after_a_take_that_was_not_told(), &[(2, &[Took(taken)])]);
    assert_eq!([Some(Blocking), Some(Cpu), None].map(|it| tell(it).is_ok()), [true, false, false]);
}

#[test]
fn the_latest_sleeper_is_woken_first() {
    let wake = |sleeper| {
        let mut judge = after_a_take_that_was_not_told();
        let one_idle = Read(census(1, 1, 2));
        let runs = [Took(Some(Blocking)), one_idle, Ended, WroteUnfinished(0), one_idle];
        let sleeps = [Looked(Cpu, false), Took(None), Stacked, Wrote(census(1, 2, 2))];
        let submits = [Submits(Cpu), Read(census(1, 2, 2)), Wrote(census(0, 1, 2))];
        follow(&mut judge, &[(2, &runs), (2, &sleeps), (0, &submits)]).unwrap();
        follow(&mut judge, &[(0, &[Popped(sleeper), Ordered(Compute)])]).map_err(|(law, _)| law)
    };
    assert_eq!([1, 2].map(wake), [Err(Law::Sched7), Ok(())]);
}

#[test]
fn a_worker_that_is_awake_cannot_be_popped() {
    let pop = |thread| follow(&mut after_one_task(false), &[(0, &[Popped(thread)])]).is_ok();
    assert_eq!([1, 2].map(pop), [false, true]);
}
