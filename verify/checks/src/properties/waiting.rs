//! How a wait ends.

use std::time::Duration;

use jobtree::Phase;
use jobtree_spec::Law;
use jobtree_spec::scenario::Action;

use super::Property;
use super::trace::{Call, Trace, given};

pub const PROPERTIES: &[Property<Trace>] = &[
    Property {
        law: Law::Can1,
        premise: "a coroutine is cancelled in a wait",
        conclusion: "the wait ends before the clock moves",
        instances: |trace| {
            trace.each_call(|call, caller| {
                given(call.action.suspends() && !matches!(call.action, Action::Scope { .. }))?;
                let cancelled = caller.first_cancelled()?.since;
                given(
                    call.made < cancelled && call.returned_at().is_none_or(|at| cancelled <= at),
                )?;
                Some(ends_by(trace, call, trace.times[cancelled]))
            })
        },
    },
    Property {
        law: Law::Can2,
        premise: "a wait for no result throws",
        conclusion: "it throws the caller's first cause, or a cancellation caused by that failure",
        instances: |trace| {
            trace.each_call(|call, caller| {
                given(checks_for_cancellation(&call.action))?;
                let thrown = call.thrown()?;
                let cause = caller.exception(call.returned_at()?);
                Some(
                    thrown.is_cancellation()
                        && cause.is_some_and(|cause| {
                            Some(cause)
                                == if cause.is_cancellation() {
                                    Some(thrown)
                                } else {
                                    thrown.cause()
                                }
                        }),
                )
            })
        },
    },
    Property {
        law: Law::Can4,
        premise: "a coroutine is cancelled while it is queued after `yield`, `join` or `await`",
        conclusion: "the call throws",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let cancelled = caller.first_cancelled()?.since;
                let queued = match call.action {
                    Action::Yield => call.made,
                    Action::Join { job } | Action::Await { job } => {
                        // A lazy target may finish inside the call, which then never waits.
                        given(trace.job(job).phase(call.made)? != Phase::New)?;
                        trace.job(job).finished().filter(|state| state.since > call.made)?.since
                    }
                    _ => return None,
                };
                given(!caller.declared.unconfined && queued < cancelled)?;
                (cancelled <= call.returned_at()?).then(|| call.thrown().is_some())
            })
        },
    },
    Property {
        law: Law::Can5,
        premise: "a coroutine is cancelled after the deferred that it awaits ended exceptionally",
        conclusion: "`await` throws the deferred's exception",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let Action::Await { job } = call.action else { return None };
                let (end, cancelled) =
                    (trace.job(job).finished()?, caller.first_cancelled()?.since);
                given(call.made < end.since && end.since < cancelled)?;
                given(cancelled <= call.returned_at()?)?;
                Some(call.thrown() == Some(end.exception.as_ref()?))
            })
        },
    },
    Property {
        law: Law::Can6,
        premise: "a cancelled coroutine begins a wait for no result",
        conclusion: "it throws",
        instances: |trace| {
            trace.each_call(|call, caller| {
                given(checks_for_cancellation(&call.action) && caller.is_cancelled(call.made))?;
                Some(call.thrown().is_some())
            })
        },
    },
    Property {
        law: Law::Can6,
        premise: "a cancelled coroutine calls `delay(0)`, or awaits a final deferred",
        conclusion: "it gets what an active one would",
        instances: |trace| {
            trace.each_call(|call, caller| {
                given(caller.is_cancelled(call.made))?;
                let exception = match call.action {
                    Action::Delay { millis: 0 } => None,
                    Action::Await { job } if trace.job(job).is_final(call.made) => {
                        trace.job(job).exception(call.made)
                    }
                    _ => return None,
                };
                Some(call.returned_at() == Some(call.made + 1) && call.thrown() == exception)
            })
        },
    },
    Property {
        law: Law::Can11,
        premise: "an input of `awaitAll` ends exceptionally",
        conclusion: "it throws before the clock moves, and in an active caller an input's exception",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let Action::AwaitAll { jobs } = &call.action else { return None };
                let ends = || jobs.iter().filter_map(|job| trace.job(*job).finished());
                let first =
                    ends().filter(|end| end.exception.is_some()).map(|end| end.since).min()?;
                let is_right = call.returned_at().is_none_or(|at| {
                    let Some(thrown) = call.thrown() else { return false };
                    caller.is_cancelled(at)
                        || ends().any(|end| end.exception.as_ref() == Some(thrown))
                });
                Some(is_right && ends_by(trace, call, trace.times[first.max(call.made)]))
            })
        },
    },
    Property {
        law: Law::Can12,
        premise: "a cancelled coroutine awaits a deferred that is Cancelling",
        conclusion: "it throws that deferred's first cause",
        instances: |trace| {
            trace.each_call(|call, caller| {
                let Action::Await { job } = call.action else { return None };
                let target = trace.job(job).at(call.made)?;
                given(caller.is_cancelled(call.made) && target.phase == Phase::Cancelling)?;
                Some(call.thrown() == target.exception.as_ref())
            })
        },
    },
    Property {
        law: Law::Disp2,
        premise: "`delay` returns",
        conclusion: "just its time has passed",
        instances: |trace| {
            trace.each_call(|call, _| {
                let Action::Delay { millis } = call.action else { return None };
                call.answer()?;
                let waited = trace.times[call.returned_at()?] - trace.times[call.made];
                Some(waited.as_millis() == millis.into())
            })
        },
    },
];

/// Whether it waits, and can throw nothing but its caller's cancellation.
fn checks_for_cancellation(action: &Action) -> bool {
    match action {
        Action::JoinAll { jobs } => !jobs.is_empty(),
        Action::Delay { millis } => *millis > 0,
        Action::Yield
        | Action::AwaitCancellation
        | Action::Join { .. }
        | Action::CancelAndJoin { .. } => true,
        _ => false,
    }
}

/// Whether the call returns by this time, or the end of the program has cut it off by then.
fn ends_by(trace: &Trace, call: &Call, time: Duration) -> bool {
    trace.times[call.returned_at().unwrap_or(trace.times.len() - 1)] <= time
}
