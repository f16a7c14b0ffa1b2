//! Goes on after a refusal, so that one message lists all that a file lacks.
//!
//! What follows a refused statement is lowered with unknown types in it, so most later refusals would
//! mislead. Only two kinds are listed: a name that nothing declares, and a missing member of a known type.

use std::collections::HashSet;

use jobtree_eval::{Fault, FaultKind, Position};

use super::{Lowerer, Lowering, refusal};
use crate::syntax::Mentions;

/// The most that a refusal lists after its first.
const MAX_OTHERS: usize = 50;
/// Names that the language itself declares.
const IMPLICIT: [&str; 5] = ["it", "field", "invoke", "isInitialized", "Nothing"];

#[derive(Default)]
pub struct Failures {
    first: Option<Fault>,
    pub missing: Vec<Fault>,
}

impl<'a> Lowerer<'a> {
    /// Lowers a part of the program. If that is refused, notes why and gives `None`.
    pub(super) fn going_on<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Lowering<T>,
    ) -> Lowering<Option<T>> {
        let targets = self.scope.targets.len();
        match lower(self) {
            Err(fault) if fault.kind == FaultKind::Refused && !self.scope.in_prelude => {
                self.scope.targets.truncate(targets);
                self.failures.first.get_or_insert(fault);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub(super) fn unless_refused<T>(
        &mut self,
        lowered: Lowering<T>,
        mentions: &Mentions<'a>,
    ) -> Lowering<T> {
        let Failures { first, missing } = std::mem::take(&mut self.failures);
        let mut first = match (first, lowered) {
            (None, Ok(lowered)) => return Ok(lowered),
            (Some(first), _) | (None, Err(first)) => first,
        };
        first.at = first.at.max(Position::START);
        if first.kind != FaultKind::Refused {
            return Err(first);
        }
        let mut all =
            Vec::from_iter([first].into_iter().chain(missing).chain(self.undeclared(mentions)));
        all.retain(|fault| fault.at != Position::LIBRARY);
        all.sort_by_key(|fault| fault.at);
        all.dedup_by_key(|fault| fault.at);
        let mut messages = HashSet::new();
        all.retain(|fault| messages.insert(fault.message.clone()));
        all.truncate(1 + MAX_OTHERS);
        let others = all.split_off(1);
        Err(Fault { others, ..all.remove(0) })
    }

    fn undeclared(&self, mentions: &Mentions<'a>) -> Vec<Fault> {
        let classes = HashSet::<_>::from_iter(self.catalogue.classes.keys().map(|it| it.simple));
        let is_known = |name| {
            mentions.declared.contains(name)
                || IMPLICIT.contains(&name)
                || classes.contains(name)
                || self.catalogue.aliases.contains_key(&(name, true))
                || self.catalogue.knows(name)
        };
        let mut first_places = mentions.types.clone();
        for (name, at) in &mentions.first_uses {
            first_places.entry(name).and_modify(|first| *first = *at.min(first)).or_insert(*at);
        }
        let sort = |name, at| if mentions.types.get(name) == Some(&at) { "type" } else { "name" };
        first_places
            .into_iter()
            .filter(|(name, _)| !is_known(name))
            .map(|(name, at)| refusal::unknown(at, sort(name, at), name))
            .collect()
    }
}
