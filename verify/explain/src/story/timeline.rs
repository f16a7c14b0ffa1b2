//! A schedule as a user would watch it, and who cancelled whom.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jobtree_eval::{Landing, Value};
use jobtree_spec::Law;
use jobtree_spec::coroutine::{CodeId, Entry, Event, Form, QueueId, ThreadId};
use jobtree_spec::job::{Effect, Exception, JobId, Phase, Source};
use serde::{Deserialize, Serialize};

use super::run::{Run, line_of};
use super::{Remark, quoted};
use crate::variable::name_of;

/// One thing that happens.
#[derive(Debug, Serialize, Deserialize)]
pub struct Moment {
    /// `main`, `timer`, `worker 1` and so on, or `clock`.
    pub thread: String,
    /// What happens.
    #[serde(flatten)]
    pub remark: Remark,
    /// The index of the job that it is about.
    pub job: Option<usize>,
    /// The text that it prints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed: Option<Arc<str>>,
    /// The jobs whose state has changed by now, by index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub states: Vec<(usize, String)>,
    /// Whether the terminal leaves it out. The page and the JSON have it.
    pub minor: bool,
}

pub(super) fn moments(run: &Run) -> Vec<Moment> {
    let (mut moments, mut workers) = (Vec::<Moment>::new(), HashMap::new());
    let (mut thrown, mut latest) = (HashSet::new(), HashMap::new());
    let contended = contended_cells(run);
    for (index, entry) in run.entries.iter().enumerate() {
        if matches!(entry.event, Event::Accessed { cell, .. } if !contended.contains(&cell)) {
            continue;
        }
        let is_new = |exception| thrown.insert(exception);
        if let Some((remark, job, minor)) = describe(run, index, entry, is_new) {
            let thread = match entry.thread {
                None => "clock".to_owned(),
                Some(ThreadId::Main) => "main".to_owned(),
                Some(ThreadId::Worker(QueueId::Timers, _)) => "timer".to_owned(),
                Some(id) => {
                    let fresh = workers.len() + 1;
                    format!("worker {}", workers.entry(id).or_insert(fresh))
                }
            };
            let printed =
                if let Event::Printed(text) = &entry.event { Some(text.clone()) } else { None };
            latest.extend(job.map(|job| (job, moments.len())));
            let job = job.map(|job| run.index(job));
            moments.push(Moment { thread, remark, job, printed, states: Vec::new(), minor });
        }
        // A change of phase is attached to the latest moment that is about its job.
        if let Event::Became(job, phase) = entry.event {
            moments[latest[&job]].states.push((run.index(job), format!("{phase:?}")));
        }
    }
    moments
}

/// The variables that one thread writes and another uses. The order of those steps can matter.
fn contended_cells(run: &Run) -> HashSet<u32> {
    let (mut first_user, mut shared, mut written) =
        (HashMap::new(), HashSet::new(), HashSet::new());
    for entry in run.entries {
        if let Event::Accessed { cell, writes, .. } = entry.event {
            shared.extend(
                (*first_user.entry(cell).or_insert(entry.thread) != entry.thread).then_some(cell),
            );
            written.extend(writes.then_some(cell));
        }
    }
    &shared & &written
}

/// What to say of an entry, the job that it is about, and whether it is minor.
fn describe(
    run: &Run,
    index: usize,
    entry: &Entry,
    is_new: impl FnOnce(Exception) -> bool,
) -> Option<(Remark, Option<JobId>, bool)> {
    let (actor, here) = (run.actor(entry), line_of(entry));
    let running = match entry.code {
        Some((CodeId::Body(job), _)) => Some(job),
        _ => None,
    };
    let say = |text, line: Option<u32>, job, minor| {
        Some((Remark::new(text, line, entry.law), job, minor))
    };
    let about = |job: JobId, text: &str, minor| {
        say(format!("{} {text}", run.job(job)), Some(run.line(job)), Some(job), minor)
    };
    match entry.event {
        Event::Printed(ref text) => {
            let text = quoted(text.strip_suffix('\n').unwrap_or(text));
            say(format!("{actor} prints \"{text}\""), here, running, false)
        }
        Event::Accessed { ref value, writes, .. } => {
            let value = match value {
                Value::Bool(flag) => flag.to_string(),
                Value::Int(number) => number.to_string(),
                Value::Long(number) => number.to_string(),
                Value::Null => "null".to_owned(),
                _ => "a value".to_owned(),
            };
            let verb = if writes { "leaves" } else { "reads" };
            say(format!("{actor} {verb} {value} in a shared variable"), here, running, false)
        }
        Event::Lost(channel, ..) => {
            say(format!("{} loses an element", name_of(run.source, channel)), here, running, false)
        }
        Event::Made { job, .. } => {
            let text = format!("{actor} creates {}", run.job(job));
            let minor = !matches!(run.form(job), Form::Builder(..));
            Some((Remark::new(text, here, None), Some(job), minor))
        }
        Event::Began(job) => about(job, "begins", true),
        Event::Skipped(job) => {
            about(job, "was cancelled before it began, so none of it runs", false)
        }
        Event::Waits(job, ref on) => {
            let minor = run.scope_in(on).is_some();
            say(format!("{actor} waits in {}", run.call(on)), here, Some(job), minor)
        }
        Event::Continues(job, ref answer) => {
            let call = run.call(run.waited(index)?);
            let text = match *answer {
                Ok(_) => format!("{actor} goes on after {call}"),
                Err(exception) => format!("{actor} gets {} from {call}", run.briefly(exception)),
            };
            say(text, here, Some(job), answer.is_ok())
        }
        Event::Replaced(job, _) => {
            about(job, "was cancelled while its result was on the way, and does not get it", false)
        }
        Event::Thrown(exception, at, landing) => {
            let is_worth_telling =
                is_new(exception) && (exception.is_failure() || landing == Landing::Outside);
            let text = format!("{actor} throws {}", run.briefly(exception));
            say(text, Some(at.line), running, !exception.is_failure()).filter(|_| is_worth_telling)
        }
        Event::Ended(job, _) if matches!(run.form(job), Form::Bodiless(_)) => {
            say(format!("{actor} completes {}", run.job(job)), here, Some(job), false)
        }
        Event::Ended(job, _) => say(format!("the body of {actor} ends"), here, Some(job), true),
        Event::Became(job, Phase::Completed) => about(job, "is Completed", false),
        Event::Became(job, Phase::Cancelled) => about(job, "is Cancelled", true),
        Event::Tree(job, effect) => match effect {
            Effect::StartBody => {
                say(format!("{actor} starts {}", run.job(job)), here, Some(job), false)
            }
            Effect::Cancelled(cause, source) => {
                Some((cancellation(run, entry, job, cause, source), Some(job), false))
            }
            Effect::Recorded(cause, _) => {
                about(job, &format!("also records {}", run.briefly(cause)), false)
            }
            Effect::Waits(child) => {
                about(job, &format!("waits for its child {}", run.job(child)), true)
            }
            _ => None,
        },
        Event::Handled(exception, at) => {
            let text = format!("the exception handler gets {}", run.exception(exception));
            say(text, Some(at.line), None, false)
        }
        Event::LastResort(exception) => {
            say(format!("{} is reported as uncaught", run.exception(exception)), None, None, false)
        }
        Event::Tick(time) => say(format!("{time} ms pass"), None, None, false),
        Event::TestTick(time) => say(format!("the test skips {time} ms"), None, None, false),
        Event::TimedOut(job, _) => about(job, "runs out of time", true),
        Event::Exited(None) => say("main returns".to_owned(), None, None, false),
        Event::Exited(Some(exception)) => {
            say(format!("main throws {}", run.exception(exception)), None, None, false)
        }
        Event::Became(..)
        | Event::Fetched(_)
        | Event::Suppressed(..)
        | Event::Tie(_)
        | Event::Sleeps(_) => None,
    }
}

pub(super) fn cancellations(run: &Run) -> Vec<Remark> {
    let skipped =
        |entry: &Entry| if let Event::Skipped(job) = entry.event { Some(job) } else { None };
    let skipped: HashSet<_> = run.entries.iter().filter_map(skipped).collect();
    let explain = |entry: &Entry| {
        let Event::Tree(job, Effect::Cancelled(cause, source)) = entry.event else { return None };
        let mut remark = cancellation(run, entry, job, cause, source);
        if skipped.contains(&job) {
            remark.text += ", before its body began, so none of that runs";
            remark.law = Some(Law::Start1);
        }
        Some(remark)
    };
    run.entries.iter().filter_map(explain).collect()
}

/// How a job got its first cause.
fn cancellation(run: &Run, entry: &Entry, job: JobId, cause: Exception, source: Source) -> Remark {
    let (actor, here, own) = (run.actor(entry), line_of(entry), Some(run.line(job)));
    let (text, line, law) = match source {
        Source::Caller if run.timeouts.contains(&(job, cause)) => {
            ("is cancelled by its timer".to_owned(), own, Law::Can9)
        }
        Source::Caller => (format!("is cancelled by a call in {actor}"), here, Law::Can1),
        Source::Body if matches!(run.form(job), Form::Bodiless(_)) => {
            (format!("is completed with {} by {actor}", run.briefly(cause)), here, Law::Job9)
        }
        Source::Body if cause.is_failure() => ("fails: its body threw".to_owned(), own, Law::Exc1),
        Source::Body => (format!("ends quietly with {}", run.briefly(cause)), own, Law::Can3),
        Source::Parent(parent) if run.parent(job).is_none() => (
            format!("is cancelled because {} takes no more children", run.job(parent)),
            own,
            Law::Job4,
        ),
        Source::Parent(parent) => {
            (format!("is cancelled by its parent {}", run.job(parent)), own, Law::Can1)
        }
        Source::Child(child) => {
            (format!("is cancelled by the failure of its child {}", run.job(child)), own, Law::Exc4)
        }
    };
    Remark::new(format!("{} {text}", run.job(job)), line, law)
}
