//! The receiving end of a channel.

use std::fmt;
use std::pin::Pin;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::task::{self, Poll, ready};

use futures_core::Stream;

use super::TryRecvError;
use super::receiving::Receiving;
use super::shared::{Channel, Obstacle, unreserved};
use crate::coroutine::block_on;
use crate::exception::{Exception, Result};
use crate::job::{Job, Resumer};
use crate::select::Clause;
use crate::sys::Arc;
use crate::turn::current;
use crate::wait::Wait;
use crate::wait::queue::{Call, Kind, Queued, Ticket, perform};

/// Receives from a channel. Each element goes to one receiver. The channel is cancelled when its last
/// receiver is dropped.
///
/// It is also a [`Stream`] of what [`recv`](Self::recv) gives, which ends after the channel's cause or
/// the caller's cancellation. Nothing tells a stream that it is no longer being polled. So it keeps no element for itself,
/// and a receiver that waits in `recv` is served ahead of it.
pub struct Receiver<T> {
    channel: Arc<Channel<T>>,
    /// The stream's wait.
    watch: Option<(Wait<Queued>, Ticket<T>)>,
    has_stream_ended: bool,
    /// The job to which the stream has given its cancellation. For that job it ends where it would wait.
    cancelled: Option<Job>,
}

impl<T> Receiver<T> {
    pub(super) fn first(channel: Arc<Channel<T>>) -> Self {
        Self { channel, watch: None, has_stream_ended: false, cancelled: None }
    }

    fn stop_watching(&mut self) {
        if let Some((mut wait, ticket)) = self.watch.take() {
            self.channel.queue.leave(ticket, wait.close());
        }
    }
}

impl<T: Send + 'static> Receiver<T> {
    /// Takes the oldest element, and waits while there is none. `None` once the channel is closed and empty.
    ///
    /// `Err` is the cause that the channel was closed with, or the caller's cancellation. Only a receive that
    /// must wait heeds that (`CHAN-5`), or one that finds the senders gone, as they may have been cancelled too. If this future is dropped, it has taken no element.
    #[inline]
    pub async fn recv(&self) -> Result<Option<T>> {
        let mut call = Receiving::new(&self.channel);
        if let Some(received) = call.attempt() {
            return received;
        }
        perform(&mut call, true).await?
    }

    /// As [`recv`](Self::recv), and holds this thread while it waits, as [`run_blocking`](crate::run_blocking) does.
    #[track_caller]
    pub fn blocking_recv(&self) -> Result<Option<T>> {
        Receiving::new(&self.channel).attempt().unwrap_or_else(|| match block_on(self.recv())?? {
            // Asked again, now that the caller's own job is the current one.
            None => self.channel.end_of_elements(),
            element => Ok(element),
        })
    }

    /// Takes the oldest element if that needs no wait. It never overtakes a waiting receiver (`CHAN-2`).
    #[inline]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.channel.try_receive().map_err(|obstacle| match obstacle {
            Obstacle::MustWait => TryRecvError::Empty,
            Obstacle::Closed => TryRecvError::Closed(self.channel.ending.deliver()),
        })
    }

    /// [`recv`](Self::recv) as a clause of a [`select`](crate::select()). It takes an element only if it is chosen.
    pub fn on_recv(&self) -> Clause<'_, Result<Option<T>>> {
        Clause::new(Receiving::new(&self.channel))
    }

    /// Closes the channel, discards its elements, and fails the senders that wait (`CHAN-4`).
    ///
    /// Sends and receives then fail with a cancellation. False if the channel was closed before, as its first
    /// cause then stays. To refuse
    /// new sends and still receive the rest, use [`close`](Self::close).
    ///
    /// # Panics
    /// Under Kotlin's semantics, with what the hook throws.
    #[track_caller]
    pub fn cancel(&self) -> bool {
        self.cancel_with(Exception::cancellation("the channel was cancelled"))
    }

    /// Like [`cancel`](Self::cancel), with the exception that sends and receives fail with.
    pub fn cancel_with(&self, cause: Exception) -> bool {
        self.channel.cancel(Some(cause), Resumer::Library).unwrap_or_else(|thrown| thrown.raise())
    }

    /// As [`Sender::close`](super::Sender::close).
    pub fn close(&self) -> bool {
        self.channel.close(None)
    }

    /// Whether the channel is closed, and no element will come out of it any more.
    pub fn is_drained(&self) -> bool {
        self.channel.inspect(Channel::is_drained)
    }

    /// Whether a receive would have to wait.
    pub fn would_wait(&self) -> bool {
        self.channel.inspect(|view| self.channel.is_empty(view))
    }

    /// How many elements the buffer has for the taking. Those of waiting senders do not count.
    pub fn len(&self) -> usize {
        self.channel.inspect(unreserved)
    }

    /// Whether [`len`](Self::len) is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn poll_element(&mut self, context: &task::Context<'_>) -> Poll<Result<Option<T>>> {
        // A wait belongs to the job that began it, which may be a scope that has since timed out.
        if self.watch.as_ref().is_some_and(|(wait, _)| current::with_job(|job| job != wait.job())) {
            self.stop_watching();
        }
        loop {
            let has_been_told =
                current::with_job(|job| job.is_some() && job == self.cancelled.as_ref());
            match Receiving::new(&self.channel).attempt() {
                Some(Err(thrown)) if has_been_told && thrown.is_cancellation() => {
                    return Poll::Ready(Ok(None));
                }
                Some(received) => return Poll::Ready(received),
                None if has_been_told => return Poll::Ready(Ok(None)),
                None => {}
            }
            if self.watch.is_none() {
                let mut wait = Wait::begin(Queued::new(1, true, None));
                self.watch = self
                    .channel
                    .wait_for_element(wait.take_seat(), Kind::Watcher)
                    .map(|it| (wait, it));
            }
            if let Some((wait, _)) = &mut self.watch {
                ready!(wait.poll(context))?;
                self.stop_watching();
            }
        }
    }
}

impl<T: Send + 'static> Stream for Receiver<T> {
    type Item = Result<T>;

    fn poll_next(
        mut self: Pin<&mut Self>,
        context: &mut task::Context<'_>,
    ) -> Poll<Option<Result<T>>> {
        if self.has_stream_ended {
            return Poll::Ready(None);
        }
        let received = ready!(self.poll_element(context));
        self.stop_watching();
        if received.is_err() {
            self.cancelled =
                current::with_job(|job| job.filter(|it| it.is_being_cancelled()).cloned());
        }
        self.has_stream_ended = received.as_ref().is_err_and(|it| self.channel.ending.is_cause(it));
        Poll::Ready(received.transpose())
    }
}

impl<T> Unpin for Receiver<T> {}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        // ORDERING: Relaxed, as this receiver keeps the count above zero.
        self.channel.receivers.fetch_add(1, Relaxed);
        Self::first(self.channel.clone())
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.stop_watching();
        // ORDERING: AcqRel pairs with itself, so the cancel comes after every receiver's receives.
        if self.channel.receivers.fetch_sub(1, AcqRel) == 1
            && let Err(thrown) = self.channel.cancel(None, Resumer::Foreign)
        {
            current::with_job(|job| crate::coroutine::report_for(job, thrown));
        }
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").field("capacity", &self.channel.capacity).finish_non_exhaustive()
    }
}
