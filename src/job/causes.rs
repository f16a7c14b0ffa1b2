//! Why a job stops: recording causes, choosing the final one, and wording it for others.
//!
//! A cause is a node of the job's list, so recording one and checking that the job is not sealed
//! are one exchange. Only a cancellation that comes first to a job with no list goes in a cell instead.

use std::borrow::Cow;

use super::list::{Cause, Unlisted};
use super::state::{Phase, Stage, State};
use super::{Job, JobKind, Onset};
use crate::exception::{Exception, ExceptionKind, SeenSet, Site};
use crate::semantics::Safeguard;

/// The two operations that can record a cause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Cancel,
    EndBody,
}

/// What a successful [`Job::stop`] changed, and so what the caller now owes.
#[must_use]
pub(super) struct Stopped<'j> {
    /// The caller must walk the nodes older than this one, and offer the cause to the parent.
    pub(super) first_cause: Option<Cause<'j>>,
    /// The caller must finish the job.
    pub(super) ended: bool,
    /// The caller must discard the body.
    pub(super) was_new: bool,
}

impl<'j> State<'j> {
    /// The causes that have nodes, oldest first.
    pub(super) fn listed_causes(self) -> Vec<Cause<'j>> {
        let Some(list) = self.list.filter(|_| !self.lists_nothing()) else { return Vec::new() };
        let mut causes: Vec<_> = list.read().snapshot().1.filter_map(|met| met.cause()).collect();
        causes.reverse();
        causes
    }
}

impl Job {
    /// Cancels the job or ends its body, in one exchange. `None` if it is too late for that.
    pub(super) fn stop(&self, how: Stop, exception: Option<&Exception>) -> Option<Stopped<'_>> {
        // MUTANT: r4-second-failure-dropped
        let too_late = if how == Stop::EndBody { Stage::Ended } else { Stage::Sealed };
        let (mut seen, mut spare) = (self.state(), None::<Unlisted<'_>>);
        while seen.stage() < too_late {
            let was_new = seen.stage() == Stage::New;
            let ends = how == Stop::EndBody || was_new || self.kind().is_bodiless();
            let stage = if ends { Stage::Ended } else { seen.stage() };
            // MUTANT: r4-second-failure-dropped
            let attempt = match (exception.filter(|it| matters(it, seen.has_cause())), seen.list) {
                (None, _) if stage == seen.stage() => Ok(None),
                (None, _) => self.advance(seen, stage).map(|()| None),
                (Some(_), None) => Err(self.list().1),
                (Some(exception), Some(list)) => {
                    let node = spare.take().unwrap_or_else(|| list.new_cause(exception.clone()));
                    node.record(seen, stage).map(Some).map_err(|(node, current)| {
                        spare = Some(node);
                        current
                    })
                }
            };
            match attempt {
                Ok(cause) => {
                    let first_cause = cause.filter(|_| !seen.has_cause());
                    return Some(Stopped { first_cause, ended: stage != seen.stage(), was_new });
                }
                Err(current) => seen = current,
            }
        }
        None
    }

    /// Cancels a running body that has no cause and no list, which leaves only its lone wait to tell.
    /// For any other job it does nothing, and returns false.
    #[inline]
    pub(super) fn cancel_leaf(&self, cause: &Exception) -> bool {
        let is_fit = |seen: State<'_>| seen.list.is_none() && seen.phase() == Phase::Active;
        if self.kind().is_bodiless()
            || !cause.is_cancellation()
            || self.is_timed() && !is_fit(self.state())
        {
            return false;
        }
        // It goes up before the cause can be seen, and stays until the wait has been told (`RUST-12`).
        let _shield = self.is_timed().then(|| self.shield());
        let is_cancelled = self.put_cancellation(cause);
        if is_cancelled {
            // MUTANT: leaf-never-woken
            self.tell_lone_wait(Phase::Cancelling, Some(cause));
        }
        is_cancelled
    }

    /// Whether a body that ends with `exception` adds nothing to the causes, provided that there is one.
    #[inline]
    pub(super) fn adds_no_cause(&self, exception: &Exception) -> bool {
        !matters(exception, true) || exception.is_cancellation() && self.cause() == Some(exception)
    }

    /// The causes in `state`, oldest first, each with its node if it has one.
    fn causes<'j>(&'j self, state: State<'j>) -> Vec<(Option<Cause<'j>>, &'j Exception)> {
        let listed = state.listed_causes().into_iter().map(|it| (Some(it), it.exception()));
        // MUTANT: inherited-cause-forgotten
        let in_cell = self.cancellation_in_cell(state);
        in_cell.map(|it| (None, it)).into_iter().chain(listed).collect()
    }

    /// `state` has a cause.
    #[inline]
    fn first_cause<'j>(&'j self, state: State<'j>) -> &'j Exception {
        (state.first_listed_cause().map(Cause::exception))
            .or_else(|| self.cancellation_in_cell(state))
            .unwrap_or_else(|| self.causes(state)[0].1)
    }

    /// The first cause, or once `state` is final, the final exception.
    #[inline]
    pub(super) fn cause_in<'j>(&'j self, state: State<'j>) -> Option<&'j Exception> {
        match state.phase() {
            Phase::Cancelling => Some(self.first_cause(state)),
            Phase::Cancelled => Some(self.settled_cause(state)),
            _ => None,
        }
    }

    /// As [`Self::exception`], for the library's own use: it does not count as a delivery.
    #[inline]
    pub(crate) fn cause(&self) -> Option<&Exception> {
        self.cause_in(self.state())
    }

    /// The final exception. `state` has a cause, and was read after the causes were settled.
    #[inline]
    pub(super) fn settled_cause<'j>(&'j self, state: State<'j>) -> &'j Exception {
        state.final_listed_cause().map_or_else(|| self.first_cause(state), Cause::exception)
    }

    /// The failures among its causes so far, oldest first.
    pub(crate) fn failures(&self) -> Vec<Exception> {
        let state = self.state();
        let causes = if state.has_cause() { state.listed_causes() } else { Vec::new() };
        causes
            .into_iter()
            .map(Cause::exception)
            .filter(|it| !it.is_cancellation())
            .cloned()
            .collect()
    }

    /// Chooses the final exception (`EXC-1`), and has it suppress the other failures (`EXC-2`).
    /// The caller has just sealed the job, in a state with a cause.
    pub(super) fn settle_causes<'j>(&'j self, sealed: State<'j>) -> &'j Exception {
        if let Some(only) = sealed.only_listed_cause() {
            return only.exception();
        }
        let all = self.causes(sealed);
        let (causes, first) = (|| all.iter().copied(), all[0]);
        let failures = || causes().filter(|(_, cause)| !cause.is_cancellation());
        let later_timeout = || {
            causes()
                .find(|(_, cause)| first.1.is_timeout() && cause.is_timeout() && *cause != first.1)
        };
        // MUTANT: first-cause-always-wins
        let (mut node, mut winner) = failures().next().or_else(later_timeout).unwrap_or(first);

        let mut accounted_for = SeenSet::default();
        if self.has(Safeguard::PreferWrappers) {
            // A body that awaits a failed child, and adds context, ends with a better form of that failure.
            for (later_node, later) in failures().skip(1) {
                if later.wraps(winner) {
                    accounted_for.insert(winner);
                    (node, winner) = (later_node, later);
                }
            }
        }
        for (_, failure) in failures().filter(|(_, failure)| *failure != winner) {
            // A cached failure can lose to the same winner in job after job.
            let is_listed = || self.has(Safeguard::SuppressOnce) && winner.suppresses(failure);
            // MUTANT: r4-failure-suppressed-twice
            if accounted_for.insert(failure) && !is_listed() {
                // MUTANT: suppressed-exception-lost
                winner.add_suppressed(failure.clone());
            }
        }
        node.into_iter().for_each(Cause::make_final);
        winner
    }

    pub(super) fn kotlin_class(&self) -> &'static str {
        self.kind().kotlin_class(self.onset() == Onset::Lazy)
    }

    /// What messages call this job.
    pub(crate) fn noun(&self) -> &'static str {
        if self.has(Safeguard::RustWords) { self.kind().rust_name() } else { self.kotlin_class() }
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

    /// What `cancel` would use now, for a model of Kotlin's `produce`.
    #[doc(hidden)]
    pub fn cancellation_by_default(&self) -> Exception {
        self.default_cancellation(None, None)
    }

    /// What `cancel` uses when it is given no cause.
    pub(super) fn default_cancellation(
        &self,
        cause: Option<Exception>,
        site: Option<Site>,
    ) -> Exception {
        let subject = if self.kind().is_bodiless() { "Job" } else { self.noun() };
        Exception::job_cancellation(self.address(), (subject, "was cancelled"), cause, site)
    }

    /// What a suspension throws that the first cause has woken, if there is one.
    #[inline]
    pub(crate) fn cancellation_for_waiter(&self) -> Option<Exception> {
        if let Some(cancellation) = self.leaf_cancellation() {
            return Some(cancellation.share());
        }
        let state = self.state();
        let thrown = || self.cancellation_from(Phase::Cancelling, Some(self.first_cause(state)));
        state.has_cause().then(thrown)
    }

    /// What this job's own suspensions throw, given its phase and cause (`CAN-2`).
    pub(crate) fn cancellation_from(&self, phase: Phase, cause: Option<&Exception>) -> Exception {
        let predicate = match (phase, cause) {
            (_, Some(cause)) if cause.is_cancellation() => return cause.share(),
            (Phase::Cancelled, _) => {
                return self.default_cancellation(cause.cloned(), self.location());
            }
            (Phase::Cancelling, _) => "is cancelling",
            (Phase::New, _) => {
                let message = format!("Job is still new or active: {}{{New}}", self.noun());
                return Exception::from_parts(ExceptionKind::NotStarted, message, None);
            }
            _ => "has completed normally",
        };
        let words = (self.noun(), predicate);
        Exception::job_cancellation(self.address(), words, cause.cloned(), self.location())
    }
}

/// A plain cancellation that is not first can never win or be suppressed (`EXC-1`, `EXC-2`).
#[inline]
fn matters(exception: &Exception, has_cause: bool) -> bool {
    !has_cause || exception.kind() != ExceptionKind::Cancellation
}

/// What a parent in this phase and with this cause cancels a child with (`CAN-2`).
#[inline]
pub(super) fn cancellation_for_child<'a>(
    parent: &Job,
    phase: Phase,
    cause: Option<&'a Exception>,
) -> Cow<'a, Exception> {
    let predicate = match (phase, cause) {
        (_, Some(cause)) if cause.is_cancellation() => return Cow::Borrowed(cause),
        (Phase::Cancelling, _) => "is Cancelling",
        (Phase::Cancelled, _) => "is Cancelled",
        (Phase::Completed, _) => "is Completed",
        _ => "is Completing",
    };
    let words = ("Parent job", predicate);
    Cow::Owned(Exception::job_cancellation(parent.address(), words, cause.cloned(), None))
}

/// Whether a job of this kind offers this exception to its parent (`CAN-3`, `EXC-4`).
pub(super) fn climbs(kind: JobKind, exception: &Exception) -> bool {
    // MUTANT: scope-failure-climbs
    !exception.is_cancellation() && !kind.is_scoped()
}
