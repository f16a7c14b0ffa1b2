//! Smart casts, which matter because they can change the overload that a call means.
//!
//! The plain ones are followed: a test of a `val` in a condition. Kotlin makes many more. So each
//! test, cast and assignment is also noted as a *possible* cast between two types, and a call whose
//! overload such a cast would change is refused.

use jobtree_eval::Value;

use super::Lowerer;
use super::control::last_of;
use super::scope::{Binding, Local, Storage};
use super::types::Type;
use crate::syntax::{Expr, Form};

/// The library's functions after which their receiver or first argument is known not to be null.
pub const RULE_OUT_NULL: [&str; 4] =
    ["checkNotNull", "requireNotNull", "assertNotNull", "isNullOrEmpty"];

impl<'a> Lowerer<'a> {
    /// Follows the casts that hold if the condition has this value.
    pub(super) fn narrow(&mut self, condition: &'a Expr<'a>, holds: bool) {
        self.work += 1;
        match (&condition.form, holds) {
            (Form::Prefix("!", inner), _) => self.narrow(inner, !holds),
            (Form::Binary("&&", left, right), true) | (Form::Binary("||", left, right), false) => {
                self.narrow(left, holds);
                self.narrow(right, holds);
            }
            (Form::Is(value, tested), true) => {
                let Ok(ty) = self.type_of(tested) else { return };
                let subject = value.as_name().and_then(|name| {
                    self.scope.locals(name).find_map(|it| {
                        if let Local::Path(path) = it { Some(path.clone()) } else { None }
                    })
                });
                self.scope.hints.extend(subject.or(value.as_path()).map(|path| (path, ty.clone())));
                self.narrow_to(value, |_| ty);
            }
            (Form::Binary("!=", value, other), true)
            | (Form::Binary("==", value, other), false)
                if matches!(other.form, Form::Literal(Value::Null)) =>
            {
                self.narrow_to(value, |known| known.non_null().clone());
            }
            _ => {}
        }
    }

    fn narrow_to(&mut self, value: &Expr<'a>, cast: impl FnOnce(&Type<'a>) -> Type<'a>) {
        let binding = match value.form {
            Form::This(None) => {
                self.scope.receivers.iter().map(|(_, it)| it).rfind(|it| it.is_this())
            }
            _ => value.as_name().and_then(|name| self.scope.value(name)),
        };
        if let Some(Binding { storage: Storage::Fixed(variable), ty }) = binding {
            self.scope.narrowed.push((*variable, cast(ty)));
        }
    }

    /// After `if (x !is T) return`, `x` is a `T`.
    pub(super) fn narrow_after(&mut self, statement: &'a Expr<'a>) {
        if let Form::If(condition, then, None) = &statement.form
            && matches!(last_of(then), Some(Form::Return(..) | Form::Throw(_) | Form::Jump(..)))
        {
            self.narrow(condition, false);
        }
    }

    /// The binding's type, after the casts that are followed.
    pub(super) fn current_type(&self, Binding { storage, ty }: &Binding<'a>) -> Type<'a> {
        let Storage::Fixed(variable) = storage else { return ty.clone() };
        let casts = self.scope.narrowed.iter().filter(|(narrowed, _)| narrowed == variable);
        casts.fold(ty.clone(), |known, (_, cast)| self.after_cast(&known, cast))
    }

    /// The type of a value that is both of these.
    fn after_cast(&self, known: &Type<'a>, cast: &Type<'a>) -> Type<'a> {
        let cast = self.hierarchy.downcast(known, cast);
        let is_below = |a: &Type<'a>, b: &Type<'a>| {
            b.name().is_some_and(|b| self.hierarchy.arguments_for(a, b).is_some())
        };
        let is_nullable = known.is_nullable() && cast.is_nullable();
        match known.non_null() {
            _ if self.narrows(known, &cast) => cast,
            own if is_below(own, &cast) => own.clone().or_null_if(is_nullable),
            own if is_below(&cast, own) => cast.non_null().clone().or_null_if(is_nullable),
            own @ (Type::Named(..) | Type::Both(_)) if cast.name().is_some() && !cast.is("Any") => {
                Type::Both([cast.non_null().clone(), own.clone()].into())
                    .bounded()
                    .or_null_if(is_nullable)
            }
            Type::Unknown if !self.scope.in_prelude => cast,
            _ => known.clone(),
        }
    }

    /// The type that the latest test of this `var` or property would give it.
    pub(super) fn hint(&self, written: &Expr<'a>, known: &Type<'a>) -> Option<Type<'a>> {
        let path = (!self.scope.hints.is_empty()).then(|| written.as_path())??;
        let (_, cast) = self.scope.hints.iter().rfind(|(own, _)| *own == path)?;
        Some(self.after_cast(known, cast))
    }

    fn narrows(&self, known: &Type<'a>, cast: &Type<'a>) -> bool {
        !self.hierarchy.is_subtype(known, cast) && self.hierarchy.is_subtype(cast, known)
    }

    /// Notes that from here on Kotlin may take `value`, which is a `known`, for a `cast`.
    pub(super) fn may_cast(&mut self, value: &Expr<'a>, known: &Type<'a>, cast: &Type<'a>) {
        let mut casts = vec![cast.settled()];
        if !cast.is_nullable() {
            casts.push(known.non_null().clone());
        }
        casts.retain(|cast| is_named(value) && self.narrows(known, cast));
        casts.into_iter().for_each(|cast| self.note_possible_cast(known, cast));
    }

    /// As [`may_cast`](Self::may_cast), for `is` and `as`, after which a value can have two unrelated types.
    pub(super) fn may_cast_across(&mut self, value: &Expr<'a>, known: &Type<'a>, cast: &Type<'a>) {
        self.may_cast(value, known, cast);
        if is_named(value) {
            self.note_possible_cast(known, cast.clone());
        }
    }

    pub(super) fn note_possible_cast(&mut self, known: &Type<'a>, cast: Type<'a>) {
        let is_new = !self.hierarchy.is_subtype(known, &cast);
        if self.scope.in_prelude || !is_new || *cast.non_null() == Type::Nothing {
            return;
        }
        self.work += self.scope.possible_casts.len() / 4;
        let pair = (known.clone(), cast);
        if !self.scope.possible_casts.contains(&pair) {
            self.scope.possible_casts.push(pair);
        }
    }

    pub(super) fn may_rule_out_null(&mut self, value: &Expr<'a>, known: &Type<'a>) {
        self.may_cast(value, known, known.non_null());
        // Kotlin's `T & Any`, which we have no type for.
        if let generic @ Type::Generic(_) = known.non_null() {
            self.note_possible_cast(generic, Type::named("Any"));
            self.note_possible_cast(known, Type::named("Any"));
        }
    }
}

/// Whether it is a variable or property, as only those are cast.
fn is_named(value: &Expr) -> bool {
    matches!(&value.form, Form::This(_))
        || matches!(&value.form, Form::Use(used) if used.arguments.is_none())
}
