//! Why a channel was closed, and who is owed that news.

use crate::coroutine::{CompletableDeferred, Deferred};
use crate::exception::Exception;
use crate::stack::GrowingStack;

struct Reason {
    cause: Option<Exception>,
    /// Has the cause reported as it is dropped, if that is a failure that nobody was given (`RUST-10`).
    debt: Option<Deferred<()>>,
    is_by_last_sender: bool,
}

pub(super) struct Ending {
    first: GrowingStack<Reason>,
    /// It owes its own failure, as `debt` does.
    producer: GrowingStack<Deferred<()>>,
}

impl Ending {
    pub(super) fn new() -> Self {
        Self { first: GrowingStack::new(), producer: GrowingStack::new() }
    }

    pub(super) fn set_producer(&self, producer: Deferred<()>) {
        self.producer.push(producer);
    }

    pub(super) fn producer(&self) -> Option<&Deferred<()>> {
        self.producer.newest_first().next()
    }

    /// True for the first call, whose cause counts (`CHAN-3`). A later call's failure is reported.
    pub(super) fn record(&self, cause: Option<Exception>) -> bool {
        let debt = cause.clone().filter(|it| !it.is_cancellation()).map(|failure| {
            let debt = CompletableDeferred::new();
            debt.complete_exceptionally(failure);
            debt.into()
        });
        self.first.try_push_first(Reason { cause, debt, is_by_last_sender: false })
    }

    /// As [`Self::record`], for the producer's final exception.
    pub(super) fn record_producers(&self, cause: Option<&Exception>) -> bool {
        self.first.try_push_first(Reason {
            cause: cause.cloned(),
            debt: None,
            is_by_last_sender: false,
        })
    }

    pub(super) fn record_last_sender(&self) {
        self.first.try_push_first(Reason { cause: None, debt: None, is_by_last_sender: true });
    }

    /// Whether the channel was closed by the drop of its last sender.
    pub(super) fn is_by_last_sender(&self) -> bool {
        self.first.newest_first().any(|reason| reason.is_by_last_sender)
    }

    pub(super) fn is_cause(&self, exception: &Exception) -> bool {
        self.first.newest_first().any(|reason| reason.cause.as_ref() == Some(exception))
    }

    /// The cause of a channel that is closed, for a caller that is about to be given it.
    pub(super) fn deliver(&self) -> Option<Exception> {
        let reason =
            self.first.newest_first().next().expect("it is recorded before the channel closes");
        let cause = reason.cause.clone()?;
        // MUTANT: close-cause-stays-owed
        reason.debt.as_ref().or(self.producer()).inspect(|debt| debt.note_delivery(&cause));
        Some(cause.delivered())
    }
}
