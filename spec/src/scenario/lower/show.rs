//! The terms that describe a context or an exception. Each stands for the Kotlin function of the same
//! name, in `strictness.rs` or `portable.kt`.

use jobtree_eval::tree::{Function, Kind, Primitive, Term, Variable};
use jobtree_eval::{Class, Key, Value};

use super::term::*;
use super::{Lowering, Strictness};

/// Calls the first of [`Lowering::functions`].
pub(super) fn show(e: Variable) -> Term {
    Kind::Call(0, terms![e]).term()
}

/// Calls the second.
fn name(e: impl Operand) -> Term {
    Kind::Call(1, terms![e]).term()
}

impl Lowering {
    /// The program's top-level functions. A copy at each use would be most of its code.
    pub(super) fn functions(&self) -> Vec<Function> {
        let function = |body: fn(&Self, Variable) -> Term| {
            let e = self.bind.fresh();
            Function { itself: None, parameters: vec![e], body: body(self, e) }
        };
        vec![function(Self::body_of_show), function(Self::body_of_name)]
    }

    pub(super) fn keys(&self, context: Term) -> Term {
        let names = [(Key::Job, "job"), (Key::Name, "name"), (Key::Handler, "handler")];
        self.bind.fold(compute!(Elements, context), list([]), |keys, element| {
            let name = names.into_iter().fold("dispatcher".term(), |other, (key, name)| {
                choose(is_null(compute!(Lookup, element, Value::Key(key))), other, name)
            });
            appended(keys, name)
        })
    }

    fn body_of_show(&self, e: Variable) -> Term {
        let shown = if self.is_portable() {
            let failures = text!["failures ", compute!(Sorted, self.failures(e))];
            choose(is_a(e, Class::CANCELLATION), "cancellation", failures)
        } else {
            let suppressed = self.bind.fold(ask!(Suppressed, e), list([]), |names, it| {
                choose(is_null(compute!(Message, it)), names, appended(names, name(it)))
            });
            text![name(e), " cause ", name(ask!(Cause, e)), " suppressed ", suppressed]
        };
        choose(is_null(e), "none", shown)
    }

    fn body_of_name(&self, e: Variable) -> Term {
        let with_message = |kind: &str| text![kind, "(", self.message(e), ")"];
        let cases = [
            (is_null(e), "none".term()),
            (is_a(e, Class::TIMEOUT_CANCELLATION), with_message("timeout")),
            (is_a(e, Class::CANCELLATION), with_message("cancellation")),
            (is_a(e, Class::IO), with_message("failure")),
            (is_a(e, Class::CLOSED_SEND), "closed".term()),
            (is_a(e, Class::ILLEGAL_STATE), "not_started".term()),
        ];
        cases.into_iter().rfold("wrapper".term(), |other, (test, name)| choose(test, name, other))
    }

    /// `e.message`, or `own(e.message)` where the library's messages do not count.
    fn message(&self, e: Variable) -> Term {
        let message = || compute!(Message, e);
        if self.strictness == Strictness::Exact {
            return message();
        }
        let is_the_librarys = and(not(is_null(message())), compute!(Contains, message(), " "));
        choose(is_the_librarys, Value::Null, message())
    }

    /// `reach(e, listOf())`, without repeats.
    fn failures(&self, e: Variable) -> Term {
        let reach = self.bind.recursive(|reach, [e, above]| {
            let below = |inner: Term| Kind::Invoke(terms![reach, inner, appended(above, e)]);
            let own = choose(is_a(e, Class::IO), list([text![compute!(Message, e)]]), list([]));
            let direct = compute!(Concatenate, own, below(ask!(Cause, e)));
            let all = self.bind.fold(ask!(Suppressed, e), direct, |all, it| {
                compute!(Concatenate, all, below(it.term()))
            });
            let dead_ends =
                [is_null(e), is_a(e, Class::CANCELLATION), compute!(Contains, above, e)];
            dead_ends
                .into_iter()
                .rfold(all, |rest, is_dead_end| choose(is_dead_end, list([]), rest))
        });
        self.bind.fold(Kind::Invoke(terms![reach, e, list([])]).term(), list([]), |distinct, it| {
            choose(compute!(Contains, distinct, it), distinct, appended(distinct, it))
        })
    }
}
