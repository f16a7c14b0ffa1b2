//! A worker's [`Spares`] of the elements of the coroutine that it is running.

use super::{Elements, List};
use crate::cell::Spares;
use crate::sys::thread_local;

thread_local! {
    static SPARES: Spares<List> = const { Spares::new() };
}

impl Elements {
    /// As `clone`.
    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self(self.0.as_ref().map(|list| SPARES.with(|spares| spares.share(list))))
    }

    /// As `drop`.
    #[inline]
    pub(crate) fn give_back(self) {
        self.0.into_iter().for_each(|list| SPARES.with(|spares| spares.give_back(list)));
    }

    /// Has this thread keep spares of these elements, if they may have any, and of no others.
    #[inline]
    pub(crate) fn keep_spares(&self) {
        if !SPARES.with(|spares| spares.is_of(self.0.as_ref())) {
            let wanted = self.0.as_ref().filter(|list| list.has_only_names());
            SPARES.with(|spares| spares.turn_to(wanted));
        }
    }
}
