//! The terms that describe a context or an exception. Each method is the Kotlin function of the same
//! name, in `strictness.rs` or `portable.kt`.

use jobtree_eval::tree::{Kind, Primitive, Term, Variable};
use jobtree_eval::{Class, Key, Value};

use super::term::*;
use super::{Lowering, Strictness};

impl Lowering {
    pub(super) fn keys(&self, context: Term) -> Term {
        let names = [(Key::Job, "job"), (Key::Name, "name"), (Key::Handler, "handler")];
        self.bind.fold(compute!(Elements, context), list([]), |keys, element| {
            let name = names.into_iter().fold("dispatcher".term(), |other, (key, name)| {
                choose(is_null(compute!(Lookup, element, Value::Key(key))), other, name)
            });
            appended(keys, name)
        })
    }

    pub(super) fn show(&self, e: Variable) -> Term {
        let shown = if self.is_portable() {
            let failures = text!["failures ", compute!(Sorted, self.failures(e))];
            choose(is_a(e, Class::CANCELLATION), "cancellation", failures)
        } else {
            let cause = self.bind.with(ask!(Cause, e), |cause| self.name(cause));
            let suppressed = self.bind.fold(ask!(Suppressed, e), list([]), |names, it| {
                choose(is_null(compute!(Message, it)), names, appended(names, self.name(it)))
            });
            text![self.name(e), " cause ", cause, " suppressed ", suppressed]
        };
        choose(is_null(e), "none", shown)
    }

    fn name(&self, e: Variable) -> Term {
        let with_message = |kind: &str| text![kind, "(", self.message(e), ")"];
        let cases = [
            (is_null(e), "none".term()),
            (is_a(e, Class::TIMEOUT_CANCELLATION), with_message("timeout")),
            (is_a(e, Class::CANCELLATION), with_message("cancellation")),
            (is_a(e, Class::IO), with_message("failure")),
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
