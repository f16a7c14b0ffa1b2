//! `cancelChildren`, which in Kotlin also reaches some children that are attached meanwhile (`JOB-4`).

use std::ops::Bound;

use super::state::{Then, Work};
use super::transition::Transition;
use crate::job::{Call, Exception, JobId, Op, Query};

impl Transition<'_, '_> {
    pub(super) fn list_children_to_cancel(
        &mut self,
        parent: JobId,
        cause: Option<Exception>,
        from: Bound<JobId>,
    ) {
        let list = Call::new(Op::Read(parent, Query::Children));
        self.do_next([Work::Call(list, Then::CancelChildren { parent, cause, from })]);
    }

    /// The newest child on a list leads to later ones only while it stays attached. So the list is
    /// read again both before and after that child is cancelled.
    pub(super) fn cancel_children(
        &mut self,
        parent: JobId,
        cause: Option<Exception>,
        from: Bound<JobId>,
        children: &[JobId],
    ) {
        let place = |child| children.iter().position(|&it| it == child);
        let start = match from {
            Bound::Unbounded => Some(0),
            Bound::Included(child) => place(child),
            Bound::Excluded(child) => place(child).map(|at| at + 1),
        };
        let (now, next) = match &children[start.unwrap_or(children.len())..] {
            [] => return,
            all if self.has_safeguards() => (all, None),
            // Kotlin mostly keeps a lone child without a list, and then it leads nowhere.
            all @ [_] if from == Bound::Unbounded => (all, None),
            all @ &[only] => (all, Some(Bound::Excluded(only))),
            [older @ .., newest] => (older, Some(Bound::Included(*newest))),
        };
        if let Some(from) = next {
            self.list_children_to_cancel(parent, cause, from);
        }
        let cancels: Vec<_> = now.iter().map(|&job| self.cancel(job, cause)).collect();
        self.do_next(cancels);
        if self.has_safeguards() {
            self.do_next(now.iter().copied().map(Work::AnnounceCancel));
        }
    }
}
