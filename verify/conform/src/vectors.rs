//! The litmus suite as plain JSON, with all that the spec allows each scenario.

use jobtree_spec::job::check::outcomes;
use jobtree_spec::job::{self as spec, Attach, Callback, Reply, Seen};
use jobtree_spec::protocol::race::{Event, Race};
use jobtree_spec::protocol::{Exception, ExceptionKind, Level, Task};
use jobtree_spec::scenario::{Scenario, Strictness};
use serde_json::{Value, json};

use super::session::{LITMUS_ROUNDS, ROUNDS, kotlin};
use super::suite::{self, Litmus};
use super::{program, race};

/// What `jobtree conform --export` prints.
pub fn export() -> Value {
    json!({ "version": 1, "vectors": Vec::from_iter(suite::all().iter().map(vector)) })
}

fn vector(Litmus { law, level, name, task }: &Litmus) -> Value {
    let mut task = task.clone();
    let (features, allowed) = match &mut task {
        Task::Program(scenario) => (scenario.features(), of_program(scenario, *level)),
        Task::Race(race) => {
            race.rounds = ROUNDS * LITMUS_ROUNDS;
            let [strict, kotlin] = [Attach::Strict, Attach::Kotlin].map(|it| of_race(race, it));
            (race.features(), json!({ "strict": strict, "kotlin": kotlin }))
        }
        _ => unreachable!("there are two forms"),
    };
    json!({
        "law": law.id(),
        "name": name,
        "level": level,
        "features": features,
        "scenario": task,
        "kotlin": kotlin(&task),
        "allowed": allowed,
    })
}

fn of_program(scenario: &Scenario, level: Level) -> Value {
    let allowed = |strictness| {
        let (outcomes, are_all) = program::allowed(scenario, strictness);
        assert!(are_all, "the spec lists every outcome of a litmus program");
        outcomes
    };
    let portable = (level == Level::Portable).then(|| allowed(Strictness::Portable));
    json!({ "kotlin": allowed(Strictness::WithoutMessages), "portable": portable })
}

fn of_race(race: &Race, attach: Attach) -> Vec<Value> {
    let history = |threads: Vec<Vec<spec::Event>>| {
        let events = |events: &[spec::Event]| Vec::from_iter(events.iter().filter_map(event));
        let (setup, finish) = threads[0].split_at(length_of(race.setup.len(), &threads[0]));
        let threads = Vec::from_iter(threads[1..].iter().map(|it| events(it)));
        json!({ "setup": events(setup), "threads": threads, "finish": events(finish) })
    };
    outcomes(&race::to_spec(race), attach).into_iter().map(history).collect()
}

/// How many of `events` belong to the first `calls` outermost calls.
fn length_of(calls: usize, events: &[spec::Event]) -> usize {
    let (mut depth, mut ended) = (0, 0);
    let is_within = |event: &&spec::Event| {
        let is_within = ended < calls;
        depth += usize::from(matches!(event, spec::Event::Call(_)));
        depth -= usize::from(matches!(event, spec::Event::Return(_)));
        ended += usize::from(depth == 0);
        is_within
    };
    events.iter().take_while(is_within).count()
}

fn event(event: &spec::Event) -> Option<Event> {
    Some(match event {
        spec::Event::Call(_) => return None,
        spec::Event::Return(Reply::Unit) => Event::Done,
        spec::Event::Return(Reply::Bool(answer)) => Event::Returned(*answer),
        spec::Event::Return(Reply::Jobs(jobs)) => {
            Event::Children(jobs.iter().map(|it| it.0 as u8).collect())
        }
        spec::Event::Return(Reply::Exceptions(all)) => {
            Event::Exceptions(all.iter().map(exception).collect())
        }
        spec::Event::Callback(Callback::StartBody(job)) => Event::Started(job.0 as u8),
        spec::Event::Callback(Callback::Fire(_, handler, cause)) => {
            Event::Fired { handler: handler.0 as u8, exception: cause.as_ref().map(exception) }
        }
        spec::Event::Callback(Callback::Report(job, failure)) => {
            Event::Reported { job: job.0 as u8, exception: exception(failure) }
        }
        _ => unreachable!("a race has no scope, and no handler that throws"),
    })
}

fn exception(seen: &Seen) -> Exception {
    let (kind, number, cause) = match seen {
        Seen::Given(spec::Exception::Failure(spec::Failure::Given(number))) => {
            (ExceptionKind::Failure, Some(number), None)
        }
        Seen::Given(spec::Exception::Cancellation(number)) => {
            (ExceptionKind::Cancellation, Some(number), None)
        }
        Seen::Derived(cause) => (ExceptionKind::Cancellation, None, cause.as_deref()),
        _ => unreachable!("a race makes no other"),
    };
    let (message, cause) = (number.map(|it| format!("e{it}")), cause.map(exception).map(Box::new));
    Exception { kind, message, cause, suppressed: Vec::new() }
}
