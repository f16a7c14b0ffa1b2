//! The fixed races: those of the spec's named races that the protocol can express, and the kit's own.

use jobtree_spec::Law;
use jobtree_spec::job::Kind::{CompletableDeferred, Job, Launch};
use jobtree_spec::job::Query::{Children, IsActive, IsCancelled, IsCompleted};
use jobtree_spec::job::check::ops::*;
use jobtree_spec::job::check::{Scenario, races};
use jobtree_spec::protocol::{Level, Task};

use super::build::Litmus;
use crate::race;

pub(super) fn all() -> Vec<Litmus> {
    let named = races().into_iter().map(|it| (it.law, it.name, it.scenario));
    let own = own().map(|(law, name, scenario)| (law, name, scenario.finished()));
    let litmus = |(law, name, scenario): (Law, &str, Scenario)| {
        let (name, task) = (name.replace("odd: ", ""), Task::Race(race::from_spec(&scenario)?));
        Some(Litmus { law, level: Level::Kotlin, name, task })
    };
    named.chain(own).filter_map(litmus).collect()
}

fn own() -> [(Law, &'static str, Scenario); 6] {
    let pair = [root(0, Job), root(1, Job)];
    [
        (
            Law::Job4,
            "a parent that refuses a child waits for no other",
            Scenario::new(
                &[root(0, Job), child(1, Job, 0), end(0)],
                &[&[end(1)], &[child(2, Job, 0), child(3, Job, 0)]],
            ),
        ),
        (
            Law::Job2,
            "one of two starts wins",
            Scenario::new(&[lazy(0, Launch)], &[&[start(0)], &[start(0)]]),
        ),
        (
            Law::Job9,
            "one of two completions wins",
            Scenario::new(&[root(0, CompletableDeferred)], &[&[end(0)], &[fail(0)]]),
        ),
        (
            Law::Mem1,
            "a flag that is seen brings the earlier ones with it",
            Scenario::new(
                &pair,
                &[&[cancel(0), end(1)], &[read(1, IsCompleted), read(0, IsCancelled)]],
            ),
        ),
        (
            Law::Mem2,
            "a child that is no longer listed is final",
            Scenario::new(
                &[root(0, Job), child(1, Launch, 0)],
                &[&[end(1)], &[read(0, Children), read(1, IsCompleted)]],
            ),
        ),
        (
            Law::Mem3,
            "a handler sees what preceded its registration",
            Scenario::new(&pair, &[&[end(0)], &[cancel(1), on_completion(0, 0)]])
                .reacting(0, &[read(1, IsActive), read(0, IsCompleted)]),
        ),
    ]
}
