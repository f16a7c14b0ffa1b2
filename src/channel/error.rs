//! Why a send or a receive did not happen.

use std::error::Error;
use std::fmt;

use crate::exception::Exception;

/// The error of a send to a channel that was closed without a cause, or that has no receiver left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Closed;

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the channel is closed")
    }
}

impl Error for Closed {}

/// A send that did not happen, with its element.
///
/// `?` turns it into an [`Exception`] that still holds the element, and that is a cancellation if
/// `reason` is one.
#[derive(Clone, PartialEq, Eq)]
pub struct SendError<T> {
    /// What was not sent.
    pub element: T,
    /// The caller's cancellation, the cause that the channel was closed with, or else [`Closed`].
    pub reason: Exception,
}

impl<T> fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SendError").field("reason", &self.reason).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.reason, f)
    }
}

impl<T> Error for SendError<T> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.reason)
    }
}

/// A [`try_send`](super::Sender::try_send) that did not happen, with its element.
#[derive(Clone, PartialEq, Eq)]
pub enum TrySendError<T> {
    /// A send would have to wait.
    Full(T),
    /// The channel is closed.
    Closed(SendError<T>),
}

impl<T> TrySendError<T> {
    /// What was not sent.
    pub fn into_element(self) -> T {
        match self {
            Self::Full(element) | Self::Closed(SendError { element, .. }) => element,
        }
    }
}

impl<T> fmt::Debug for TrySendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full(_) => f.debug_tuple("Full").finish_non_exhaustive(),
            Self::Closed(error) => f.debug_tuple("Closed").field(error).finish(),
        }
    }
}

impl<T> fmt::Display for TrySendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full(_) => f.write_str("the channel is full"),
            Self::Closed(error) => error.fmt(f),
        }
    }
}

impl<T> Error for TrySendError<T> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Full(_) => None,
            Self::Closed(error) => error.source(),
        }
    }
}

/// Why a [`try_recv`](super::Receiver::try_recv) gave no element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TryRecvError {
    /// A receive would have to wait.
    Empty,
    /// No element will come. This is the cause that the channel was closed with, if any.
    Closed(Option<Exception>),
}

impl fmt::Display for TryRecvError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("the channel is empty"),
            Self::Closed(None) => Closed.fmt(f),
            Self::Closed(Some(cause)) => cause.fmt(f),
        }
    }
}

impl Error for TryRecvError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Closed(Some(cause)) => Some(&**cause),
            Self::Empty | Self::Closed(None) => None,
        }
    }
}
