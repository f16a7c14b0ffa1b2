//! A worker's [`Spares`] of the cancellation that the coroutines which it is running end with.

use super::carrier::{Carrier, Marker};
use super::{Exception, Inner, Payload};
use crate::cell::Spares;
use crate::sys::thread_local;

thread_local! {
    static SPARES: Spares<Inner> = const { Spares::new() };
}

impl Exception {
    /// As `clone`.
    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self(Carrier(Marker(SPARES.with(|spares| spares.share(&self.0)))))
    }

    /// As `drop`.
    #[inline]
    pub(crate) fn give_back(self) {
        SPARES.with(|spares| spares.give_back(self.0.0.0));
    }

    /// Has this thread keep spares of this exception, if it may have any, and of no other.
    #[inline]
    pub(crate) fn keep_spares_of(exception: Option<&Self>) {
        if !SPARES.with(|spares| spares.is_of(exception.map(|it| &*it.0))) {
            let wanted = exception.filter(|it| it.holds_no_error()).map(|it| &*it.0);
            SPARES.with(|spares| spares.turn_to(wanted));
        }
    }

    fn holds_no_error(&self) -> bool {
        let Inner { payload, cause, suppressed, .. } = &**self.0;
        !matches!(payload, Payload::Error(_))
            && cause.is_none()
            && suppressed.newest_first().next().is_none()
    }
}
