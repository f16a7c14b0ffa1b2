//! Calls that stand for other calls: `invoke` on a property, and `for` on anything with an `iterator`.

use std::cmp::Reverse;
use std::rc::Rc;

use jobtree_eval::Value;
use jobtree_eval::tree::{Kind, Term};

use super::call::{Call, Given};
use super::catalogue::{Candidates, Precedence};
use super::hierarchy::Fit;
use super::resolve::Choice;
use super::scope::Local;
use super::types::{FunctionType, Type};
use super::{Lowerer, Lowering, Typed, branch, constant};

impl<'a> Lowerer<'a> {
    /// The value to `invoke`, if the call's name means a variable or property rather than one of `functions`.
    pub(super) fn invoked_value(
        &mut self,
        candidates: &Candidates<'a>,
        functions: &[Choice<'a>],
        call: &mut Call<'a>,
    ) -> Lowering<Option<Typed<'a>>> {
        let (at, name) = (call.at, call.name);
        let best = functions.iter().filter(|it| it.fit > Fit::Converted).map(|it| it.rank).min();
        let wins = |(distance, precedence, nesting)| {
            best.is_none_or(|best| (distance, precedence, nesting, true) < best)
        };
        let least_fit = if functions.is_empty() { Fit::Converted } else { Fit::Unsure };
        let local = self.scope.nested_locals(name).find_map(|(nesting, local)| match local {
            Local::Value(binding) if call.receiver.is_none() && !call.qualified => {
                Some((*nesting, binding.clone()))
            }
            _ => None,
        });
        if let Some((nesting, binding)) = local
            && wins((0, Precedence::Local, Reverse(nesting)))
            && self.can_invoke(self.current_type(&binding), call, least_fit)?
        {
            return Ok(self.read_local(at, name));
        }
        let Some(property) = self.property_named(candidates, call) else { return Ok(None) };
        let (distance, precedence, nesting, _) = property.rank;
        if !wins((distance, precedence, nesting)) || property.fit < least_fit {
            return Ok(None);
        }
        let ty = self.type_of_property(&property, call)?;
        if !self.can_invoke(ty, call, least_fit)? {
            return Ok(None);
        }
        let read = Call { is_super: call.is_super, ..Call::new(at, call.receiver.take(), name) };
        self.apply(property, read).map(Some)
    }

    /// What the call's name would mean without its parentheses.
    pub(super) fn property_named(
        &self,
        candidates: &Candidates<'a>,
        call: &mut Call<'a>,
    ) -> Option<Choice<'a>> {
        candidates.iter().find(|it| it.is_property)?;
        let operands = call.operands.take();
        let chosen = self.choose(self.choices(candidates, call), call);
        call.operands = operands;
        chosen.ok()?
    }

    fn can_invoke(&mut self, ty: Type<'a>, call: &mut Call<'a>, least_fit: Fit) -> Lowering<bool> {
        if matches!(ty.non_null(), Type::Unknown | Type::Nothing) || ty.is("Any") {
            return Ok(false);
        }
        let receiver = Some(Typed { ty, ..Typed::unit(call.at) });
        let mut probe =
            Call { operands: call.operands.take(), ..Call::new(call.at, receiver, "invoke") };
        let candidates = self.candidates(&probe)?;
        let can = self.choices(&candidates, &probe).iter().any(|it| it.fit >= least_fit);
        call.operands = probe.operands.take();
        Ok(can)
    }

    /// A `for` loop by `iterator`, `hasNext` and `next`, each of which may suspend.
    pub(super) fn iterate(&mut self, call: Call<'a>) -> Lowering<Typed<'a>> {
        let (at, mut statements) = (call.at, Vec::new());
        let (Some(source), Some(Given::Lambda(body))) =
            (call.receiver, call.operands.into_iter().flatten().next().map(|it| it.given))
        else {
            unreachable!("the parser makes this call")
        };
        let iterator =
            self.call(Call { hint: call.hint, ..Call::on(at, source, "iterator", []) })?;
        let iterator = self.hold(iterator, &mut statements);
        let mut call = |name| {
            let receiver = self.read(at, &iterator);
            self.call(Call::on(at, receiver, name, []))
        };
        let (has_next, next) = (call("hasNext")?, call("next")?);
        let action = FunctionType {
            suspend: false,
            receiver: false,
            inputs: vec![next.ty],
            result: Type::named("Unit"),
        };
        let round = self
            .lambda(body, Some("for"), &Type::Function(Rc::new(action)))?
            .spliced(vec![next.term])
            .term;
        let label = self.label();
        let leave = Term { at, kind: Kind::Break(label, constant(at, Value::Unit).into()) };
        let repeated = Term { at, kind: Kind::Loop(branch(has_next.term, round, leave).into()) };
        Ok(Typed::new(at, Kind::Labelled(label, repeated.into()), Type::named("Unit"))
            .after(statements))
    }
}
