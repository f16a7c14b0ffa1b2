//! Declares classes: their names and their supertypes.
//!
//! The prelude's classes are like the program's, except for an `external` one: its values are the
//! evaluator's own, such as `Int` or `Job`.

use std::collections::HashMap;
use std::rc::Rc;

use jobtree_eval::tree::Variable;
use jobtree_eval::{Class, Fault, Position};

use super::catalogue::{Candidates, Home, Pending};
use super::hierarchy::Ancestry;
use super::scope::Scope;
use super::types::{Name, Type};
use super::{Lowerer, Lowering};
use crate::syntax::generated::LAMBDA_CLASS;
use crate::syntax::{self, Statement};
use crate::unsupported;

const MAX_TYPES: usize = 1_000;
/// The most classes and interfaces that one class inherits from. Each use of a member may go through them.
const MAX_SUPERTYPES: usize = 100;

#[derive(Default)]
pub struct ClassInfo<'a> {
    /// `None` for a built-in exception.
    pub syntax: Option<&'a syntax::Class<'a>>,
    pub in_prelude: bool,
    pub is_external: bool,
    pub outer: Option<Name<'a>>,
    pub nested: HashMap<&'a str, Name<'a>>,
    pub companion: Option<Name<'a>>,
    /// For a local class, what is in scope where it is declared.
    pub surroundings: Option<Rc<Scope<'a>>>,
    pub jvm_name: Option<String>,
    is_being_resolved: bool,

    /// The class with its own type parameters as arguments.
    pub own_type: Type<'a>,
    pub bounds: Vec<(&'a str, Type<'a>)>,
    pub superclass: Option<Name<'a>>,
    /// What the evaluator knows it by. An external type has none, unless it is an exception.
    pub runtime: Option<Class>,
    /// For a `fun interface`, the type of the lambda that can stand for it.
    pub function: Option<Type<'a>>,

    /// The index of its first own field. In an inner or local class, that one holds [`Variables::hidden`].
    pub first_field: u32,
    pub field_count: u32,
    /// Each interface that it implements `by` something, with the field for that. They come next.
    pub delegates: Vec<(Name<'a>, u32)>,
    /// The properties that have the remaining fields, by their indices in the catalogue.
    pub properties: Vec<usize>,
    /// Whether an instance has a cell among its fields, which then gives it its identity.
    pub has_cell: bool,
    /// Whether its constructor, or one above it, runs code that can see the new instance.
    pub runs_code: bool,
    /// Whether all its instances are alike, and making one has no effect.
    pub is_inert: bool,

    pub variables: Variables,
    pub constructors: Option<Candidates<'a>>,
    pub initialisers: Option<usize>,
    pub static_initialiser: Option<usize>,
    /// The top-level variable for the instance of an `object`, or for an enum's first entry.
    pub global: u32,
}

/// The variables that all of a class's code shares, so that its parts can be lowered in any order.
#[derive(Clone)]
pub struct Variables {
    pub this: Variable,
    /// For a local class, the list of its functions as closures.
    pub hidden: Variable,
    /// Those of the primary constructor.
    pub parameters: Vec<Variable>,
    /// The frame of its initialisers.
    pub frame: u32,
}

impl Default for Variables {
    fn default() -> Variables {
        Variables { this: Variable(0), hidden: Variable(0), parameters: Vec::new(), frame: 0 }
    }
}

impl<'a> ClassInfo<'a> {
    pub fn is(&self, keyword: &str) -> bool {
        self.syntax.map_or("class", |it| it.keyword) == keyword
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.syntax.is_some_and(|it| it.modifiers.has(modifier))
    }

    pub fn written(&self) -> &'a syntax::Class<'a> {
        self.syntax.expect("it is declared in Kotlin")
    }

    pub fn has_hidden_field(&self) -> bool {
        self.has("inner") || self.surroundings.is_some()
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn class(&self, name: Name<'a>) -> &ClassInfo<'a> {
        &self.catalogue.classes[&name]
    }

    pub(super) fn class_mut(&mut self, name: Name<'a>) -> &mut ClassInfo<'a> {
        self.catalogue.classes.get_mut(&name).expect("it is registered")
    }

    pub(super) fn home_in(&self, class: Name<'a>) -> Home<'a> {
        Home { in_prelude: self.class(class).in_prelude, class: Some(class), is_static: false }
    }

    /// The class, and then each class above it.
    pub(super) fn superclasses(&self, class: Name<'a>) -> impl Iterator<Item = Name<'a>> {
        std::iter::successors(Some(class), |it| self.class(*it).superclass)
    }

    /// Where the code that is generated for a class stands.
    pub(super) fn position_of(&self, class: Name<'a>) -> Position {
        let class = self.class(class);
        if class.in_prelude { Position::LIBRARY } else { class.written().at }
    }

    pub(super) fn declare_built_in_exceptions(&mut self) {
        let mut names = HashMap::new();
        for (class, simple) in Class::built_in() {
            let name = Name { simple, serial: 0 };
            let superclass = class.parent().map(|parent| names[&parent]);
            names.insert(class, name);
            let parents = Vec::from_iter(superclass.map(Name::raw));
            self.hierarchy.declare(name, Ancestry::default(), &parents);
            let (runtime, own_type) = (Some(class), name.raw());
            let info = ClassInfo {
                in_prelude: true,
                is_external: true,
                superclass,
                runtime,
                own_type,
                ..ClassInfo::default()
            };
            self.catalogue.classes.insert(name, info);
        }
    }

    pub(super) fn count_type(&mut self, at: Position, in_prelude: bool) -> Lowering<()> {
        self.types += usize::from(!in_prelude);
        if self.types > MAX_TYPES {
            return Err(Fault::limit(
                at,
                format!("the file declares more types than the limit of {MAX_TYPES}"),
            ));
        }
        Ok(())
    }

    /// Registers a class and those nested in it, and adds their names to `all`.
    pub(super) fn register_top_level(
        &mut self,
        class: &'a syntax::Class<'a>,
        in_prelude: bool,
        package: &str,
        all: &mut Vec<Name<'a>>,
    ) -> Lowering<()> {
        let name = Name { simple: class.name, serial: if in_prelude { 0 } else { self.number() } };
        if !in_prelude && self.catalogue.types.insert(class.name, name).is_some() {
            return Err(Fault::refused(class.at, format!("`{}` is declared twice", class.name)));
        }
        if let Some(exception) = self.catalogue.classes.get_mut(&name) {
            exception.syntax = Some(class);
            // Its members override those of `Any`, which must be queued first.
            self.resolve_class(Name::ANY)?;
            self.queue(&class.members, self.home_in(name));
            return Ok(());
        }
        // The prelude gives a class its JVM name by an annotation, such as @`java.util.UUID`.
        let library_name =
            class.modifiers.0.iter().find(|it| it.contains('.')).map(|it| it.to_string());
        let jvm_name =
            if in_prelude { library_name } else { Some(format!("{package}{}", class.name)) };
        self.register(name, class, ClassInfo { in_prelude, jvm_name, ..ClassInfo::default() }, all)
    }

    pub(super) fn register(
        &mut self,
        name: Name<'a>,
        class: &'a syntax::Class<'a>,
        mut info: ClassInfo<'a>,
        all: &mut Vec<Name<'a>>,
    ) -> Lowering<()> {
        self.count_type(class.at, info.in_prelude)?;
        all.push(name);
        info.syntax = Some(class);
        info.is_external |= info.in_prelude && class.modifiers.has("external");
        info.own_type =
            Type::Named(name, class.generics.iter().map(|it| Type::Generic(it.name)).collect());
        info.global =
            self.catalogue.add_globals(class.entries.len().max((class.keyword == "object").into()));
        let parameters = class.primary_parameters().iter().map(|_| self.variable()).collect();
        info.variables = Variables {
            this: self.variable(),
            hidden: self.variable(),
            parameters,
            frame: self.number(),
        };
        for member in &class.members {
            let nested = match member {
                Statement::Class(nested) => nested,
                Statement::Alias(..) => {
                    return Err(unsupported(member.at(), "a type alias inside a class"));
                }
                _ => continue,
            };
            let own = Name { simple: nested.name, serial: self.number() };
            if info.nested.insert(nested.name, own).is_some() {
                return Err(Fault::refused(
                    nested.at,
                    format!("`{}` is declared twice", nested.name),
                ));
            }
            let is_companion = nested.modifiers.has("companion");
            info.companion = info.companion.or(is_companion.then_some(own));
            let jvm_name = info
                .jvm_name
                .as_ref()
                .filter(|_| nested.name != LAMBDA_CLASS)
                .map(|it| format!("{it}${}", nested.name));
            let (in_prelude, is_external) = (info.in_prelude, info.is_external && is_companion);
            self.register(
                own,
                nested,
                ClassInfo {
                    in_prelude,
                    is_external,
                    outer: Some(name),
                    jvm_name,
                    ..ClassInfo::default()
                },
                all,
            )?;
        }
        self.catalogue.classes.insert(name, info);
        Ok(())
    }

    /// Reads a class's header and lays out its fields, after doing so for its supertypes.
    pub(super) fn resolve_class(&mut self, name: Name<'a>) -> Lowering<()> {
        if self.hierarchy.knows(name) {
            return Ok(());
        }
        let (class, home) = (self.class(name).written(), self.home_in(name));
        if std::mem::replace(&mut self.class_mut(name).is_being_resolved, true) {
            return Err(Fault::refused(class.at, format!("`{}` inherits from itself", class.name)));
        }
        let scope = self.signature_scope(home);
        let (bounds, parents, function) = self.within(scope, |inner| {
            let parents = class
                .parents
                .iter()
                .map(|it| inner.type_of(&it.ty))
                .collect::<Lowering<Vec<_>>>()?;
            let lambda = class.primary_parameters().first().filter(|_| class.name == LAMBDA_CLASS);
            Ok((
                inner.bounds(&class.generics)?,
                parents,
                lambda.map(|it| inner.type_of(&it.declared)).transpose()?,
            ))
        })?;
        let mut superclass = None;
        for (parent, written) in parents.iter().zip(&class.parents) {
            let is_allowed = |it: &Name<'a>| self.may_extend(name, *it);
            let Some(parent) = parent.name().filter(is_allowed) else {
                return Err(unsupported(
                    written.ty.at,
                    &format!("a class that inherits from `{}`", parent.describe()),
                ));
            };
            self.resolve_class(parent)?;
            superclass = superclass.or((!self.class(parent).is("interface")).then_some(parent));
        }
        let generics = class.generics.iter().map(|it| (it.name, it.is_consumed)).collect();
        let proper = Vec::from_iter(parents.iter().filter(|it| !it.is("Any")).cloned());
        self.work +=
            self.hierarchy.declare(name, Ancestry { generics, ..Ancestry::default() }, &proper);
        if self.hierarchy.ancestors(name).count() > MAX_SUPERTYPES {
            let why = format!("this class has more supertypes than the limit of {MAX_SUPERTYPES}");
            return Err(Fault::limit(class.at, why));
        }
        let info = self.class_mut(name);
        (info.bounds, info.superclass) = (bounds, superclass);
        if let (Some(interface), Some(_)) = (info.outer, &function) {
            self.class_mut(interface).function = function;
        }
        if !self.class(name).is_external && name != Name::ANY {
            self.lay_out(name, &parents)?;
        }
        self.queue(&class.members, home);
        for ((entry, _), ordinal) in class.entries.iter().zip(0..) {
            let pending = (Home { is_static: true, ..home }, Pending::Entry(ordinal));
            self.catalogue.pending.entry(entry).or_default().push(pending);
        }
        self.check_work(class.at)
    }

    fn may_extend(&self, class: Name<'a>, parent: Name<'a>) -> bool {
        let (own, above) = (self.class(class), self.class(parent));
        match above.runtime {
            _ if above.is("object") => false,
            Some(exception) if !exception.is_declared() => true,
            _ if above.is_external => own.is_external,
            _ if own.in_prelude || !above.in_prelude => true,
            _ => {
                above.is("interface") && !above.has("sealed")
                    || above.has("open")
                    || above.has("abstract")
            }
        }
    }

    /// Declares all that a class of the program has, so that even unused code is checked.
    pub(super) fn declare_members(&mut self, class: Name<'a>) -> Lowering<()> {
        self.declare_now(&self.class(class).written().members)?;
        self.constructors(class)?;
        self.static_initialiser(class);
        Ok(())
    }
}
