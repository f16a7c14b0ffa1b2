//! Static types, as far as choosing among overloads and receivers needs them.
//!
//! Nullability and variance are not tracked. The evaluator checks each value where it is used.

use std::collections::HashMap;
use std::rc::Rc;

use jobtree_spec::program::tree::Test;
use jobtree_spec::program::{Class, Classes, Shape};

/// A type with more parts than this is forgotten, since `a to a` doubles one in a line.
const MAX_TYPE_SIZE: usize = 200;

#[derive(Clone, PartialEq)]
pub enum Type<'a> {
    Unknown,
    /// Also the type of `null`.
    Nothing,
    /// An integer literal, which becomes an `Int` or a `Long` as its place requires.
    Literal,
    /// A type parameter, in a signature.
    Generic(&'a str),
    /// A library object that only holds members, such as `Dispatchers`.
    Object(&'a str),
    Exception(Class),
    Named(&'a str, Rc<[Type<'a>]>),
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

/// How well a value suits a parameter, from the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// Only by a smart cast that we did not follow, or as a constant that is widened.
    Converted,
    /// The value's type is unknown.
    Unsure,
    Yes,
}

pub type Bindings<'a> = HashMap<&'a str, Type<'a>>;

impl<'a> Type<'a> {
    pub fn named(name: &'a str) -> Type<'a> {
        Type::Named(name, Rc::new([]))
    }

    pub fn is(&self, name: &str) -> bool {
        matches!(self, Type::Named(own, _) if *own == name)
    }

    /// The type of a variable that holds such a value.
    pub fn settled(self) -> Type<'a> {
        if self == Type::Literal { Type::named("Int") } else { self }
    }

    /// Fills in the type parameters. One that is not bound becomes unknown.
    pub fn with(&self, bindings: &Bindings<'a>) -> Type<'a> {
        let filled = match self {
            Type::Generic(name) => {
                bindings.get(name).map_or(Type::Unknown, |it| it.clone().settled())
            }
            Type::Named(name, arguments) if !arguments.is_empty() => {
                Type::Named(name, arguments.iter().map(|it| it.with(bindings)).collect())
            }
            Type::Function(function) => Type::Function(Rc::new(FunctionType {
                inputs: function.inputs.iter().map(|it| it.with(bindings)).collect(),
                result: function.result.with(bindings),
                ..**function
            })),
            other => other.clone(),
        };
        filled.bounded()
    }

    pub fn bounded(self) -> Type<'a> {
        if self.size() > MAX_TYPE_SIZE { Type::Unknown } else { self }
    }

    fn size(&self) -> usize {
        1 + match self {
            Type::Named(_, arguments) => arguments.iter().map(Type::size).sum(),
            Type::Function(it) => {
                it.inputs.iter().map(Type::size).sum::<usize>() + it.result.size()
            }
            _ => 0,
        }
    }

    /// What `is` checks for this type, if values show it.
    pub fn test(&self) -> Option<Test> {
        Some(match self {
            Type::Exception(class) => Test::Exception(*class),
            Type::Named(name, _) => match *name {
                "Unit" => Test::Unit,
                "Boolean" => Test::Boolean,
                "Int" => Test::Int,
                "Long" => Test::Long,
                "String" => Test::String,
                "Job" => Test::Job,
                "CompletableJob" => Test::CompletableJob,
                "Deferred" => Test::Deferred,
                "CompletableDeferred" => Test::CompletableDeferred,
                "CoroutineScope" => Test::CoroutineScope,
                "List" => Test::Shape(Shape::List),
                "Pair" => Test::Shape(Shape::Pair),
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// An interface of the prelude.
pub struct Interface<'a> {
    pub generics: Vec<&'a str>,
    pub parent: Option<Type<'a>>,
}

/// Which types inherit from which.
#[derive(Default)]
pub struct Hierarchy<'a> {
    pub interfaces: HashMap<&'a str, Interface<'a>>,
    pub classes: Classes,
}

impl<'a> Hierarchy<'a> {
    /// The type, then its supertypes below `Any`.
    fn lineage(&self, start: &Type<'a>) -> impl Iterator<Item = Type<'a>> {
        std::iter::successors(Some(start.clone().settled()), |below| match below {
            Type::Exception(class) => self.classes.parent(*class).map(Type::Exception),
            Type::Named(name, arguments) => {
                let Interface { generics, parent } = self.interfaces.get(name)?;
                let bindings = generics.iter().copied().zip(arguments.iter().cloned());
                Some(parent.as_ref()?.with(&bindings.collect()))
            }
            _ => None,
        })
    }

    /// The type arguments that `actual` gives to its supertype `name`.
    fn arguments_for(&self, actual: &Type<'a>, name: &str) -> Option<Rc<[Type<'a>]>> {
        self.lineage(actual).find_map(|above| match above {
            Type::Named(own, arguments) if own == name => Some(arguments),
            _ => None,
        })
    }

    pub fn fit(&self, actual: &Type<'a>, wanted: &Type<'a>) -> Fit {
        match (actual, wanted) {
            (Type::Nothing, _) | (_, Type::Generic(_) | Type::Unknown) => Fit::Yes,
            _ if wanted.is("Any") || actual == wanted => Fit::Yes,
            (Type::Unknown, _) => Fit::Unsure,
            (Type::Literal, _) if wanted.is("Long") => Fit::Yes,
            _ if actual.is("Any") || actual.is("Int") && wanted.is("Long") => Fit::Converted,
            (Type::Exception(a), Type::Exception(b)) if self.classes.is_a(*a, *b) => Fit::Yes,
            (Type::Exception(a), Type::Exception(b)) if self.classes.is_a(*b, *a) => Fit::Converted,
            (Type::Function(a), Type::Function(b)) if a.inputs.len() == b.inputs.len() => {
                if a.suspend && !b.suspend { Fit::No } else { Fit::Yes }
            }
            (_, Type::Named(name, arguments)) => match (self.arguments_for(actual, name), actual) {
                (Some(given), _) => {
                    let known =
                        given.iter().zip(&**arguments).filter(|(it, _)| **it != Type::Unknown);
                    known.map(|(given, wanted)| self.fit(given, wanted)).min().unwrap_or(Fit::Yes)
                }
                (None, Type::Named(own, _)) if self.arguments_for(wanted, own).is_some() => {
                    Fit::Converted
                }
                _ => Fit::No,
            },
            _ => Fit::No,
        }
    }

    /// The nearest type that holds both.
    pub fn join(&self, a: &Type<'a>, b: &Type<'a>) -> Type<'a> {
        match (a, b) {
            (Type::Nothing, other) | (other, Type::Nothing) => other.clone(),
            (Type::Unknown, other) | (other, Type::Unknown) => other.clone(),
            (Type::Literal, other) | (other, Type::Literal) if other.is("Long") => other.clone(),
            _ if a == b => a.clone(),
            (Type::Function(x), Type::Function(y)) if x.inputs.len() == y.inputs.len() => {
                let (suspend, result) = (x.suspend || y.suspend, self.join(&x.result, &y.result));
                Type::Function(Rc::new(FunctionType { suspend, result, ..(**x).clone() }))
            }
            _ => self
                .lineage(a)
                .find_map(|above| self.common(above, b))
                .unwrap_or(Type::named("Any")),
        }
    }

    fn common(&self, above: Type<'a>, other: &Type<'a>) -> Option<Type<'a>> {
        let Type::Named(name, own) = &above else {
            return (self.fit(other, &above) == Fit::Yes).then_some(above);
        };
        let others = self.arguments_for(other, name)?;
        Some(Type::Named(name, own.iter().zip(&*others).map(|(a, b)| self.join(a, b)).collect()))
    }

    /// Binds the type parameters in `pattern` so that it holds `actual`.
    pub fn unify(&self, pattern: &Type<'a>, actual: &Type<'a>, bindings: &mut Bindings<'a>) {
        match (pattern, actual) {
            (_, Type::Unknown) => {}
            (Type::Generic(name), _) => {
                let joined =
                    bindings.get(name).map_or(actual.clone(), |old| self.join(old, actual));
                bindings.insert(name, joined);
            }
            (Type::Named(name, patterns), _) => {
                let given = self.arguments_for(actual, name).unwrap_or_default();
                patterns
                    .iter()
                    .zip(&*given)
                    .for_each(|(it, given)| self.unify(it, given, bindings));
            }
            (Type::Function(pattern), Type::Function(actual)) => {
                self.unify(&pattern.result, &actual.result, bindings);
            }
            _ => {}
        }
    }

    /// The type as a message names it.
    pub fn describe(&self, described: &Type<'a>) -> String {
        match described {
            Type::Unknown => "?".to_owned(),
            Type::Nothing => "null".to_owned(),
            Type::Literal => "Int".to_owned(),
            Type::Generic(name) | Type::Object(name) | Type::Named(name, _) => (*name).to_owned(),
            Type::Exception(class) => self.classes.simple_name(*class).to_owned(),
            Type::Function(_) => "lambda".to_owned(),
        }
    }
}
