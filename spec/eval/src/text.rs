//! `toString`. It can stop midway, as only the host knows the text of a job or a mutable list.

use super::list::{SLOT, check_length};
use super::{
    Access, Class, Classes, Context, Dispatcher, Element, List, Program, Shape, Start, Subject,
    Trouble, Value, format, string, wording,
};

const ARRAY: &str = "an Array (use `contentToString()`)";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Writer {
    written: String,
    /// What is still to be written, last piece first.
    pending: Vec<Value>,
}

impl Writer {
    pub fn new(mut pieces: Vec<Value>) -> Writer {
        pieces.reverse();
        Writer { written: String::new(), pending: pieces }
    }

    /// Makes `piece` the next to be written.
    pub fn insert(&mut self, piece: Value) {
        self.pending.push(piece);
    }

    pub fn into_value(self) -> Value {
        Value::Text(self.written.into())
    }

    /// Writes to the end, or until the answer to the returned request must be inserted.
    pub fn write(&mut self, program: &Program, fuel: &mut u64) -> Result<Option<Access>, Trouble> {
        while let Some(piece) = self.pending.pop() {
            let before = self.written.len();
            // The text is copied when it is finished, and each element is queued with a comma.
            let elements = if let Value::List(list) = &piece { list.items().len() } else { 0 };
            check_length(2 * elements)?;
            program.reserve(2 * (piece.text_size() + SLOT * (elements + 1)))?;
            let request = self.piece(piece, &program.classes)?;
            *fuel = fuel.saturating_sub(1 + (self.written.len() - before) as u64 / 16);
            check_length(self.written.len().max(self.pending.len() / 2))?;
            if request.is_some() {
                return Ok(request);
            }
        }
        Ok(None)
    }

    fn piece(&mut self, piece: Value, classes: &Classes) -> Result<Option<Access>, Trouble> {
        match piece {
            Value::Unit => self.written += "kotlin.Unit",
            Value::Null => self.written += "null",
            Value::Bool(value) => self.written += &value.to_string(),
            Value::Int(value) => self.written += &value.to_string(),
            Value::Long(value) => self.written += &value.to_string(),
            Value::Double(bits) => self.written += &format::double(f64::from_bits(bits)),
            Value::Char(code) => self.written += &string::from_units(&[code])?,
            Value::Array(_) => return Err(unstable(ARRAY)),
            // Its own `toString` must run, and the reader calls that wherever it may meet one.
            _ if piece.is_instance() => return Err(piece.is_not("a value of a built-in type")),
            Value::Duration(millis) => self.written += &duration(millis),
            Value::Text(text) => self.written += &text,
            Value::List(list) => self.list(&list)?,
            Value::Exception(exception) if exception.details.class == Class::DIAGNOSTIC => {
                return Err(unstable("the diagnostic that the last resort adds to `suppressed`"));
            }
            Value::Exception(exception) => {
                self.written += &exception.details.text(classes);
                if exception.details.class == Class::JOB_CANCELLATION {
                    self.written += "; job=";
                    return Ok(Some(Access::Describe(Subject::JobOf(exception))));
                }
            }
            Value::Job(job) => return Ok(Some(Access::Describe(Subject::Job(job)))),
            Value::Context(context) => return self.context(&context),
            Value::Scope(context) if context.elements().is_empty() => {
                self.written += &wording::object("kotlinx.coroutines.GlobalScope")
            }
            Value::Scope(context) => {
                self.enclose("CoroutineScope(coroutineContext=", &[context.into()], ")")
            }
            Value::Start(Start::Default) => self.written += "DEFAULT",
            Value::Start(Start::Lazy) => self.written += "LAZY",
            Value::Start(Start::Atomic) => self.written += "ATOMIC",
            Value::Start(Start::Undispatched) => self.written += "UNDISPATCHED",
            Value::Cell(cell) | Value::MutableList(cell) => return Ok(Some(Access::Read(cell))),
            Value::Unset
            | Value::Stop(_)
            | Value::Object(_)
            | Value::Closure(_)
            | Value::Key(_)
            | Value::Registration(_) => {
                return Err(unstable(piece.kind()));
            }
        }
        Ok(None)
    }

    fn list(&mut self, list: &List) -> Result<(), Trouble> {
        match (list.shape, list.items()) {
            (Shape::List, items) => self.enclose("[", items, "]"),
            (Shape::Pair, items) => self.enclose("(", items, ")"),
            (Shape::Success, items) => self.enclose("Success(", items, ")"),
            (Shape::Failure, items) => self.enclose("Failure(", items, ")"),
            (Shape::Range, [first, last]) => {
                self.written += &format!("{}..{}", first.as_long()?, last.as_long()?)
            }
            (Shape::Range, [first, last, step]) => {
                let (first, last, step) = (first.as_long()?, last.as_long()?, step.as_long()?);
                let direction = if step > 0 { ".." } else { " downTo " };
                self.written += &format!("{first}{direction}{last} step {}", step.unsigned_abs());
            }
            (Shape::Array, _) => return Err(unstable(ARRAY)),
            (Shape::Class, _) => {
                return Err(Trouble::Refused(
                    "the text of a class is not supported: use `simpleName`".into(),
                ));
            }
            (Shape::Opaque | Shape::Escape | Shape::Range, _) => {
                return Err(unstable("this library object"));
            }
        }
        Ok(())
    }

    fn context(&mut self, context: &Context) -> Result<Option<Access>, Trouble> {
        match context.elements() {
            [] => self.written += "EmptyCoroutineContext",
            [Element::Job(job)] => return Ok(Some(Access::Describe(Subject::Job(*job)))),
            [Element::NonCancellable] => self.written += "NonCancellable",
            [Element::Name(name)] => self.written += &format!("CoroutineName({name})"),
            [Element::Handler(_)] => return Err(unstable("a CoroutineExceptionHandler")),
            [Element::Dispatcher(dispatcher)] => {
                self.written += match dispatcher {
                    Dispatcher::Default => "Dispatchers.Default",
                    Dispatcher::Io => "Dispatchers.IO",
                    Dispatcher::Main => "Dispatchers.Main",
                    Dispatcher::Unconfined => "Dispatchers.Unconfined",
                    Dispatcher::Own(_) => unreachable!("a context holds it as an instance"),
                    Dispatcher::Made(id) => {
                        return Ok(Some(Access::Describe(Subject::Dispatcher(*id))));
                    }
                }
            }
            elements => self.enclose(
                "[",
                &elements.iter().cloned().map(Value::from).collect::<Vec<_>>(),
                "]",
            ),
        }
        Ok(None)
    }

    fn enclose(&mut self, open: &str, items: &[Value], close: &str) {
        self.written += open;
        self.pending.push(Value::text(close));
        let comma = Value::text(", ");
        for (index, item) in items.iter().enumerate().rev() {
            self.pending.push(item.clone());
            self.pending.extend((index > 0).then(|| comma.clone()));
        }
    }
}

fn unstable(what: &str) -> Trouble {
    Trouble::Refused(format!(
        "the text of {what} is not supported: the JVM makes it from an address"
    ))
}

/// Such as `250ms`, `1.5s` or `1h 0m 30s`.
pub(super) fn duration(millis: i64) -> String {
    let size = millis.unsigned_abs();
    let seconds = match size % 60_000 {
        0 => None,
        rest @ 1..1000 if rest == size => Some(format!("{rest}ms")),
        rest if rest % 1000 == 0 => Some(format!("{}s", rest / 1000)),
        rest => Some(format!(
            "{}s",
            format!("{}.{:03}", rest / 1000, rest % 1000).trim_end_matches('0')
        )),
    };
    let units = [(size / 86_400_000, 'd'), (size / 3_600_000 % 24, 'h'), (size / 60_000 % 60, 'm')];
    let first = units.iter().position(|(count, _)| *count > 0).unwrap_or(units.len());
    let last = if seconds.is_some() {
        Some(units.len() - 1)
    } else {
        units.iter().rposition(|(count, _)| *count > 0)
    };
    let Some(last) = last else { return "0s".to_owned() };
    let parts: Vec<String> = units[first..=last]
        .iter()
        .map(|(count, unit)| format!("{count}{unit}"))
        .chain(seconds)
        .collect();
    match millis {
        i64::MAX => "Infinity".to_owned(),
        0.. => parts.join(" "),
        _ if parts.len() == 1 => format!("-{}", parts[0]),
        _ => format!("-({})", parts.join(" ")),
    }
}
