//! `JOB-3`, as Kotlin: a job that has never needed a list of entries completes in one step.
//!
//! Kotlin keeps a lone entry in the job's state itself, and makes a list only when it must. The rules
//! do not know of this. It only keeps other threads from stepping between some of their steps, so
//! whatever holds of the rules holds with it.

use super::call::Work;
use super::{Call, JobId, Node, Phase, Recipe, Tree};

impl Tree {
    /// Has the jobs that are made from now on complete as Kotlin's do. A driver must then heed
    /// [`Self::is_amid_step`].
    #[must_use]
    pub fn with_one_step_completion(mut self) -> Self {
        self.has_one_step_completion = true;
        self
    }

    /// Whether the next step of `call` is one with its last, so that no other thread may come between.
    pub fn is_amid_step(&self, call: &Call) -> bool {
        use Work::{CloseToChildren, ListChildren, Publish, Settle};
        matches!(
            call.pending.last(),
            Some(&(Settle { job, .. } | CloseToChildren(job) | Publish(job) | ListChildren { job, .. }))
                if self[job].lacks_list
        )
    }

    /// The job that must be given a list before `work` is done. That is a step of its own.
    pub(crate) fn needs_list(&self, work: &Work) -> Option<JobId> {
        let is_occupied = |job: JobId| !self[job].nodes.is_empty();
        let (job, is_needed) = match *work {
            Work::Create(_, Recipe { parent: Some(job), .. })
            | Work::Register(job, ..)
            | Work::List(job, ..)
            | Work::Wait { child: job, .. } => {
                (job, is_occupied(job) || self[job].phase == Phase::New)
            }
            Work::Cancel(job, ..) | Work::End(job, Some(_)) => (job, is_occupied(job)),
            Work::End(job, None) => (job, matches!(self[job].nodes[..], [Node::Child(_)])),
            _ => return None,
        };
        (is_needed && self[job].lacks_list).then_some(job)
    }

    pub(crate) fn give_list(&mut self, job: JobId) {
        self.edit(job).lacks_list = false;
    }
}
