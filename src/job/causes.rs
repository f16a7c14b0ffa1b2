//! Why a job stops: recording causes, choosing the final one, and wording it for others.
//!
//! A cause is a node of the job's list, so recording one and checking that the job is not sealed
//! are one CAS. It stays listed, and so readable without a pin, as long as the job lives.
//! Only what a leaf inherits from its parent has a cell in the job instead.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use super::node::{Block, Class, Link, Node, Owners, Vtable};
use super::state::{Phase, Stage, State};
use super::{Job, JobKind};
use crate::exception::{Exception, ExceptionKind, SeenSet, Site};
use crate::semantics::Safeguard;
use crate::sys::UnsafeCell;

/// The head says whether it is the job's first cause, and is written before the push.
type CauseBlock = Block<UnsafeCell<bool>, Exception>;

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
    /// If this was the first cause, its walk must begin by waking the body.
    pub(super) wakes_body: bool,
}

impl Job {
    /// Cancels the job or ends its body, in one CAS. `None` if it is too late for that.
    pub(super) fn stop(&self, how: Stop, exception: Option<&Exception>) -> Option<Stopped> {
        // MUTANT: r4-second-failure-dropped
        let too_late = if how == Stop::EndBody { Stage::Ended } else { Stage::Sealed };
        let mut spare = SpareCause(None);
        let mut seen = self.state();
        while seen.stage() < too_late {
            let was_new = seen.stage() == Stage::New;
            let ends = how == Stop::EndBody || was_new || self.kind().is_bodiless();
            let next = if ends { seen.at(Stage::Ended) } else { seen };
            // MUTANT: r4-second-failure-dropped
            let node = exception.filter(|it| matters(it, seen)).map(|it| spare.holding(it, seen));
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
            let ended = next.stage() != seen.stage();
            return Some(Stopped { first_cause, ended, was_new, wakes_body: seen.wakes_body() });
        }
        None
    }

    /// Cancels a running body that has no cause and lists nothing, which leaves nobody else to tell.
    /// For any other job it does nothing, and gives the cancellation back.
    ///
    /// # Safety
    /// The caller is the parent's one cancelling walk, and so the only writer of the cell.
    #[inline]
    pub(super) unsafe fn cancel_leaf(&self, cancellation: Exception) -> Result<(), Exception> {
        let (record, seen) = (self.record(), self.state());
        if !seen.is_running_leaf() || seen.has_cause() || self.kind().is_bodiless() {
            return Err(cancellation);
        }
        // SAFETY: nobody reads the cell unless the exchange below succeeds, and publishes it.
        record.inherited.with_mut(|cell| unsafe { **cell = Some(cancellation) });
        if record.list.state.replace(seen, seen.with_cause()).is_err() {
            // SAFETY: as above.
            let unused = record.inherited.with_mut(|cell| unsafe { (*cell).take() });
            return Err(unused.expect("we put it there"));
        }
        // ORDERING: Relaxed, as in `stop`.
        record.first_cause.store(self.as_raw().cast().as_ptr(), Relaxed);
        if seen.wakes_body() {
            // MUTANT: leaf-never-woken
            self.role().wake_body(self);
        }
        Ok(())
    }

    /// Takes a job that lists nothing from its running body straight to the final state, which it
    /// returns. `None` for any other job, or if `exception` would have to be recorded.
    #[inline]
    pub(super) fn end_leaf(&self, exception: Option<&Exception>) -> Option<State> {
        let seen = self.state();
        // A cause that it has is an inherited cancellation, so there is none to settle or offer.
        let is_leaf = seen.is_running_leaf() && !exception.is_some_and(|it| matters(it, seen));
        let last = seen.at(Stage::Final);
        (is_leaf && self.list().state.replace(seen, last).is_ok()).then_some(last)
    }

    /// # Safety
    /// `place` is a cause in this job's list, or is none and the first cause is inherited.
    #[inline]
    unsafe fn exception_at(&self, place: Link) -> &Exception {
        // SAFETY: causes live as long as the job, and do not change once they are recorded.
        unsafe {
            match place {
                Some(node) => CauseBlock::payload(node).as_ref(),
                None => self.record().inherited.with(|cell| (*cell).as_ref()).expect("it is set"),
            }
        }
    }

    /// Where the causes are, oldest first. The caller has seen a state with a cause.
    fn causes(&self) -> Vec<Link> {
        let reader = self.list().read();
        // SAFETY: the reader keeps each node allocated.
        let is_cause =
            |node: &NonNull<Node>| matches!(unsafe { node.as_ref() }.class(), Class::Cause);
        let mut places: Vec<Link> = reader.newest_first().filter(is_cause).map(Some).collect();
        // SAFETY: it is a cause, whose head was written before its push.
        let is_first = |node| unsafe { CauseBlock::head(node).with(|is_first| *is_first) };
        // MUTANT: inherited-cause-forgotten
        if !places.last().is_some_and(|oldest| oldest.is_some_and(is_first)) {
            places.push(None);
        }
        places.reverse();
        places
    }

    /// The caller has seen a state with a cause.
    #[inline]
    fn first_cause(&self) -> &Exception {
        // ORDERING: Relaxed. The cause was recorded in the step that gave the state its cause, so
        // reading that state has acquired the exception.
        let place = match NonNull::new(self.record().first_cause.load(Relaxed)) {
            Some(node) => Some(node).filter(|node| node.cast() != self.as_raw()),
            None => self.causes()[0],
        };
        // SAFETY: either way it is the place of one of our causes.
        unsafe { self.exception_at(place) }
    }

    /// The first cause, or once `state` is final, the final exception.
    #[inline]
    pub(super) fn cause_in(&self, state: State) -> Option<&Exception> {
        match state.phase() {
            Phase::Cancelling => Some(self.first_cause()),
            // SAFETY: it was written before the final state that the caller has seen.
            Phase::Cancelled => Some(unsafe { self.settled_cause() }),
            _ => None,
        }
    }

    /// As [`Self::exception`], for the library's own use: it does not count as a delivery.
    #[inline]
    pub(crate) fn cause(&self) -> Option<&Exception> {
        self.cause_in(self.state())
    }

    /// The final exception.
    ///
    /// # Safety
    /// The job has a cause, and the call happens after its causes were settled or it became final.
    #[inline]
    pub(super) unsafe fn settled_cause(&self) -> &Exception {
        // SAFETY: nobody writes it any more.
        match self.record().final_cause.with(|it| unsafe { *it }) {
            None => self.first_cause(),
            // SAFETY: it is one of our causes.
            place => unsafe { self.exception_at(place) },
        }
    }

    /// The failures among its causes so far, oldest first.
    pub(crate) fn failures(&self) -> Vec<Exception> {
        let places = if self.is_cancelled() { self.causes() } else { Vec::new() };
        // SAFETY: they are our causes.
        let causes = places.into_iter().map(|place| unsafe { self.exception_at(place) });
        causes.filter(|cause| !cause.is_cancellation()).cloned().collect()
    }

    /// Chooses the final exception (`EXC-1`), and has it suppress the other failures (`EXC-2`).
    /// Returns the first cause and the final one.
    ///
    /// # Safety
    /// The caller has just sealed the job, and the job has a cause.
    pub(super) unsafe fn settle_causes(&self) -> (&Exception, &Exception) {
        let places = self.causes();
        // SAFETY: they are our causes.
        let causes = || places.iter().map(|&place| (place, unsafe { self.exception_at(place) }));
        let first = causes().next().expect("the state says that a cause is listed");
        let failures = || causes().filter(|(_, cause)| !cause.is_cancellation());
        let later_timeout = || {
            causes()
                .find(|(_, cause)| first.1.is_timeout() && cause.is_timeout() && *cause != first.1)
        };
        // MUTANT: first-cause-always-wins
        let (mut place, mut winner) = failures().next().or_else(later_timeout).unwrap_or(first);

        let mut accounted_for = SeenSet::default();
        if self.has(Safeguard::PreferWrappers) {
            // A body that awaits a failed child, and adds context, ends with a better form of that failure.
            for (later_place, later) in failures().skip(1) {
                if later.wraps(winner) {
                    accounted_for.insert(winner);
                    (place, winner) = (later_place, later);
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
        // SAFETY: nobody reads it before the caller publishes the final state.
        self.record().final_cause.with_mut(|cause| unsafe { *cause = place });
        (first.1, winner)
    }

    pub(super) fn kotlin_class(&self) -> &'static str {
        self.kind().kotlin_class(self.record().lazy)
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
        let thrown = || self.cancellation_from(Phase::Cancelling, Some(self.first_cause()));
        self.is_cancelled().then(thrown)
    }

    /// What this job's own suspensions throw, given its phase and cause (`CAN-2`).
    pub(crate) fn cancellation_from(&self, phase: Phase, cause: Option<&Exception>) -> Exception {
        let predicate = match (phase, cause) {
            (_, Some(cause)) if cause.is_cancellation() => return cause.clone(),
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

/// # Safety
/// `node` is a cause whose payload has not been dropped.
pub(super) unsafe fn exception_in(node: NonNull<Node>) -> Exception {
    // SAFETY: the caller's promise.
    unsafe { CauseBlock::payload(node).as_ref() }.clone()
}

/// A plain cancellation that is not first can never win or be suppressed (`EXC-1`, `EXC-2`).
#[inline]
fn matters(exception: &Exception, seen: State) -> bool {
    !seen.has_cause() || exception.kind() != ExceptionKind::Cancellation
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
    Exception::job_cancellation(parent.address(), ("Parent job", predicate), cause.cloned(), None)
}

/// Whether a job of this kind offers this exception to its parent (`CAN-3`, `EXC-4`).
pub(super) fn climbs(kind: JobKind, exception: &Exception) -> bool {
    // MUTANT: scope-failure-climbs
    !exception.is_cancellation() && !kind.is_scoped()
}

/// A cause node that is made at most once for all attempts, and freed unless one of them lists it.
struct SpareCause(Option<NonNull<Node>>);

impl SpareCause {
    /// The node, ready to be pushed on to `seen`.
    fn holding(&mut self, exception: &Exception, seen: State) -> NonNull<Node> {
        // SAFETY: the vtable is this block type's, and the node is not shared yet.
        unsafe {
            let allocate = || {
                CauseBlock::allocate(&CAUSE, Owners::List, UnsafeCell::new(false), || {
                    exception.clone()
                })
            };
            let node = *self.0.get_or_insert_with(allocate);
            CauseBlock::head(node).with_mut(|is_first| *is_first = !seen.has_cause());
            node
        }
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
