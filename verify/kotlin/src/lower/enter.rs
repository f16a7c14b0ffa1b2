//! The code of a call whose operands are ready: a dispatch, a call of a function, or the callee's own body.

use jobtree_eval::tree::{Kind, Operation, Term};
use jobtree_eval::{Position, Value};

use super::builtin::Builtin;
use super::call::Call;
use super::catalogue::{Body, Callable};
use super::lambda::Lowered;
use super::native::Known;
use super::scope::{Binding, Local, Storage};
use super::types::{Bindings, Type};
use super::{Lowerer, Lowering, Statements, Typed, ask, block, constant, get};
use crate::syntax::Function;

/// What a parameter gets.
pub enum Passed<'a> {
    Value(Term, Known),
    Inline(Lowered<'a>),
    Default,
}

#[derive(Default)]
pub struct Inputs<'a> {
    /// See [`Callable::host`].
    pub host: Option<(Term, Known)>,
    pub receiver: Option<(Term, Known)>,
    /// For a constructor that another one calls, the instance so far.
    pub building: Option<Term>,
    pub passed: Vec<Passed<'a>>,
    pub bindings: Bindings<'a>,
}

impl Inputs<'_> {
    /// The operands of a function. A caller passes [`Value::Unset`] to ask for a default.
    pub fn operands(self, at: Position) -> Vec<Term> {
        let given = self.passed.into_iter().map(|it| {
            if let Passed::Value(term, _) = it { term } else { constant(at, Value::Unset) }
        });
        self.host
            .into_iter()
            .chain(self.receiver)
            .map(|(term, _)| term)
            .chain(self.building)
            .chain(given)
            .collect()
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn enter(
        &mut self,
        at: Position,
        callable: &Callable<'a>,
        inputs: Inputs<'a>,
    ) -> Lowering<Term> {
        let is_native = inputs
            .host
            .as_ref()
            .or(inputs.receiver.as_ref())
            .is_some_and(|it| it.1 >= Known::Native);
        let lacks_argument = inputs.passed.iter().any(|it| matches!(it, Passed::Default));
        match (callable.method, callable.defaults.filter(|_| lacks_argument)) {
            (None, _) => self.enter_body(at, callable, inputs),
            _ if is_native && matches!(callable.body, Body::Expanded(_)) => {
                self.enter_body(at, callable, inputs)
            }
            (Some(_), Some(defaults)) => Ok(self.call_function(at, defaults, inputs.operands(at))),
            (Some(method), None) => {
                Ok(self.catalogue.methods.call(at, method, inputs.operands(at)))
            }
        }
    }

    /// `super.member`, in a class with these supertypes.
    pub(super) fn enter_above(
        &mut self,
        at: Position,
        parents: &Type<'a>,
        callable: &Callable<'a>,
        inputs: Inputs<'a>,
    ) -> Lowering<Term> {
        let (Some(method), Type::Both(parents)) = (callable.method, parents) else {
            return self.enter_body(at, callable, inputs);
        };
        let root = self.catalogue.methods.root_owner(method);
        for parent in parents.iter().filter_map(Type::name) {
            let has_it = root.is_some_and(|root| self.hierarchy.inherits(parent, root));
            if has_it && let Some(function) = self.implementation(parent, method)? {
                return Ok(self.call_function(at, function, inputs.operands(at)));
            }
        }
        self.enter_body(at, callable, inputs)
    }

    /// Runs the callable's own body, whatever the class of the receiver.
    pub(super) fn enter_body(
        &mut self,
        at: Position,
        callable: &Callable<'a>,
        mut inputs: Inputs<'a>,
    ) -> Lowering<Term> {
        let invoke = |callee: Term, inputs: Inputs| Term {
            at,
            kind: Kind::Invoke([callee].into_iter().chain(inputs.operands(at)).collect()),
        };
        Ok(match callable.body {
            Body::Expanded(function) => {
                let building = inputs.building.take();
                let mut scope = self.body_scope(callable.home, self.scope.place);
                scope.site = Some(at);
                scope.generics.values_mut().for_each(|it| *it = Type::Unknown);
                scope
                    .generics
                    .extend(callable.generics.iter().map(|(name, _)| (*name, Type::Unknown)));
                scope
                    .generics
                    .extend(inputs.bindings.iter().map(|(name, ty)| (*name, ty.settled())));
                let term =
                    self.within(scope, |inner| inner.expand(at, function, callable, inputs))?;
                match (callable.constructs, building) {
                    (None, _) => term,
                    (Some(class), None) => ask(at, Operation::NewException(class), [term]),
                    (Some(_), Some(instance)) => {
                        ask(at, Operation::NewDeclaredException, [term, instance])
                    }
                }
            }
            Body::Function(index) => self.call_function(at, index, inputs.operands(at)),
            Body::Abstract => super::refuse(at, "this member is abstract"),
            Body::Load(index) => self.load(at, index, inputs.receiver.map(|it| it.0))?,
            Body::Store(index) => {
                let mut operands = inputs.operands(at);
                let value = operands.pop().expect("a setter takes a value");
                Term { at, ..self.store(index, operands.pop(), value) }
            }
            Body::Constructor(class, function) => {
                if self.class(class).surroundings.is_some() {
                    inputs.receiver =
                        Some((get(at, self.class(class).variables.hidden), Known::Native));
                }
                inputs.building = inputs.building.or_else(|| Some(self.blank_instance(at, class)));
                self.call_function(at, function, inputs.operands(at))
            }
            Body::Singleton(class) => self.singleton(at, class),
            Body::Entry(class, ordinal) => self.entry(at, class, ordinal),
            Body::LocalFunction(variable) => invoke(get(at, variable), inputs),
            Body::LocalLambda(ref binding) => invoke(self.read(at, binding).term, inputs),
            Body::PropertyLambda(ref property) => {
                invoke(self.apply((**property).clone(), Call::new(at, None, ""))?.term, inputs)
            }
            Body::Invoke => Term { at, kind: Kind::Invoke(inputs.operands(at)) },
            Body::Identity => inputs.operands(at).remove(0),
        })
    }

    pub(super) fn call_function(
        &mut self,
        at: Position,
        index: usize,
        operands: Vec<Term>,
    ) -> Term {
        self.catalogue.required.push(index);
        Term { at, kind: Kind::Call(index as u32, operands) }
    }

    /// Lowers the body of a prelude function, in the scope made for it.
    fn expand(
        &mut self,
        at: Position,
        function: &'a Function<'a>,
        callable: &Callable<'a>,
        inputs: Inputs<'a>,
    ) -> Lowering<Term> {
        let mut statements = Statements::new();
        let forwards = function.body.as_ref().and_then(Builtin::as_whole_body);
        let mut operands = Vec::new();
        let mut bind = |lowerer: &mut Self, (term, known), ty: &Type<'a>| -> Option<Binding<'a>> {
            if forwards.is_some() {
                operands.push(term);
                return None;
            }
            let held =
                lowerer.hold(Typed { term, ty: ty.with(&lowerer.scope.generics) }, &mut statements);
            if let Storage::Fixed(variable) = held.storage {
                lowerer.scope.known.push((variable, known));
            }
            Some(held)
        };
        let receivers = [
            (inputs.host, &callable.host, callable.owner().map(|it| it.simple)),
            (inputs.receiver, &callable.receiver, Some(function.name)),
        ];
        for (given, ty, label) in receivers {
            let (Some(given), Some(ty)) = (given, ty) else { continue };
            let this = match ty
                .name()
                .filter(|it| self.class(*it).is_external && self.class(*it).is("object"))
            {
                Some(object) => Some(Binding::singleton(object)),
                None => bind(self, given, ty),
            };
            self.scope.receivers.extend(this.map(|this| (label, this)));
        }
        for ((parameter, slot), passed) in
            function.parameters.iter().zip(&callable.slots).zip(inputs.passed)
        {
            let given = match (passed, &parameter.default) {
                (Passed::Inline(lambda), _) => {
                    self.scope.declare(parameter.name, Local::Inlined(self.scope.inlined.len()));
                    self.scope.inlined.push(Some(lambda));
                    continue;
                }
                (Passed::Value(term, known), _) => (term, known),
                (Passed::Default, default) => {
                    let wanted = slot.ty.with(&self.scope.generics);
                    (
                        self.expecting(default.as_ref().expect("it is optional"), &wanted)?
                            .into(&slot.ty),
                        Known::Anything,
                    )
                }
            };
            let ty =
                if slot.vararg { Type::of("Array", [slot.ty.clone()]) } else { slot.ty.clone() };
            if let Some(binding) = bind(self, given, &ty) {
                self.scope.declare(parameter.name, Local::Value(binding));
            }
        }
        match forwards {
            Some(builtin) => Ok(self.builtin(at, builtin, operands)),
            None => Ok(block(statements, self.function_body(function)?.term)),
        }
    }
}
