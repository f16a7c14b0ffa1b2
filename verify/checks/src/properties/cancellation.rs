//! Where a cancellation goes, and where it does not.

use jobtree::{Exception, Phase};
use jobtree_spec::Law;
use jobtree_spec::scenario::{Action, Parent, ScopeKind};

use super::Property;
use super::trace::{Call, JobTrace, Kind, Moment, Trace, given};

pub const PROPERTIES: &[Property<Trace>] = &[
    Property {
        law: Law::Can1,
        premise: "`cancel` gives a job with children its first cause",
        conclusion: "every descendant is cancelled or final when it returns",
        instances: |trace| {
            trace.each_call(|call, _| {
                let Action::Cancel { job, .. } = call.action else { return None };
                let job = trace.job(job);
                given(!job.is_cancelled(call.made) && trace.has_open_child(job, call.made))?;
                Some(is_cancelled_throughout(trace, job, call.made, call.returned_at()?))
            })
        },
    },
    Property {
        law: Law::Can1,
        premise: "a job's parent is cancelled and no call is in progress",
        conclusion: "the job is cancelled or final",
        instances: |trace| {
            trace.each_job(|child| {
                let cancelled = trace.parent(child)?.first_cancelled()?.since;
                let at = trace.quiescent_from(cancelled.max(child.states[0].since)).next()?;
                Some(child.is_cancelled(at) || child.is_final(at))
            })
        },
    },
    Property {
        law: Law::Can3,
        premise: "a child ends with a cancellation",
        conclusion: "its parent is cancelled only for a reason of its own",
        instances: |trace| {
            trace.each_job(|child| {
                given(child.finished()?.exception.as_ref()?.is_cancellation())?;
                Some(has_own_reason(trace, trace.parent(child)?))
            })
        },
    },
    Property {
        law: Law::Can6,
        premise: "a coroutine is cancelled while it waits for a job",
        conclusion: "that job is cancelled only for a reason of its own",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let (Action::Join { job } | Action::Await { job }) = call.action else {
                    return None;
                };
                given(!caller.is_cancelled(call.made) && caller.is_cancelled(call.returned_at()?))?;
                Some(has_own_reason(trace, trace.job(job)))
            })
        },
    },
    Property {
        law: Law::Can7,
        premise: "a scope is opened under a cancelled job",
        conclusion: "it gives no value, and only `withContext` skips its block",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let Action::Scope { kind, .. } = call.action else { return None };
                let (parent, runs) = match kind {
                    ScopeKind::WithContext(added) => match added.parent {
                        None => (caller, false),
                        Some(Parent::Job(parent)) => (trace.job(parent), false),
                        Some(Parent::NonCancellable) => return None,
                    },
                    ScopeKind::WithTimeout(0) | ScopeKind::WithTimeoutOrNull(0) => return None,
                    _ => (caller, true),
                };
                given(parent.is_cancelled(call.made))?;
                Some(call.answer() != Some(true) && trace.jobs.contains_key(&call.id) == runs)
            })
        },
    },
    Property {
        law: Law::Can8,
        premise: "the caller of `withContext(NonCancellable)` is cancelled before it returns",
        conclusion: "the block runs, and is cancelled only for a reason of its own",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let added = call.action.context()?;
                given(added.parent == Some(Parent::NonCancellable))?;
                given(caller.is_cancelled(call.returned_at()?))?;
                Some(trace.jobs.get(&call.id).is_some_and(|scope| has_own_reason(trace, scope)))
            })
        },
    },
    Property {
        law: Law::Can9,
        premise: "a timeout scope has begun",
        conclusion: "its timer cancels it when its time is up, and not before",
        instances: |trace| {
            trace.each_job(|scope| {
                let deadline = trace.deadline(scope)?;
                let overdue = trace.times.iter().position(|time| *time > deadline);
                let is_stopped = |at| scope.is_cancelled(at) || scope.is_final(at);
                Some(overdue.is_none_or(is_stopped) && has_own_reason(trace, scope))
            })
        },
    },
    Property {
        law: Law::Can10,
        premise: "`withTimeoutOrNull` ends with a timeout before its own time is up",
        conclusion: "it throws",
        instances: |trace| {
            trace.each_call(|call, _| {
                let (scope, _) = timed_out(trace, call)?;
                given(trace.times[call.returned_at()?] < trace.deadline(scope)?)?;
                Some(call.thrown().is_some())
            })
        },
    },
    Property {
        law: Law::Can10,
        premise: "`withTimeoutOrNull` ends with a timeout that nothing else can have given it",
        conclusion: "it returns null to an active caller",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let (scope, timeout) = timed_out(trace, call)?;
                // A later timeout may take the place of the first (EXC-1), so the first must be seen.
                let first = scope.first_cancelled().filter(|state| !state.is_final())?;
                given(first.exception.as_ref() == Some(timeout))?;
                given(!was_told_to_stop(trace, scope, first.since))?;
                (!caller.is_cancelled(call.returned_at()?)).then(|| call.answer() == Some(false))
            })
        },
    },
    Property {
        law: Law::Can13,
        premise: "the body of a cancelled scope or awaited deferred returns a value",
        conclusion: "nobody gets that value",
        instances: |trace| {
            trace.each_call(|call, _| {
                let job = match call.action {
                    Action::Await { job } => trace.job(job),
                    Action::Scope { .. } => trace.jobs.get(&call.id)?,
                    _ => return None,
                };
                let (ended, thrown) = job.ended.as_ref()?;
                given(thrown.is_none() && job.is_cancelled(*ended) && call.returned.is_some())?;
                Some(call.answer() != Some(true))
            })
        },
    },
];

/// Whether the job and all its descendants are cancelled or final at `after`. A job that was
/// cancelled `before` is exempt with its subtree, as that earlier cancel may still be under way.
fn is_cancelled_throughout(trace: &Trace, job: &JobTrace, before: Moment, after: Moment) -> bool {
    job.at(after).is_none()
        || job.is_cancelled(before)
        || job.is_final(after)
        || job.is_cancelled(after)
            && trace.children(job).all(|child| is_cancelled_throughout(trace, child, before, after))
}

/// Whether the job is never cancelled, or is cancelled by a failure, by its own timer, or as
/// [`was_told_to_stop`] describes.
fn has_own_reason(trace: &Trace, job: &JobTrace) -> bool {
    job.first_cancelled().is_none_or(|state| {
        state.failure().is_some()
            || trace.deadline(job).is_some_and(|deadline| trace.times[state.since] >= deadline)
            || was_told_to_stop(trace, job, state.since)
    })
}

/// Whether by this moment a call, its own body or its parent can have cancelled the job.
fn was_told_to_stop(trace: &Trace, job: &JobTrace, at: Moment) -> bool {
    let aims_at_it = |call: &Call| match call.action {
        Action::Cancel { job: target, .. } | Action::CancelAndJoin { job: target } => {
            target == job.declared.id
        }
        Action::CancelChildren { job: parent } => Some(parent) == job.declared.wanted_parent,
        _ => false,
    };
    let parent = job.declared.wanted_parent.map(|parent| trace.job(parent));
    trace.calls.values().any(|call| call.made < at && aims_at_it(call))
        || job.ended.as_ref().is_some_and(|(ended, thrown)| *ended < at && thrown.is_some())
        || parent.is_some_and(|parent| parent.is_cancelled(at))
        || job.parent.is_none() && parent.and_then(|it| it.phase(at)) == Some(Phase::Completed)
}

/// The scope and final exception of a `withTimeoutOrNull` that ended with any timeout.
fn timed_out<'a>(trace: &'a Trace, call: &Call) -> Option<(&'a JobTrace, &'a Exception)> {
    let scope = trace.jobs.get(&call.id)?;
    given(matches!(scope.declared.kind, Kind::Scope(ScopeKind::WithTimeoutOrNull(_))))?;
    Some((scope, scope.finished()?.exception.as_ref().filter(|it| it.is_timeout())?))
}
