//! Why a job stops: recording causes, choosing the final one, and wording it for others.
//!
//! A cause is a node of the job's list, so recording one and checking that the job is not sealed
//! are one CAS. It stays listed, and so readable without a pin, as long as the job lives.

use std::collections::HashSet;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use super::node::{Block, Class, Node, Owners, Vtable};
use super::state::{Phase, Stage, State};
use super::{Job, JobKind};
use crate::exception::{Exception, ExceptionKind};
use crate::sync;

type CauseBlock = Block<(), Exception>;

static CAUSE: Vtable = CauseBlock::vtable(Class::Cause);

/// The two operations that can record a cause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Cancel,
    EndBody,
}

/// What a successful [`Job::stop`] changed, and so what the caller now owes.
#[must_use]
pub(super) struct Stopped {
    /// The caller must walk the nodes older than this one, and offer the cause to the parent.
    pub(super) first_cause: Option<NonNull<Node>>,
    /// The caller must finish the job.
    pub(super) ended: bool,
    /// The caller must discard the body.
    pub(super) was_new: bool,
}

impl Job {
    /// Cancels the job or ends its body, in one CAS. `None` if it is too late for that.
    pub(super) fn stop(&self, how: Stop, exception: Option<&Exception>) -> Option<Stopped> {
        let too_late = if how == Stop::EndBody { Stage::Ended } else { Stage::Sealed };
        let mut spare = SpareCause(None);
        let mut seen = self.state();
        while seen.stage() < too_late {
            let was_new = seen.stage() == Stage::New;
            let ends = how == Stop::EndBody || was_new || self.kind().is_bodiless();
            let next = if ends { seen.at(Stage::Ended) } else { seen };
            // A plain cancellation that is not first can never win or be suppressed (EXC-1, EXC-2).
            let matters =
                |it: &&Exception| !seen.has_cause() || it.kind() != ExceptionKind::Cancellation;
            let node = exception.filter(matters).map(|exception| spare.holding(exception));
            let attempt = match node {
                // SAFETY: the node is new, and owned by the list.
                Some(node) => unsafe { self.list().try_push(seen, next.with_cause(), node) },
                None if next == seen => Ok(()),
                None => self.list().state.replace(seen, next),
            };
            if let Err(current) = attempt {
                seen = current;
                continue;
            }
            if node.is_some() {
                spare.0 = None;
            }
            let first_cause = node.filter(|_| !seen.has_cause());
            if let Some(node) = first_cause {
                // ORDERING: Relaxed, as the push has published the node to `first_cause`.
                self.record().first_cause.store(node.as_ptr(), Relaxed);
            }
            return Some(Stopped { first_cause, ended: next.stage() != seen.stage(), was_new });
        }
        None
    }

    /// # Safety
    /// `node` is a cause in this job's list.
    unsafe fn exception_at(&self, node: NonNull<Node>) -> &Exception {
        // SAFETY: causes live as long as the job.
        unsafe { CauseBlock::payload(node).as_ref() }
    }

    fn causes_newest_first(&self) -> Vec<NonNull<Node>> {
        let guard = sync::pin();
        // SAFETY: the guard keeps each node allocated.
        let is_cause =
            |node: &NonNull<Node>| matches!(unsafe { node.as_ref() }.class(), Class::Cause);
        self.list().newest_first(&guard).filter(is_cause).collect()
    }

    /// The caller has seen a state with a cause.
    fn first_cause(&self) -> &Exception {
        // ORDERING: Relaxed. The node was pushed in the step that gave the state its cause, so
        // reading that state has acquired the exception.
        let node = NonNull::new(self.record().first_cause.load(Relaxed))
            .or_else(|| self.causes_newest_first().pop())
            .expect("the state says that a cause is listed");
        // SAFETY: either way it is one of our causes.
        unsafe { self.exception_at(node) }
    }

    /// The first cause, or once `state` is final, the final exception.
    pub(super) fn cause_in(&self, state: State) -> Option<&Exception> {
        match state.phase() {
            Phase::Cancelling => Some(self.first_cause()),
            Phase::Cancelled => {
                // SAFETY: it was written before the final state that the caller has seen.
                let node = self.record().final_cause.with(|cause| unsafe { *cause });
                // SAFETY: it is one of our causes.
                node.map(|node| unsafe { self.exception_at(node) })
            }
            _ => None,
        }
    }

    /// Chooses the final exception (`EXC-1`), and has it suppress the other failures (`EXC-2`).
    /// Returns the first cause and the final one.
    ///
    /// # Safety
    /// The caller has just sealed the job, and the job has a cause.
    pub(super) unsafe fn settle_causes(&self) -> (&Exception, &Exception) {
        let nodes = self.causes_newest_first();
        // SAFETY: they are our causes.
        let causes = || nodes.iter().rev().map(|&node| (node, unsafe { self.exception_at(node) }));
        let first = causes().next().expect("the state says that a cause is listed");
        let failures = || causes().filter(|(_, cause)| !cause.is_cancellation());
        let later_timeout = || {
            causes()
                .find(|(_, cause)| first.1.is_timeout() && cause.is_timeout() && *cause != first.1)
        };
        let (node, winner) = failures().next().or_else(later_timeout).unwrap_or(first);

        let mut suppressed = HashSet::new();
        for (_, failure) in failures().filter(|(_, failure)| *failure != winner) {
            if suppressed.insert(failure.identity()) {
                winner.add_suppressed(failure.clone());
            }
        }
        // SAFETY: nobody reads it before the caller publishes the final state.
        self.record().final_cause.with_mut(|cause| unsafe { *cause = Some(node) });
        (first.1, winner)
    }

    pub(crate) fn kotlin_class(&self) -> &'static str {
        self.kind().kotlin_class(self.record().lazy)
    }

    fn address(&self) -> usize {
        self.as_raw().addr().get()
    }

    /// Whether Kotlin would print `cancellation` with `; job=` and this job. It compares addresses,
    /// so it is exact only for a job that has outlived the making of the exception.
    #[doc(hidden)]
    pub fn is_named_by(&self, cancellation: &Exception) -> bool {
        cancellation.names_job_at(self.address())
    }

    /// What `cancel` uses when it is given no cause.
    pub(super) fn default_cancellation(&self, cause: Option<Exception>) -> Exception {
        let subject = if self.kind().is_bodiless() { "Job" } else { self.kotlin_class() };
        Exception::job_cancellation(self.address(), (subject, "was cancelled"), cause)
    }

    /// What this job's own suspensions throw, given its phase and cause (`CAN-2`).
    pub(crate) fn cancellation_from(&self, phase: Phase, cause: Option<&Exception>) -> Exception {
        let predicate = match (phase, cause) {
            (_, Some(cause)) if cause.is_cancellation() => return cause.clone(),
            (Phase::Cancelled, _) => return self.default_cancellation(cause.cloned()),
            (Phase::Cancelling, _) => "is cancelling",
            (Phase::New, _) => {
                let message = format!("Job is still new or active: {}{{New}}", self.kotlin_class());
                return Exception::from_parts(ExceptionKind::NotStarted, message, None);
            }
            _ => "has completed normally",
        };
        let words = (self.kotlin_class(), predicate);
        Exception::job_cancellation(self.address(), words, cause.cloned())
    }
}

/// What a parent in this phase and with this cause cancels a child with (`CAN-2`).
pub(super) fn cancellation_for_child(
    parent: &Job,
    phase: Phase,
    cause: Option<&Exception>,
) -> Exception {
    let predicate = match (phase, cause) {
        (_, Some(cause)) if cause.is_cancellation() => return cause.clone(),
        (Phase::Cancelling, _) => "is Cancelling",
        (Phase::Cancelled, _) => "is Cancelled",
        (Phase::Completed, _) => "is Completed",
        _ => "is Completing",
    };
    Exception::job_cancellation(parent.address(), ("Parent job", predicate), cause.cloned())
}

/// Whether a job of this kind offers this exception to its parent (`CAN-3`, `EXC-4`).
pub(super) fn climbs(kind: JobKind, exception: &Exception) -> bool {
    !exception.is_cancellation() && !kind.is_scoped()
}

/// A cause node that is made at most once for all attempts, and freed unless one of them lists it.
struct SpareCause(Option<NonNull<Node>>);

impl SpareCause {
    fn holding(&mut self, exception: &Exception) -> NonNull<Node> {
        // SAFETY: the vtable is this block type's.
        let allocate = || unsafe { Block::allocate(&CAUSE, Owners::List, (), exception.clone()) };
        *self.0.get_or_insert_with(allocate)
    }
}

impl Drop for SpareCause {
    fn drop(&mut self) {
        if let Some(node) = self.0 {
            // SAFETY: it was never pushed.
            unsafe { Node::discard(node) }
        }
    }
}
