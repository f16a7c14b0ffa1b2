//! What properties store: at the top level, and in instances.

use jobtree_eval::tree::{Kind, Operation, Primitive, Term, Test};
use jobtree_eval::{Class, Fault, Position, Shape, Value};

use super::catalogue::{Home, Progress};
use super::scope::Place;
use super::types::Type;
use super::{Lowerer, Lowering, Typed, ask, block, branch, constant, passes, primitive, refuse};
use crate::syntax::{Backing, Expr, Form, Property};

pub struct Stored<'a> {
    pub syntax: &'a Property<'a>,
    pub home: Home<'a>,
    pub location: Location,
    /// The function of its getter, if that is written out.
    pub getter: Option<usize>,
    initial: Progress<'a, Term>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    /// It has only accessors.
    Nowhere,
    Global(u32),
    Field(u32, Keeping),
}

/// How a field holds its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    /// Directly: it is a `val` of the constructor, and no code can see the instance without it.
    Inline,
    /// In a cell that is written once.
    Final,
    /// In a cell that threads can race on.
    Variable,
}

/// What the JVM has in a field before it is initialised. A null where none is expected stops the program.
pub fn default_of(ty: &Type) -> Value {
    match ty {
        Type::Nullable(_) => Value::Null,
        _ if ty.is("Int") => Value::Int(0),
        _ if ty.is("Long") => Value::Long(0),
        _ if ty.is("Double") => Value::double(0.0),
        _ if ty.is("Char") => Value::Char(0),
        _ if ty.is("Boolean") => Value::Bool(false),
        _ => Value::Unset,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn add_stored(
        &mut self,
        syntax: &'a Property<'a>,
        home: Home<'a>,
        location: Location,
    ) -> usize {
        let index = self.catalogue.properties.len();
        self.catalogue.properties.push(Stored {
            syntax,
            home,
            location,
            getter: None,
            initial: Progress::Waiting,
        });
        self.catalogue.property_at.insert((syntax as *const _, home.class), index);
        index
    }

    pub(super) fn add_global(
        &mut self,
        property: &'a Property<'a>,
        home: Home<'a>,
    ) -> Lowering<()> {
        let Property { at, name, .. } = *property;
        if property.value.is_none() && !property.is_late() {
            return Err(Fault::refused(at, format!("`{name}` needs an initial value")));
        }
        if property.getter.as_ref().is_none_or(|it| it.receiver.is_none())
            && !self.catalogue.global_names.insert(name)
        {
            return Err(Fault::refused(at, format!("`{name}` is declared twice")));
        }
        let location = Location::Global(self.catalogue.add_globals(1));
        self.add_stored(property, home, location);
        Ok(())
    }

    pub(super) fn stored_index(&mut self, property: &'a Property<'a>, home: Home<'a>) -> usize {
        let known = self.catalogue.property_at.get(&(property as *const _, home.class)).copied();
        known.unwrap_or_else(|| self.add_stored(property, home, Location::Nowhere))
    }

    /// The type of the property, as its own code sees it.
    pub(super) fn property_type(&mut self, index: usize) -> Lowering<Type<'a>> {
        let Stored { syntax, home, getter, .. } = self.catalogue.properties[index];
        match (&syntax.declared, syntax.backing, getter) {
            (Some(declared), ..) => {
                let scope = self.body_scope(home, Place::default());
                self.within(scope, |inner| inner.type_of(declared))
            }
            (None, Backing::Delegate | Backing::Nothing, Some(getter)) => self.result_type(getter),
            _ => self.lower_initial_value(index),
        }
    }

    /// The type of its `field`.
    pub(super) fn stored_type(&mut self, index: usize) -> Lowering<Type<'a>> {
        match self.catalogue.properties[index].syntax.backing {
            Backing::Delegate => self.lower_initial_value(index),
            _ => self.property_type(index),
        }
    }

    /// Lowers the initialiser, unless that has begun already, and gives its type.
    fn lower_initial_value(&mut self, index: usize) -> Lowering<Type<'a>> {
        let Stored { syntax, home, ref mut initial, .. } = self.catalogue.properties[index];
        match initial {
            Progress::Waiting => *initial = Progress::Begun,
            Progress::Begun => return Ok(Type::Unknown),
            Progress::Done(_, ty) => return Ok(ty.clone()),
        }
        let place = Place::new(self.number());
        let scope = match home.class {
            Some(class) => self.initialiser_scope(class)?,
            None => self.body_scope(home, place),
        };
        let Typed { term, mut ty } = self.within(scope, |inner| inner.initial_value(syntax))?;
        if !syntax.modifiers.has("private") && syntax.backing != Backing::Delegate {
            ty = self.without_anonymous(&ty);
        }
        self.catalogue.properties[index].initial = Progress::Done(Some(term), ty.clone());
        Ok(ty)
    }

    pub(super) fn take_initial_value(&mut self, index: usize) -> Lowering<Option<Typed<'a>>> {
        let ty = self.lower_initial_value(index)?;
        Ok(self.catalogue.properties[index].initial.take().map(|term| Typed { term, ty }))
    }

    pub(super) fn initial_value(&mut self, property: &'a Property<'a>) -> Lowering<Typed<'a>> {
        let declared = self.optional_type(&property.declared)?;
        let Some(value) = &property.value else {
            return Ok(Typed {
                term: constant(self.locate(property.at), Value::Null),
                ty: declared.unwrap_or(Type::Nothing),
            });
        };
        if property.backing == Backing::Delegate {
            let expected = declared.map_or(Type::Unknown, |it| Type::of("PropertyDelegate", [it]));
            let delegate = self.expecting(value, &expected)?;
            return Ok(Typed { ty: delegate.ty.settled(), term: delegate.into(&expected) });
        }
        let value = self.expecting(value, declared.as_ref().unwrap_or(&Type::Unknown))?;
        let ty = declared.unwrap_or_else(|| value.ty.settled());
        Ok(Typed { term: value.into(&ty), ty })
    }

    /// What main does for a top-level property, if this is one.
    pub(super) fn define_global(&mut self, index: usize) -> Lowering<Option<Term>> {
        let Stored { syntax, location: Location::Global(global), .. } =
            self.catalogue.properties[index]
        else {
            return Ok(None);
        };
        let (at, Some(initial)) = (syntax.at, self.take_initial_value(index)?) else {
            return Ok(None);
        };
        let failed = refuse(at, "an exception in a top-level initialiser is not supported");
        let mut value =
            Term { at, kind: Kind::Catch(initial.term.into(), self.variable(), failed.into()) };
        if syntax.varies() {
            value = ask(at, Operation::NewCell, [value]);
        }
        Ok(Some(ask(at, Operation::Define(global), [value])))
    }

    /// What the variable or field holds: the value, or its cell.
    fn holder(&self, at: Position, index: usize, owner: Option<Term>) -> Term {
        let Stored { home, location, .. } = self.catalogue.properties[index];
        match (location, home.class.zip(owner)) {
            (Location::Global(global), _) => ask(at, Operation::Global(global), []),
            (Location::Field(field, _), Some((class, owner))) => self.field(class, field, owner),
            _ => refuse(at, "this property stores nothing"),
        }
    }

    /// Reads what a property stores. One that is `lateinit` holds null until it is set.
    pub(super) fn load_unchecked(
        &mut self,
        at: Position,
        index: usize,
        owner: Option<Term>,
    ) -> Lowering<Term> {
        let Stored { syntax, location, .. } = self.catalogue.properties[index];
        let holder = self.holder(at, index, owner);
        Ok(match (location, &syntax.value) {
            _ if syntax.varies() => ask(at, Operation::Read, [holder]),
            (Location::Global(_), Some(Expr { form: Form::Literal(value), .. })) => {
                Typed { term: constant(at, value.clone()), ty: Type::Unknown }
                    .into(&self.stored_type(index)?)
            }
            (Location::Field(_, Keeping::Final), _) => ask(
                at,
                Operation::ReadFinal,
                [holder, constant(at, default_of(&self.stored_type(index)?))],
            ),
            _ => holder,
        })
    }

    pub(super) fn load(
        &mut self,
        at: Position,
        index: usize,
        owner: Option<Term>,
    ) -> Lowering<Term> {
        let (property, term) =
            (self.catalogue.properties[index].syntax, self.load_unchecked(at, index, owner)?);
        Ok(if property.is_late() { self.initialised(term, property.name) } else { term })
    }

    pub(super) fn store(&self, index: usize, owner: Option<Term>, value: Term) -> Term {
        let at = owner.as_ref().map_or(value.at, |it| it.at);
        ask(at, Operation::Write, [self.holder(at, index, owner), value])
    }

    /// The value of a `lateinit var`, or else the exception for one that is not set.
    pub(super) fn initialised(&mut self, term: Term, name: &str) -> Term {
        let (at, mut statements) = (term.at, Vec::new());
        let held = self.hold(Typed { term, ty: Type::Unknown }, &mut statements);
        let message = Value::text(&format!("lateinit property {name} has not been initialized"));
        let parts = primitive(
            at,
            Primitive::Make(Shape::Opaque),
            [constant(at, message), constant(at, Value::Null)],
        );
        let throw = Term {
            at,
            kind: Kind::Throw(
                ask(at, Operation::NewException(Class::UNINITIALIZED), [parts]).into(),
            ),
        };
        block(
            statements,
            branch(passes(Test::Null, self.read(at, &held).term), throw, self.read(at, &held).term),
        )
    }
}
