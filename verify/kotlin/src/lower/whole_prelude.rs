//! For a test: lowers all of the prelude, of which a program lowers only what it reaches.

use jobtree_eval::{Position, Value};

use super::catalogue::{Body, Callable};
use super::enter::{Inputs, Passed};
use super::native::Known;
use super::types::{Bindings, Name, Type};
use super::{Lowerer, Lowering, constant};
use crate::syntax::Statement;

/// Each declaration that is refused, with the reason.
pub fn faults<'a>(prelude: &'a [Statement<'a>]) -> Vec<String> {
    let mut lowerer = Lowerer::default();
    lowerer.declare_built_in_exceptions();
    lowerer.declare_file(prelude, true, "").expect("its classes are declared");
    let mut faults = Vec::new();
    let mut note = |name: &str, lowered: Lowering<()>| {
        faults.extend(lowered.err().map(|fault| format!("{name}: {}", fault.message)));
    };
    for name in Vec::from_iter(lowerer.catalogue.pending.keys().copied()) {
        for callable in lowerer
            .callables(name)
            .inspect_err(|it| note(name, Err(it.clone())))
            .unwrap_or_default()
        {
            let receiver = callable.receiver.as_ref().map_or("", |it| it.describe());
            note(&format!("{receiver}.{name}"), lowerer.expand_once(&callable));
        }
    }
    for class in Vec::from_iter(lowerer.catalogue.classes.keys().copied()) {
        note(class.simple, lowerer.constructors(class).map(drop));
        lowerer.static_initialiser(class);
    }
    for index in 0..lowerer.catalogue.functions.len() {
        let class = lowerer.catalogue.functions[index].home.class;
        note(class.map_or("a function", |it| it.simple), lowerer.result_type(index).map(drop));
    }
    faults
}

impl<'a> Lowerer<'a> {
    fn expand_once(&mut self, callable: &Callable<'a>) -> Lowering<()> {
        if !matches!(callable.body, Body::Expanded(_)) {
            return Ok(());
        }
        let operand = || (constant(Position::START, Value::opaque()), Known::Anything);
        let passed = callable.slots.iter().map(|it| {
            if it.optional { Passed::Default } else { Passed::Value(operand().0, Known::Anything) }
        });
        let is_reified = |name| matches!(callable.body, Body::Expanded(it) if it.generics.iter().any(|it| it.reified && it.name == name));
        let bound = |(name, bound): &(&'a str, Type<'a>)| {
            (*name, if is_reified(*name) { Name::THROWABLE.raw() } else { bound.clone() })
        };
        let of_class = callable.owner().map_or(Vec::new(), |it| self.class(it).bounds.clone());
        let bindings = Bindings::from_iter(of_class.iter().chain(&callable.generics).map(bound));
        let (host, receiver) = (
            callable.host.as_ref().map(|_| operand()),
            callable.receiver.as_ref().map(|_| operand()),
        );
        self.scope.place.may_suspend = true;
        self.work = 0;
        self.enter_body(
            Position::START,
            callable,
            Inputs { host, receiver, passed: passed.collect(), bindings, building: None },
        )
        .map(drop)
    }
}
