//! A picture of a live job tree.

use std::fmt;

use crate::job::{Activity, Job, Phase};

/// Past this depth lines are not indented further, so that the text stays linear in size.
const DEEPEST_INDENT: usize = 32;

/// A job and all its attached descendants, lazy and bodiless ones included. It prints one per line.
///
/// ```
/// use jobtree::{CompletableJob, Name, Scope, Start};
///
/// let root = CompletableJob::supervisor();
/// let scope = Scope::new(&root);
/// scope.with(Name::new("report")).start(Start::Lazy).launch(async |_| Ok(()));
///
/// let text = root.dump().to_string();
/// assert!(text.starts_with("#1 supervisor job: Active, no body\n  #2 launch \"report\": New, unstarted, at "));
/// ```
#[derive(Clone, Debug)]
pub struct Dump(Vec<DumpEntry>);

/// One job of a [`Dump`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DumpEntry {
    /// The job, which has its id, kind, name and location.
    pub job: Job,
    /// How far below the dump's root it is.
    pub depth: usize,
    /// Its state at the time.
    pub phase: Phase,
    /// What its body was doing, if it has turns of its own.
    pub activity: Option<Activity>,
}

impl Dump {
    /// Each job before its children, and these oldest first.
    pub fn entries(&self) -> &[DumpEntry] {
        &self.0
    }
}

impl Job {
    /// Reads the tree beneath this job, one job at a time, without stopping it.
    pub fn dump(&self) -> Dump {
        let mut entries = Vec::new();
        let mut pending = vec![(self.clone(), 0)];
        while let Some((job, depth)) = pending.pop() {
            pending.extend(job.children().into_iter().rev().map(|child| (child, depth + 1)));
            let activity = job.activity();
            entries.push(DumpEntry { phase: job.phase(), job, depth, activity });
        }
        Dump(entries)
    }
}

impl fmt::Display for DumpEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let job = &self.job;
        write!(f, "#{} {}", job.id(), job.kind().rust_name())?;
        if let Some(name) = job.name() {
            write!(f, " {name:?}")?;
        }
        write!(f, ": {:?}", self.phase)?;
        if let Some(activity) = self.activity {
            write!(f, ", {}", format!("{activity:?}").to_lowercase())?;
        }
        match job.location() {
            Some(site) => write!(f, ", at {site}"),
            None => f.write_str(", no body"),
        }
    }
}

impl fmt::Display for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|entry| {
            writeln!(f, "{:indent$}{entry}", "", indent = 2 * entry.depth.min(DEEPEST_INDENT))
        })
    }
}
