//! The only classes that a program may declare: exceptions with no body.
//!
//! A constructor is a function that gives a list of parts: the message, the cause, then the
//! properties, the superclass's first.

use std::rc::Rc;

use jobtree_eval::tree::{self, Kind, Operation, Primitive, Term};
use jobtree_eval::{Class, Fault, Shape, Value};

use super::call::Call;
use super::catalogue::{Body, Callable, Definition, Precedence, Progress};
use super::types::Type;
use super::{Lowerer, Lowering, Typed, block, constant, primitive};
use crate::syntax::{self, Parameter, Statement, TypeForm};
use crate::unsupported;

/// The parts that every exception has.
const INHERITED: [&str; 2] = ["message", "cause"];
/// Only the library makes these.
const INTERNAL: [Class; 3] =
    [Class::JOB_CANCELLATION, Class::TIMEOUT_CANCELLATION, Class::COMPLETION_HANDLER];
const MAX_TYPES: usize = 1_000;

fn is_property(parameter: &Parameter) -> bool {
    parameter.modifiers.has("val")
}

fn is_field(parameter: &Parameter) -> bool {
    is_property(parameter) && !INHERITED.contains(&parameter.name)
}

fn other_class(class: &syntax::Class) -> Fault {
    crate::other_class(class.at, class.keyword, class.name)
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare_types(
        &mut self,
        declarations: &'a [(String, Statement<'a>)],
    ) -> Lowering<()> {
        let name_of = |statement: &Statement<'a>| match statement {
            Statement::Class(class) => Some(class.name),
            Statement::Alias(name, _) => Some(*name),
            _ => None,
        };
        let mut waiting: Vec<_> =
            declarations.iter().filter(|(_, it)| name_of(it).is_some()).collect();
        if let Some((_, extra)) = waiting.get(MAX_TYPES) {
            return Err(Fault::limit(
                extra.at(),
                format!("the file declares more types than the limit of {MAX_TYPES}"),
            ));
        }
        let mut classes = Vec::new();
        while !waiting.is_empty() {
            let waits = |statement: &Statement<'a>| {
                let base = match statement {
                    Statement::Class(class) => {
                        class.parents.first().map(|(parent, _)| &parent.form)
                    }
                    Statement::Alias(_, target) => Some(&target.form),
                    _ => None,
                };
                let Some(TypeForm::Named(base, _)) = base else { return false };
                name_of(statement) != Some(base)
                    && waiting.iter().any(|(_, it)| name_of(it) == Some(base))
            };
            let next = waiting.iter().position(|(_, it)| !waits(it)).unwrap_or(0);
            let (prefix, statement) = waiting.remove(next);
            let (name, declared) = match statement {
                Statement::Class(class) => {
                    let (declared, parent) = self.declare_class(prefix, class)?;
                    classes.push((class, declared, parent));
                    (class.name, Type::Exception(declared))
                }
                Statement::Alias(name, target) => (*name, self.type_of(target)?),
                _ => continue,
            };
            if self.catalogue.types.insert(name, declared).is_some() {
                return Err(Fault::refused(statement.at(), format!("`{name}` is declared twice")));
            }
        }
        classes.into_iter().try_for_each(|(class, declared, parent)| {
            self.declare_constructor(class, declared, parent)
        })
    }

    fn declare_class(
        &mut self,
        prefix: &str,
        class: &'a syntax::Class<'a>,
    ) -> Lowering<(Class, Class)> {
        let plain =
            class.keyword == "class" && class.members.is_empty() && class.generics.is_empty();
        let ([(parent, Some(_))], true) = (&class.parents[..], plain) else {
            return Err(other_class(class));
        };
        let Ok(Type::Exception(parent)) = self.type_of(parent) else {
            return Err(other_class(class));
        };
        let changes = |it: &&Parameter| {
            it.modifiers.has("var") || it.modifiers.has("override") && is_field(it)
        };
        if let Some(changing) = class.parameters.iter().find(changes) {
            return Err(unsupported(
                changing.at,
                "a `var` or an overridden property in an exception",
            ));
        }
        Ok((self.hierarchy.classes.declare(format!("{prefix}{}", class.name), parent), parent))
    }

    fn declare_constructor(
        &mut self,
        class: &'a syntax::Class<'a>,
        declared: Class,
        parent: Class,
    ) -> Lowering<()> {
        let mut count = self.catalogue.field_counts.get(&parent).copied().unwrap_or(0);
        for field in class.parameters.iter().filter(|it| is_field(it)) {
            let getter = Callable::property(
                Precedence::Member,
                Body::Field(count),
                Some(self.type_of(&field.declared)?),
            );
            self.declare_in_program(
                field.at,
                field.name,
                Callable { receiver: Some(Type::Exception(declared)), ..getter },
            )?;
            count += 1;
        }
        self.catalogue.field_counts.insert(declared, count);
        let constructor = Callable {
            slots: self.slots(&class.parameters)?,
            result: Some(Type::Exception(declared)),
            constructs: Some(declared),
            ..Callable::new(Precedence::Program, Body::Function(self.catalogue.functions.len()))
        };
        self.catalogue.functions.push((Definition::Constructor(class), Progress::Waiting));
        self.declare_in_program(class.at, class.name, constructor)
    }

    /// The constructors of a built-in class, or those of a declared one.
    pub(super) fn constructors(&self, class: Class) -> Vec<Rc<Callable<'a>>> {
        if self.catalogue.field_counts.contains_key(&class) {
            let named = self.catalogue.program.get(self.hierarchy.classes.simple_name(class));
            return named
                .into_iter()
                .flatten()
                .filter(|it| it.constructs == Some(class))
                .cloned()
                .collect();
        }
        let of_class = |template: &Rc<Callable<'a>>| {
            let (result, constructs) = (Some(Type::Exception(class)), Some(class));
            Rc::new(Callable { result, constructs, ..(**template).clone() })
        };
        let name = if class == Class::ASSERTION { "assertion parts" } else { "exception parts" };
        let templates = &self.catalogue.prelude[name];
        templates.iter().filter(|_| !INTERNAL.contains(&class)).map(of_class).collect()
    }

    pub(super) fn constructor(
        &mut self,
        class: &'a syntax::Class<'a>,
    ) -> Lowering<(tree::Function, Type<'a>)> {
        let (at, mut statements) = (class.at, Vec::new());
        let parameters = self.parameters(&class.parameters, &mut statements)?;
        let (parent, arguments) = &class.parents[0];
        let Type::Exception(superclass) = self.type_of(parent)? else {
            return Err(other_class(class));
        };
        let parts_of =
            |it: Rc<Callable<'a>>| Rc::new(Callable { constructs: None, ..(*it).clone() });
        let candidates = self.constructors(superclass).into_iter().map(parts_of).collect();
        let name = if let TypeForm::Named(name, _) = parent.form { name } else { "" };
        let mut call = Call::new(parent.at, None, name);
        call.operands = Some(self.operands_of(&call, arguments.as_deref().unwrap_or_default())?);
        let inherited = self.call_among(candidates, call)?;
        let inherited = self.hold(inherited, &mut statements);

        let own = |lowerer: &mut Self, name| {
            let binding = lowerer.scope.value(name).expect("it is a parameter").clone();
            lowerer.read(at, &binding).term
        };
        let inherited_count = self.catalogue.field_counts.get(&superclass).copied().unwrap_or(0);
        let mut parts = Vec::new();
        for index in 0..INHERITED.len() + inherited_count as usize {
            let overrides =
                |it: &&Parameter| is_property(it) && INHERITED.get(index) == Some(&it.name);
            parts.push(match class.parameters.iter().find(overrides) {
                Some(parameter) => own(self, parameter.name),
                None => {
                    let operands =
                        [self.read(at, &inherited).term, constant(at, Value::Int(index as i32))];
                    primitive(at, Primitive::Part, operands)
                }
            });
        }
        parts
            .extend(class.parameters.iter().filter(|it| is_field(it)).map(|it| own(self, it.name)));
        let body = block(statements, primitive(at, Primitive::Make(Shape::Opaque), parts));
        Ok((tree::Function { itself: None, parameters, body }, Type::Unknown))
    }
}

pub fn construct<'a>(class: Class, parts: Term) -> Typed<'a> {
    Typed::new(
        parts.at,
        Kind::Ask(Operation::NewException(class), vec![parts]),
        Type::Exception(class),
    )
}
