//! Why a program never finishes: who waits for whom.

use std::collections::HashSet;

use jobtree_spec::Law;
use jobtree_spec::coroutine::{Form, Waiting};
use jobtree_spec::job::{JobId, Phase};

use super::cast::Cast;
use super::{Link, Remark};

/// The chain from main's coroutine down to each thing that will never happen.
pub(super) fn chain(cast: &Cast) -> Vec<Link> {
    let is_final = |job: JobId| cast.world.tree().get(job).is_none_or(|job| job.phase.is_final());
    let root = cast.jobs().rfind(|&job| matches!(cast.form(job), Form::Root(_)));
    let Some(root) = root.filter(|&root| !is_final(root)) else {
        let text = "main, or a coroutine that it lets run on, loops for ever".to_owned();
        return vec![Link { depth: 0, remark: Remark::new(text, None, None) }];
    };
    let (mut links, mut told, mut path) = (Vec::new(), HashSet::new(), Vec::new());
    let mut pending = vec![(root, 0)];
    while let Some((job, depth)) = pending.pop() {
        path.truncate(depth);
        if told.insert(job) {
            let (remark, awaited) = obstacle(cast, job);
            links.push(Link { depth, remark });
            path.push(job);
            pending.extend(awaited.into_iter().rev().map(|job| (job, depth + 1)));
        } else if path.contains(&job) {
            let text = format!("{} is waiting already: this is a cycle", cast.job(job));
            links.push(Link { depth, remark: Remark::new(text, cast.line(job), Law::Job3) });
        }
    }
    links
}

/// What keeps a job from being final, and the jobs that it waits for.
fn obstacle(cast: &Cast, job: JobId) -> (Remark, Vec<JobId>) {
    let (tree, name) = (cast.world.tree(), cast.job(job));
    let unfinished = |job: &JobId| tree.get(*job).is_some_and(|job| !job.phase.is_final());
    let say = |text: &str, line, law| Remark::new(format!("{name} {text}"), line, law);
    let (state, own) = (&tree[job], cast.line(job));
    if state.phase == Phase::New {
        return (say("is lazy, and nobody starts it", own, Some(Law::Job2)), Vec::new());
    }
    if state.ended {
        let children: Vec<_> = state.children().filter(unfinished).collect();
        let (text, law) = match children[..] {
            [] => ("was left unfinished when a completion handler threw".to_owned(), Law::Job8),
            [child] => (format!("is done, but waits for its child {}", cast.job(child)), Law::Job3),
            _ => (format!("is done, but waits for {} children", children.len()), Law::Job3),
        };
        return (say(&text, own, Some(law)), children);
    }
    if !state.kind.is_coroutine() {
        let text = "has no body to end it, and nobody calls complete() or cancel() on it";
        return (say(text, own, Some(Law::Job10)), Vec::new());
    }
    let line = cast.model.position(cast.world, job).map_or(own, |at| at.line);
    let on = cast.waiting.get(&job).copied();
    let awaited: Vec<_> = match on {
        Some(Waiting::Scope(scope)) => std::slice::from_ref(scope),
        on => on.map_or(&[][..], Waiting::inputs),
    }
    .iter()
    .copied()
    .filter(unfinished)
    .collect();
    let text = match on {
        Some(on) if !awaited.is_empty() => format!("waits in {}", cast.call(on)),
        Some(Waiting::Cancellation) if state.phase.is_active() => {
            "waits to be cancelled, and nobody cancels it".to_owned()
        }
        _ => "is in a loop that never ends, or waits for a thread that is".to_owned(),
    };
    (say(&text, line, None), awaited)
}
