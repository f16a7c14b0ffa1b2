//! Asks the spec about a race, and makes races simpler.

use std::collections::{BTreeMap, BTreeSet};

use jobtree_spec::Law;
use jobtree_spec::job::check::{self, Reaction};
use jobtree_spec::job::{
    self as spec, Attach, Callback, HandlerId, JobId, Op, Reply, Seen, Step, Tree,
};
use jobtree_spec::machine::{Impossible, judge};
use jobtree_spec::protocol::race::{Call, Event, History, Race};
use jobtree_spec::protocol::{Exception, ExceptionKind};

use super::lines::{number_in, printable};

/// The scenario as a race of one round, if the protocol has a call for each of its operations.
pub fn from_spec(scenario: &check::Scenario) -> Option<Race> {
    let calls = |ops: &[Op]| ops.iter().map(|&op| call(op, scenario)).collect::<Option<Vec<_>>>();
    let threads = scenario.threads.iter().map(|ops| calls(ops)).collect::<Option<_>>()?;
    Race::new(1, calls(&scenario.setup)?, threads, calls(&scenario.finish)?).ok()
}

fn call(op: Op, scenario: &check::Scenario) -> Option<Call> {
    let reaction = if let Op::Register(_, id, _) = op { scenario.reaction(id) } else { None };
    let body = match reaction {
        Some(Reaction { throws: Some(_), .. }) => return None,
        reaction => reaction
            .iter()
            .flat_map(|it| &it.calls)
            .map(|&op| call(op, scenario))
            .collect::<Option<_>>()?,
    };
    Call::for_op(op, body)
}

/// The race as the spec has it.
pub fn to_spec(race: &Race) -> check::Scenario {
    let ops = |calls: &[Call]| calls.iter().map(Call::op).collect::<Vec<_>>();
    let reaction = |call: &Call| match call.op() {
        Op::Register(_, handler, _) if !call.body().is_empty() => {
            Some(Reaction { handler, calls: ops(call.body()), throws: None })
        }
        _ => None,
    };
    check::Scenario {
        setup: ops(&race.setup),
        threads: race.threads.iter().map(|calls| ops(calls)).collect(),
        finish: ops(&race.finish),
        reactions: race.calls().filter_map(reaction).collect(),
        semantics: spec::Semantics::Kotlin,
    }
}

fn job_id(number: u8) -> JobId {
    JobId(number.into())
}

/// A history in the spec's terms: the set-up's events, each racing thread's, and those of the finish.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recorded(pub Vec<Vec<spec::Event>>);

impl Recorded {
    /// Pairs the events with the race's calls, or says why they are not of this race.
    pub fn new(race: &Race, history: &History) -> Result<Recorded, String> {
        let (seen, asked) = (history.threads.len(), race.threads.len());
        if seen != asked {
            return Err(format!("a history has {seen} threads, and the race {asked}"));
        }
        let registered = |call: &'_ Call| match *call {
            Call::OnCompletion { handler, .. } | Call::OnCancelling { handler, .. } => {
                Some(handler)
            }
            _ => None,
        };
        let handlers = race.calls().filter_map(|call| Some((registered(call)?, call))).collect();
        let calls = [&race.setup].into_iter().chain(&race.threads).chain([&race.finish]);
        let events = [&history.setup].into_iter().chain(&history.threads).chain([&history.finish]);
        let parts = calls.zip(events).map(|(calls, events)| pair(calls, events, &handlers));
        parts.collect::<Result<_, _>>().map(Recorded)
    }

    /// Only the set-up and the finish are ordered against the racing threads.
    pub fn judge(&self, attach: Attach) -> Result<(), Box<Impossible<Tree>>> {
        let finish = self.0.len() - 1;
        let (mut events, mut stages) = (Vec::new(), Vec::new());
        for (part, seen) in self.0.iter().enumerate() {
            let (thread, stage) = if part == finish { (0, 2) } else { (part, part.min(1)) };
            events.extend(seen.iter().map(|event| (thread, event.clone())));
            stages.resize(events.len(), stage);
        }
        let precedes = |i: usize, j: usize| events[i].0 == events[j].0 || stages[i] < stages[j];
        judge(Tree::new(attach), &events, precedes).map(drop)
    }
}

fn pair(
    calls: &[Call],
    events: &[Event],
    handlers: &BTreeMap<u8, &Call>,
) -> Result<Vec<spec::Event>, String> {
    // The calls that have not begun, of the thread and of each handler under way, with whether
    // one of them is open.
    let (mut frames, mut paired) = (vec![(calls, false)], Vec::new());
    for event in events {
        while frames.pop_if(|(calls, is_open)| calls.is_empty() && !*is_open).is_some() {}
        let (calls, is_open) =
            frames.last_mut().ok_or("a thread has events after its last call")?;
        if !std::mem::replace(is_open, true) {
            paired.push(spec::Event::Call(calls[0].op()));
            *calls = &calls[1..];
        }
        let mut end = |reply| {
            *is_open = false;
            spec::Event::Return(reply)
        };
        paired.push(match event {
            Event::Done => end(Reply::Unit),
            Event::Returned(answer) => end(Reply::Bool(*answer)),
            Event::Children(jobs) => end(Reply::Jobs(jobs.iter().copied().map(job_id).collect())),
            Event::Exceptions(all) => end(Reply::Exceptions(all.iter().map(seen).collect())),
            Event::Threw(exception) => end(Reply::Threw(seen(exception))),
            Event::Started(job) => spec::Event::Callback(Callback::StartBody(job_id(*job))),
            Event::Reported { job, exception } => {
                spec::Event::Callback(Callback::Report(job_id(*job), seen(exception)))
            }
            Event::Fired { handler, exception } => {
                let call = handlers.get(handler).ok_or(format!("there is no handler {handler}"))?;
                frames.push((call.body(), false));
                let (job, handler) = (job_id(call.job()), HandlerId((*handler).into()));
                spec::Event::Callback(Callback::Fire(job, handler, exception.as_ref().map(seen)))
            }
            _ => unreachable!("every event is listed"),
        });
    }
    match frames.iter().all(|(calls, is_open)| calls.is_empty() && !is_open) {
        true => Ok(paired),
        false => Err("a thread's events stop before its last call has ended".to_owned()),
    }
}

fn seen(exception: &Exception) -> Seen {
    match (exception.kind, number_in(exception)) {
        (ExceptionKind::Failure, Some(number)) => Seen::Given(spec::Exception::failure(number)),
        (ExceptionKind::Cancellation, Some(number)) => {
            Seen::Given(spec::Exception::Cancellation(number))
        }
        (ExceptionKind::Cancellation, None) => {
            Seen::Derived(exception.cause.as_deref().map(seen).map(Box::new))
        }
        _ => Seen::Other(printable(exception.message.as_deref().unwrap_or_default())),
    }
}

/// The laws that the set-up applies, and that the threads do when each in turn goes first.
pub fn laws(race: &Race) -> BTreeSet<Law> {
    let mut laws = BTreeSet::new();
    for first in 0..race.threads.len().max(1) {
        let (later, sooner) = race.threads.split_at(first);
        let mut tree = Tree::new(Attach::Strict);
        let calls = race.setup.iter().chain(sooner.iter().chain(later).flatten());
        for (index, call) in calls.enumerate() {
            // Every set-up applies the basic laws, so a step of it counts only if it has an effect.
            let tells =
                |it: &Step| index >= race.setup.len() || it.effect.is_some() || it.law == Law::Job5;
            let mut call = spec::Call::new(call.op());
            laws.extend(std::iter::from_fn(|| tree.step(&mut call)).filter(tells).map(|it| it.law));
        }
    }
    laws
}

/// The valid races that are one step simpler: without a job, or without a call.
pub fn simpler(race: &Race) -> Vec<Race> {
    let changed = |change: &dyn Fn(usize, &mut Vec<Call>)| {
        let mut race = race.clone();
        let parts =
            [&mut race.setup].into_iter().chain(&mut race.threads).chain([&mut race.finish]);
        parts.enumerate().for_each(|(part, calls)| change(part, calls));
        race.threads.retain(|calls| !calls.is_empty());
        race
    };
    let mut all = Vec::new();
    for made in race.calls().filter(|call| matches!(call, Call::New { .. })) {
        all.push(changed(&|_, calls| calls.retain(|call| call.job() != made.job())));
    }
    let parts = [&race.setup].into_iter().chain(&race.threads).chain([&race.finish]);
    for (part, calls) in parts.enumerate() {
        // A tail of the finish often goes at once.
        all.push(changed(&|it, calls| {
            calls.truncate(calls.len() / if it == part { 2 } else { 1 })
        }));
        for index in (0..calls.len()).rev() {
            all.push(changed(&|it, calls| drop((it == part).then(|| calls.remove(index)))));
        }
    }
    all.retain(|simpler| simpler != race && simpler.check().is_ok());
    all
}
