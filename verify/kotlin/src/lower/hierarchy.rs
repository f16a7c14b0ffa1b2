//! How types relate: which suits which, what two have in common, and what a type parameter stands for.

use std::collections::HashMap;
use std::rc::Rc;

use jobtree_eval::Classes;

use super::types::{Bindings, FunctionType, Type};

/// How well a value suits a parameter, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// Only by a smart cast that we did not follow, or as a constant that is widened.
    Converted,
    /// The value's type is unknown.
    Unsure,
    Yes,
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
        let start = if start.is_literal() { Type::named("Int") } else { start.non_null().clone() };
        std::iter::successors(Some(start), |below| match below {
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

    pub fn is_subtype(&self, below: &Type<'a>, above: &Type<'a>) -> bool {
        self.fit(below, above) == Fit::Yes && !below.has_unwanted_null(above)
    }

    /// How well `actual` suits `wanted`. Nullability is ignored, since a smart cast often removes it.
    pub fn fit(&self, actual: &Type<'a>, wanted: &Type<'a>) -> Fit {
        let (actual, wanted) = (actual.non_null(), wanted.non_null());
        match (actual, wanted) {
            (Type::Nothing, _) | (_, Type::Generic(_) | Type::Unknown) => Fit::Yes,
            _ if wanted.is("Any") || actual == wanted => Fit::Yes,
            (Type::Unknown, _) => Fit::Unsure,
            _ if actual.is_literal() && wanted.is("Long") => Fit::Yes,
            _ if actual.is("Any") || actual.is("Int") && wanted.is("Long") => Fit::Converted,
            (Type::Exception(a), Type::Exception(b)) if self.classes.is_a(*a, *b) => Fit::Yes,
            (Type::Exception(a), Type::Exception(b)) if self.classes.is_a(*b, *a) => Fit::Converted,
            (Type::Function(a), Type::Function(b)) if a.inputs.len() == b.inputs.len() => {
                let mut inputs = b.inputs.iter().zip(&a.inputs);
                match self.fit(&a.result, &b.result) {
                    _ if a.suspend && !b.suspend => Fit::No,
                    _ if inputs.any(|(given, own)| self.fit(given, own) == Fit::No) => {
                        Fit::Converted
                    }
                    Fit::No | Fit::Converted if !b.result.is_unit() => Fit::Converted,
                    _ => Fit::Yes,
                }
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
        self.join_non_null(a.non_null(), b.non_null())
            .or_null_if(a.is_nullable() || b.is_nullable())
    }

    fn join_non_null(&self, a: &Type<'a>, b: &Type<'a>) -> Type<'a> {
        match (a, b) {
            (Type::Nothing, other) | (other, Type::Nothing) => other.clone(),
            (Type::Unknown, other) | (other, Type::Unknown) => other.clone(),
            _ if a == b => a.clone(),
            (one, other) | (other, one) if one.is_literal() && other.is("Long") => other.clone(),
            _ if a.is_literal() && b.is_literal() => Type::PassedLiteral,
            (Type::Function(x), Type::Function(y)) if x.inputs.len() == y.inputs.len() => {
                let (suspend, result) = (x.suspend || y.suspend, self.join(&x.result, &y.result));
                Type::Function(Rc::new(FunctionType { suspend, result, ..(**x).clone() }))
            }
            _ => self.lineage(a).find_map(|above| self.common(above, b)).unwrap_or_else(|| {
                let is_generic = |it: &Type| matches!(it, Type::Generic(_));
                Type::named("Any").or_null_if(is_generic(a) || is_generic(b))
            }),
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
        match (pattern, actual.non_null()) {
            (_, Type::Unknown) => {}
            (Type::Nullable(pattern), actual) => self.unify(pattern, actual, bindings),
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
                // What a function takes is only an upper bound, but `Long` has nothing below it.
                let longs =
                    pattern.inputs.iter().zip(&actual.inputs).filter(|(_, it)| it.is("Long"));
                longs.for_each(|(it, long)| self.unify(it, long.non_null(), bindings));
            }
            _ => {}
        }
    }

    /// Binds the type parameters in a function's `result` to what the call's place expects of them.
    pub fn expect(&self, result: &Type<'a>, expected: &Type<'a>, bindings: &mut Bindings<'a>) {
        match (result, expected.non_null()) {
            (_, Type::Unknown) => {}
            // No `T?` is a `Unit`, so Kotlin drops the call's value and leaves `T` alone.
            (Type::Nullable(_), _) if expected.is_unit() => {}
            (Type::Nullable(result), _) => self.expect(result, expected, bindings),
            (Type::Generic(name), _) => drop(bindings.insert(name, expected.clone())),
            (Type::Named(..), Type::Named(name, wanted)) => {
                let own = self.arguments_for(result, name).unwrap_or_default();
                own.iter().zip(&**wanted).for_each(|(own, it)| self.expect(own, it, bindings));
            }
            (Type::Function(own), Type::Function(wanted)) => {
                self.expect(&own.result, &wanted.result, bindings);
            }
            _ => {}
        }
    }

    /// The type as a message names it.
    pub fn describe(&self, described: &Type<'a>) -> String {
        match described {
            Type::Unknown => "?".to_owned(),
            Type::Nothing => "null".to_owned(),
            Type::Literal | Type::PassedLiteral => "Int".to_owned(),
            Type::Nullable(inner) => self.describe(inner),
            Type::Generic(name) | Type::Object(name) | Type::Named(name, _) => (*name).to_owned(),
            Type::Exception(class) => self.classes.simple_name(*class).to_owned(),
            Type::Function(_) => "lambda".to_owned(),
        }
    }
}
