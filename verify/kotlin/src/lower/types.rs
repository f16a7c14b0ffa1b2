//! Static types, as far as they decide what a program does: which overload or receiver is meant,
//! whether a literal is an `Int` or a `Long`, and whether a lambda's value is dropped.
//!
//! Variance is not tracked. The evaluator checks each value where it is used.

use std::collections::HashMap;
use std::rc::Rc;

/// A type with more parts than this becomes `Unknown`, since each `a to a` doubles its size.
const MAX_TYPE_SIZE: usize = 200;

/// Identifies a class or interface.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name<'a> {
    pub simple: &'a str,
    /// Tells apart classes with one simple name. It is 0 for those at the top level of the library.
    pub serial: u32,
}

impl<'a> Name<'a> {
    pub const ANY: Name<'static> = Name { simple: "Any", serial: 0 };
    pub const THROWABLE: Name<'static> = Name { simple: "Throwable", serial: 0 };

    /// Its type, with no type arguments known.
    pub fn raw(self) -> Type<'a> {
        Type::Named(self, Rc::new([]))
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum Type<'a> {
    #[default]
    Unknown,
    Nothing,
    /// An integer literal, which becomes an `Int` or a `Long` as its place requires.
    Literal,
    /// An integer literal that has gone through a type parameter, as in `run { 1 }` or `listOf(1)`.
    /// It has been lowered as an `Int`, which is wrong if its place requires a `Long`.
    PassedLiteral,
    /// `T?`. Make it with [`Type::or_null`]. The type of `null` is `Nothing?`.
    Nullable(Rc<Type<'a>>),
    /// A type parameter, in a signature.
    Generic(&'a str),
    /// A class's name as a qualifier, which is the receiver of what is nested or static in it.
    Static(Name<'a>),
    Named(Name<'a>, Rc<[Type<'a>]>),
    /// All of these at once, none of which inherits from another.
    Both(Rc<[Type<'a>]>),
    Function(Rc<FunctionType<'a>>),
}

#[derive(Clone, PartialEq)]
pub struct FunctionType<'a> {
    pub suspend: bool,
    /// Whether the first input is a receiver.
    pub receiver: bool,
    pub inputs: Vec<Type<'a>>,
    pub result: Type<'a>,
}

pub type Bindings<'a> = HashMap<&'a str, Type<'a>>;

impl<'a> Type<'a> {
    pub fn named(name: &'a str) -> Type<'a> {
        Type::of(name, [])
    }

    /// A class of the library.
    pub fn of<const N: usize>(simple: &'a str, arguments: [Type<'a>; N]) -> Type<'a> {
        Type::Named(Name { simple, serial: 0 }, Rc::new(arguments))
    }

    pub fn name(&self) -> Option<Name<'a>> {
        if let Type::Named(name, _) = self.non_null() { Some(*name) } else { None }
    }

    /// The type as a message names it.
    pub fn describe(&self) -> &'a str {
        match self {
            Type::Unknown => "?",
            Type::Nothing => "null",
            Type::Literal | Type::PassedLiteral => "Int",
            Type::Nullable(inner) => inner.describe(),
            Type::Both(all) => all[0].describe(),
            Type::Generic(name) => name,
            Type::Named(Name { simple: "", .. }, _) => "object",
            Type::Static(name) | Type::Named(name, _) => name.simple,
            Type::Function(_) => "lambda",
        }
    }

    /// Whether it is this class of the library, with or without a `?`.
    pub fn is(&self, name: &str) -> bool {
        matches!(self.non_null(), Type::Named(own, _) if own.serial == 0 && own.simple == name)
    }

    /// Whether it is `Unit` and not `Unit?`. Only the first has a single value.
    pub fn is_unit(&self) -> bool {
        self.is("Unit") && !self.is_nullable()
    }

    pub fn is_nullable(&self) -> bool {
        matches!(self, Type::Nullable(_))
    }

    pub fn non_null(&self) -> &Type<'a> {
        if let Type::Nullable(inner) = self { inner } else { self }
    }

    pub fn or_null(self) -> Type<'a> {
        match self {
            Type::Unknown | Type::Nullable(_) => self,
            _ => Type::Nullable(Rc::new(self)),
        }
    }

    pub fn or_null_if(self, nullable: bool) -> Type<'a> {
        if nullable { self.or_null() } else { self }
    }

    pub fn as_function(&self) -> Option<&FunctionType<'a>> {
        if let Type::Function(function) = self.non_null() { Some(function) } else { None }
    }

    /// Whether `test` holds for this type or for any type within it.
    pub fn has(&self, test: &impl Fn(&Type<'a>) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.has(test))
    }

    fn parts(&self) -> impl Iterator<Item = &Type<'a>> {
        let (most, last): (&[Type], _) = match self {
            Type::Nullable(inner) => (&[], Some(&**inner)),
            Type::Named(_, parts) | Type::Both(parts) => (parts, None),
            Type::Function(function) => (&function.inputs, Some(&function.result)),
            _ => (&[], None),
        };
        most.iter().chain(last)
    }

    /// Puts what `replace` gives in place of this type, or else of the types within it.
    pub fn replacing(&self, replace: &impl Fn(&Type<'a>) -> Option<Type<'a>>) -> Type<'a> {
        replace(self).unwrap_or_else(|| match self {
            Type::Nullable(inner) => inner.replacing(replace).or_null(),
            Type::Named(name, arguments) if !arguments.is_empty() => {
                Type::Named(*name, arguments.iter().map(|it| it.replacing(replace)).collect())
            }
            Type::Both(all) => Type::Both(all.iter().map(|it| it.replacing(replace)).collect()),
            Type::Function(function) => Type::Function(Rc::new(FunctionType {
                inputs: function.inputs.iter().map(|it| it.replacing(replace)).collect(),
                result: function.result.replacing(replace),
                ..**function
            })),
            other => other.clone(),
        })
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.non_null(), Type::Literal | Type::PassedLiteral)
    }

    /// The type of a variable that holds such a value: each literal in it is an `Int`.
    pub fn settled(&self) -> Type<'a> {
        let is_open = |it: &Type| matches!(it, Type::Literal | Type::PassedLiteral);
        self.replacing(&|it| is_open(it).then(|| Type::named("Int")))
    }

    /// Fills in the type parameters. One that is not bound becomes unknown.
    pub fn with(&self, bindings: &Bindings<'a>) -> Type<'a> {
        let passed = |it: &Type| (*it == Type::Literal).then_some(Type::PassedLiteral);
        let filled = self.replacing(&|it| {
            let Type::Generic(name) = it else { return None };
            Some(bindings.get(name).map_or(Type::Unknown, |bound| bound.replacing(&passed)))
        });
        filled.bounded()
    }

    /// Whether these are two classes whose type arguments need not correspond in order.
    fn is_unlike(&self, other: &Type<'a>) -> bool {
        match (self.non_null(), other.non_null()) {
            (Type::Named(a, own), Type::Named(b, others)) => {
                a != b && (a.serial != 0 || b.serial != 0 || own.len() != others.len())
            }
            _ => false,
        }
    }

    /// The type arguments or results of two related types, side by side.
    fn matching_parts<'t>(
        &'t self,
        other: &'t Type<'a>,
    ) -> impl Iterator<Item = (&'t Type<'a>, &'t Type<'a>)> {
        let (own, others): (&[Type], &[Type]) = match (self.non_null(), other.non_null()) {
            _ if self.is_unlike(other) => (&[], &[]),
            (Type::Named(_, own), Type::Named(_, others)) => (own, others),
            (Type::Function(own), Type::Function(other)) => {
                (std::slice::from_ref(&own.result), std::slice::from_ref(&other.result))
            }
            _ => (&[], &[]),
        };
        own.iter().zip(others)
    }

    /// Whether it may have a [`Type::PassedLiteral`] where `wanted` has a `Long`.
    pub fn should_be_long(&self, wanted: &Type<'a>) -> bool {
        let has_both =
            || self.has(&|it| *it == Type::PassedLiteral) && wanted.has(&|it| it.is("Long"));
        *self.non_null() == Type::PassedLiteral && wanted.is("Long")
            || self.is_unlike(wanted) && has_both()
            || self.matching_parts(wanted).any(|(own, wanted)| own.should_be_long(wanted))
    }

    /// Whether it allows a null where `wanted` does not.
    pub fn has_unwanted_null(&self, wanted: &Type<'a>) -> bool {
        matches!(self, Type::Nullable(_) | Type::Generic(_))
            && !matches!(wanted, Type::Nullable(_) | Type::Generic(_) | Type::Unknown)
            || self.matching_parts(wanted).any(|(own, wanted)| own.has_unwanted_null(wanted))
    }

    pub fn bounded(self) -> Type<'a> {
        if self.size() > MAX_TYPE_SIZE { Type::Unknown } else { self }
    }

    fn size(&self) -> usize {
        usize::from(!self.is_nullable()) + self.parts().map(Type::size).sum::<usize>()
    }

    /// The same type, with the result of each function type in it made unknown.
    pub fn without_results(&self) -> Type<'a> {
        self.replacing(&|it| {
            let Type::Function(function) = it else { return None };
            let open = FunctionType { result: Type::Unknown, ..(**function).clone() };
            Some(Type::Function(open.into()))
        })
    }
}
