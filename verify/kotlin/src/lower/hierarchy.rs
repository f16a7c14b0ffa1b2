//! How types relate: which suits which, what two have in common, and what a type parameter stands for.

use std::collections::HashMap;
use std::rc::Rc;

use super::types::{Bindings, FunctionType, Name, Type};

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

/// How deep the type arguments of two types are joined. An `Enum<E>` would go on for ever.
const MAX_JOIN_DEPTH: usize = 4;

/// What a class or interface inherits from.
#[derive(Default)]
pub struct Ancestry<'a> {
    /// Its type parameters, each with whether it is marked `in`.
    pub generics: Vec<(&'a str, bool)>,
    /// All its supertypes below `Any`, in terms of those parameters. Each comes before its own supertypes.
    pub supertypes: Vec<Type<'a>>,
}

/// Which types inherit from which.
#[derive(Default)]
pub struct Hierarchy<'a>(HashMap<Name<'a>, Ancestry<'a>>);

impl<'a> Hierarchy<'a> {
    /// Adds a class whose parents are known already, and gives about how much work that was.
    pub fn declare(
        &mut self,
        name: Name<'a>,
        mut ancestry: Ancestry<'a>,
        parents: &[Type<'a>],
    ) -> usize {
        let all = Vec::from_iter(parents.iter().flat_map(|parent| self.lineage(parent)));
        let (work, mut seen) = (all.len() / 4, std::collections::HashSet::new());
        ancestry.supertypes.extend(all.into_iter().rev().filter(|it| seen.insert(it.name())));
        ancestry.supertypes.reverse();
        self.0.insert(name, ancestry);
        work
    }

    pub fn knows(&self, name: Name<'a>) -> bool {
        self.0.contains_key(&name)
    }

    pub fn ancestors(&self, name: Name<'a>) -> impl Iterator<Item = Name<'a>> {
        self.0.get(&name).into_iter().flat_map(|it| &it.supertypes).filter_map(Type::name)
    }

    /// Whether `below` is `above` or inherits from it.
    pub fn inherits(&self, below: Name<'a>, above: Name<'a>) -> bool {
        below == above || above == Name::ANY || self.ancestors(below).any(|it| it == above)
    }

    pub fn first_parent(&self, name: Name<'a>) -> Type<'a> {
        self.0.get(&name).and_then(|it| it.supertypes.first().cloned()).unwrap_or(Name::ANY.raw())
    }

    /// A supertype from an [`Ancestry`], for a class with these type arguments.
    fn inherited(
        ancestry: &Ancestry<'a>,
        supertype: &Type<'a>,
        arguments: &[Type<'a>],
    ) -> Type<'a> {
        let argument = |ty: &Type<'a>| {
            let index =
                ancestry.generics.iter().position(|(name, _)| *ty == Type::Generic(name))?;
            Some(arguments.get(index).cloned().unwrap_or_default())
        };
        supertype.replacing(&argument).bounded()
    }

    /// The type, then its supertypes below `Any`.
    pub fn lineage(&self, start: &Type<'a>) -> Vec<Type<'a>> {
        match start.non_null() {
            Type::Literal | Type::PassedLiteral => self.lineage(&Type::named("Int")),
            Type::Both(all) => all.iter().flat_map(|it| self.lineage(it)).collect(),
            own @ Type::Named(name, arguments) if let Some(ancestry) = self.0.get(name) => {
                let above =
                    ancestry.supertypes.iter().map(|it| Self::inherited(ancestry, it, arguments));
                [own.clone()].into_iter().chain(above).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The type arguments that `actual` gives to its supertype `name`.
    pub fn arguments_for(&self, actual: &Type<'a>, name: Name<'a>) -> Option<Rc<[Type<'a>]>> {
        match actual.non_null() {
            Type::Literal | Type::PassedLiteral => self.arguments_for(&Type::named("Int"), name),
            Type::Both(all) => all.iter().find_map(|it| self.arguments_for(it, name)),
            Type::Named(own, arguments) if *own == name => Some(arguments.clone()),
            Type::Named(own, arguments) => {
                let ancestry = self.0.get(own)?;
                let above = ancestry.supertypes.iter().find(|it| it.name() == Some(name))?;
                self.arguments_for(&Self::inherited(ancestry, above, arguments), name)
                    .or(Some(Rc::new([])))
            }
            _ => None,
        }
    }

    /// The type `cast`, with each type argument that it leaves open taken from what the value is known to be.
    pub fn downcast(&self, known: &Type<'a>, cast: &Type<'a>) -> Type<'a> {
        let (Type::Named(name, written), Some(ancestry)) =
            (cast.non_null(), cast.name().and_then(|it| self.0.get(&it)))
        else {
            return cast.clone();
        };
        let own =
            Type::Named(*name, ancestry.generics.iter().map(|(it, _)| Type::Generic(it)).collect());
        let mut bindings = Bindings::new();
        self.expect(&own, known, &mut bindings);
        let argument = |(index, (name, _)): (usize, &(&str, bool))| {
            let given = written.get(index);
            given
                .filter(|it| !it.is("Any"))
                .or(bindings.get(name))
                .or(given)
                .cloned()
                .unwrap_or_default()
        };
        Type::Named(*name, ancestry.generics.iter().enumerate().map(argument).collect())
            .or_null_if(cast.is_nullable())
    }

    fn is_consumed(&self, name: Name<'a>, index: usize) -> bool {
        self.0.get(&name).and_then(|it| it.generics.get(index)).is_some_and(|it| it.1)
    }

    pub fn is_subtype(&self, below: &Type<'a>, above: &Type<'a>) -> bool {
        self.fit(below, above) == Fit::Yes && !below.has_unwanted_null(above)
    }

    /// How well `actual` suits `wanted`. Nullability is ignored, since a smart cast often removes it.
    pub fn fit(&self, actual: &Type<'a>, wanted: &Type<'a>) -> Fit {
        let (actual, wanted) = (actual.non_null(), wanted.non_null());
        match (actual, wanted) {
            (Type::Static(_), _) | (_, Type::Static(_)) if actual != wanted => Fit::No,
            (Type::Nothing, _) | (_, Type::Generic(_) | Type::Unknown) => Fit::Yes,
            _ if wanted.is("Any") || actual == wanted => Fit::Yes,
            (Type::Unknown, _) => Fit::Unsure,
            _ if actual.is_literal() && wanted.is("Long") => Fit::Yes,
            _ if actual.is("Any") || actual.is("Int") && wanted.is("Long") => Fit::Converted,
            (_, Type::Both(all)) => {
                all.iter().map(|it| self.fit(actual, it)).min().unwrap_or(Fit::Yes)
            }
            (Type::Both(all), _) => {
                all.iter().map(|it| self.fit(it, wanted)).max().unwrap_or(Fit::No)
            }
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
            (_, Type::Named(name, arguments)) => {
                match (self.arguments_for(actual, *name), actual) {
                    (Some(given), _) => {
                        let fit =
                            |(index, (given, wanted)): (usize, (&Type<'a>, &Type<'a>))| match given
                            {
                                Type::Unknown => Fit::Yes,
                                _ if self.is_consumed(*name, index)
                                    && self.fit(wanted, given) == Fit::Yes =>
                                {
                                    Fit::Yes
                                }
                                _ => self.fit(given, wanted),
                            };
                        given
                            .iter()
                            .zip(&**arguments)
                            .enumerate()
                            .map(fit)
                            .min()
                            .unwrap_or(Fit::Yes)
                    }
                    (None, Type::Named(own, _)) if self.inherits(*name, *own) => Fit::Converted,
                    _ => Fit::No,
                }
            }
            _ => Fit::No,
        }
    }

    /// The nearest type that holds both.
    pub fn join(&self, a: &Type<'a>, b: &Type<'a>) -> Type<'a> {
        self.join_at(a, b, 0)
    }

    fn join_at(&self, a: &Type<'a>, b: &Type<'a>, depth: usize) -> Type<'a> {
        self.join_non_null(a.non_null(), b.non_null(), depth)
            .or_null_if(a.is_nullable() || b.is_nullable())
    }

    fn join_non_null(&self, a: &Type<'a>, b: &Type<'a>, depth: usize) -> Type<'a> {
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
            _ => self.common(a, b, depth).unwrap_or_else(|| {
                let is_generic = |it: &Type| matches!(it, Type::Generic(_));
                Type::named("Any").or_null_if(is_generic(a) || is_generic(b))
            }),
        }
    }

    /// The nearest supertypes that both have.
    fn common(&self, a: &Type<'a>, b: &Type<'a>, depth: usize) -> Option<Type<'a>> {
        let mut nearest: Vec<Type<'a>> = Vec::new();
        for above in self.lineage(a) {
            let Type::Named(name, own) = &above else { continue };
            let is_implied =
                nearest.iter().filter_map(Type::name).any(|it| self.inherits(it, *name));
            let Some(others) = self.arguments_for(b, *name).filter(|_| !is_implied) else {
                continue;
            };
            // Values that are comparable to different types are not comparable to each other.
            if above.is("Comparable") && *own != others {
                continue;
            }
            let join = |(a, b): (&Type<'a>, &Type<'a>)| match depth < MAX_JOIN_DEPTH || a == b {
                true => self.join_at(a, b, depth + 1 + nearest.len()),
                false => Type::Unknown,
            };
            let joined = Type::Named(*name, own.iter().zip(&*others).map(join).collect());
            nearest.push(joined);
        }
        if nearest.len() > 1 { Some(Type::Both(nearest.into()).bounded()) } else { nearest.pop() }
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
                let given = self.arguments_for(actual, *name).unwrap_or_default();
                for (index, (pattern, given)) in patterns.iter().zip(&*given).enumerate() {
                    // What a value takes is only an upper bound, so it adds nothing to what is known.
                    let is_known =
                        matches!(pattern, Type::Generic(it) if bindings.contains_key(it));
                    if !is_known || !self.is_consumed(*name, index) {
                        self.unify(pattern, given, bindings);
                    }
                }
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
                let own = self.arguments_for(result, *name).unwrap_or_default();
                own.iter().zip(&**wanted).for_each(|(own, it)| self.expect(own, it, bindings));
            }
            (Type::Function(own), Type::Function(wanted)) => {
                self.expect(&own.result, &wanted.result, bindings);
            }
            _ => {}
        }
    }
}
