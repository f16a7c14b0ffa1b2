//! Where the instances of a class keep each field.
//!
//! An instance is an immutable list of fields, the superclass's first. A field that can change, or that
//! is set after the instance exists, holds a cell of the host's.

use jobtree_eval::{Class, Declaration};

use super::property::{Keeping, Location};
use super::types::{Name, Type};
use super::{Lowerer, Lowering};
use crate::syntax::generated::LAMBDA_CLASS;
use crate::syntax::{self, Backing, Statement};
use crate::unsupported;

impl<'a> Lowerer<'a> {
    /// Numbers the fields, and declares the class to the evaluator.
    pub(super) fn lay_out(&mut self, name: Name<'a>, parents: &[Type<'a>]) -> Lowering<()> {
        let (class, home) = (self.class(name).written(), self.home_in(name));
        let above = self.class(name).superclass.map(|it| self.class(it));
        let (first_field, mut has_cell, is_seen_early) =
            above.map_or((0, false, false), |it| (it.field_count, it.has_cell, it.runs_code));
        let inherited = above.and_then(|it| self.classes.declaration(it.runtime?));
        let mut declaration = Declaration {
            name: self.class(name).jvm_name.clone(),
            simple_name: Some(class.name).filter(|it| !it.is_empty()).map(String::from),
            is_stand_in: class.name == LAMBDA_CLASS
                || home.in_prelude && self.class(name).jvm_name.is_none(),
            ancestors: self
                .hierarchy
                .ancestors(name)
                .filter_map(|it| self.class(it).runtime)
                .collect(),
            message: inherited.and_then(|it| it.message),
            cause: inherited.and_then(|it| it.cause),
        };
        let mut fields = first_field + u32::from(self.class(name).has_hidden_field())..;
        let delegated = class.parents.iter().zip(parents).filter(|(it, _)| it.delegate.is_some());
        let delegates = Vec::from_iter(delegated.filter_map(|(_, ty)| ty.name()).zip(&mut fields));
        let mut properties = Vec::new();
        for (property, index) in
            class.properties().filter(|it| it.backing != Backing::Nothing).zip(&mut fields)
        {
            let keeping = match property.backing {
                _ if property.varies() => Keeping::Variable,
                Backing::Parameter if !is_seen_early => Keeping::Inline,
                _ => Keeping::Final,
            };
            has_cell |= keeping != Keeping::Inline;
            match property.name {
                _ if keeping != Keeping::Inline || !property.modifiers.has("override") => {}
                "message" => declaration.message = Some(index),
                "cause" => declaration.cause = Some(index),
                _ => {}
            }
            properties.push(self.add_stored(property, home, Location::Field(index, keeping)));
        }
        // The library follows `cause`, and its hosts can run none of the program's code to do so.
        let is_exception = declaration.ancestors.contains(&Class::THROWABLE);
        let overrides_cause = |member: &&Statement| match member {
            Statement::Function(it) => it.is_getter && it.name == "cause" && it.receiver.is_none(),
            Statement::Property(it) => {
                it.name == "cause"
                    && (it.backing != Backing::Parameter || it.mutable || is_seen_early)
            }
            _ => false,
        };
        if let Some(member) = class.members.iter().find(overrides_cause).filter(|_| is_exception) {
            return Err(unsupported(
                member.at(),
                "a `cause` that is not a plain `val` of the constructor",
            ));
        }
        let has_code = |member: &Statement| match member {
            Statement::Property(property) => property.value.is_some(),
            other => matches!(other, Statement::Expression(_)),
        };
        let takes_nothing =
            |it: &syntax::Constructor| it.parameters.is_empty() && it.arguments.is_empty();
        let is_inert = class.constructors.iter().all(takes_nothing)
            && self.class(name).superclass.is_none_or(|it| self.class(it).is_inert);
        let runtime = Some(self.classes.declare(declaration));
        let info = self.class_mut(name);
        info.runs_code = is_seen_early
            || !delegates.is_empty()
            || class.members.iter().any(has_code)
            || class.constructors.iter().any(|it| it.body.is_some());
        info.is_inert = is_inert && fields.start == 0 && !info.runs_code;
        (info.first_field, info.field_count, info.runtime) = (first_field, fields.start, runtime);
        (info.has_cell, info.delegates, info.properties) =
            (has_cell || !delegates.is_empty() || is_exception, delegates, properties);
        Ok(())
    }
}
