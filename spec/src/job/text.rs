//! Short, Kotlin-like text for operations and events.

use std::fmt::{Display, Formatter, Result};

use super::{
    Duty, Event, Exception, Failure, HandlerId, Impossible, JobId, Kind, Op, Query, Recipe, Reply,
    Seen, Trigger,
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

impl Display for Event {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Event::Call(op) => write!(f, "calls {op}"),
            Event::Return(Reply::Unit) => write!(f, "returns"),
            Event::Return(Reply::Bool(answer)) => write!(f, "returns {answer}"),
            Event::Return(Reply::Exceptions(all)) => write!(f, "returns [{}]", joined(all, ", ")),
            Event::Return(Reply::Jobs(jobs)) => write!(f, "returns [{}]", joined(jobs, ", ")),
            Event::Return(Reply::Threw(exception)) => write!(f, "throws {exception}"),
            Event::Duty(job, Duty::StartBody) => write!(f, "starts {job}'s body"),
            Event::Duty(job, Duty::Fire(handler, cause)) => {
                write!(f, "fires {job}'s {handler}({})", joined(cause, ""))
            }
            Event::Duty(job, Duty::Report(exception)) => write!(f, "reports {job}'s {exception}"),
            Event::Duty(job, Duty::ResumeCaller) => write!(f, "resumes {job}'s caller"),
            Event::Throw(exception) => write!(f, "throws {exception} from the handler"),
        }
    }
}

impl Display for Impossible {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(
            f,
            "no interleaving of the spec gives this history. In the closest, thread {}",
            self.thread
        )?;
        if let Some(op) = self.during {
            write!(f, ", in {op},")?;
        }
        match &self.seen {
            Some(seen) => write!(f, " {seen}")?,
            None => write!(f, " stops")?,
        }
        match &self.expected {
            Some(expected) => write!(f, " where the spec {expected}"),
            None => write!(f, ", which the spec cannot do there"),
        }
    }
}

impl std::error::Error for Impossible {}
