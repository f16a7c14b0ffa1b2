//! Channels, with any number of senders and receivers.
//!
//! ```
//! use jobtree::{channel, run_blocking};
//!
//! let sum = run_blocking(async |scope| {
//!     let (sender, receiver) = channel::buffered(16);
//!     scope.launch(async move |_| {
//!         for number in 1..=100 {
//!             sender.send(number).await?;
//!         }
//!         Ok(()) // the last sender goes, which closes the channel
//!     });
//!     let mut sum = 0;
//!     while let Some(number) = receiver.recv().await? {
//!         sum += number;
//!     }
//!     Ok(sum)
//! });
//! assert_eq!(sum, Ok(5050));
//! ```
//!
//! Elements and waiters keep their order of arrival (`CHAN-2`). No element is lost to a cancellation, a
//! timeout or a dropped future: each is received, handed back to its sender, or given to the
//! [undelivered hook](Builder::on_undelivered) (`RUST-15`). Any executor can poll these futures, and each
//! has a `blocking_` form for plain threads.
//!
//! An Unconfined waiter runs inside the call that serves it, so hold no lock that it may want (`DISP-4`).

mod builder;
mod ending;
mod error;
mod hook;
mod receiver;
mod receiving;
mod sender;
mod sending;
mod shared;

pub use builder::{Builder, Overflow, buffered, conflated, rendezvous, unlimited};
pub use error::{Closed, SendError, TryRecvError, TrySendError};
pub use receiver::Receiver;
pub use sender::Sender;
