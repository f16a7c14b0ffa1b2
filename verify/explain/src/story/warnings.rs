//! Things that the laws allow, and that an author rarely means.

use std::collections::HashSet;

use jobtree_eval::Value;
use jobtree_spec::Law;
use jobtree_spec::coroutine::{Entry, Event, Form};
use jobtree_spec::job::Kind;
use serde::Serialize;

use super::run::{Run, line_of, results};
use super::{Fate, Remark, Route, losses, omissions};

/// A warning about one run.
#[derive(Debug, Serialize)]
pub struct Warning {
    /// Which it is.
    pub kind: WarningKind,
    /// What happened.
    #[serde(flatten)]
    pub remark: Remark,
}

/// The warnings that there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// No `catch`, handler or caller got a failure.
    DroppedFailure,
    /// A timeout left its scope, and nothing caught it.
    UnobservedTimeout,
    /// A deferred or a scope produced a value, and nobody got it.
    UndeliveredValue,
    /// A Job argument took a coroutine out of its scope.
    LeftScope,
    /// Nobody got an element of a channel.
    LostElement,
    /// A job was cancelled or failed, and kept a lock or a permit.
    LostPermit,
    /// A job that was given an exception handler failed, and the handler was never called.
    IgnoredHandler,
    /// A body caught its own cancellation, and went on.
    SwallowedCancellation,
    /// A `Thread.sleep` went on although its job was cancelled.
    IgnoredCancellation,
}

pub(super) fn find(run: &Run, routes: &[Route]) -> Vec<Warning> {
    let dropped = routes.iter().filter(|route| route.fate == Fate::Dropped).map(dropped);
    dropped
        .chain(undelivered(run))
        .chain(left_scope(run))
        .chain(losses::find(run))
        .chain(omissions::find(run))
        .collect()
}

fn dropped(route: &Route) -> Warning {
    let line = route.route.iter().find_map(|remark| remark.line);
    let (kind, text, law) = if route.is_failure {
        (WarningKind::DroppedFailure, "is dropped: no catch, handler or caller gets it", Law::Exc8)
    } else {
        let text = "goes unnoticed: it is a cancellation, so nothing reports it";
        (WarningKind::UnobservedTimeout, text, Law::Can3)
    };
    Warning { kind, remark: Remark::new(format!("{} {text}", route.exception), line, law) }
}

fn undelivered(run: &Run) -> Vec<Warning> {
    let tree = run.world.tree();
    let (mut delivered, mut replaced) = (HashSet::new(), HashSet::new());
    let mut is_replacing = HashSet::new();
    for (index, entry) in run.entries.iter().enumerate() {
        match (&entry.event, run.waited(index)) {
            (&Event::Fetched(job), _) if tree[job].causes.is_empty() => drop(delivered.insert(job)),
            (&Event::Replaced(job, _), _) => drop(is_replacing.insert(job)),
            (Event::Continues(job, answer), Some(on)) => {
                if is_replacing.remove(job) {
                    replaced.extend(results(on));
                } else if answer.as_ref().is_ok_and(|value| *value != Value::Null) {
                    delivered.extend(results(on));
                }
            }
            _ => {}
        }
    }
    let warn = |entry: &Entry| {
        let Event::Ended(job, Ok(ref value)) = entry.event else { return None };
        // A block that ends with `launch` gives a job only by accident.
        let is_worth_having = !matches!(value, Value::Unit | Value::Null | Value::Job(_));
        let kind = tree[job].kind;
        let has_result = kind != Kind::Launch && !matches!(run.form(job), Form::Root(_));
        if !is_worth_having || !has_result || delivered.contains(&job) {
            return None;
        }
        let (why, law) = if !tree[job].causes.is_empty() {
            ("it is cancelled before it is final", Some(Law::Can13))
        } else if replaced.contains(&job) {
            ("its receiver is cancelled while the value is on the way", Some(Law::Can4))
        } else if !tree[job].phase.is_final() {
            ("it never becomes final", Some(Law::Job3))
        } else {
            ("no await gets it", None)
        };
        let text = format!("the value of {} is never delivered: {why}", run.job(job));
        let remark = Remark::new(text, line_of(entry), law);
        Some(Warning { kind: WarningKind::UndeliveredValue, remark })
    };
    run.entries.iter().filter_map(warn).collect()
}

fn left_scope(run: &Run) -> impl Iterator<Item = Warning> {
    run.entries.iter().filter_map(|entry| {
        let Event::Made { job, displaced: Some(scope) } = entry.event else { return None };
        let asked = |job| run.model.origin(job).parent();
        let stays_inside =
            std::iter::successors(asked(job), |&job| asked(job)).any(|job| job == scope);
        // `withContext(NonCancellable)` is meant to leave, and its caller still waits for it.
        let is_scope = matches!(run.form(job), Form::Scope(_));
        if stays_inside || (is_scope && asked(job).is_none()) {
            return None;
        }
        let (name, scope) = (run.job(job), run.job(scope));
        let loses =
            if is_scope { "does not cancel it" } else { "neither waits for it nor cancels it" };
        let text = format!("a Job argument takes {name} out of its scope: {scope} {loses}");
        let remark = Remark::new(text, run.line(job), Law::Ctx3);
        Some(Warning { kind: WarningKind::LeftScope, remark })
    })
}
