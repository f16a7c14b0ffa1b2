//! The sending end of a channel.

use std::fmt;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::sending::{Form, Sending};
use super::shared::{Channel, Dropped, Obstacle, Stage};
use super::{SendError, TrySendError};
use crate::coroutine::block_on;
use crate::exception::{Exception, Result};
use crate::select::Clause;
use crate::sys::Arc;
use crate::wait::queue::{Call, Element, perform};

/// Sends to a channel. The channel closes when its last sender is dropped.
pub struct Sender<T>(pub(super) Arc<Channel<T>>);

/// Gives an element to the hook if it is still there when this is dropped.
struct Unsent<'c, T>(&'c Channel<T>, Option<T>);

impl<T> Unsent<'_, T> {
    #[inline]
    fn hand_back(mut self, sent: Result<()>) -> Result<(), SendError<T>> {
        match (self.1.take(), sent) {
            (Some(element), Err(reason)) => Err(SendError { element, reason }),
            (None, Err(thrown_by_hook)) => thrown_by_hook.raise(),
            (_, Ok(())) => Ok(()),
        }
    }
}

impl<T> Drop for Unsent<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.1.take().into_iter().for_each(|element| self.0.hook.take(element));
    }
}

impl<T: Send + 'static> Sender<T> {
    /// Sends `element`, and waits while the channel is full. An error hands the element back.
    ///
    /// Only a send that must wait heeds the caller's cancellation (`CHAN-5`). If this future is dropped, the
    /// element has either been sent or goes to the [hook](super::Builder::on_undelivered). To keep it even
    /// then, use [`send_from`](Self::send_from), whose error also works with `?` if `T` is not `Sync`.
    #[inline]
    pub fn send(&self, element: T) -> impl Future<Output = Result<(), SendError<T>>> + Send {
        let mut unsent = Unsent(&self.0, Some(element));
        async move {
            let sent = self.send_as(Form::Owning, &mut unsent.1).await;
            unsent.hand_back(sent)
        }
    }

    /// Sends the element in `source`, if there is one, and leaves it there unless it is sent.
    ///
    /// So however this future ends or is dropped, `source` tells whether the element has gone. Under
    /// Kotlin's semantics this is Kotlin's `send`, which gives an unsent element to the hook (`CHAN-6`).
    pub async fn send_from(&self, source: &mut Option<T>) -> Result<()> {
        if source.is_none() {
            return Ok(());
        }
        self.send_as(Form::Plain, source).await
    }

    #[inline(always)]
    async fn send_as(&self, form: Form, source: &mut Option<T>) -> Result<()> {
        let mut call = Sending::new(&self.0, form, source);
        if let Some(sent) = call.attempt() {
            return sent;
        }
        perform(&mut call, true).await?
    }

    /// As [`send`](Self::send), and holds this thread while it waits, as [`run_blocking`](crate::run_blocking) does.
    #[track_caller]
    pub fn blocking_send(&self, element: T) -> Result<(), SendError<T>> {
        let mut unsent = match self.try_send(element) {
            Err(TrySendError::Full(element)) => Unsent(&self.0, Some(element)),
            Err(TrySendError::Closed(error)) => return Err(error),
            Ok(()) => return Ok(()),
        };
        let sent = match block_on(self.send_as(Form::Owning, &mut unsent.1)) {
            // Asked again, now that the caller's own job is the current one.
            Ok(Err(_)) => Err(self.0.send_failure()),
            Err(gave_up) if unsent.1.is_some() => Err(gave_up),
            _ => Ok(()),
        };
        unsent.hand_back(sent)
    }

    /// Sends `element` if that needs no wait. It never overtakes a waiting sender (`CHAN-2`).
    ///
    /// # Panics
    /// Under Kotlin's semantics, with what the hook throws.
    #[inline]
    pub fn try_send(&self, element: T) -> Result<(), TrySendError<T>> {
        match self.0.try_send(Element::new(element)) {
            Ok(Dropped::Nothing) => Ok(()),
            Ok(dropped) => self.0.discard(dropped, false).map_err(|thrown| thrown.raise()),
            Err((Obstacle::MustWait, element)) => Err(TrySendError::Full(element.into_value())),
            Err((Obstacle::Closed, element)) => {
                let (element, reason) = (element.into_value(), self.0.send_failure());
                Err(TrySendError::Closed(SendError { element, reason }))
            }
        }
    }

    /// [`send_from`](Self::send_from) as a clause of a [`select`](crate::select()). The element leaves `source` only if
    /// this clause is chosen. With no element, it never is. A hook that throws makes the `select` panic, as it does
    /// [`try_send`](Self::try_send).
    pub fn on_send<'a>(&'a self, source: &'a mut Option<T>) -> Clause<'a, Result<()>> {
        Clause::new(Sending::new(&self.0, Form::Clause, source))
    }

    /// Refuses new sends, from every sender. Receivers still get what has been sent, and the elements of
    /// senders that wait already. True unless the channel was closed before (`CHAN-3`).
    pub fn close(&self) -> bool {
        self.0.close(None)
    }

    /// As [`close`](Self::close), and receivers then get `cause` in place of `None`. A failure that no
    /// caller is given is reported (`RUST-10`).
    pub fn close_with(&self, cause: Exception) -> bool {
        self.0.close(Some(cause))
    }

    /// Whether a send would have to wait.
    pub fn would_wait(&self) -> bool {
        self.0.inspect(|view| self.0.is_full(view))
    }

    /// Whether a send would be refused.
    pub fn is_closed(&self) -> bool {
        self.0.inspect(|view| view.header().stage != Stage::Open)
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        // ORDERING: Relaxed, as this sender keeps the count above zero.
        self.0.senders.fetch_add(1, Relaxed);
        Self(self.0.clone())
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        // ORDERING: AcqRel pairs with itself, so the close comes after every sender's sends.
        if self.0.senders.fetch_sub(1, AcqRel) == 1 {
            self.0.close_for_last_sender();
        }
    }
}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").field("capacity", &self.0.capacity).finish_non_exhaustive()
    }
}
