//! The facts about a program that never finishes: what keeps each job from being final.
//!
//! The model reads them off a [`World`], and the host of `jobtree run` reads them off the runtime.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::{CodeId, Form, Model, World};
use crate::job::{JobId, Phase};
use jobtree_eval::{Cell, Clause, Position};

const HELD_BY: &str = "waits for {}, which is held by";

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
    /// What each `{}` in the words stands for.
    pub landmarks: Vec<Landmark>,
}

/// A lock or a channel, by the call that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Landmark {
    /// `Mutex`, `Semaphore` or `Channel`.
    pub kind: &'static str,
    /// Where that call is.
    pub at: Position,
}

impl Stuck {
    /// The waiter is in a call that only a cancel can end.
    pub const UNTIL_CANCELLED: Stuck = Stuck {
        words: Cow::Borrowed("waits to be cancelled, and nobody cancels it"),
        jobs: Vec::new(),
        landmarks: Vec::new(),
    };

    /// The waiter is in this call, such as `join`, of these jobs.
    pub fn in_call(call: &str, jobs: Vec<JobId>) -> Stuck {
        Stuck { words: format!("waits in {call} of").into(), jobs, landmarks: Vec::new() }
    }

    /// The waiter has handed out a continuation, which a cancel can or cannot resume.
    pub fn until_resumed(is_cancellable: bool) -> Stuck {
        let words = match is_cancellable {
            true => "waits in suspendCancellableCoroutine, and nobody resumes or cancels it",
            false => "waits in suspendCoroutine, which ignores cancellation, and nobody resumes it",
        };
        Stuck { words: words.into(), jobs: Vec::new(), landmarks: Vec::new() }
    }

    /// The waiter has called this scope.
    pub fn in_scope(scope: JobId) -> Stuck {
        Stuck { words: "waits in".into(), jobs: vec![scope], landmarks: Vec::new() }
    }

    /// The waiter wants a permit of this lock, and these jobs hold the others.
    pub fn for_permit(lock: Landmark, holders: Vec<JobId>) -> Stuck {
        let words =
            if holders.is_empty() { "waits for {}, and nobody releases it" } else { HELD_BY };
        Stuck { words: words.into(), jobs: holders, landmarks: vec![lock] }
    }

    /// Whether its jobs hold permits.
    pub fn names_holders(&self) -> bool {
        self.words == HELD_BY
    }

    /// The waiter is in a send, a receive or a `select`.
    pub fn in_clauses(
        clauses: &[Clause],
        is_select: bool,
        landmark: impl Fn(Cell) -> Landmark,
    ) -> Stuck {
        let (mut wishes, mut jobs, mut landmarks) = (Vec::new(), Vec::new(), Vec::new());
        for clause in clauses {
            match clause {
                Clause::Send(id, _) | Clause::Receive(id, _) | Clause::Acquire(id, _) => {
                    let sends = matches!(clause, Clause::Send(..));
                    wishes.push(if sends { "to send to {}" } else { "to receive from {}" });
                    landmarks.push(landmark(*id));
                }
                Clause::Join(job) => jobs.push(JobId(job.id)),
                Clause::Timeout(_) => {}
            }
        }
        wishes.extend((!jobs.is_empty()).then_some("for the end of"));
        let words = match clauses {
            _ if wishes.is_empty() => return Stuck::UNTIL_CANCELLED,
            _ if is_select => format!("waits in select {}", wishes.join(", or ")),
            [Clause::Send(..)] => {
                format!("waits {}, and nobody receives from it or cancels it", wishes[0])
            }
            _ => format!("waits {}, and nobody sends to it or closes it", wishes[0]),
        };
        Stuck { words: words.into(), jobs, landmarks }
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
                (Form::Root(_), CodeId::Body(caller))
                    if root.is_some() && !self.origin(caller).form.is_hidden() =>
                {
                    open_scopes.insert(caller, job);
                }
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
            let mut reasons = in_scope.or_else(in_wait).unwrap_or_default();
            let holders =
                reasons.iter_mut().filter(|it| it.names_holders()).flat_map(|it| &mut it.jobs);
            holders.for_each(|taker| *taker = self.holder(world, *taker));
            Obstacle::Body(at.line, reasons)
        }
    }
}
