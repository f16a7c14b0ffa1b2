//! The calls of a race: the JSON form of the Job machine's operations.

use serde::{Deserialize, Serialize};

use crate::job::{self, Exception, Failure, HandlerId, JobId, Op, Query, Recipe, Trigger};
use crate::scenario::Feature;

/// Each row gives a call, its fields after `job`, and the operation of the spec that it stands for.
macro_rules! calls {
    (|$job:ident| $(
        $(#[$doc:meta])*
        $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* } => $op:expr;
    )*) => {
        /// One operation. Jobs, handlers and exceptions have numbers, and exception 7 has the message `e7`.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
        #[non_exhaustive]
        pub enum Call {$(
            $(#[$doc])*
            $name {
                /// The job that the call makes or acts on.
                job: u8,
                $($(#[$field_doc])* $field: $type,)*
            },
        )*}

        impl Call {
            /// The job that the call makes or acts on.
            pub fn job(&self) -> u8 {
                let ($(Call::$name { job, .. })|*) = *self;
                job
            }

            /// The operation of the spec that the call stands for.
            #[doc(hidden)]
            #[allow(unused_variables, reason = "a handler's body is no part of an operation")]
            pub fn op(&self) -> Op {
                let $job = JobId(self.job().into());
                match self {
                    $(Call::$name { $($field,)* .. } => $op,)*
                }
            }
        }
    };
}

calls! { |job|
    /// Makes a job. A coroutine starts atomically unless it is lazy, on a dispatcher that only keeps
    /// its task for `End`.
    New {
        /// The kind of job.
        kind: Kind,
        /// The job that it is attached to.
        parent: Option<u8>,
        /// Whether it begins New.
        lazy: bool,
    } => {
        let parent = parent.map(|parent| JobId(parent.into()));
        Op::Create(job, Recipe { kind: kind.in_spec(), lazy: *lazy, parent })
    };
    /// Starts a job, and returns whether this call did.
    Start {} => Op::Start(job);
    /// Cancels a job.
    Cancel {
        /// The cause.
        cancellation: u8,
    } => Op::Cancel(job, Exception::Cancellation(u32::from(*cancellation)));
    /// Completes a bodiless job, and returns what `complete` returns. For a coroutine it runs the
    /// task, whose body returns or throws at once, and returns whether there was a task to run.
    End {
        /// The exception that the job ends with, if any.
        failure: Option<u8>,
    } => Op::End(job, failure.map(|number| Exception::failure(number.into())));
    /// Adds a completion handler.
    OnCompletion {
        /// The handler.
        handler: u8,
        /// The calls that the handler makes when it fires. They only read.
        body: Vec<Call>,
    } => Op::Register(job, HandlerId(u32::from(*handler)), Trigger::Completion);
    /// As `OnCompletion`, but the handler fires as soon as the job has a cause.
    OnCancelling {
        /// The handler.
        handler: u8,
        /// The calls that the handler makes when it fires. They only read.
        body: Vec<Call>,
    } => Op::Register(job, HandlerId(u32::from(*handler)), Trigger::Cancelling);
    /// Removes a handler.
    Dispose {
        /// The handler.
        handler: u8,
    } => Op::Dispose(job, HandlerId(u32::from(*handler)));
    /// Returns `isActive`.
    IsActive {} => Op::Read(job, Query::IsActive);
    /// Returns `isCancelled`.
    IsCancelled {} => Op::Read(job, Query::IsCancelled);
    /// Returns `isCompleted`.
    IsCompleted {} => Op::Read(job, Query::IsCompleted);
    /// Returns the numbers of a job's children.
    Children {} => Op::Read(job, Query::Children);
    /// Returns a final job's exception and what that suppresses, or else an empty list.
    Exceptions {} => Op::Read(job, Query::Exceptions);
}

impl Call {
    /// The inverse of [`Call::op`], where the protocol has a call for the operation. `body` is for a
    /// handler that the operation registers.
    #[doc(hidden)]
    pub fn for_op(op: Op, body: Vec<Call>) -> Option<Call> {
        let small = |number: u32| u8::try_from(number).ok();
        let job = small(op.job().0)?;
        Some(match op {
            Op::Create(_, Recipe { kind, lazy, parent }) => {
                let kind = Kind::ALL.into_iter().find(|it| it.in_spec() == kind)?;
                Call::New { job, kind, parent: parent.and_then(|it| small(it.0)), lazy }
            }
            Op::Start(_) => Call::Start { job },
            Op::Cancel(_, Exception::Cancellation(number)) => {
                Call::Cancel { job, cancellation: small(number)? }
            }
            Op::End(_, None) => Call::End { job, failure: None },
            Op::End(_, Some(Exception::Failure(Failure::Given(number)))) => {
                Call::End { job, failure: Some(small(number)?) }
            }
            Op::Cancel(..) | Op::End(..) | Op::Release(_) => return None,
            Op::Register(_, handler, Trigger::Completion) => {
                Call::OnCompletion { job, handler: small(handler.0)?, body }
            }
            Op::Register(_, handler, Trigger::Cancelling) => {
                Call::OnCancelling { job, handler: small(handler.0)?, body }
            }
            Op::Dispose(_, handler) => Call::Dispose { job, handler: small(handler.0)? },
            Op::Read(_, Query::IsActive) => Call::IsActive { job },
            Op::Read(_, Query::IsCancelled) => Call::IsCancelled { job },
            Op::Read(_, Query::IsCompleted) => Call::IsCompleted { job },
            Op::Read(_, Query::Children) => Call::Children { job },
            Op::Read(_, Query::Exceptions) => Call::Exceptions { job },
        })
    }

    /// The calls of the handler that this call registers.
    pub fn body(&self) -> &[Call] {
        match self {
            Call::OnCompletion { body, .. } | Call::OnCancelling { body, .. } => body,
            _ => &[],
        }
    }

    pub(super) fn reads_flag(&self) -> bool {
        matches!(self, Call::IsActive { .. } | Call::IsCancelled { .. } | Call::IsCompleted { .. })
    }
}

/// What [`Call::New`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// `Job()`.
    Job,
    /// `SupervisorJob()`.
    SupervisorJob,
    /// `CompletableDeferred()`.
    CompletableDeferred,
    /// `launch`.
    Launch,
    /// `async`.
    Async,
}

impl Kind {
    const ALL: [Kind; 5] =
        [Kind::Job, Kind::SupervisorJob, Kind::CompletableDeferred, Kind::Launch, Kind::Async];

    /// Whether a job of this kind has a body.
    pub fn is_coroutine(self) -> bool {
        self.in_spec().is_coroutine()
    }

    /// The spec's kind, and the feature that a runtime needs to make such a job.
    fn meaning(self) -> (job::Kind, Option<Feature>) {
        match self {
            Kind::Job => (job::Kind::Job, Some(Feature::Job)),
            Kind::SupervisorJob => (job::Kind::SupervisorJob, Some(Feature::SupervisorJob)),
            Kind::CompletableDeferred => {
                (job::Kind::CompletableDeferred, Some(Feature::CompletableDeferred))
            }
            Kind::Launch => (job::Kind::Launch, None),
            Kind::Async => (job::Kind::Async, Some(Feature::Async)),
        }
    }

    fn in_spec(self) -> job::Kind {
        self.meaning().0
    }

    pub(super) fn feature(self) -> Option<Feature> {
        self.meaning().1
    }
}
