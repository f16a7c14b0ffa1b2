//! Semaphores, channels and `select` (`LOCK-n`, `CHAN-n`, `SEL-n`, `RUST-15`).
//!
//! [`Semaphore`] and [`Channel`] are sequential: they say who is served, in what order and with what.

mod channel;
mod semaphore;

pub use channel::{Channel, Overflow, Received, Role, Sent, Served};
pub use semaphore::{Released, Semaphore};
