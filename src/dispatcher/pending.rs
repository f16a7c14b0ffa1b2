//! Tells an observer of each piece of work that the runtime takes on, and of its end.
//!
//! A piece of work is a coroutine's turn, from its dispatch until it has run, or a timer, from when
//! it is set until it has rung or been cancelled. Any work that a piece causes is added before that
//! piece ends. So once nothing is pending, the runtime stays idle until outside code calls it.

use std::sync::OnceLock;
use std::time::Duration;

use crate::exception::Exception;
use crate::time::{Alarm, Moment};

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

/// Makes the timer of `alarm` a piece of work, if it can ever ring.
pub(super) fn observed(alarm: Box<dyn Alarm>, wait: Duration) -> Box<dyn Alarm> {
    if OBSERVER.get().is_none() || Moment(0).after(wait) == Moment::NEVER {
        return alarm;
    }
    PendingWork::Added.tell();
    Box::new(Observed { alarm, _piece: EndsOnDrop })
}

struct Observed {
    alarm: Box<dyn Alarm>,
    _piece: EndsOnDrop,
}

struct EndsOnDrop;

impl Drop for EndsOnDrop {
    fn drop(&mut self) {
        PendingWork::Ended.tell();
    }
}

impl Alarm for Observed {
    fn ring(self: Box<Self>) {
        self.alarm.ring();
    }

    fn abandon(self: Box<Self>, cause: Exception) {
        self.alarm.abandon(cause);
    }

    fn outruns_sleep(&self) -> bool {
        self.alarm.outruns_sleep()
    }
}
