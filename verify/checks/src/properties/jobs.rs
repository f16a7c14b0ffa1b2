//! The laws of a job's life.

use jobtree::Phase::{self, Active, Cancelled, Cancelling, Completed, Completing, New};
use jobtree_spec::Law;
use jobtree_spec::scenario::{Action, Start};

use super::Property;
use super::trace::{Call, JobTrace, Kind, Moment, Trace, given};

pub const PROPERTIES: &[Property<Trace>] = &[
    Property {
        law: Law::Job1,
        premise: "a job's state changes",
        conclusion: "it follows the arrows, and is not final before",
        instances: |trace| {
            trace.each_job(|job| {
                given(job.states.len() > 1)?;
                Some(job.states.windows(2).all(|pair| leads_to(pair[0].phase, pair[1].phase)))
            })
        },
    },
    Property {
        law: Law::Job2,
        premise: "`start` is called",
        conclusion: "it answers whether the job was New, and leaves it started",
        instances: |trace| {
            trace.each_call(|call, _| {
                let Action::Start { job } = call.action else { return None };
                let is_new = |moment| trace.job(job).phase(moment) == Some(New);
                Some(call.answer()? == is_new(call.made) && !is_new(call.returned_at()?))
            })
        },
    },
    Property {
        law: Law::Job3,
        premise: "a job that had a child is final",
        conclusion: "its body has ended and its children are final",
        instances: |trace| {
            trace.each_job(|job| {
                let at = job.finished()?.since;
                trace.children(job).next()?;
                Some(!trace.has_open_child(job, at) && (job.began.is_none() || job.has_ended(at)))
            })
        },
    },
    Property {
        law: Law::Job4,
        premise: "a child is made under a cancelled or final parent",
        conclusion: "it is cancelled from the start, and a final parent does not list it",
        instances: |trace| {
            trace.each_job(|child| {
                let (parent, made) = attachment(trace, child)?;
                given(parent.is_cancelled(made) || parent.is_final(made))?;
                let is_refused = child.parent.is_none();
                Some(child.states[0].exception.is_some() && (is_refused || !parent.is_final(made)))
            })
        },
    },
    Property {
        law: Law::Job4,
        premise: "a child is made under an Active or Completing parent",
        conclusion: "it is attached",
        instances: |trace| {
            trace.each_job(|child| {
                let (parent, made) = attachment(trace, child)?;
                given(matches!(parent.phase(made)?, Active | Completing))?;
                (!child.states[0].is_final()).then_some(child.parent.is_some())
            })
        },
    },
    Property {
        law: Law::Job5,
        premise: "a child is made under a cancelled parent that only waits for others",
        conclusion: "it is attached",
        instances: |trace| {
            trace.each_job(|child| {
                let (parent, made) = attachment(trace, child)?;
                given(parent.is_cancelled(made) && trace.has_open_child(parent, made))?;
                given(parent.has_ended(made) || matches!(parent.declared.kind, Kind::Bodiless(_)))?;
                (!child.states[0].is_final()).then_some(child.parent.is_some())
            })
        },
    },
    Property {
        law: Law::Job6,
        premise: "a completion handler is registered",
        conclusion: "it runs once with the final exception, unless disposed of before the end",
        instances: |trace| {
            trace.each_call(|call, _| {
                let Action::OnCompletion { job, .. } = call.action else { return None };
                let job = trace.job(job);
                let disposes = |other: &Call| {
                    other.action == Action::Dispose { handler: call.id } && job.is_open(other.made)
                };
                let is_due = job.finished().is_some() && !trace.calls.values().any(disposes);
                let runs: Vec<_> =
                    trace.handler_runs.iter().filter(|run| run.0 == call.id).collect();
                let is_right = |(_, at, told): &&(_, Moment, Option<_>)| {
                    job.is_final(*at) && told.as_ref() == job.exception(*at)
                };
                Some(runs.len() == usize::from(is_due) && runs.iter().all(is_right))
            })
        },
    },
    Property {
        law: Law::Job9,
        premise: "a bodiless job is completed",
        conclusion: "the call answers true only if the job was Active",
        instances: |trace| {
            trace.each_call(|call, _| match call.action {
                Action::Complete { job } | Action::CompleteExceptionally { job, .. } => {
                    Some(call.answer()? == (trace.job(job).phase(call.made) == Some(Active)))
                }
                _ => None,
            })
        },
    },
    Property {
        law: Law::Job10,
        premise: "a bodiless job is cancelled, has no child left, and no call is in progress",
        conclusion: "it is final",
        instances: |trace| {
            trace.each_job(|job| {
                given(matches!(job.declared.kind, Kind::Bodiless(_)))?;
                let mut quiescent = trace.quiescent_from(job.first_cancelled()?.since);
                Some(job.is_final(quiescent.find(|&at| !trace.has_open_child(job, at))?))
            })
        },
    },
    Property {
        law: Law::Start1,
        premise: "a coroutine is cancelled before its body begins",
        conclusion: "the body runs only if it is ATOMIC or UNDISPATCHED",
        instances: |trace| {
            trace.each_job(|job| {
                let (Kind::Launch(start) | Kind::Async(start)) = job.declared.kind else {
                    return None;
                };
                let cancelled = job.first_cancelled()?.since;
                given(job.began.map_or(job.finished().is_some(), |began| cancelled <= began))?;
                Some(job.began.is_some() == matches!(start, Start::Atomic | Start::Undispatched))
            })
        },
    },
];

/// The job that a child was to be attached to, and when.
fn attachment<'a>(trace: &'a Trace, child: &JobTrace) -> Option<(&'a JobTrace, Moment)> {
    Some((trace.job(child.declared.wanted_parent?), trace.calls[&child.declared.id].made))
}

/// Whether the state diagram of `JOB-1` has a path between these phases.
fn leads_to(from: Phase, to: Phase) -> bool {
    match from {
        New => to != New,
        Active => !matches!(to, New | Active),
        Completing => matches!(to, Completed | Cancelling | Cancelled),
        Cancelling => to == Cancelled,
        _ => false,
    }
}
