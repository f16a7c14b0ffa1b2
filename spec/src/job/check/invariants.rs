//! What must hold of every step, of every state at rest, and once every job has been ended.
//!
//! The invariants are stated apart from the rules, in terms of what steps were seen to do.

use super::Broken;
use crate::Law;
use crate::job::{
    Effect, Exception, HandlerId, Job, JobId, Kind, Node, Op, Phase, Source, Step, Tree, Trigger,
};

macro_rules! require {
    ($law:ident, $holds:expr, $($otherwise:tt)+) => {
        if !$holds {
            return Err(Broken::new(Law::$law, format!($($otherwise)+)));
        }
    };
}

/// What the invariants need to remember of earlier steps. Each list is sorted, so that schedules which
/// did the same in another order have equal ledgers.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Ledger {
    /// Handlers that have been registered, and have neither fired nor been disposed in time.
    owed: Vec<(JobId, HandlerId, Trigger)>,
    /// Failures that some job has taken as a cause.
    taken: Vec<Exception>,
    /// Jobs that have reported, rethrown, held or knowingly dropped their final exception.
    delivered: Vec<JobId>,
    /// Under Rust's semantics, what has been reported. Nothing else counts as a delivery, as the
    /// search never reads an exception.
    reported: Vec<Exception>,
    /// The jobs that have reported their final exception.
    reporters: Vec<JobId>,
    /// A job without a body has thrown at its caller, which abandons pending work (`JOB-8`).
    unwound: bool,
}

fn insert<T: Ord>(sorted: &mut Vec<T>, item: T) -> bool {
    sorted.binary_search(&item).map_err(|index| sorted.insert(index, item)).is_err()
}

fn ancestors(tree: &Tree, job: JobId) -> impl Iterator<Item = &Job> {
    std::iter::successors(tree[job].parent, |&above| tree[above].parent).map(|above| &tree[above])
}

impl Ledger {
    /// Notes a call that is about to take its first step.
    pub fn begin(&mut self, tree: &Tree, op: Op) {
        match op {
            Op::Register(job, handler, trigger) => {
                insert(&mut self.owed, (job, handler, trigger));
            }
            Op::Dispose(job, handler) if !tree[job].phase.is_final() => {
                self.owed.retain(|owed| (owed.0, owed.1) != (job, handler));
            }
            Op::End(_, Some(failure)) if failure.is_failure() && tree.has_safeguards() => {
                insert(&mut self.taken, failure);
            }
            _ => {}
        }
    }

    pub fn after_step(&mut self, before: &Tree, step: Step, tree: &Tree) -> Result<(), Broken> {
        for (id, job) in tree.jobs() {
            match before.get(id) {
                Some(was) if std::ptr::eq(was, job) => {}
                Some(was) => {
                    phases_move_forward(id, was, job)?;
                    if job.sealed && !was.sealed {
                        the_first_failure_wins(tree, id)?;
                        the_handlers_of_children_have_run(tree, id)?;
                    }
                    if job.phase.is_final() && !was.phase.is_final() {
                        a_failure_has_reached_the_parent(tree, id)?;
                    }
                }
                None => {}
            }
            let orphaned =
                job.parent.is_some_and(|parent| tree[parent].sealed) && !job.phase.is_final();
            require!(Job3, !orphaned, "{id} is unfinished, and its parent no longer waits");
        }
        self.unwound |= step.law == Law::Job8 && step.effect.is_none();
        require!(
            Rust14,
            !(self.unwound && tree.has_safeguards()),
            "a handler's throw abandons work"
        );
        step.effect.map_or(Ok(()), |effect| self.effect_is_due(before, tree, step, effect))
    }

    fn effect_is_due(
        &mut self,
        before: &Tree,
        tree: &Tree,
        step: Step,
        effect: Effect,
    ) -> Result<(), Broken> {
        let (id, job) = (step.job, &tree[step.job]);
        match effect {
            Effect::StartBody => {
                require!(Job2, before[id].phase == Phase::New, "{id} starts twice or late")
            }
            Effect::Fire(handler, given) => self.a_handler_fires_once(id, job, handler, given)?,
            Effect::Cancelled(cause, source) | Effect::Recorded(cause, source) => {
                only_failures_climb(tree, id, cause, source)?;
                if cause.is_failure() {
                    insert(&mut self.taken, cause);
                }
            }
            Effect::Refused(parent) => {
                require!(Job4, tree[parent].ended, "{parent} refuses a child while its body runs");
            }
            Effect::Report(_) if matches!(step.law, Law::Job8 | Law::Rust14) => {}
            Effect::Report(failure) if tree.has_safeguards() => {
                insert(&mut self.reported, failure);
                // A failure that came too late for the job leaves no trace in it.
                if job.kind == Kind::Launch && step.law == Law::Exc6 || before[id] != *job {
                    require!(Rust10, insert(&mut self.reporters, id), "{id} reports twice");
                    require!(
                        Rust10,
                        !is_accepted(tree, id),
                        "{id} reports what its parent accepts"
                    );
                }
            }
            Effect::Held(_) if tree.has_safeguards() => {}
            Effect::Dropped(failure) if tree.has_safeguards() => {
                require!(Rust10, false, "{id} drops {failure}")
            }
            Effect::Dropped(_) if step.law == Law::Job9 => {}
            Effect::Report(_)
            | Effect::ResumeCaller { .. }
            | Effect::Held(_)
            | Effect::Dropped(_) => {
                require!(Exc4, insert(&mut self.delivered, id), "{id} delivers its result twice");
                delivery_suits_the_kind(tree, id, effect)?;
            }
            Effect::Waits(_) | Effect::Ignored(..) => {}
        }
        Ok(())
    }

    fn a_handler_fires_once(
        &mut self,
        id: JobId,
        job: &Job,
        handler: HandlerId,
        given: Option<Exception>,
    ) -> Result<(), Broken> {
        let index = self.owed.iter().position(|owed| (owed.0, owed.1) == (id, handler));
        let Some((.., trigger)) = index.map(|index| self.owed.remove(index)) else {
            return Err(Broken::new(
                Law::Job6,
                format!("{id}'s {handler} fires twice, or though disposed"),
            ));
        };
        let on_final = job.phase.is_final() && given == job.final_exception();
        let on_cause =
            trigger == Trigger::Cancelling && given.is_some() && given == job.first_cause();
        require!(
            Job6,
            on_final || on_cause,
            "{id}'s {handler} fires early, or with the wrong exception"
        );
        Ok(())
    }

    /// Checks that no cancellation, handler or finish is left undone once no call is under way.
    pub fn at_rest(&self, tree: &Tree) -> Result<(), Broken> {
        for &(id, handler, _) in &self.owed {
            require!(Job6, !tree[id].phase.is_final(), "{id} is final, and {handler} never fired");
        }
        for (id, job) in tree.jobs() {
            let suspended =
                self.owed.iter().any(|owed| owed.0 == id && owed.2 == Trigger::Cancelling);
            require!(
                Can1,
                !(suspended && job.phase.is_cancelled()),
                "a suspension of {id} was not told"
            );
            let spared = !job.phase.is_cancelled() && !job.phase.is_final();
            let under_cancelled = ancestors(tree, id).any(|above| above.phase.is_cancelled());
            require!(Can1, !(spared && under_cancelled), "{id} missed its ancestor's cancellation");
            let stale = job.children().any(|child| tree[child].phase.is_final());
            require!(Job7, !stale, "{id} still lists a final child");
            let idle = job.ended && !job.phase.is_final() && job.children().next().is_none();
            require!(Job3, !idle || self.unwound, "{id} has nothing to wait for, and is not final");
        }
        Ok(())
    }

    /// Checks that every job is final and no failure has vanished, once every body has ended.
    pub fn at_end(&self, tree: &Tree) -> Result<(), Broken> {
        if self.unwound {
            return Ok(());
        }
        for (id, job) in tree.jobs() {
            require!(Job3, job.phase.is_final(), "every body has ended, and {id} is not final");
            require!(
                Disp3,
                !job.kind.is_scoped() || self.delivered.contains(&id),
                "{id} never returns"
            );
        }
        let mut shown: Vec<_> = if tree.has_safeguards() {
            self.reported.clone()
        } else {
            self.delivered.iter().flat_map(|&job| tree[job].final_exception()).collect()
        };
        let mut next = 0;
        while let Some(&exception) = shown.get(next) {
            let more: Vec<_> =
                tree.suppressed_by(exception).iter().filter(|e| !shown.contains(e)).collect();
            shown.extend(more);
            next += 1;
        }
        for failure in &self.taken {
            let is_shown = shown.contains(failure);
            require!(Rust10, is_shown || !tree.has_safeguards(), "{failure} is never reported");
            require!(Exc4, is_shown, "{failure} has vanished");
        }
        Ok(())
    }
}

fn phases_move_forward(id: JobId, was: &Job, job: &Job) -> Result<(), Broken> {
    let forward = was.phase <= job.phase && was.ended <= job.ended && was.sealed <= job.sealed;
    require!(Job1, forward && job.causes.starts_with(&was.causes), "{id} moves backwards");
    require!(
        Job1,
        !was.sealed || was.causes == job.causes,
        "{id}'s result changes once it is sealed"
    );
    require!(Job1, !was.phase.is_final() || was.phase == job.phase, "{id} leaves a final phase");
    require!(
        Job1,
        job.phase.is_cancelled() != job.causes.is_empty(),
        "{id}'s flags belie its causes"
    );
    require!(
        Job3,
        job.phase.is_final() <= job.sealed && job.sealed <= job.ended,
        "{id} outruns its body"
    );
    Ok(())
}

fn the_first_failure_wins(tree: &Tree, id: JobId) -> Result<(), Broken> {
    let mut failures = tree[id].causes.iter().copied().filter(|cause| cause.is_failure());
    let Some(first) = failures.next() else { return Ok(()) };
    require!(Exc1, tree[id].final_exception() == Some(first), "{id} does not end with {first}");
    for later in failures {
        require!(Exc2, later != first, "{id} records {first} twice");
        require!(
            Exc2,
            tree.suppressed_by(first).contains(&later),
            "{first} does not suppress {later}"
        );
    }
    Ok(())
}

fn the_handlers_of_children_have_run(tree: &Tree, id: JobId) -> Result<(), Broken> {
    for (child, job) in tree.jobs().filter(|(_, job)| job.parent == Some(id)) {
        let is_due = job.nodes.iter().any(|node| matches!(node, Node::Handler(..)));
        require!(Rust14, !(is_due && tree.has_safeguards()), "{id} outruns a handler of {child}");
    }
    Ok(())
}

/// Whether a chain of parents carries the job's failure to one that has a caller or a handler.
fn is_accepted(tree: &Tree, id: JobId) -> bool {
    let takes = |above: &&Job| !above.kind.is_bare() || above.kind.is_supervisor();
    let taker = ancestors(tree, id).find(takes);
    !tree[id].kind.is_scoped() && taker.is_some_and(|above| !above.kind.is_supervisor())
}

fn a_failure_has_reached_the_parent(tree: &Tree, id: JobId) -> Result<(), Broken> {
    let job = &tree[id];
    if let (Some(parent), Some(exception)) = (job.parent, job.final_exception()) {
        let climbs =
            exception.is_failure() && !job.kind.is_scoped() && !tree[parent].kind.is_supervisor();
        require!(
            Exc4,
            !climbs || tree[parent].causes.contains(&exception),
            "{parent} never got {exception}"
        );
    }
    Ok(())
}

fn only_failures_climb(
    tree: &Tree,
    id: JobId,
    cause: Exception,
    source: Source,
) -> Result<(), Broken> {
    match source {
        Source::Child(child) => {
            require!(Can3, cause.is_failure(), "{child}'s cancellation cancels its parent");
            require!(Exc5, !tree[id].kind.is_supervisor(), "{child} cancels its supervisor");
            require!(Exc4, !tree[child].kind.is_scoped(), "the scope {child} cancels its parent");
        }
        Source::Parent(parent) => {
            require!(Can2, !cause.is_failure(), "{parent} hands down a failure")
        }
        Source::Caller | Source::Body => {}
    }
    Ok(())
}

fn delivery_suits_the_kind(tree: &Tree, id: JobId, effect: Effect) -> Result<(), Broken> {
    let job = &tree[id];
    let taker_above = ancestors(tree, id).any(|above| !above.kind.is_bare());
    let supervised = job.parent.is_some_and(|parent| tree[parent].kind.is_supervisor());
    match effect {
        Effect::Report(exception) => {
            let timely = job.sealed && !job.phase.is_final();
            require!(
                Exc6,
                job.kind == Kind::Launch && timely && exception.is_failure(),
                "{id} may not report"
            );
            require!(
                Exc4,
                supervised || !taker_above,
                "{id} reports a failure that its parent accepts"
            );
        }
        Effect::Held(_) => {
            let deferred = matches!(job.kind, Kind::Async | Kind::CompletableDeferred);
            require!(
                Exc8,
                deferred || (job.kind.is_bare() && !taker_above),
                "{id} hides a failure"
            );
        }
        Effect::Dropped(_) => {
            require!(Exc8, job.kind.is_bare() && supervised && taker_above, "{id} drops a failure");
        }
        _ => require!(Disp3, job.kind.is_scoped() && job.phase.is_final(), "{id} returns early"),
    }
    Ok(())
}
