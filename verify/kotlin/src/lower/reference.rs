//! References to functions, constructors and properties. Each becomes a lambda that makes the call.

use jobtree_eval::tree::{Primitive, Test};
use jobtree_eval::{Fault, Position};

use super::call::{Call, Operand};
use super::catalogue::{Body, Callable};
use super::hierarchy::Fit;
use super::lambda::Lowered;
use super::scope::{Binding, Storage};
use super::types::{Bindings, FunctionType, Type};
use super::{Lowerer, Lowering, Statements, Typed, get, passes, primitive};
use crate::syntax::Expr;
use crate::unsupported;

/// A reference, as far as it can be lowered before the type that it should have is known.
pub struct Reference<'a> {
    at: Position,
    name: &'a str,
    subject: Subject<'a>,
    /// Evaluates the subject.
    pub setup: Statements,
    /// The type of each callable that it may mean.
    pub types: Vec<FunctionType<'a>>,
}

/// What stands before the `::`.
enum Subject<'a> {
    Nothing,
    Value(Binding<'a>),
    /// The receiver is the lambda's first parameter.
    Type(Type<'a>),
}

impl<'a> Lowerer<'a> {
    pub(super) fn reference(
        &mut self,
        at: Position,
        written: Option<&'a Expr<'a>>,
        name: &'a str,
    ) -> Lowering<Reference<'a>> {
        let mut reference =
            Reference { at, name, subject: Subject::Nothing, setup: Vec::new(), types: Vec::new() };
        if let Some(written) = written {
            let class = self.class_path(written).filter(|it| !self.class(*it).is("object"));
            if let Some(class) = class {
                reference.subject = Subject::Type(class.raw());
                reference.types = self.referred_types(&reference)?;
            }
            if reference.types.is_empty() {
                let owner = class.map_or(Ok(None), |class| self.static_owner(class, name))?;
                reference.subject = Subject::Value(match owner {
                    Some(class) => Binding::statics(class),
                    None => {
                        self.expression(written).map(|it| self.hold(it, &mut reference.setup))?
                    }
                });
            }
        }
        if reference.types.is_empty() {
            reference.types = self.referred_types(&reference)?;
        }
        if reference.types.is_empty() {
            self.check_declared(&Call::new(at, None, name))?;
            return Err(unsupported(at, &format!("this reference to `{name}`")));
        }
        Ok(reference)
    }

    fn referred_types(
        &mut self,
        Reference { at, name, subject, .. }: &Reference<'a>,
    ) -> Lowering<Vec<FunctionType<'a>>> {
        let receiver = match subject {
            Subject::Nothing => None,
            Subject::Value(Binding { ty, .. }) | Subject::Type(ty) => {
                Some(Typed { ty: ty.clone(), ..Typed::unit(*at) })
            }
        };
        let call = Call { operands: Some(Vec::new()), ..Call::new(*at, receiver, name) };
        let mut types = Vec::new();
        for callable in self.candidates(&call)? {
            let applies = match (&callable.receiver, &call.receiver) {
                _ if matches!(callable.body, Body::LocalLambda(_) | Body::PropertyLambda(_)) => {
                    false
                }
                (Some(wanted), Some(given)) => {
                    self.hierarchy.fit(&given.ty, &wanted.with(&Bindings::new())) >= Fit::Unsure
                }
                (Some(wanted), None) => {
                    self.implicit_receiver(&wanted.with(&Bindings::new()), &call).is_some()
                }
                (None, given) => given.is_none(),
            };
            let Callable { slots, suspend, .. } = &*callable;
            let bindings = self.of_receiver(&callable, &call);
            let own = if let Subject::Type(ty) = subject { Some(ty.clone()) } else { None };
            let inputs =
                Vec::from_iter(own.into_iter().chain(slots.iter().map(|it| it.ty.with(&bindings))));
            // The parameters at the end that have defaults may be left out.
            let optional = slots.iter().rev().take_while(|it| it.optional || it.vararg).count();
            for count in (inputs.len() - optional..=inputs.len()).rev().filter(|_| applies) {
                let ty = FunctionType {
                    suspend: *suspend,
                    receiver: false,
                    inputs: inputs[..count].to_vec(),
                    result: Type::Unknown,
                };
                types.extend((!types.contains(&ty)).then_some(ty));
            }
        }
        Ok(types)
    }

    /// The lambda for a reference. Its setup must run first.
    pub(super) fn refer(
        &mut self,
        reference: &Reference<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Lowered<'a>> {
        let Reference { at, name, ref subject, ref types, .. } = *reference;
        let wanted = expected.as_function();
        let arity = wanted.unwrap_or(&types[0]).inputs.len();
        let alike = Vec::from_iter(types.iter().filter(|it| it.inputs.len() == arity));
        let mut ty = match (wanted, &alike[..]) {
            (Some(wanted), _) => wanted.clone(),
            (None, [only]) if types.iter().all(|it| only.inputs.starts_with(&it.inputs)) => {
                (*only).clone()
            }
            (None, _) => {
                return Err(Fault::refused(
                    at,
                    format!("cannot tell which `{name}` this is: declare the reference's type"),
                ));
            }
        };
        for (index, input) in ty.inputs.iter_mut().enumerate() {
            *input = match &alike[..] {
                [only] if *input == Type::Unknown => only.inputs[index].clone(),
                _ => input.settled(),
            };
        }
        let parameters = Vec::from_iter(ty.inputs.iter().map(|_| self.variable()));
        let mut inputs = parameters
            .iter()
            .zip(&ty.inputs)
            .map(|(it, ty)| Typed { term: get(at, *it), ty: ty.clone() });
        let body = self.in_new_frame(ty.suspend, |lowerer| {
            let receiver = match subject {
                Subject::Nothing => None,
                Subject::Value(binding) => Some(lowerer.read(at, binding)),
                // The type that is written decides what the name means.
                Subject::Type(written) => inputs.next().map(|Typed { term, ty }| {
                    let class = written.name().expect("it is a class");
                    Typed {
                        term,
                        ty: Type::Named(
                            class,
                            lowerer.hierarchy.arguments_for(&ty, class).unwrap_or_default(),
                        ),
                    }
                }),
            };
            let operands = Vec::from_iter(inputs.map(Operand::of));
            let may_be_property = operands.is_empty();
            let mut call = Call {
                operands: Some(operands),
                expected: ty.result.clone(),
                ..Call::new(at, receiver, name)
            };
            let candidates = lowerer.candidates(&call)?;
            if may_be_property && lowerer.choices(&candidates, &call).is_empty() {
                call.operands = None;
            }
            lowerer.call_among(candidates, call)
        })?;
        let body = if ty.result.is_unit() { body.dropped() } else { body };
        ty.result = body.ty.clone();
        Ok(Lowered { parameters, body, ty, is_reference: true })
    }

    /// A reference that is no argument of a call.
    pub(super) fn reference_value(
        &mut self,
        reference: Reference<'a>,
        expected: &Type<'a>,
    ) -> Lowering<Typed<'a>> {
        let lowered = self.refer(&reference, expected)?;
        Ok(Typed { ty: lowered.ty(), term: self.close(lowered, reference.at) }
            .after(reference.setup))
    }

    /// `::name.isInitialized`
    pub(super) fn is_initialised(
        &mut self,
        at: Position,
        written: Option<&'a Expr<'a>>,
        name: &'a str,
    ) -> Lowering<Typed<'a>> {
        let mut call = Call::new(at, written.map(|it| self.expression(it)).transpose()?, name);
        let candidates = self.candidates(&call)?;
        let choice = self.resolve(&candidates, &mut call)?;
        let is_local = written.is_none()
            && self
                .scope
                .value(name)
                .is_some_and(|it| matches!(it.storage, Storage::Mutable { .. }));
        let index = match choice.callable.body {
            Body::Load(index) if self.catalogue.properties[index].syntax.is_late() && !is_local => {
                index
            }
            _ => {
                return Err(unsupported(
                    at,
                    "`isInitialized` of anything but a `lateinit` property",
                ));
            }
        };
        let owner = call.receiver.or_else(|| Some(self.read(at, choice.implicit.as_ref()?)));
        let held = self.load_unchecked(at, index, owner.map(|it| it.term))?;
        Ok(Typed::boolean(primitive(at, Primitive::Not, [passes(Test::Null, held)])))
    }
}
