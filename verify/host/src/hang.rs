//! Who waits for whom, in a program that never finishes.

use std::collections::HashSet;
use std::fmt;

use jobtree_eval::Position;
use serde::Serialize;

/// The most links that a report lists.
const MAX_LINKS: usize = 40;

/// A job as it stands when nothing can run. Jobs refer to each other by index.
pub(super) struct Snapshot {
    pub origin: Option<(&'static str, Position)>,
    pub name: Option<String>,
    pub is_new: bool,
    pub is_final: bool,
    /// It has no body, and nobody has completed or cancelled it.
    pub needs_completing: bool,
    pub children: Vec<u32>,
    pub wait: Option<Wait>,
}

/// The suspending call that a body is in.
#[derive(Clone)]
pub(super) struct Wait {
    pub at: Position,
    pub on: Awaited,
}

#[derive(Clone)]
pub(super) enum Awaited {
    Scope(u32),
    Jobs(&'static str, Vec<u32>),
    Cancellation(&'static str),
}

/// The waits that keep main from ending, depth first from its coroutine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Hang {
    /// The first of them, if there are very many.
    pub waits: Vec<Link>,
    /// How many more there are.
    pub omitted: usize,
}

/// Why one job is not final.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    /// How many waits lie between main and this one.
    pub depth: usize,
    /// The job, such as `launch at line 4`.
    pub job: String,
    /// What it waits for.
    pub reason: String,
    /// The line where it waits, or else the one that made it.
    pub line: u32,
}

impl Snapshot {
    fn title(&self) -> String {
        let name = self.name.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
        self.origin
            .map_or("a job".to_owned(), |(call, at)| format!("{call}{name} at line {}", at.line))
    }

    /// The reason, and the jobs in it.
    fn reason(&self, jobs: &[Snapshot]) -> (String, Vec<u32>) {
        let unfinished = |all: &[u32]| -> Vec<u32> {
            all.iter().copied().filter(|&it| !jobs[it as usize].is_final).collect()
        };
        let list = |awaited: &[u32]| match awaited {
            [only] => jobs[*only as usize].title(),
            all => format!("{} jobs", all.len()),
        };
        let children = unfinished(&self.children);
        match &self.wait {
            _ if self.is_new => ("is lazy, and nothing starts it".to_owned(), Vec::new()),
            Some(Wait { on: Awaited::Scope(scope), .. }) => {
                (format!("waits for its {}", list(&[*scope])), vec![*scope])
            }
            Some(Wait { at, on: Awaited::Jobs(call, awaited) }) => {
                let awaited = unfinished(awaited);
                (format!("waits in `{call}` at line {} for {}", at.line, list(&awaited)), awaited)
            }
            Some(Wait { at, on: Awaited::Cancellation(call) }) => (
                format!("waits in `{call}` at line {}, and nothing cancels it", at.line),
                Vec::new(),
            ),
            None if self.needs_completing => {
                ("has no body, and nothing completes or cancels it".to_owned(), Vec::new())
            }
            None if children.is_empty() => (
                "was cut short by a handler that threw, and can never be final".to_owned(),
                children,
            ),
            None if children.len() == 1 => {
                (format!("waits for its child, {}", list(&children)), children)
            }
            None => (format!("waits for its {} children", children.len()), children),
        }
    }
}

impl Hang {
    pub(super) fn new(jobs: &[Snapshot], root: Option<u32>) -> Hang {
        let mut hang = Hang { waits: Vec::new(), omitted: 0 };
        let (mut pending, mut seen) = (Vec::from_iter(root.map(|root| (root, 0))), HashSet::new());
        let (mut path, mut on_path) = (Vec::new(), HashSet::new());
        while let Some((number, depth)) = pending.pop() {
            for left in path.drain(depth..) {
                on_path.remove(&left);
            }
            let job = &jobs[number as usize];
            let (reason, awaited) = if on_path.contains(&number) {
                ("is above in this chain, so the waits form a cycle".to_owned(), Vec::new())
            } else if seen.insert(number) {
                on_path.insert(number);
                path.push(number);
                job.reason(jobs)
            } else {
                ("waits as shown above".to_owned(), Vec::new())
            };
            pending.extend(awaited.into_iter().rev().map(|next| (next, depth + 1)));
            let at = job.wait.as_ref().map(|wait| wait.at).or(job.origin.map(|(_, at)| at));
            if hang.waits.len() < MAX_LINKS {
                hang.waits.push(Link {
                    depth,
                    job: job.title(),
                    reason,
                    line: at.map_or(1, |at| at.line),
                });
            } else {
                hang.omitted += 1;
            }
        }
        hang
    }
}

impl fmt::Display for Hang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The program never finishes. Nothing can run, and main waits:")?;
        for Link { depth, job, reason, .. } in &self.waits {
            write!(f, "\n{:indent$}{job} {reason}", "", indent = 2 + 2 * depth)?;
        }
        if self.omitted > 0 {
            write!(f, "\n  and {} more", self.omitted)?;
        }
        Ok(())
    }
}
