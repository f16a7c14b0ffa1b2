//! Turns the declarations of functions and properties into callables.

use std::rc::Rc;

use jobtree_eval::Fault;

use super::catalogue::{
    Body, Callable, Candidates, Home, Pending, Precedence, Slot, Source, Visibility,
};
use super::types::{Bindings, Type};
use super::{Lowerer, Lowering};
use crate::syntax::generated::STATIC;
use crate::syntax::{Backing, Function, Generic, Modifiers, Parameter, Property, Statement};
use crate::unsupported;

impl<'a> Lowerer<'a> {
    /// Declares the top level of the prelude or of the program.
    pub(super) fn declare_file(
        &mut self,
        statements: &'a [Statement<'a>],
        in_prelude: bool,
        package: &str,
    ) -> Lowering<()> {
        let home = Home { in_prelude, ..Home::default() };
        let mut classes = Vec::new();
        for statement in statements {
            match statement {
                Statement::Class(class) => {
                    self.register_top_level(class, in_prelude, package, &mut classes)?
                }
                Statement::Property(property) if property.backing != Backing::Nothing => {
                    self.add_global(property, home)?
                }
                Statement::Expression(expression) => {
                    let message =
                        "syntax error: a file with an entry has statements only inside functions";
                    return Err(Fault::refused(expression.at, message));
                }
                _ => {}
            }
        }
        self.declare_aliases(statements, home)?;
        classes.iter().try_for_each(|class| self.resolve_class(*class))?;
        self.queue(statements, home);
        if in_prelude {
            return Ok(());
        }
        self.declare_now(statements)?;
        classes.into_iter().try_for_each(|class| self.declare_members(class))
    }

    /// Notes the functions and properties among these, to be declared when their names are first used.
    pub(super) fn queue(&mut self, statements: &'a [Statement<'a>], home: Home<'a>) {
        for statement in statements {
            let Some((name, modifiers)) = named(statement) else { continue };
            let home = Home { is_static: modifiers.has(STATIC), ..home };
            self.catalogue
                .pending
                .entry(name)
                .or_default()
                .push((home, Pending::Statement(statement)));
        }
    }

    pub(super) fn declare_now(&mut self, statements: &'a [Statement<'a>]) -> Lowering<()> {
        statements.iter().filter_map(named).try_for_each(|(name, _)| self.declare_pending(name))
    }

    /// All functions and properties of this name, whether or not they are visible here.
    pub(super) fn callables(&mut self, name: &'a str) -> Lowering<Candidates<'a>> {
        self.declare_pending(name)?;
        let found = self.catalogue.callables.get(name).cloned().unwrap_or_default();
        self.work += found.len() / 8;
        Ok(found)
    }

    fn declare_pending(&mut self, name: &'a str) -> Lowering<()> {
        for (home, pending) in self.catalogue.pending.remove(name).unwrap_or_default() {
            let scope = self.signature_scope(home);
            let callable = self.within(scope, |inner| inner.declare(name, home, pending))?;
            self.catalogue.callables.entry(name).or_default().push(callable);
        }
        Ok(())
    }

    fn declare(
        &mut self,
        name: &'a str,
        home: Home<'a>,
        pending: Pending<'a>,
    ) -> Lowering<Rc<Callable<'a>>> {
        let (statement, callable, written) = match (pending, home.class) {
            (Pending::Statement(it @ Statement::Function(function)), _) => {
                let body = self.body_of(function, home, None);
                (it, self.placed(function, home, body)?, Some(&**function))
            }
            (Pending::Statement(it @ Statement::Property(property)), _) => {
                (it, self.declare_property(property, home)?, None)
            }
            (Pending::Entry(ordinal), Some(class)) => {
                let entry = Callable::property(
                    Precedence::Member,
                    Body::Entry(class, ordinal),
                    Some(class.raw()),
                );
                return Ok(Rc::new(Callable {
                    home,
                    receiver: Some(Type::Static(class)),
                    ..entry
                }));
            }
            _ => unreachable!("nothing else is queued"),
        };
        let (_, modifiers) = named(statement).expect("it was queued by its name");
        if modifiers.has("external") || name == "provideDelegate" {
            return Err(unsupported(
                self.locate(statement.at()),
                "an `external` function, or `provideDelegate`,",
            ));
        }
        match home.instance() {
            Some(_) => self.declare_method(statement.at(), name, modifiers, callable, written),
            None => Ok(Rc::new(callable)),
        }
    }

    /// The prelude's code is expanded in place, unless it is a member of a class or is marked `@Called`.
    fn body_of(
        &mut self,
        function: &'a Function<'a>,
        home: Home<'a>,
        property: Option<usize>,
    ) -> Body<'a> {
        let has_instances = home
            .class
            .is_some_and(|it| !self.class(it).is_external && !self.class(it).is("interface"));
        let is_called =
            has_instances && !function.modifiers.has("inline") || function.modifiers.has("Called");
        match function.body {
            None => Body::Abstract,
            Some(_) if home.in_prelude && !is_called => Body::Expanded(function),
            Some(_) => Body::Function(
                self.catalogue.add_function(home, Source::Written(function, property)),
            ),
        }
    }

    fn declare_property(
        &mut self,
        property: &'a Property<'a>,
        home: Home<'a>,
    ) -> Lowering<Callable<'a>> {
        let index = self.stored_index(property, home);
        let mut callable = match &property.getter {
            Some(getter) => {
                let body = self.body_of(getter, home, Some(index));
                if let Body::Function(function) = body {
                    self.catalogue.properties[index].getter = Some(function);
                }
                self.placed(getter, home, body)?
            }
            None => {
                let declared = self.optional_type(&property.declared)?;
                self.at_home(
                    Callable::property(Precedence::Program, Body::Load(index), declared),
                    home,
                    &property.modifiers,
                )
            }
        };
        if property.mutable {
            let own =
                property.setter.as_deref().map(|setter| self.body_of(setter, home, Some(index)));
            callable.setter = callable.setter_with(own.unwrap_or(Body::Store(index)));
        }
        Ok(callable)
    }

    fn placed(
        &mut self,
        function: &'a Function<'a>,
        home: Home<'a>,
        body: Body<'a>,
    ) -> Lowering<Callable<'a>> {
        let callable = self.signature(function, Precedence::Program, body)?;
        Ok(self.at_home(callable, home, &function.modifiers))
    }

    /// Gives a callable the precedence, visibility and receiver that follow from where it is declared.
    fn at_home(
        &self,
        mut callable: Callable<'a>,
        home: Home<'a>,
        modifiers: &Modifiers,
    ) -> Callable<'a> {
        (callable.home, callable.visibility) = (home, visibility(modifiers, home));
        let Some(class) = home.class else {
            return Callable { precedence: home.top_level(), ..callable };
        };
        // A member's own type parameter hides the class's of the same name.
        let is_hidden =
            |ty: &Type| callable.generics.iter().any(|(name, _)| *ty == Type::Generic(name));
        let own =
            self.class(class).own_type.replacing(&|ty| is_hidden(ty).then_some(Type::Unknown));
        let owner = Some(if home.is_static { Type::Static(class) } else { own });
        match callable.receiver {
            Some(_) => {
                Callable { precedence: Precedence::MemberExtension, host: owner, ..callable }
            }
            None => Callable { precedence: Precedence::Member, receiver: owner, ..callable },
        }
    }

    /// Lowers something in which these type parameters stand for themselves.
    pub(super) fn with_generics<T>(
        &mut self,
        generics: &'a [Generic<'a>],
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.generics.clone();
        self.scope.generics.extend(generics.iter().map(|it| (it.name, Type::Generic(it.name))));
        let lowered = lower(self);
        self.scope.generics = outer;
        lowered
    }

    /// Each type parameter with its bound. They must be in scope.
    pub(super) fn bounds(&self, generics: &[Generic<'a>]) -> Lowering<Vec<(&'a str, Type<'a>)>> {
        let bounded = |generic: &Generic<'a>| {
            let bound = self.optional_type(&generic.bound)?.map(|it| it.with(&Bindings::new()));
            Ok((generic.name, bound.unwrap_or(Type::named("Any").or_null())))
        };
        generics.iter().map(bounded).collect()
    }

    pub(super) fn signature(
        &mut self,
        function: &'a Function<'a>,
        precedence: Precedence,
        body: Body<'a>,
    ) -> Lowering<Callable<'a>> {
        self.with_generics(&function.generics, |lowerer| {
            Ok(Callable {
                is_property: function.is_getter,
                suspend: function.modifiers.has("suspend"),
                inline: function.modifiers.has("inline"),
                generics: lowerer.bounds(&function.generics)?,
                receiver: lowerer.optional_type(&function.receiver)?,
                slots: lowerer.slots(&function.parameters)?,
                result: lowerer.optional_type(&function.result)?.filter(|it| *it != Type::Unknown),
                ..Callable::new(precedence, body)
            })
        })
    }

    pub(super) fn slots(&self, parameters: &[Parameter<'a>]) -> Lowering<Vec<Slot<'a>>> {
        let slot = |Parameter { name, modifiers, declared, default, .. }: &Parameter<'a>| {
            Ok(Slot {
                name,
                ty: self.type_of(declared)?,
                vararg: modifiers.has("vararg"),
                optional: default.is_some(),
                is_closed: modifiers.has("noinline") || modifiers.has("crossinline"),
            })
        };
        parameters.iter().map(slot).collect()
    }

    pub(super) fn is_visible(&self, callable: &Callable<'a>) -> bool {
        let (around, home) = (&self.scope.classes, callable.home);
        match (callable.visibility, home.class) {
            _ if self.scope.in_prelude && !home.in_prelude => false,
            (Visibility::Library, _) => self.scope.in_prelude,
            (Visibility::Private, Some(owner)) => around
                .iter()
                .any(|class| *class == owner || self.class(*class).companion == Some(owner)),
            (Visibility::Protected, Some(owner)) => {
                let owner = self
                    .class(owner)
                    .outer
                    .filter(|_| self.class(owner).has("companion"))
                    .unwrap_or(owner);
                around.iter().any(|class| self.hierarchy.inherits(*class, owner))
            }
            _ => true,
        }
    }
}

pub fn visibility(modifiers: &Modifiers, home: Home) -> Visibility {
    match home.class {
        Some(_) if modifiers.has("private") => Visibility::Private,
        Some(_) if modifiers.has("protected") => Visibility::Protected,
        _ if home.in_prelude && (modifiers.has("private") || modifiers.has("internal")) => {
            Visibility::Library
        }
        _ => Visibility::Public,
    }
}

fn named<'a>(statement: &'a Statement<'a>) -> Option<(&'a str, &'a Modifiers<'a>)> {
    match statement {
        Statement::Function(function) => Some((function.name, &function.modifiers)),
        Statement::Property(property) => Some((property.name, &property.modifiers)),
        _ => None,
    }
}
