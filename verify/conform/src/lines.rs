//! An adapter's events as the lines that the scenario's Kotlin would print.

use std::collections::BTreeSet;
use std::sync::Arc;

use jobtree_spec::explore::{NEVER_FINISHES, Outcome};
use jobtree_spec::protocol::{Ending, Event, Exception, ExceptionKind, Run, Sight};
use jobtree_spec::scenario::Strictness;
use serde_json::Value;

use super::report::json_name;

/// The most characters of one piece of an adapter's text.
const LONGEST: usize = 500;

/// Text from an adapter, made safe to print as part of one line.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let (mut safe, mut rest) = (String::with_capacity(text.len().min(LONGEST)), text.chars());
    for c in rest.by_ref().take(LONGEST) {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.extend(rest.next().map(|_| '…'));
    safe
}

/// The outcome that the scenario's Kotlin would have, had it run like this.
pub fn outcome(run: &Run, strictness: Strictness) -> Outcome {
    let shared = |text: String| Arc::from(printable(&text));
    Outcome {
        stdout: run.events.iter().map(|event| shared(line(event, strictness))).collect(),
        uncaught: run.uncaught.iter().map(|it| shared(uncaught(it, strictness))).collect(),
        exit: match run.end {
            Ending::Returned => 0,
            Ending::Threw => 1,
            Ending::Hung => NEVER_FINISHES,
        },
    }
}

fn line(Event { at, sight }: &Event, strictness: Strictness) -> String {
    match sight {
        Sight::Active(active) => format!("{at} active {active}"),
        Sight::Name(name) => format!("{at} name {}", name.as_deref().unwrap_or("null")),
        Sight::Context(keys) => format!("{at} context {}", list(keys.iter().cloned())),
        Sight::State { active, cancelled, completed, children } => {
            let children = children.filter(|_| strictness != Strictness::Portable);
            let children = children.map_or(String::new(), |count| format!(" {count}"));
            format!("{at} state {active} {cancelled} {completed}{children}")
        }
        Sight::Returned(Value::Array(values)) => {
            format!("{at} returned {}", list(values.iter().map(Value::to_string)))
        }
        Sight::Returned(value) => format!("{at} returned {value}"),
        Sight::Caught(exception) => format!("{at} caught {}", show(exception, strictness)),
        Sight::Completed(None) => format!("{at} completed none"),
        Sight::Completed(Some(exception)) => {
            format!("{at} completed {}", show(exception, strictness))
        }
        Sight::Handled(exception) => format!("{at} handled {}", show(exception, strictness)),
        Sight::Status(status) => format!("{at} status {}", json_name(status)),
        Sight::Received(element) => format!("{at} received {element}"),
        Sight::Undelivered(element) => format!("{at} undelivered {element}"),
        Sight::Selected { clause, value } => {
            format!(
                "{at} selected {clause} {}",
                value.map_or("null".to_owned(), |it| it.to_string())
            )
        }
        other => format!("{at} {other:?}"),
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

fn show(exception: &Exception, strictness: Strictness) -> String {
    if strictness == Strictness::Portable {
        let mut failures = BTreeSet::new();
        reach(exception, &mut failures);
        return match failures.is_empty() {
            true => "cancellation".to_owned(),
            false => format!("failures {}", list(failures)),
        };
    }
    let cause = exception.cause.as_ref().map_or("none".to_owned(), |it| name(it, strictness));
    let suppressed = list(exception.suppressed.iter().map(|it| name(it, strictness)));
    format!("{} cause {cause} suppressed {suppressed}", name(exception, strictness))
}

/// Adds the failures that `exception` leads to, through causes and suppressed exceptions.
fn reach(exception: &Exception, failures: &mut BTreeSet<String>) {
    match exception.kind {
        ExceptionKind::Cancellation | ExceptionKind::Timeout => return,
        ExceptionKind::Failure => drop(failures.insert(message(exception).to_owned())),
        ExceptionKind::Other => drop(failures.insert("other".to_owned())),
        _ => {}
    }
    let inner = exception.cause.as_deref().into_iter().chain(&exception.suppressed);
    inner.for_each(|inner| reach(inner, failures));
}

fn message(exception: &Exception) -> &str {
    exception.message.as_deref().unwrap_or("null")
}

/// The number in a message such as `e7`.
pub fn number_in(exception: &Exception) -> Option<u32> {
    message(exception).strip_prefix('e')?.parse().ok()
}

fn name(exception: &Exception, strictness: Strictness) -> String {
    let is_shown = strictness == Strictness::Exact || number_in(exception).is_some();
    let own = if is_shown { message(exception) } else { "null" };
    match exception.kind {
        ExceptionKind::Failure => format!("failure({})", message(exception)),
        ExceptionKind::Cancellation => format!("cancellation({own})"),
        ExceptionKind::Timeout => format!("timeout({own})"),
        ExceptionKind::CompletionHandlerFailed
        | ExceptionKind::ExceptionHandlerFailed
        | ExceptionKind::HookFailed
        | ExceptionKind::Fatal => "wrapper".to_owned(),
        ExceptionKind::Closed => "closed".to_owned(),
        ExceptionKind::NotStarted => "not_started".to_owned(),
        _ => format!("other({})", message(exception)),
    }
}

/// An uncaught exception, as the JVM's `toString` would give it.
fn uncaught(exception: &Exception, strictness: Strictness) -> String {
    const FAILURE: &str = "java.io.IOException";
    const CANCELLATION: &str = "CancellationException";
    let text = match exception.kind {
        _ if strictness == Strictness::Portable => match &*show(exception, strictness) {
            "cancellation" => CANCELLATION,
            failures => return format!("{FAILURE}: {failures}"),
        },
        ExceptionKind::Failure => return format!("{FAILURE}: {}", message(exception)),
        ExceptionKind::Cancellation | ExceptionKind::Timeout => CANCELLATION,
        ExceptionKind::CompletionHandlerFailed => {
            "kotlinx.coroutines.CompletionHandlerException: Exception in completion handler"
        }
        ExceptionKind::ExceptionHandlerFailed => {
            "java.lang.RuntimeException: Exception while trying to handle coroutine exception"
        }
        ExceptionKind::Fatal => {
            "kotlinx.coroutines.CoroutinesInternalError: Fatal exception in coroutines machinery"
        }
        ExceptionKind::HookFailed => {
            let class = "kotlinx.coroutines.internal.UndeliveredElementException";
            return format!("{class}: {}", message(exception));
        }
        ExceptionKind::NotStarted => {
            return format!("java.lang.IllegalStateException: {}", message(exception));
        }
        _ => return name(exception, strictness),
    };
    text.to_owned()
}

/// An outcome as a finding shows it: the printed lines, the uncaught exceptions, and the ending.
pub fn shown(outcome: &Outcome) -> Vec<String> {
    let uncaught = outcome.uncaught.iter().map(|it| format!("uncaught {it}"));
    let end = match outcome.exit {
        0 => "main returns",
        1 => "main throws",
        _ => "main never finishes",
    };
    let printed = outcome.stdout.iter().map(|line| line.to_string());
    printed.chain(uncaught).chain([end.to_owned()]).collect()
}
