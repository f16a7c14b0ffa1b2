//! The choice between Rust's safe behaviour and Kotlin's exact one.

use std::cell::Cell;

use crate::sync::thread_local;

/// Whose rules a job tree follows where Kotlin's would lose a value, a failure or some work.
///
/// A job takes this from its parent. One without a parent takes it from the code that makes it: the
/// running coroutine, or else the innermost call of [`apply`](Self::apply) on this thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Semantics {
    /// Nothing is lost in silence.
    #[default]
    Rust,
    /// Exactly what kotlinx.coroutines does, for programs that model it.
    Kotlin,
}

thread_local! {
    static CURRENT: Cell<Semantics> = const { Cell::new(Semantics::Rust) };
}

impl Semantics {
    /// What a job without a parent would follow, if it were made here.
    #[inline]
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Runs `code`, so that the root jobs which it makes, and all their descendants, follow these rules.
    #[inline]
    pub fn apply<T>(self, code: impl FnOnce() -> T) -> T {
        struct Restore(Semantics);

        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let _outer = Restore(CURRENT.replace(self));
        code()
    }
}
