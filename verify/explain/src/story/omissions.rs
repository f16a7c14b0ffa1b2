//! Warnings of what did not happen: a handler that was not called, and a cancellation that stopped nothing.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use jobtree_eval::{Element, Key, Landing};
use jobtree_spec::Law;
use jobtree_spec::coroutine::{CodeId, Event, Form};
use jobtree_spec::job::{Effect, JobId, Kind};

use super::exceptions::last_throws;
use super::run::Run;
use super::{Remark, Warning, WarningKind};

pub(super) fn find(run: &Run) -> impl Iterator<Item = Warning> {
    ignored_handlers(run)
        .into_iter()
        .chain(swallowed_cancellations(run))
        .chain(ignored_cancellations(run))
}

fn ignored_handlers(run: &Run) -> Vec<Warning> {
    let handler_of = |job| match run.model.origin(job).context.get(Key::Handler) {
        Some(Element::Handler(handler)) => Some(run.model.program().position_of(handler)),
        _ => None,
    };
    let called = run.entries.iter().filter_map(|entry| match entry.event {
        Event::Handled(_, at) => Some(at),
        _ => None,
    });
    let called: HashSet<_> = called.collect();
    let warn = |job| {
        let is_own = |handler: &_| run.parent(job).and_then(handler_of) != Some(*handler);
        let handler = handler_of(job).filter(|it| is_own(it) && !called.contains(it))?;
        let state = run.world.tree().get(job).filter(|it| it.phase.is_final())?;
        let failure = state.final_exception().filter(|it| it.is_failure())?;
        let name = run.job(job);
        let why = match run.form(job) {
            Form::Root(_) | Form::Scope(_) => format!("{name} throws it to its caller"),
            Form::Bodiless(_) => return None,
            _ if state.kind == Kind::Launch => {
                format!(
                    "{name} passes it to its parent, {}, which takes it over",
                    run.job(run.parent(job)?)
                )
            }
            _ => format!("{name} keeps it for whoever takes its result, and only a launch reports"),
        };
        let text = format!(
            "the CoroutineExceptionHandler of line {} never gets {}: {why}",
            handler.line,
            run.exception(failure)
        );
        Some(Warning {
            kind: WarningKind::IgnoredHandler,
            remark: Remark::new(text, run.line(job), Law::Exc4),
        })
    };
    run.jobs().filter_map(warn).collect()
}

fn swallowed_cancellations(run: &Run) -> impl Iterator<Item = Warning> {
    let (last_throws, mut cancelled, mut catches) =
        (last_throws(run), HashSet::new(), IndexSet::new());
    let mut have_thrown = HashSet::new();
    for (index, entry) in run.entries.iter().enumerate() {
        match (&entry.event, entry.code) {
            (&Event::Tree(job, Effect::Cancelled(..)), _) => drop(cancelled.insert(job)),
            (&Event::Ended(job, Err(_)), _) => drop(have_thrown.insert(job)),
            (&Event::Thrown(exception, _, Landing::Catch(at)), Some((CodeId::Body(job), _)))
                if !exception.is_failure()
                    && cancelled.contains(&job)
                    && last_throws.contains(&index) =>
            {
                catches.insert((job, at.line));
            }
            _ => {}
        }
    }
    catches.into_iter().filter(move |(job, _)| !have_thrown.contains(job)).map(|(job, line)| {
        let text = format!("{} catches its cancellation and does not rethrow it: its code goes on, but it stays cancelled", run.job(job));
        Warning { kind: WarningKind::SwallowedCancellation, remark: Remark::new(text, line, Law::Can13) }
    })
}

fn ignored_cancellations(run: &Run) -> impl Iterator<Item = Warning> {
    let (mut now, mut cancelled, mut sleeps) = (0_i64, HashSet::new(), IndexSet::new());
    // The line of each body's sleep, and the time at which that ends.
    let mut asleep = HashMap::<JobId, (u32, i64)>::new();
    for entry in run.entries {
        if let Some((CodeId::Body(job), at)) = entry.code {
            asleep.remove(&job);
            match entry.event {
                Event::Sleeps(_) if cancelled.contains(&job) => drop(sleeps.insert((job, at.line))),
                Event::Sleeps(time) => _ = asleep.insert(job, (at.line, now.saturating_add(time))),
                _ => {}
            }
        }
        match entry.event {
            Event::Tick(time) => now = now.saturating_add(time),
            Event::Tree(job, Effect::Cancelled(..)) => {
                cancelled.insert(job);
                sleeps.extend(
                    asleep.get(&job).filter(|(_, end)| now < *end).map(|&(line, _)| (job, line)),
                );
            }
            _ => {}
        }
    }
    sleeps.into_iter().map(|(job, line)| {
        let text =
            format!("{} is cancelled, but Thread.sleep does not notice: use delay", run.job(job));
        Warning { kind: WarningKind::IgnoredCancellation, remark: Remark::new(text, line, None) }
    })
}
