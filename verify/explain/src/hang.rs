//! Why a program never finishes: who waits for whom.

use std::collections::HashSet;

use indexmap::IndexSet;
use jobtree_kotlin::Source;
use jobtree_spec::Law;
use jobtree_spec::coroutine::{Hang, JobStatus, Obstacle, Stuck};
use jobtree_spec::job::JobId;
use serde::{Deserialize, Serialize};

use super::story::{self, Remark};
use super::variable::name_of;

/// The most links that a [`Chain`] lists.
const MAX_LINKS: usize = 40;

/// The start of the chain of waits that keeps main from ending, as `jobtree run` reports it.
#[derive(Debug, Serialize)]
pub struct Chain {
    pub(super) waits: Vec<Link>,
    /// How many more links there are.
    pub(super) omitted: usize,
}

/// Why one job is not final.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Link {
    /// How many links lead here from main.
    pub depth: usize,
    job: String,
    reason: String,
    /// The line where the job waits, or else the line that made it.
    line: Option<u32>,
    #[serde(skip)]
    law: Option<Law>,
}

impl Chain {
    /// The chain of `hang`.
    pub fn of(hang: &Hang, source: &Source) -> Self {
        Chain::from_links(links(hang, source))
    }

    pub(super) fn from_links(mut links: impl Iterator<Item = Link>) -> Self {
        Chain { waits: links.by_ref().take(MAX_LINKS).collect(), omitted: links.count() }
    }
}

impl From<&Link> for story::Link {
    fn from(link: &Link) -> Self {
        story::Link { depth: link.depth, remark: link.remark() }
    }
}

impl Link {
    pub fn remark(&self) -> Remark {
        Remark::new(format!("{} {}", self.job, self.reason), self.line, self.law)
    }
}

/// The links from main's coroutine down to each thing that will never happen, depth first. A job is
/// listed once, and again only where it closes a cycle.
pub(super) fn links<'a>(hang: &'a Hang, source: &'a Source) -> impl Iterator<Item = Link> + 'a {
    let mut pending = Vec::from_iter(hang.root.map(|root| (root, 0)));
    let (mut listed, mut path) = (HashSet::new(), IndexSet::new());
    std::iter::from_fn(move || {
        loop {
            let (job, depth) = pending.pop()?;
            let JobStatus { name, line: made_at, obstacle } = &hang.jobs[&job];
            let Some(obstacle) = obstacle else { continue };
            while path.len() > depth {
                path.pop();
            }
            if path.contains(&job) {
                let reason = "is waiting already: this is a cycle".to_owned();
                return Some(Link {
                    depth,
                    job: name.clone(),
                    reason,
                    line: Some(*made_at),
                    law: Some(Law::Job3),
                });
            }
            if listed.insert(job) {
                path.insert(job);
                let (reason, law, awaited) = explain(hang, source, obstacle);
                pending.extend(awaited.into_iter().rev().map(|job| (job, depth + 1)));
                let line = if let Obstacle::Body(line, _) = obstacle { *line } else { *made_at };
                return Some(Link { depth, job: name.clone(), reason, line: Some(line), law });
            }
        }
    })
}

/// The words for an obstacle, the law behind it, and the jobs that it waits for.
fn explain(hang: &Hang, source: &Source, obstacle: &Obstacle) -> (String, Option<Law>, Vec<JobId>) {
    let dead_end = |reason: &str, law| (reason.to_owned(), law, Vec::new());
    match obstacle {
        Obstacle::NotStarted => dead_end("is lazy, and nobody starts it", Some(Law::Job2)),
        Obstacle::NoBody => dead_end(
            "has no body to end it, and nobody calls complete() or cancel() on it",
            Some(Law::Job10),
        ),
        Obstacle::Children(children) => {
            let children = unfinished(hang, children);
            let whom = match children[..] {
                [] => {
                    let reason = "was left unfinished when a completion handler threw";
                    return dead_end(reason, Some(Law::Job8));
                }
                [child] => format!("its child {}", hang.jobs[&child].name),
                _ => format!("{} children", children.len()),
            };
            (format!("is done, but waits for {whom}"), Some(Law::Job3), children)
        }
        Obstacle::Body(_, reasons) if reasons.is_empty() => {
            dead_end("is in a loop that never ends, or waits for a thread that is", None)
        }
        Obstacle::Body(_, reasons) => {
            let lines: Vec<_> = reasons.iter().map(|stuck| line_for(hang, source, stuck)).collect();
            let awaited = reasons.iter().flat_map(|stuck| stuck.jobs.iter().copied());
            (lines.join("; "), None, awaited.collect())
        }
    }
}

/// Of several jobs, the line names only those that are not final.
fn line_for(hang: &Hang, source: &Source, stuck: &Stuck) -> String {
    let names = stuck.landmarks.iter().map(|&it| name_of(source, it)).chain([String::new()]);
    let words: String = stuck
        .words
        .split("{}")
        .zip(names)
        .flat_map(|(words, name)| [words.to_owned(), name])
        .collect();
    match (&stuck.jobs[..], &unfinished(hang, &stuck.jobs)[..]) {
        ([], _) => words,
        ([job, ..], []) if stuck.names_holders() => {
            format!("{words} {}, which has ended and never released it", hang.jobs[job].name)
        }
        ([job], _) | (_, [job]) => format!("{words} {}", hang.jobs[job].name),
        (_, several) => format!("{words} {} jobs", several.len()),
    }
}

fn unfinished(hang: &Hang, jobs: &[JobId]) -> Vec<JobId> {
    jobs.iter().copied().filter(|job| hang.jobs[job].obstacle.is_some()).collect()
}
