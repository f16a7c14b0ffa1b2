//! The ways to make a channel.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use super::hook::Hook;
use super::shared::Channel;
use super::{Receiver, Sender};
use crate::coroutine::{self, Scope};
use crate::exception::Result;
use crate::sys::Arc;

/// What a send does when the buffer is full (`CHAN-1`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Overflow {
    /// It waits for room.
    #[default]
    Wait,
    /// It succeeds, and the oldest element is undelivered.
    DropOldest,
    /// It succeeds, and its own element is undelivered.
    DropLatest,
}

/// A channel that holds nothing: a send waits for a receiver.
pub fn rendezvous<T: Send + 'static>() -> (Sender<T>, Receiver<T>) {
    buffered(0)
}

/// A channel that holds up to `capacity` elements, and then makes senders wait.
pub fn buffered<T: Send + 'static>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    Builder::new(capacity).build()
}

/// A channel whose senders never wait.
pub fn unlimited<T: Send + 'static>() -> (Sender<T>, Receiver<T>) {
    buffered(usize::MAX)
}

/// A channel that holds only the latest element.
pub fn conflated<T: Send + 'static>() -> (Sender<T>, Receiver<T>) {
    Builder::new(1).overflow(Overflow::DropOldest).build()
}

/// Makes a channel with a drop policy, a hook or a producer.
///
/// ```
/// use jobtree::channel::{Builder, Overflow};
///
/// let (log, dropped) = std::sync::mpsc::channel();
/// let builder = Builder::new(2).overflow(Overflow::DropOldest);
/// let (sender, receiver) = builder.on_undelivered(move |it| log.send(it).unwrap()).build();
/// (1..=3).for_each(|reading| sender.try_send(reading).unwrap());
/// assert_eq!(receiver.try_recv(), Ok(2));
/// drop(receiver);
/// assert_eq!(dropped.try_iter().collect::<Vec<_>>(), [1, 3]);
/// ```
#[must_use = "there is no channel until `build` or `produce`"]
pub struct Builder<T> {
    capacity: usize,
    overflow: Overflow,
    hook: Option<Box<dyn Fn(T) + Send + Sync>>,
}

impl<T: Send + 'static> Builder<T> {
    /// For a channel that holds up to `capacity` elements. It takes memory only for those that it has.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, overflow: Overflow::Wait, hook: None }
    }

    /// Sets what a send does when the buffer is full. A channel that drops holds at least one element.
    pub fn overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    /// Has `hook` take each element that is neither received nor handed back, in place of its destructor.
    ///
    /// Those are the elements that a drop policy or a [cancel](Receiver::cancel) discards, and that of a
    /// [`send`](Sender::send) whose future is dropped. The hook's panic is reported (`CHAN-7`).
    pub fn on_undelivered(self, hook: impl Fn(T) + Send + Sync + 'static) -> Self {
        Self { hook: Some(Box::new(hook)), ..self }
    }

    /// Makes the channel.
    pub fn build(self) -> (Sender<T>, Receiver<T>) {
        let capacity = self.capacity.max((self.overflow != Overflow::Wait).into());
        let channel = Arc::new(Channel::new(capacity, self.overflow, Hook::new(self.hook)));
        (Sender(channel.clone()), Receiver::first(channel))
    }

    /// Makes the channel, and starts a coroutine that sends to it (`CHAN-8`).
    ///
    /// `parent` is a [`Scope`], or what its [`with`](Scope::with) gives. The channel closes when the
    /// coroutine and its children have ended, with its exception if it has one. The coroutine is cancelled
    /// when the channel is, or when the last receiver goes.
    ///
    /// ```
    /// use jobtree::{channel::Builder, run_blocking};
    ///
    /// let third = run_blocking(async |scope| {
    ///     let squares = Builder::new(0).produce(&scope, async |_, sender| {
    ///         for number in 1.. {
    ///             sender.send(number * number).await?;
    ///         }
    ///         Ok(())
    ///     });
    ///     squares.recv().await?;
    ///     squares.recv().await?;
    ///     squares.recv().await // and then the receiver goes, which ends the producer
    /// });
    /// assert_eq!(third, Ok(Some(9)));
    /// ```
    #[track_caller]
    pub fn produce<'a, F, Fut>(
        self,
        parent: impl Into<coroutine::Builder<'a>>,
        body: F,
    ) -> Receiver<T>
    where
        F: FnOnce(Scope, Sender<T>) -> Fut + Send + 'static,
        Fut: Future<Output = Result<()>> + Send + 'static,
    {
        let (sender, receiver) = self.build();
        let channel = sender.0.clone();
        // The job counts as a sender, so the body's own cannot close the channel as it goes.
        channel.senders.fetch_add(1, Relaxed);
        let producer = parent.into().spawn(|scope| body(scope, sender));
        let job = crate::Job::clone(&producer);
        channel.ending.set_producer(producer);
        job.invoke_on_completion(move |cause| channel.close_for_producer(cause));
        // Nobody else has the job, so nobody else could start a lazy one.
        job.start();
        receiver
    }
}

impl<T> fmt::Debug for Builder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { capacity, overflow, .. } = self;
        f.debug_struct("Builder")
            .field("capacity", capacity)
            .field("overflow", overflow)
            .finish_non_exhaustive()
    }
}
