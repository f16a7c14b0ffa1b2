//! Tells an observer of each piece of work that the runtime takes on, and of its end.
//!
//! A piece of work is a coroutine's turn, from its dispatch until it has run, or a timer, from when
//! it is set until it has rung or been cancelled. Any work that a piece causes is added before that
//! piece ends. So once nothing is pending, the runtime stays idle until outside code calls it.

use std::sync::OnceLock;

/// A change in the work that is pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PendingWork {
    /// There is one more piece.
    Added,
    /// There is one less.
    Ended,
}

static OBSERVER: OnceLock<Box<dyn Fn(PendingWork) + Send + Sync>> = OnceLock::new();

impl PendingWork {
    /// Has `observer` told of every change in the process. It must not panic.
    ///
    /// Only the first call counts, and it must come before the first coroutine.
    pub fn observe(observer: impl Fn(Self) + Send + Sync + 'static) {
        OBSERVER.get_or_init(|| Box::new(observer));
    }

    #[inline]
    pub(super) fn tell(self) {
        if let Some(observer) = OBSERVER.get() {
            observer(self);
        }
    }
}
