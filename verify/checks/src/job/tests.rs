use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jobtree_engines::{Options, Search, explore};
use jobtree_spec::Law;
use jobtree_spec::job::Kind::{CompletableDeferred, Job, Launch, SupervisorJob};
use jobtree_spec::job::Query::{IsCancelled, IsCompleted};
use jobtree_spec::job::check::ops::{cancel, child, end, on_completion, read, root};
use jobtree_spec::job::check::{Scenario, races};
use jobtree_spec::job::{Event, Reply};

use super::execution::{Handles, record_execution};
use super::families::{drops, pairs, progress, triples, weak_pairs, wide_pairs};
use super::judge::execute;
use super::loom;
use jobtree_harness::Tier;

/// A race that never reaches the situation it is named for would pass whatever the Job did there.
#[test]
fn the_real_job_reaches_the_situation_of_each_named_race() {
    for race in races() {
        let (scenario, mut outcomes) = (Arc::new(race.scenario.clone()), BTreeSet::new());
        let report = explore(&Search::Bounded { preemptions: 2 }.into(), || {
            let mut outcome = vec![Vec::new(); scenario.threads.len() + 1];
            for entry in record_execution(&scenario, Handles::Kept)?.entries() {
                outcome[entry.thread].push(entry.value.0.clone());
            }
            outcomes.insert(outcome);
            Ok(())
        });
        report.result.unwrap();
        assert_eq!(race.check_outcomes(&outcomes), Ok(()), "{}", race.name);
    }
}

/// `JOB-8`: the parent waits for the child, which is cancelled and finishes while it is being made.
#[test]
fn a_parents_throwing_handler_can_come_out_of_making_a_bodiless_child() {
    for kind in [Job, SupervisorJob, CompletableDeferred] {
        let maker = [child(1, kind, 0), child(2, Job, 1), on_completion(2, 1)];
        let race = Scenario::new(&[root(0, Job), on_completion(0, 0)], &[&maker, &[cancel(0)]]);
        let (scenario, mut threw) = (Arc::new(race.throwing(0).finished()), false);
        let search = Search::Bounded { preemptions: 2 }.into();
        explore(&search, || execute(&scenario, Handles::Kept)).result.unwrap();
        let report = explore(&search, || {
            let history = record_execution(&scenario, Handles::Kept)?;
            let of_maker = history.entries().iter().filter(|it| it.thread == 1);
            let events = Vec::from_iter(of_maker.map(|it| &it.value.0));
            let calls = events.iter().filter(|it| matches!(it, Event::Call(_))).count();
            threw |= calls == 1 && matches!(events.last(), Some(Event::Return(Reply::Threw(_))));
            Ok(())
        });
        report.result.unwrap();
        assert!(threw, "{kind:?}");
    }
}

#[test]
fn each_memory_law_fails_once_the_state_word_is_read_without_acquiring() {
    let family = [root(0, Launch), child(1, Launch, 0), end(0)];
    for (law, setup, writer, reader) in [
        (Law::Mem1, &family[..1], vec![cancel(0)], read(0, IsCancelled)),
        (Law::Mem2, &family[..], vec![read(1, IsCancelled), end(1)], read(0, IsCompleted)),
        (Law::Mem3, &family[..1], vec![end(0)], on_completion(0, 0)),
    ] {
        let scenario = Arc::new(Scenario::new(setup, &[&writer, &[reader]]));
        let mut options = loom(3)[1].clone();
        let run = |options: &Options| explore(options, || execute(&scenario, Handles::Kept)).result;
        run(&options).unwrap();
        options.reorder = Some(Arc::new(|site, name, order| {
            let reads = matches!(name, "load" | "failed cas");
            let has_state = ["status.rs", "list.rs"].iter().any(|file| site.file().ends_with(file));
            if reads && has_state { Relaxed } else { order }
        }));
        assert_eq!(run(&options).unwrap_err().violation.law, Some(law.id()));
    }
}

/// A change to a generator or to the spec must not shrink a row unnoticed.
#[test]
fn the_generated_rows_keep_their_numbers_of_scenarios() {
    let families = [pairs, wide_pairs, weak_pairs, triples, drops, progress];
    let counts = families.map(|family| [Tier::Quick, Tier::Default].map(|tier| family(tier).len()));
    assert_eq!(
        counts,
        [[2505, 10779], [672, 3772], [666, 1258], [140, 1067], [156, 2261], [229, 3491]]
    );
}
