//! Where a failure goes.

use jobtree::{Exception, ExceptionKind};
use jobtree_spec::Law;
use jobtree_spec::scenario::{Handler, JobKind};

use super::Property;
use super::trace::{JobTrace, Kind, Moment, Trace, given};

pub const PROPERTIES: &[Property<Trace>] = &[
    Property {
        law: Law::Exc5,
        premise: "a supervisor's child fails",
        conclusion: "the supervisor does not take that failure",
        instances: |trace| {
            trace.each_job(|child| {
                child.last().failure()?;
                let parent = trace.parent(child).filter(|parent| parent.is_supervisor())?;
                Some(fails_only_as_given(trace, parent))
            })
        },
    },
    Property {
        law: Law::Exc4,
        premise: "a scope fails",
        conclusion: "its parent does not take that failure, unless a body throws it on",
        instances: |trace| {
            trace.each_job(|scope| {
                given(scope.is_scope() && scope.last().failure().is_some())?;
                Some(fails_only_as_given(trace, trace.parent(scope)?))
            })
        },
    },
    Property {
        law: Law::Can2,
        premise: "a job's parent fails",
        conclusion: "the job is not given that failure",
        instances: |trace| {
            trace.each_job(|child| {
                trace.parent(child)?.last().failure()?;
                Some(fails_only_as_given(trace, child))
            })
        },
    },
    Property {
        law: Law::Exc3,
        premise: "a job that has failed still waits, and no call is in progress",
        conclusion: "a parent that takes its failures is cancelled already",
        instances: |trace| {
            trace.each_job(|child| {
                let failed = child.states.iter().find(|state| state.failure().is_some())?.since;
                let at = trace.quiescent_from(failed).next().filter(|&at| child.is_open(at))?;
                Some(failure_taker(trace, child)?.is_cancelled(at))
            })
        },
    },
    Property {
        law: Law::Exc1,
        premise: "a final job was given a failure by its body or a child",
        conclusion: "it ends with one, and no other came before that one",
        instances: |trace| {
            trace.each_job(|job| {
                let (end, all) = (job.finished()?, failures(trace, job));
                let first_by = all.iter().map(|arrival| arrival.before).min()?;
                let won =
                    |it: &Arrival<'_>| Some(it.failure) == end.failure() && it.after < first_by;
                let first_cause = job.first_cancelled().and_then(|state| state.failure());
                Some(all.iter().any(won) && first_cause.is_none_or(|it| Some(it) == end.failure()))
            })
        },
    },
    Property {
        law: Law::Exc2,
        premise: "a final job was given two different failures",
        conclusion: "the winner suppresses each other one, and no cancellation",
        instances: |trace| {
            trace.each_job(|job| {
                let winner = job.finished()?.failure()?;
                let mut losers = failures(trace, job);
                losers.retain(|arrival| arrival.failure != winner);
                given(!losers.is_empty())?;
                let suppressed = winner.suppressed();
                let has_all = losers.iter().all(|loser| suppressed.contains(loser.failure));
                Some(has_all && !suppressed.iter().any(Exception::is_cancellation))
            })
        },
    },
    Property {
        law: Law::Exc4,
        premise: "a job ends with a failure that a parent accepts, or is no `launch`",
        conclusion: "it reports nothing",
        instances: |trace| {
            trace.each_job(|job| {
                given(job.finished()?.failure().is_some() && to_report(trace, job).is_none())?;
                Some(
                    trace
                        .reports
                        .iter()
                        .all(|it| it.route.is_none_or(|by| by.1 != job.declared.id)),
                )
            })
        },
    },
    Property {
        law: Law::Exc6,
        premise: "a `launch` with an exception handler ends with a failure that nobody accepts",
        conclusion: "that handler gets it once, after the children and before the job are final",
        instances: |trace| {
            trace.each_job(|job| {
                let (failure, (handler, _)) = (to_report(trace, job)?, job.declared.handler?);
                let mut own = trace
                    .reports
                    .iter()
                    .filter(|it| it.route.is_some_and(|by| by.1 == job.declared.id));
                let is_right = own.next().is_some_and(|report| {
                    (report.route, &report.exception) == (Some((handler, job.declared.id)), failure)
                        && job.is_open(report.at)
                        && !trace.has_open_child(job, report.at)
                });
                Some(is_right && own.next().is_none())
            })
        },
    },
    Property {
        law: Law::Can3,
        premise: "a job with an exception handler ends with a cancellation",
        conclusion: "no handler gets a cancellation",
        instances: |trace| {
            trace.each_job(|job| {
                given(job.declared.handler.is_some())?;
                let end = job.finished()?.exception.as_ref().filter(|it| it.is_cancellation())?;
                Some(trace.reports.iter().all(|report| report.exception != *end))
            })
        },
    },
    Property {
        law: Law::Exc7,
        premise: "a report meets no handler that returns, or the last resort is called",
        conclusion: "the last resort gets just those failures, wrapped if a handler threw another",
        instances: |trace| {
            let mut got: Vec<_> = trace.reports.iter().filter(|it| it.route.is_none()).collect();
            let mut instances = Vec::new();
            for job in trace.jobs.values() {
                let then = job.declared.handler.map(|(_, then)| then);
                let failure = to_report(trace, job).filter(|_| then != Some(Handler::Return));
                let Some(failure) = failure else { continue };
                let place = got.iter().position(|report| match then {
                    Some(Handler::Throw) => wraps(&report.exception, failure),
                    _ => report.exception == *failure,
                });
                instances
                    .push((Some(job.declared.id), place.map(|place| got.remove(place)).is_some()));
            }
            instances.extend(got.first().map(|_| (None, false)));
            instances
        },
    },
    Property {
        law: Law::Exc8,
        premise: "a scope fails, and its caller is not both cancelled and Unconfined",
        conclusion: "the caller gets that failure",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let scope = trace.jobs.get(&call.id).filter(|job| job.is_scope())?;
                let failure = scope.finished()?.failure()?;
                let is_cancelled = caller.is_cancelled(call.returned_at()?);
                given(!(caller.declared.unconfined && is_cancelled))?;
                Some(call.thrown() == Some(failure))
            })
        },
    },
];

/// A failure that a job must have recorded, later than one moment and earlier than another.
struct Arrival<'a> {
    failure: &'a Exception,
    after: Moment,
    before: Moment,
}

/// The failures that a job was given: by its own body, and by the children that pass theirs up.
fn failures<'a>(trace: &'a Trace, job: &'a JobTrace) -> Vec<Arrival<'a>> {
    let own = job.ended.as_ref().and_then(|(ended, thrown)| {
        let failure = thrown.as_ref().filter(|thrown| !thrown.is_cancellation())?;
        Some(Arrival { failure, after: *ended, before: ended + 1 })
    });
    let passed_up = trace.children(job).filter_map(|child| {
        failure_taker(trace, child)?;
        Some(Arrival {
            failure: child.last().failure()?,
            after: child.first_cancelled()?.since - 1,
            before: child.finished().map_or(Moment::MAX, |state| state.since),
        })
    });
    own.into_iter().chain(passed_up).collect()
}

fn fails_only_as_given(trace: &Trace, job: &JobTrace) -> bool {
    let is_given = |failure| failures(trace, job).iter().any(|it| it.failure == failure);
    job.last().failure().is_none_or(is_given)
}

/// The parent that records this job's failure (`EXC-4`).
fn failure_taker<'a>(trace: &'a Trace, job: &JobTrace) -> Option<&'a JobTrace> {
    trace.parent(job).filter(|parent| !job.is_scope() && !parent.is_supervisor())
}

/// The failure of a final `launch`, if no parent accepts it.
fn to_report<'a>(trace: &Trace, job: &'a JobTrace) -> Option<&'a Exception> {
    let is_bare = |job: &JobTrace| {
        matches!(job.declared.kind, Kind::Bodiless(JobKind::Job | JobKind::SupervisorJob))
    };
    let mut above = std::iter::successors(failure_taker(trace, job), |job| trace.parent(job));
    given(matches!(job.declared.kind, Kind::Launch(_)) && above.all(is_bare))?;
    job.finished()?.failure()
}

fn wraps(wrapper: &Exception, failure: &Exception) -> bool {
    wrapper.kind() == ExceptionKind::ExceptionHandlerFailed
        && wrapper.cause().is_some()
        && wrapper.suppressed() == std::slice::from_ref(failure)
}
