//! Short, Kotlin-like text for operations and events.

use std::fmt::{Display, Formatter, Result};

use super::{
    Callback, Exception, Failure, HandlerId, JobId, Kind, Op, Query, Recipe, Reply, Seen, Trigger,
};

/// The items with `separator` between them.
pub(super) fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

impl Display for JobId {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "j{}", self.0)
    }
}

impl Display for HandlerId {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "h{}", self.0)
    }
}

impl Display for Exception {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Exception::Failure(Failure::Given(id)) => write!(f, "Failure{id}"),
            Exception::Failure(Failure::Wrapper(job, _)) => write!(f, "WrapperFrom({job})"),
            Exception::Failure(Failure::Refusal(job)) => write!(f, "RefusalOf({job})"),
            Exception::Cancellation(id) => write!(f, "Cancellation{id}"),
            Exception::Timeout(id) => write!(f, "Timeout{id}"),
            Exception::Derived { from, .. } => write!(f, "CancellationFrom({from})"),
        }
    }
}

impl Display for Seen {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Seen::Given(exception) => exception.fmt(f),
            Seen::Derived(cause) => write!(f, "Cancellation({})", joined(cause, "")),
            Seen::Wrapper(thrown) => write!(f, "Wrapper({})", joined(thrown, ", ")),
            Seen::Refusal => write!(f, "Refusal"),
            Seen::Other(text) => write!(f, "{text:?}"),
        }
    }
}

impl Display for Recipe {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let builder = match self.kind {
            Kind::Job => "Job",
            Kind::SupervisorJob => "SupervisorJob",
            Kind::CompletableDeferred => "CompletableDeferred",
            Kind::Launch => "launch",
            Kind::Async => "async",
            Kind::Scope => "coroutineScope",
            Kind::SupervisorScope => "supervisorScope",
        };
        let parent = self.parent.map(|parent| parent.to_string());
        let arguments = parent.into_iter().chain(self.lazy.then(|| "LAZY".to_owned()));
        write!(f, "{builder}({})", joined(arguments, ", "))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.job().fmt(f)?;
        match self {
            Op::Create(_, recipe) => write!(f, " = {recipe}"),
            Op::Start(_) => write!(f, ".start()"),
            Op::Cancel(_, cause) => write!(f, ".cancel({cause})"),
            Op::End(_, exception) => write!(f, ".end({})", joined(exception, "")),
            Op::Register(_, handler, Trigger::Completion) => write!(f, ".onCompletion({handler})"),
            Op::Register(_, handler, Trigger::Cancelling) => write!(f, ".onCancelling({handler})"),
            Op::Dispose(_, handler) => write!(f, ".dispose({handler})"),
            Op::Release(_) => write!(f, ".release()"),
            Op::Read(_, Query::IsActive) => write!(f, ".isActive"),
            Op::Read(_, Query::IsCompleted) => write!(f, ".isCompleted"),
            Op::Read(_, Query::IsCancelled) => write!(f, ".isCancelled"),
            Op::Read(_, Query::Exceptions) => write!(f, ".exceptions"),
            Op::Read(_, Query::Children) => write!(f, ".children"),
        }
    }
}

impl Display for Reply<Seen> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Reply::Unit => write!(f, "returns"),
            Reply::Bool(answer) => write!(f, "returns {answer}"),
            Reply::Exceptions(all) => write!(f, "returns [{}]", joined(all, ", ")),
            Reply::Jobs(jobs) => write!(f, "returns [{}]", joined(jobs, ", ")),
            Reply::Threw(exception) => write!(f, "throws {exception}"),
        }
    }
}

impl Display for Callback {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Callback::StartBody(job) => write!(f, "starts {job}'s body"),
            Callback::Fire(job, handler, cause) => {
                write!(f, "fires {job}'s {handler}({})", joined(cause, ""))
            }
            Callback::Report(job, exception) => write!(f, "reports {job}'s {exception}"),
            Callback::ResumeCaller(job) => write!(f, "resumes {job}'s caller"),
        }
    }
}
