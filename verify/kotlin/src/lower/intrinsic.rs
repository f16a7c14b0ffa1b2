//! What the prelude reaches as `intrinsic.Name(…)`: the evaluator's constants and operations.
//!
//! A body that is only `intrinsic.Name` passes on its receiver and parameters.

use jobtree_eval::tree::{Kind, Operation, Primitive, Term, Test};
use jobtree_eval::{
    Builder, Context, Dispatcher, Element, Entry, Flag, Key, NewJob, Position, Shape, Start, Value,
};

use super::types::Type;
use super::{Lowerer, Lowering, Typed};
use crate::syntax::{Expr, Form, Use};

/// Finds a variant by its own name.
macro_rules! variant {
    ($name:expr, $enumeration:ident { $($variant:ident)* }) => {
        match $name {
            $(stringify!($variant) => Some($enumeration::$variant),)*
            _ => None,
        }
    };
}

pub fn forwarded_to<'a>(body: &Expr<'a>) -> Option<&'a str> {
    let Form::Use(used) = &body.form else { return None };
    (used.arguments.is_none() && used.receiver.as_ref()?.as_name() == Some("intrinsic"))
        .then_some(used.name)
}

impl<'a> Lowerer<'a> {
    pub(super) fn intrinsic_call(
        &mut self,
        at: Position,
        used: &'a Use<'a>,
    ) -> Lowering<Typed<'a>> {
        if let ("NameOfType", [written]) = (used.name, &used.types[..]) {
            let ty = self.type_of(written)?;
            let name = if let Type::Exception(class) = ty {
                self.hierarchy.classes.name(class)
            } else {
                ""
            };
            return Ok(Typed::new(at, Kind::Constant(Value::text(name)), Type::named("String")));
        }
        let operands =
            used.arguments.iter().flatten().map(|it| Ok(self.expression(&it.value)?.term));
        let operands = operands.collect::<Lowering<_>>()?;
        Ok(Typed { term: self.intrinsic(at, used.name, operands), ty: Type::Unknown })
    }

    pub(super) fn intrinsic(&mut self, at: Position, name: &str, mut operands: Vec<Term>) -> Term {
        let kind = if let Some(operation) = operation(name) {
            if let Operation::Enter(_) | Operation::EnterTest = operation {
                self.blocking.note_entry(self.scope.place, at);
            }
            Kind::Ask(operation, operands)
        } else if let Some(primitive) = primitive(name) {
            Kind::Primitive(primitive, operands)
        } else if name == "Text" {
            Kind::Text(operands)
        } else if name == "Itself" {
            return operands.remove(0);
        } else if name == "Append" {
            let item = operands.remove(1);
            let Kind::Get(list) = operands[0].kind else {
                unreachable!("the prelude appends to a `var`")
            };
            Kind::Append(list, item.into())
        } else {
            Kind::Constant(
                constant(name).unwrap_or_else(|| panic!("no intrinsic is called {name}")),
            )
        };
        Term { at, kind }
    }
}

fn operation(name: &str) -> Option<Operation> {
    let plain = variant!(name, Operation {
        Print PrintError Now TestTime EnterTest Sleep NewCell Read Write Swap FetchAdd CompareAndSet Push
        Put Remove Cause Suppressed AddSuppressed CurrentContext ContextOf Plus NewScope
        LimitedParallelism CoroutineScope SupervisorScope WithContext WithTimeout
        WithTimeoutOrNull Delay Yield AwaitCancellation Join JoinAll Await AwaitAll
        Start Cancel CancelChildren Complete CompleteExceptionally EnsureActive Children
        Completed OnCompletion Dispose Extend Clear
    });
    let part = |prefix| name.strip_prefix(prefix).unwrap_or_default();
    plain
        .or(variant!(name, Builder { Launch Async }).map(Operation::Launch))
        .or(variant!(part("Enter"), Entry { Blocking SuspendMain UntilIdle }).map(Operation::Enter))
        .or(variant!(part("New"), NewJob { Job Supervisor Deferred }).map(Operation::NewJob))
        .or(variant!(part("Is"), Flag { Active Completed Cancelled }).map(Operation::Flag))
}

fn primitive(name: &str) -> Option<Primitive> {
    let plain = variant!(name, Primitive {
        Add Subtract Multiply Divide Remainder Negate Equal Widen ToInt ToLong
        ToDuration Part Size At Changes Contains Concatenate Without Sorted JoinTexts StartsWith
        EndsWith Uppercase Lowercase MutableList Message ClassName SimpleClassName
        Lookup MinusKey Elements NewName NameOf Identify NewHandler ToScope Refuse
    });
    let shape = |prefix| variant!(name.strip_prefix(prefix)?, Shape { List Array Pair Success Failure Range Opaque });
    plain
        .or((name == "IsMutable").then_some(Primitive::Is(Test::MutableList)))
        .or(shape("Make").map(Primitive::Make))
        .or(shape("To").map(Primitive::Reshape))
        .or(shape("Is").map(|shape| Primitive::Is(Test::Shape(shape))))
}

fn constant(name: &str) -> Option<Value> {
    let part = |prefix| name.strip_prefix(prefix).unwrap_or_default();
    let dispatcher = variant!(part("Dispatcher"), Dispatcher { Default Io Main Unconfined });
    let plain = match name {
        "Unit" => Some(Value::Unit),
        "Forever" => Some(Value::Duration(i64::MAX)),
        "EmptyContext" => Some(Context::default().into()),
        "GlobalScope" => Some(Value::Scope(Context::default())),
        "NonCancellable" => Some(Element::NonCancellable.into()),
        _ => None,
    };
    plain
        .or(dispatcher.map(|dispatcher| Element::Dispatcher(dispatcher).into()))
        .or(variant!(part("Key"), Key { Job Name Handler Dispatcher }).map(Value::Key))
        .or(variant!(part("Start"), Start { Default Lazy Atomic Undispatched }).map(Value::Start))
}
