//! Tells probes of failures that no caller or handler ever got, as Kotlin's semantics allow (`EXC-8`).
//!
//! While somebody watches, a failure is marked when a job or a suspension is given it, and unmarked
//! when it is handed to a caller or a handler. One that is freed with the mark on was lost. This
//! needs no rule for each way of losing one, and cannot blame a deferred that is awaited later.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use super::{Exception, Inner, Payload};
use crate::stack::GrowingStack;
use crate::sys::global;

type Watcher = Box<dyn Fn(&Exception) + Send + Sync>;

global! {
    static WATCHERS: GrowingStack<Watcher> = GrowingStack::new();
}

pub(crate) fn watch_dropped_failures(watcher: Watcher) {
    WATCHERS.push(watcher);
}

fn is_watched(exception: &Inner) -> bool {
    !exception.cancels && WATCHERS.newest_first().next().is_some()
}

impl Exception {
    /// Marks this exception as one that the library must deliver or report.
    pub(crate) fn expect_delivery(&self) {
        self.mark(true);
    }

    /// Clears that mark, as the exception is being handed to a caller or a handler.
    pub(crate) fn delivered(self) -> Self {
        self.mark_delivered();
        self
    }

    pub(crate) fn mark_delivered(&self) {
        self.mark(false);
    }

    fn mark(&self, undelivered: bool) {
        if is_watched(&self.0) {
            // ORDERING: Relaxed, as the mark is read only after the last handle's release.
            self.0.undelivered.store(undelivered, Relaxed);
        }
    }
}

impl Inner {
    /// Tells the watchers if this exception, whose last handle has gone, was never delivered. They
    /// get its contents under a new handle.
    pub(super) fn tell_if_undelivered(&mut self) {
        if !is_watched(self) || !self.undelivered.swap(false, Relaxed) {
            return;
        }
        let emptied = Inner::new(self.kind, Payload::NOTHING, None, None);
        let failure = Exception::around(mem::replace(self, emptied));
        for watcher in WATCHERS.newest_first() {
            drop(Exception::catch(|| watcher(&failure)));
        }
        if let Some(mut contents) = failure.into_contents() {
            // Moved back, so that the caller goes on freeing the chain without recursion.
            mem::swap(self, &mut contents);
        }
    }
}
