//! Races with names: those that other runtimes lost, and odd results that Kotlin really gives.

use super::ops::*;
use super::{Broken, Outcome, Scenario, outcomes};
use crate::Law;
use crate::job::Kind::{Async, Job, Launch};
use crate::job::Query::{Children, Exceptions, IsActive, IsCancelled, IsCompleted};
use crate::job::text::joined;
use crate::job::{Attach, Callback, Event, HandlerId, Op, Reply, Seen};

/// A scenario, and what must hold of its outcomes: some show `when`, and all of those show `then`.
pub struct Race {
    pub name: &'static str,
    /// The law that requires this.
    pub law: Law,
    pub scenario: Scenario,
    when: fn(Shown<'_>) -> bool,
    then: fn(Shown<'_>) -> bool,
}

/// Asks questions of an outcome.
#[derive(Clone, Copy)]
struct Shown<'a>(&'a Outcome);

impl<'a> Shown<'a> {
    /// The reply to the first call of `op` on `thread`.
    fn reply(self, thread: usize, op: Op) -> Option<&'a Reply<Seen>> {
        let mut depth = 0;
        self.0[thread].iter().skip_while(|event| **event != Event::Call(op)).find_map(|event| {
            depth += i32::from(matches!(event, Event::Call(_)));
            let Event::Return(reply) = event else { return None };
            depth -= 1;
            (depth == 0).then_some(reply)
        })
    }

    fn said(self, thread: usize, op: Op, answer: bool) -> bool {
        self.reply(thread, op) == Some(&Reply::Bool(answer))
    }

    /// The job's final exception and suppressed list at the very end.
    fn exceptions(self, job: u32) -> String {
        match self.reply(0, read(job, Exceptions)) {
            Some(Reply::Exceptions(all)) => joined(all, ", "),
            _ => unreachable!("every race ends by reading them"),
        }
    }

    fn firings(self, handler: u32) -> usize {
        let fires = |event: &&Event| matches!(event, Event::Callback(Callback::Fire(_, fired, _)) if *fired == HandlerId(handler));
        self.0.iter().flatten().filter(fires).count()
    }
}

fn race(
    (name, law): (&'static str, Law),
    scenario: Scenario,
    when: fn(Shown<'_>) -> bool,
    then: fn(Shown<'_>) -> bool,
) -> Race {
    Race { name, law, scenario: scenario.finished(), when, then }
}

/// Every named race. A name begins with `R1` to `R6`, or `odd`.
pub fn races() -> Vec<Race> {
    [attaching(), failing(), listing(), allowed(), windows()].into_iter().flatten().collect()
}

fn attaching() -> Vec<Race> {
    let completing = [root(0, Job), child(1, Job, 0), end(0)];
    vec![
        race(
            ("R1 a child that was seen active is awaited", Law::Job4),
            Scenario::new(&completing, &[&[end(1)], &[child(2, Job, 0), read(2, IsActive)]]),
            |it| it.said(2, read(2, IsActive), true),
            |it| it.said(0, read(0, IsCompleted), false),
        ),
        // The handler keeps the parent's list from being empty, so the parent must search it for
        // children.
        race(
            ("R1 a parent with a handler awaits a child that was seen active", Law::Job4),
            Scenario::new(
                &[root(0, Launch), on_completion(0, 0)],
                &[&[end(0)], &[child(1, Job, 0), read(1, IsActive)]],
            ),
            |it| it.said(2, read(1, IsActive), true),
            |it| it.said(0, read(0, IsCompleted), false),
        ),
        race(
            ("R1 a late child's accepted failure reaches the parent", Law::Job4),
            Scenario::new(&completing, &[&[end(1)], &[child(2, Job, 0), fail(2)]]),
            |it| it.said(2, fail(2), true),
            |it| it.exceptions(0) == "Failure2",
        ),
    ]
}

fn failing() -> Vec<Race> {
    let pair = [root(0, Launch), child(1, Launch, 0)];
    let join = [on_cancelling(0, 0), on_completion(1, 1)];
    let both_kept =
        |it: Shown<'_>| matches!(&*it.exceptions(0), "Failure1, Failure2" | "Failure2, Failure1");
    let both_accepted = |it: Shown<'_>| it.said(1, fail(1), true) && it.said(2, fail(2), true);
    vec![
        race(
            ("R2 a join that finds the failed child final throws", Law::Exc3),
            Scenario::new(&pair, &[&[fail(1)], &[read(1, IsCompleted), read(0, IsActive)]]),
            |it| it.said(2, read(1, IsCompleted), true),
            |it| it.said(2, read(0, IsActive), false),
        ),
        race(
            ("R2 a join that waits for a cancelled child that fails throws", Law::Exc3),
            Scenario::new(&[pair[0], pair[1], cancel(1)], &[&[fail(1)], &join])
                .reacting(1, &[read(0, IsActive)]),
            |it| it.firings(1) == 1,
            |it| (1..=2).any(|thread| it.said(thread, read(0, IsActive), false)),
        ),
        race(
            ("R3 a lazy body that ran decides the result", Law::Job2),
            Scenario::new(
                &[lazy(0, Async), on_completion(0, 0)],
                &[&[start(0), fail(0)], &[cancel(0)]],
            ),
            |it| it.said(1, start(0), true),
            |it| it.exceptions(0) == "Failure0" && it.firings(0) == 1,
        ),
        race(
            ("R4 two failing coroutines are each kept once", Law::Exc2),
            Scenario::new(&siblings(Launch), &[&[fail(1)], &[fail(2)]]),
            both_accepted,
            both_kept,
        ),
        race(
            ("R4 two failing jobs are each kept once", Law::Exc2),
            Scenario::new(&siblings(Job), &[&[fail(1)], &[fail(2)]]),
            both_accepted,
            both_kept,
        ),
    ]
}

fn siblings(kind: crate::job::Kind) -> [Op; 3] {
    [root(0, Async), child(1, kind, 0), child(2, kind, 0)]
}

fn listing() -> Vec<Race> {
    let crowded = [
        root(0, Launch),
        child(1, Launch, 0),
        on_completion(0, 0),
        child(2, Launch, 0),
        on_completion(0, 1),
    ];
    let among = |threads: &[&[Op]]| Scenario::new(&crowded, threads);
    vec![
        race(
            ("R5 a cancel passes a child that is leaving", Law::Can1),
            among(&[&[cancel(0)], &[end(2)]]),
            |_| true,
            |it| it.said(0, read(1, IsCancelled), true),
        ),
        race(
            ("R5 a child is added as the newest handler leaves", Law::Can1),
            among(&[&[child(3, Launch, 0), cancel(0)], &[dispose(0, 1)]]),
            |_| true,
            |it| (1..=3).all(|job| it.said(0, read(job, IsCancelled), true)),
        ),
        race(
            ("R5 two neighbours leave at once", Law::Job6),
            among(&[&[dispose(0, 0)], &[end(2)]]),
            |_| true,
            |it| it.firings(0) == 0 && it.firings(1) == 1,
        ),
        race(
            ("R5 three neighbours leave at once", Law::Job6),
            among(&[&[dispose(0, 0)], &[end(2)], &[dispose(0, 1)]]),
            |_| true,
            |it| it.firings(0) + it.firings(1) == 0,
        ),
        race(
            ("R6 a waiter that saw no cancellation is woken", Law::Can1),
            Scenario::new(
                &[root(0, Launch)],
                &[&[on_cancelling(0, 0), read(0, IsCancelled)], &[cancel(0)]],
            ),
            |it| it.said(1, read(0, IsCancelled), false),
            |it| it.0[2].iter().any(|event| matches!(event, Event::Callback(Callback::Fire(..)))),
        ),
    ]
}

/// kotlinx.coroutines shows each of these, so the spec must not be too strict for them.
fn allowed() -> Vec<Race> {
    vec![
        race(
            ("odd: a second cancel returns while a child is active", Law::Can1),
            Scenario::new(
                &[root(0, Launch), child(1, Launch, 0)],
                &[&[cancel(0)], &[cancel(0), read(1, IsActive)]],
            ),
            |it| it.said(2, read(1, IsActive), true),
            |it| it.said(0, read(1, IsCancelled), true),
        ),
        // j1 ends after the read. So a handler that finds j1 completed ran after the read too.
        race(
            ("odd: a job reads as completed before its handler has run", Law::Job6),
            Scenario::new(
                &[root(0, Job), root(1, Job), on_completion(0, 0)],
                &[&[end(0)], &[read(0, IsCompleted), end(1)]],
            )
            .reacting(0, &[read(1, IsCompleted)]),
            |it| it.said(2, read(0, IsCompleted), true) && it.said(1, read(1, IsCompleted), true),
            |it| it.firings(0) == 1,
        ),
        race(
            ("odd: a failure is refused because its sibling's came first", Law::Job9),
            Scenario::new(&siblings(Job), &[&[fail(1)], &[fail(2)]]),
            |it| it.said(2, fail(2), false),
            |it| it.exceptions(0) == "Failure1",
        ),
    ]
}

/// What a thread may see between two steps of another that finishes a job.
fn windows() -> Vec<Race> {
    let lists_no_child = |name, setup: &[Op]| {
        race(
            (name, Law::Job3),
            Scenario::new(setup, &[&[end(1)], &[end(0), read(0, IsCompleted), read(0, Children)]]),
            |it| it.said(2, read(0, IsCompleted), true),
            |it| it.reply(2, read(0, Children)) == Some(&Reply::Jobs(Vec::new())),
        )
    };
    let family = [root(0, Job), child(1, Job, 0)];
    vec![
        lists_no_child("odd: a final job lists no child that has yet to detach", &family),
        lists_no_child(
            "odd: a final job lists no child that has a handler and has yet to detach",
            &[&family[..], &[on_completion(1, 1)]].concat(),
        ),
    ]
}

impl Race {
    /// Checks `when` and `then` on the spec's outcomes. Returns their number.
    pub fn check(&self, attach: Attach) -> Result<u64, Broken> {
        let outcomes = outcomes(&self.scenario, attach);
        let visited = outcomes.len() as u64;
        self.check_outcomes(&outcomes).map(|()| visited).map_err(|it| Broken { visited, ..it })
    }

    /// Checks `when` and `then` on all the outcomes of the scenario, from the spec or from a runtime.
    pub fn check_outcomes<'a>(
        &self,
        outcomes: impl IntoIterator<Item = &'a Outcome>,
    ) -> Result<(), Broken> {
        let mut relevant = outcomes.into_iter().map(Shown).filter(|&it| (self.when)(it)).peekable();
        if relevant.peek().is_none() {
            return Err(Broken::new(self.law, "the situation in question never arises"));
        }
        let Some(Shown(wrong)) = relevant.find(|&it| !(self.then)(it)) else { return Ok(()) };
        let line = |(thread, events)| format!("thread {thread} {}", joined(events, "; "));
        let trace = wrong.iter().enumerate().map(line).collect();
        Err(Broken { trace, ..Broken::new(self.law, "a forbidden outcome is possible") })
    }
}
