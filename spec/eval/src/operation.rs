//! Turns a call's operands into a typed [`Request`], so that no host checks a value's kind.

use super::primitive::unfit;
use super::{
    Builder, Class, Classes, Details, Element, Entry, Exception, Flag, Job, JobKind, List, NewJob,
};
use super::{Request, Scope, Scoped, Shape, Trouble, Update, Value, address};
use std::borrow::Cow;
use std::sync::Arc;

/// A call that needs the host. Operands are in Kotlin's order, receiver first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is described by the `Request` or `Update` of its name")]
pub enum Operation {
    Print,
    PrintError,
    Now,
    TestTime,
    Sleep,
    Define(u32),
    Global(u32),
    NewCell,
    Read,
    Write,
    Swap,
    FetchAdd,
    CompareAndSet,
    Push,
    Extend,
    Put,
    Remove,
    Clear,
    /// Takes one list: the message, the cause, then the fields.
    NewException(Class),
    Cause,
    Suppressed,
    AddSuppressed,
    CurrentContext,
    ContextOf,
    Plus,
    NewScope,
    LimitedParallelism,
    Enter(Entry),
    EnterTest,
    Launch(Builder),
    CoroutineScope,
    SupervisorScope,
    WithContext,
    WithTimeout,
    WithTimeoutOrNull,
    Delay,
    Yield,
    AwaitCancellation,
    Join,
    JoinAll,
    Await,
    AwaitAll,
    NewJob(NewJob),
    Start,
    Cancel,
    CancelChildren,
    Complete,
    CompleteExceptionally,
    Flag(Flag),
    EnsureActive,
    Children,
    Completed,
    OnCompletion,
    Dispose,
}

pub(super) enum Asked {
    Request(Request),
    /// The operands already hold the answer.
    Known(Value),
}

impl Operation {
    pub(super) fn ask(self, operands: &[Value], classes: &Classes) -> Result<Asked, Trouble> {
        match self.known(operands) {
            Some(value) => Ok(Asked::Known(value)),
            None => self.request(operands, classes).map(Asked::Request),
        }
    }

    fn known(self, operands: &[Value]) -> Option<Value> {
        use Operation as Op;
        match (self, operands) {
            (Op::ContextOf, [Value::Scope(context)]) => Some(context.clone().into()),
            (Op::AddSuppressed, [Value::Exception(a), Value::Exception(b)]) if a.id == b.id => {
                Some(Value::Unit)
            }
            // `NonCancellable` is a constant with a job's interface, and no host has a job for it.
            (_, [receiver, ..]) if is_non_cancellable(receiver) => match self {
                Op::Flag(flag) => Some(Value::Bool(flag == Flag::Active)),
                Op::Start => Some(Value::Bool(false)),
                Op::Cancel | Op::CancelChildren | Op::EnsureActive => Some(Value::Unit),
                Op::Children => Some(Value::list([])),
                _ => None,
            },
            _ => None,
        }
    }

    fn request(self, operands: &[Value], classes: &Classes) -> Result<Request, Trouble> {
        use Operation as Op;
        let scoped =
            |scoped, block: &Value| Ok(Request::Scoped(scoped, block.as_closure()?.clone()));
        Ok(match (self, operands) {
            (Op::Print, [text]) => Request::Print(shown(text)?),
            (Op::PrintError, [text]) => Request::PrintError(shown(text)?),
            (Op::Now, []) => Request::Now,
            (Op::TestTime, []) => Request::TestTime,
            (Op::Sleep, [time]) => Request::Sleep(time.as_long()?),
            (Op::Define(index), [value]) => Request::Define(index, value.clone()),
            (Op::Global(index), []) => Request::Global(index),
            (Op::NewCell, [value]) => Request::NewCell(value.clone()),
            (Op::Read, [Value::Cell(cell) | Value::MutableList(cell)]) => Request::Read(*cell),
            (_, [Value::Cell(cell) | Value::MutableList(cell), rest @ ..]) => {
                Request::Update(*cell, self.update(rest)?.ok_or_else(|| unfit(operands))?)
            }
            (Op::NewException(class), [parts]) => new_exception(class, parts.as_list()?.items())?,
            (Op::Cause, [thrown]) => Request::Cause(thrown.as_exception()?.clone()),
            (Op::Suppressed, [thrown]) => Request::Suppressed(thrown.as_exception()?.clone()),
            (Op::AddSuppressed, [a, b]) => {
                Request::AddSuppressed(a.as_exception()?.clone(), b.as_exception()?.clone())
            }
            (Op::CurrentContext, []) => Request::CurrentContext,
            (Op::ContextOf, [scope]) => Request::ContextOf(coroutine(scope)?),
            (Op::Plus, [left, right]) => Request::Plus(left.as_context()?, right.as_context()?),
            (Op::NewScope, [context]) => Request::NewScope(context.as_context()?),
            (Op::LimitedParallelism, [base, count]) => match base.as_element() {
                Some(Element::Dispatcher(base)) => {
                    Request::LimitedParallelism(*base, count.as_int()?)
                }
                _ => return Err(base.is_not("a dispatcher")),
            },
            (Op::Enter(entry), [context, body]) => {
                Request::Enter(entry, context.as_context()?, body.as_closure()?.clone())
            }
            (Op::EnterTest, [context, timeout, body]) => {
                let entry = Entry::Test { timeout: timeout.as_long()? };
                Request::Enter(entry, context.as_context()?, body.as_closure()?.clone())
            }
            (Op::Launch(builder), [scope, context, Value::Start(start), body]) => Request::Launch {
                builder,
                scope: match scope {
                    Value::Scope(context) => Scope::Context(context.clone()),
                    _ => Scope::Coroutine(coroutine(scope)?),
                },
                context: context.as_context()?,
                start: *start,
                body: body.as_closure()?.clone(),
            },
            (Op::CoroutineScope, [block]) => scoped(Scoped::Coroutine, block)?,
            (Op::SupervisorScope, [block]) => scoped(Scoped::Supervisor, block)?,
            (Op::WithContext, [context, block]) => {
                scoped(Scoped::Context(context.as_context()?), block)?
            }
            (Op::WithTimeout, [time, block]) => scoped(Scoped::Timeout(time.as_long()?), block)?,
            (Op::WithTimeoutOrNull, [time, block]) => {
                scoped(Scoped::TimeoutOrNull(time.as_long()?), block)?
            }
            (Op::Delay, [time]) => Request::Delay(time.as_long()?),
            (Op::Yield, []) => Request::Yield,
            (Op::AwaitCancellation, []) => Request::AwaitCancellation,
            (Op::JoinAll, [jobs]) => {
                Request::JoinAll(jobs.as_list()?.items().iter().map(job).collect::<Result<_, _>>()?)
            }
            (Op::AwaitAll, [jobs]) => Request::AwaitAll(
                jobs.as_list()?.items().iter().map(deferred).collect::<Result<_, _>>()?,
            ),
            (Op::NewJob(kind), [parent]) => {
                let parent = parent.non_null().filter(|parent| !is_non_cancellable(parent));
                Request::NewJob(kind, parent.map(job).transpose()?)
            }
            (Op::Dispose, [Value::Registration(registration)]) => Request::Dispose(*registration),
            (_, [receiver, rest @ ..]) => {
                self.on_job(receiver, rest, classes)?.ok_or_else(|| unfit(operands))?
            }
            _ => return Err(unfit(operands)),
        })
    }

    fn update(self, operands: &[Value]) -> Result<Option<Update>, Trouble> {
        Ok(Some(match (self, operands) {
            (Operation::Write, [value]) => Update::Write(value.clone()),
            (Operation::Swap, [value]) => Update::Swap(value.clone()),
            (Operation::FetchAdd, [delta]) => Update::Add(delta.as_long()?),
            (Operation::CompareAndSet, [expected, value]) => {
                Update::CompareAndSet(expected.clone(), value.clone())
            }
            (Operation::Push, [value]) => Update::Push(value.clone()),
            (Operation::Put, [index, value]) => {
                Update::Put(index.as_int()? as usize, value.clone())
            }
            (Operation::Remove, [value]) => Update::Remove(value.clone()),
            (Operation::Extend, [more]) => Update::Extend(more.as_list()?.clone()),
            (Operation::Clear, []) => Update::Clear,
            _ => return Ok(None),
        }))
    }

    fn on_job(
        self,
        receiver: &Value,
        rest: &[Value],
        classes: &Classes,
    ) -> Result<Option<Request>, Trouble> {
        use Operation as Op;
        let completable = || {
            job_of(
                receiver,
                &[JobKind::Completable, JobKind::CompletableDeferred],
                "a completable job",
            )
        };
        Ok(Some(match (self, rest) {
            (Op::Join, []) => Request::Join(job(receiver)?),
            (Op::Await, []) => Request::Await(deferred(receiver)?),
            (Op::Start, []) => Request::Start(job(receiver)?),
            (Op::Cancel, [cause]) => Request::Cancel(job(receiver)?, cancellation(cause, classes)?),
            (Op::CancelChildren, [cause]) => {
                Request::CancelChildren(job(receiver)?, cancellation(cause, classes)?)
            }
            (Op::Complete, [value]) => Request::Complete(completable()?, Ok(value.clone())),
            (Op::CompleteExceptionally, [thrown]) => {
                Request::Complete(completable()?, Err(thrown.as_exception()?.clone()))
            }
            (Op::Flag(flag), []) => Request::Flag(job(receiver)?, flag),
            (Op::EnsureActive, []) => Request::EnsureActive(job(receiver)?),
            (Op::Children, []) => Request::Children(job(receiver)?),
            (Op::Completed, []) => Request::Completed(deferred(receiver)?),
            (Op::OnCompletion, [handler]) => {
                Request::OnCompletion(job(receiver)?, handler.as_closure()?.clone())
            }
            _ => return Ok(None),
        }))
    }
}

fn shown(text: &Value) -> Result<Arc<str>, Trouble> {
    let text = text.as_text()?;
    Ok(match address::shown(text) {
        Cow::Borrowed(_) => text.clone(),
        Cow::Owned(shorter) => shorter.into(),
    })
}

fn is_non_cancellable(value: &Value) -> bool {
    matches!(value.as_element(), Some(Element::NonCancellable))
}

fn job(value: &Value) -> Result<Job, Trouble> {
    match value {
        Value::Job(job) => Ok(*job),
        _ if is_non_cancellable(value) => {
            Err(Trouble::Refused("this is not supported on `NonCancellable`".into()))
        }
        _ => Err(value.is_not("a Job")),
    }
}

fn job_of(value: &Value, kinds: &[JobKind], wanted: &str) -> Result<Job, Trouble> {
    match value {
        Value::Job(job) if kinds.contains(&job.kind) => Ok(*job),
        _ => Err(value.is_not(wanted)),
    }
}

fn deferred(value: &Value) -> Result<Job, Trouble> {
    job_of(value, &[JobKind::Async, JobKind::CompletableDeferred], "a Deferred")
}

fn coroutine(value: &Value) -> Result<Job, Trouble> {
    job_of(value, &[JobKind::Async, JobKind::Coroutine], "a CoroutineScope")
}

fn cancellation(cause: &Value, classes: &Classes) -> Result<Option<Exception>, Trouble> {
    match cause {
        Value::Null => Ok(None),
        Value::Exception(cause) if cause.details.is_cancellation(classes) => {
            Ok(Some(cause.clone()))
        }
        _ => Err(cause.is_not("a CancellationException")),
    }
}

fn new_exception(class: Class, parts: &[Value]) -> Result<Request, Trouble> {
    let [message, cause, fields @ ..] = parts else { return Err(unfit(parts)) };
    let message = message.non_null().map(Value::as_text).transpose()?.cloned();
    let cause = cause.non_null().map(Value::as_exception).transpose()?.cloned();
    let fields =
        (!fields.is_empty()).then(|| List::new(Shape::Opaque, fields.to_vec())).transpose()?;
    Ok(Request::NewException(Arc::new(Details { class, message, fields }), cause))
}
