//! Where the elements go that nobody receives (`CHAN-6`, `CHAN-7`).

use crate::coroutine::report_for;
use crate::exception::Exception;
use crate::job::Job;
use crate::semantics::{Safeguard, Semantics};
use crate::sys::Arc;
use crate::turn::current;

type Callback<T> = Box<dyn Fn(T) + Send + Sync>;

pub(super) struct Hook<T> {
    hook: Option<Arc<Callback<T>>>,
    /// Whether the channel keeps or hands back what a cancellation would lose under Kotlin's semantics.
    pub(super) keeps_elements: bool,
}

impl<T> Clone for Hook<T> {
    fn clone(&self) -> Self {
        Self { hook: self.hook.clone(), keeps_elements: self.keeps_elements }
    }
}

impl<T> Hook<T> {
    pub(super) fn new(hook: Option<Callback<T>>) -> Self {
        let keeps_elements = Semantics::current().has(Safeguard::KeepElements);
        Self { hook: hook.map(Arc::new), keeps_elements }
    }

    pub(super) fn is_set(&self) -> bool {
        self.hook.is_some()
    }

    /// Gives what the hook threw, or with no hook, the element's destructor.
    fn call(&self, element: T) -> Option<Exception> {
        Exception::catch(|| self.hook.as_ref().map(|hook| hook(element))).err()
    }

    /// For the element of a wait that `waiter` has given up. It does not unwind.
    pub(super) fn take_from(&self, waiter: Option<&Job>, element: T) {
        self.call(element).into_iter().for_each(|thrown| report_for(waiter, thrown));
    }

    /// As [`Self::take_from`], in the waiter's own turn.
    pub(super) fn take(&self, element: T) {
        current::with_job(|waiter| self.take_from(waiter, element));
    }

    /// For the elements that a call discards. Under Kotlin's semantics that call is to throw the result.
    #[must_use]
    pub(super) fn discard(&self, elements: impl IntoIterator<Item = T>) -> Option<Exception> {
        if self.keeps_elements {
            elements.into_iter().for_each(|element| self.take(element));
            return None;
        }
        elements.into_iter().filter_map(|element| self.call(element)).reduce(|first, later| {
            // A hook that models Kotlin's wraps what it throws, and Kotlin wraps only the first.
            first.add_suppressed(later.cause().cloned().unwrap_or(later));
            first
        })
    }
}
