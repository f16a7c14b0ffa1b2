//! The facts about a program that never finishes: what keeps each job from being final.
//!
//! The model reads them off a [`World`], and the host of `jobtree run` reads them off the runtime.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::{CodeId, Form, Model, World};
use crate::job::{JobId, Phase};

/// The jobs of a program that never finishes.
#[derive(Debug, PartialEq, Eq)]
pub struct Hang {
    /// The coroutine that main waits for, if main waits.
    pub root: Option<JobId>,
    /// Every job that the program has made.
    pub jobs: BTreeMap<JobId, JobStatus>,
}

/// One job of a [`Hang`].
#[derive(Debug, PartialEq, Eq)]
pub struct JobStatus {
    /// What an explanation calls the job.
    pub name: String,
    /// The line that made the job.
    pub line: u32,
    /// None if the job is final.
    pub obstacle: Option<Obstacle>,
}

/// What keeps a job from being final.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The job is lazy, and has not been started.
    NotStarted,
    /// The job has no body, and has not been completed or cancelled.
    NoBody,
    /// The job's body has ended, and the job has these children.
    Children(Vec<JobId>),
    /// The job's body stands at this line. It has a reason for each thing that it waits for, and none
    /// if it could run.
    Body(u32, Vec<Stuck>),
}

/// One line that says why a waiter is stuck.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stuck {
    /// What stands between the waiter's name and the names of `jobs`, such as `waits in join of`.
    pub words: Cow<'static, str>,
    /// The jobs that hold the waiter up.
    pub jobs: Vec<JobId>,
}

impl Stuck {
    /// The waiter is in a call that only a cancel can end.
    pub const UNTIL_CANCELLED: Stuck = Stuck {
        words: Cow::Borrowed("waits to be cancelled, and nobody cancels it"),
        jobs: Vec::new(),
    };

    /// The waiter is in this call, such as `join`, of these jobs.
    pub fn in_call(call: &str, jobs: Vec<JobId>) -> Stuck {
        Stuck { words: format!("waits in {call} of").into(), jobs }
    }

    /// The waiter has called this scope.
    pub fn in_scope(scope: JobId) -> Stuck {
        Stuck { words: "waits in".into(), jobs: vec![scope] }
    }
}

impl Model<'_> {
    /// The hang in `world`. `names` has every job, in the order of their making.
    pub fn hang(&self, world: &World, names: impl Iterator<Item = (JobId, String)>) -> Hang {
        let names: Vec<_> = names.collect();
        let is_unfinished = |job| world.tree.get(job).is_some_and(|it| !it.phase.is_final());
        let (mut root, mut open_scopes) = (None, HashMap::new());
        for &(job, _) in names.iter().filter(|&&(job, _)| is_unfinished(job)) {
            match (self.origin(job).form, self.origin(job).made_by()) {
                (Form::Root(_), _) => root = Some(job),
                (Form::Scope(_), CodeId::Body(caller)) => drop(open_scopes.insert(caller, job)),
                _ => {}
            }
        }
        let status = |(job, name)| {
            let open_scope = open_scopes.get(&job).copied();
            let obstacle = is_unfinished(job).then(|| self.obstacle(world, job, open_scope));
            (job, JobStatus { name, line: self.origin(job).at.line, obstacle })
        };
        Hang { root, jobs: names.into_iter().map(status).collect() }
    }

    fn obstacle(&self, world: &World, job: JobId, open_scope: Option<JobId>) -> Obstacle {
        let state = &world.tree[job];
        if state.phase == Phase::New {
            Obstacle::NotStarted
        } else if state.ended {
            Obstacle::Children(state.children().collect())
        } else if !state.kind.is_coroutine() {
            Obstacle::NoBody
        } else {
            let at = self.position(world, job).unwrap_or(self.origin(job).at);
            let in_scope = open_scope.map(|scope| vec![Stuck::in_scope(scope)]);
            let in_wait = || world.coroutine(job).suspension.as_ref()?.wait.why_stuck(world, job);
            Obstacle::Body(at.line, in_scope.or_else(in_wait).unwrap_or_default())
        }
    }
}
