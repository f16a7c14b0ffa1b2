//! Warnings of the elements and permits that a run loses.

use indexmap::IndexMap;
use jobtree_eval::Value;
use jobtree_spec::Law;
use jobtree_spec::coroutine::{Event, Loss};

use super::run::{Run, line_of};
use super::{Remark, Warning, WarningKind, quoted};
use crate::variable::name_of;

pub(super) fn find(run: &Run) -> impl Iterator<Item = Warning> {
    elements(run).into_iter().chain(permits(run))
}

/// One warning for all that a channel loses in one way at one line.
fn elements(run: &Run) -> Vec<Warning> {
    let mut losses = IndexMap::<_, Vec<_>>::new();
    for entry in run.entries {
        if let Event::Lost(channel, element, how) = &entry.event {
            losses
                .entry((*channel, *how == Loss::Discarded, line_of(entry)))
                .or_default()
                .push((element, entry));
        }
    }
    let warnings = losses.into_iter().map(|((channel, is_discarded, line), lost)| {
        let what = match lost[..] {
            [(Value::Int(number), _)] => format!("the element {number}"),
            [(Value::Text(text), _)] => format!("the element \"{}\"", quoted(text)),
            [_] => "an element".to_owned(),
            _ => format!("{} elements", lost.len()),
        };
        let (actor, channel) = (run.actor(lost[0].1), name_of(run.source, channel));
        let (why, law) = match is_discarded {
            true => (format!("{actor} cancels the channel"), Law::Chan4),
            false => (
                format!("{actor} is cancelled after it was served, and before it runs"),
                Law::Chan5,
            ),
        };
        let text = format!("{channel} loses {what}: {why}, and it has no onUndeliveredElement");
        Warning { kind: WarningKind::LostElement, remark: Remark::new(text, line, law) }
    });
    warnings.collect()
}

fn permits(run: &Run) -> impl Iterator<Item = Warning> {
    run.model.lost_permits(run.world).into_iter().map(|(lock, job)| {
        let (name, remedy) = (
            name_of(run.source, lock),
            if lock.kind == "Mutex" { "withLock" } else { "withPermit" },
        );
        let text = format!(
            "{} ends early and never releases {name}: use {remedy}, or a `finally`",
            run.job(job)
        );
        Warning {
            kind: WarningKind::LostPermit,
            remark: Remark::new(text, run.line(job), Law::Lock1),
        }
    })
}
