//! Objects, companions and the entries of enums. As on the JVM, they are made when their class is first
//! used, and a second thread waits meanwhile.

use jobtree_eval::tree::{self, Kind, Operation, Term};
use jobtree_eval::{Object, Position, Value};

use super::call::Call;
use super::catalogue::{Home, Source};
use super::types::{Name, Type};
use super::{Lowerer, Lowering, Statements, Typed, ask, block, branch, constant, refuse};

impl<'a> Lowerer<'a> {
    /// The objects that are made when this class is first used.
    fn objects_made_with(&self, class: Name<'a>) -> Vec<Name<'a>> {
        let info = self.class(class);
        let own = (info.is("object") && !info.has("companion")).then_some(class);
        let is_made = |it: &Name<'a>| !self.class(*it).is_inert && !self.class(*it).is_external;
        own.into_iter().chain(info.companion).filter(is_made).collect()
    }

    /// The function that initialises this class and those above it, if any of them needs that.
    pub(super) fn static_initialiser(&mut self, class: Name<'a>) -> Option<usize> {
        let has_work =
            |it: &Name<'a>| self.class(*it).has("enum") || !self.objects_made_with(*it).is_empty();
        let class = self.superclasses(class).find(has_work)?;
        if self.class(class).static_initialiser.is_none() {
            let home = Home { is_static: true, ..self.home_in(class) };
            self.class_mut(class).static_initialiser =
                Some(self.catalogue.add_function(home, Source::StaticInitialiser));
        }
        self.class(class).static_initialiser
    }

    /// What must run before this class is used.
    pub(super) fn initialise(&mut self, at: Position, class: Name<'a>) -> Statements {
        Vec::from_iter(
            self.static_initialiser(class).map(|it| (None, self.call_function(at, it, Vec::new()))),
        )
    }

    pub(super) fn singleton(&mut self, at: Position, class: Name<'a>) -> Term {
        let info = self.class(class);
        let Some(runtime) = info.runtime else { return constant(at, Value::opaque()) };
        let (is_inert, global, outer) =
            (info.is_inert, info.global, info.outer.filter(|_| info.has("companion")));
        let statements =
            outer.into_iter().chain([class]).flat_map(|it| self.initialise(at, it)).collect();
        if is_inert {
            self.catalogue.methods.instantiate(class);
            return block(statements, constant(at, Object::empty(runtime)));
        }
        block(statements, ask(at, Operation::Global(global), []))
    }

    pub(super) fn entry(&mut self, at: Position, class: Name<'a>, ordinal: u32) -> Term {
        block(
            self.initialise(at, class),
            ask(at, Operation::Global(self.class(class).global + ordinal), []),
        )
    }

    pub(super) fn define_static_initialiser(
        &mut self,
        class: Name<'a>,
    ) -> Lowering<tree::Function> {
        let (at, written) = (self.position_of(class), self.class(class).written());
        let mut statements =
            self.class(class).superclass.map_or(Vec::new(), |it| self.initialise(at, it));
        for ((_, call), global) in written.entries.iter().zip(self.class(class).global..) {
            statements
                .push((None, ask(at, Operation::Define(global), [self.expression(call)?.term])));
        }
        for object in self.objects_made_with(class) {
            let call = Call { operands: Some(Vec::new()), ..Call::new(at, None, object.simple) };
            let constructors = self.constructors(object)?;
            statements.push((None, self.call_among(constructors, call)?.term));
        }
        let failed =
            refuse(at, "an exception in the initialiser of an object or enum is not supported");
        let work = block(statements, constant(at, Value::Unit));
        let work = Term { at, kind: Kind::Catch(work.into(), self.variable(), failed.into()) };

        // Waiting for another thread happens at the use of the class, and so has no place of its own.
        let (global, nowhere) = (self.catalogue.add_globals(1), Position::LIBRARY);
        let guard = || Typed {
            term: ask(nowhere, Operation::Global(global), []),
            ty: Type::named("Guard"),
        };
        let new_guard = self.library(nowhere, "new guard", [])?.term;
        self.catalogue.preparations.push(ask(nowhere, Operation::Define(global), [new_guard]));
        let begins = self.library(nowhere, "begins initialiser", [guard()])?.term;
        let ends = self.library(nowhere, "end initialiser", [guard()])?.term;
        let body = branch(begins, block(vec![(None, work)], ends), constant(nowhere, Value::Unit));
        Ok(tree::Function { itself: None, parameters: Vec::new(), body })
    }
}
