//! The kinds of operand that a row of the table of operations can name.

use super::operation::Operation;
use super::primitive::wrong_operands;
use super::{
    Cell, Classes, Clause, Closure, Context, Details, Dispatcher, Element, Exception, Flag, Job,
    JobKind, List, Registration, Scope, Start, Throws, Trouble, Value, address,
};
use std::borrow::Cow;
use std::sync::Arc;

/// The operands of one call. Each method reads the next operand, and refuses one of another kind.
pub(super) struct Operands<'a> {
    all: &'a [Value],
    unread: std::slice::Iter<'a, Value>,
    classes: &'a Classes,
}

type ExceptionParts = (Option<Arc<str>>, Option<Exception>);

impl<'a> Operands<'a> {
    pub fn new(all: &'a [Value], classes: &'a Classes) -> Self {
        Operands { all, unread: all.iter(), classes }
    }

    /// Refuses the call if an operand is left over.
    pub fn end(self) -> Result<(), Trouble> {
        if self.unread.len() == 0 { Ok(()) } else { Err(wrong_operands(self.all)) }
    }

    fn take(&mut self) -> Result<&'a Value, Trouble> {
        self.unread.next().ok_or_else(|| wrong_operands(self.all))
    }

    pub fn value(&mut self) -> Result<Value, Trouble> {
        self.take().cloned()
    }

    pub fn int(&mut self) -> Result<i32, Trouble> {
        self.take()?.as_int()
    }

    pub fn long(&mut self) -> Result<i64, Trouble> {
        self.take()?.as_long()
    }

    pub fn list(&mut self) -> Result<&'a List, Trouble> {
        self.take()?.as_list()
    }

    pub fn closure(&mut self) -> Result<Closure, Trouble> {
        self.take()?.as_closure().cloned()
    }

    /// A closure, or null.
    pub fn hook(&mut self) -> Result<Option<Closure>, Trouble> {
        self.take()?.non_null().map(|it| it.as_closure().cloned()).transpose()
    }

    /// A list of clauses, each of which is a list of its kind, its target and its element.
    pub fn clauses(&mut self) -> Result<Vec<Clause>, Trouble> {
        let clause = |parts: &Value| match parts.as_list()?.items() {
            [Value::Int(0), Value::Cell(channel), element] => {
                Ok(Clause::Send(*channel, element.clone()))
            }
            [Value::Int(1), Value::Cell(channel), _] => {
                Ok(Clause::Receive(*channel, Throws::Never))
            }
            [Value::Int(2), target, _] => job(target).map(Clause::Join),
            [Value::Int(3), Value::Long(time), _] => Ok(Clause::Timeout(*time)),
            other => Err(wrong_operands(other)),
        };
        self.list()?.items().iter().map(clause).collect()
    }

    pub fn context(&mut self) -> Result<Context, Trouble> {
        self.take()?.as_context()
    }

    pub fn exception(&mut self) -> Result<Exception, Trouble> {
        self.take()?.as_exception().cloned()
    }

    /// A string as output shows it, which is without addresses.
    pub fn shown_text(&mut self) -> Result<Arc<str>, Trouble> {
        let text = self.take()?.as_text()?;
        Ok(match address::shown(text) {
            Cow::Borrowed(_) => text.clone(),
            Cow::Owned(shorter) => shorter.into(),
        })
    }

    pub fn cell(&mut self) -> Result<Cell, Trouble> {
        match self.take()? {
            Value::Cell(cell) | Value::MutableList(cell) | Value::Array(cell) => Ok(*cell),
            _ => Err(wrong_operands(self.all)),
        }
    }

    pub fn start(&mut self) -> Result<Start, Trouble> {
        let Value::Start(start) = self.take()? else { return Err(wrong_operands(self.all)) };
        Ok(*start)
    }

    pub fn registration(&mut self) -> Result<Registration, Trouble> {
        let Value::Registration(it) = self.take()? else { return Err(wrong_operands(self.all)) };
        Ok(*it)
    }

    pub fn dispatcher(&mut self) -> Result<Dispatcher, Trouble> {
        let value = self.take()?;
        match value.as_element() {
            Some(Element::Dispatcher(dispatcher)) => Ok(*dispatcher),
            _ => Err(value.is_not("a dispatcher")),
        }
    }

    /// A `CancellationException`, or null.
    pub fn cancellation(&mut self) -> Result<Option<Exception>, Trouble> {
        match self.take()? {
            Value::Null => Ok(None),
            Value::Exception(cause) if cause.details.is_cancellation(self.classes) => {
                Ok(Some(cause.clone()))
            }
            other => Err(other.is_not("a CancellationException")),
        }
    }

    /// A list of a new exception's message and its cause.
    pub fn exception_parts(&mut self) -> Result<ExceptionParts, Trouble> {
        let parts = self.list()?.items();
        let [message, cause] = parts else { return Err(wrong_operands(parts)) };
        exception_parts(message, cause)
    }

    /// Two operands: those parts, and an object with the class and fields of the new exception.
    pub fn declared_exception(&mut self) -> Result<(Arc<Details>, Option<Exception>), Trouble> {
        let ([message, cause], Value::Object(object)) = (self.list()?.items(), self.take()?) else {
            return Err(wrong_operands(self.all));
        };
        let declared =
            self.classes.declaration(object.class).ok_or_else(|| wrong_operands(self.all))?;
        let field = |index: Option<u32>| object.fields.values.get(index? as usize);
        let (message, cause) = exception_parts(
            field(declared.message).unwrap_or(message),
            field(declared.cause).unwrap_or(cause),
        )?;
        let fields = Some(object.fields.clone());
        Ok((Arc::new(Details { class: object.class, message, fields }), cause))
    }

    pub fn job(&mut self) -> Result<Job, Trouble> {
        job(self.take()?)
    }

    pub fn jobs(&mut self) -> Result<Vec<Job>, Trouble> {
        self.list()?.items().iter().map(job).collect()
    }

    /// The parent of a new job. Null and `NonCancellable` both stand for none.
    pub fn parent(&mut self) -> Result<Option<Job>, Trouble> {
        self.take()?.non_null().filter(|parent| !is_non_cancellable(parent)).map(job).transpose()
    }

    pub fn deferred(&mut self) -> Result<Job, Trouble> {
        deferred(self.take()?)
    }

    pub fn deferreds(&mut self) -> Result<Vec<Job>, Trouble> {
        self.list()?.items().iter().map(deferred).collect()
    }

    pub fn completable(&mut self) -> Result<Job, Trouble> {
        let kinds = [JobKind::Completable, JobKind::CompletableDeferred];
        job_of(self.take()?, &kinds, "a completable job")
    }

    pub fn coroutine(&mut self) -> Result<Job, Trouble> {
        coroutine(self.take()?)
    }

    pub fn scope(&mut self) -> Result<Scope, Trouble> {
        match self.take()? {
            Value::Scope(context) => Ok(Scope::Context(context.clone())),
            other => coroutine(other).map(Scope::Coroutine),
        }
    }
}

impl Operation {
    /// The answer, if the operands decide it and so the host need not be asked.
    pub(super) fn answer_without_host(self, operands: &[Value]) -> Option<Value> {
        match (self, operands) {
            (Self::ContextOf, [Value::Scope(context)]) => Some(context.clone().into()),
            (Self::AddSuppressed, [Value::Exception(a), Value::Exception(b)]) if a.id == b.id => {
                Some(Value::Unit)
            }
            // `NonCancellable` is a constant with a job's interface, and no host has a job for it.
            (_, [receiver, ..]) if is_non_cancellable(receiver) => match self {
                Self::Flag(flag) => Some(Value::Bool(flag == Flag::Active)),
                Self::Start => Some(Value::Bool(false)),
                Self::Cancel | Self::CancelChildren | Self::EnsureActive => Some(Value::Unit),
                Self::Children => Some(Value::list([])),
                _ => None,
            },
            _ => None,
        }
    }
}

fn exception_parts(message: &Value, cause: &Value) -> Result<ExceptionParts, Trouble> {
    let message = message.non_null().map(Value::as_text).transpose()?.cloned();
    Ok((message, cause.non_null().map(Value::as_exception).transpose()?.cloned()))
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
