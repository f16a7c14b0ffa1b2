//! Semaphores, channels and `select` (`LOCK-n`, `CHAN-n`, `SEL-n`, `RUST-15`).
//!
//! [`Semaphore`] and [`Channel`] are sequential: they say who is served, in what order and with what.
//! A [`World`] puts them together with the waiters' slots, as a machine for the
//! [`judge`](crate::machine::judge). Its calls are what a thread can do without blocking.
//!
//! ```
//! use jobtree_spec::job::Semantics;
//! use jobtree_spec::waiting::{Clause, Objects, Op, Outcome, Overflow, Wait, World};
//!
//! let mut world = World::new(&Objects::channels(Semantics::Rust, &[(0, Overflow::Wait)]), 1);
//! let mut call = |op| world.call(&op).unwrap().outcome;
//! assert_eq!(call(Op::Start(0, Wait::One(Clause::Receive(0)))), Outcome::Pending);
//! assert_eq!(call(Op::TrySend(0, 7)), Outcome::Done);
//! // The receiver is dropped after it was served, and the element is not lost (RUST-15).
//! call(Op::Drop(0));
//! assert_eq!(call(Op::TryReceive(0)), Outcome::Element(7));
//! ```

mod channel;
pub mod check;
mod future;
mod machine;
mod op;
mod rules;
mod semaphore;
mod world;

pub use channel::{Channel, Overflow, Received, Role, Sent, Served};
pub use machine::Call;
pub use op::{
    Cause, ChannelId, Clause, HANDLES, Item, Op, Outcome, Reply, Undelivered, Wait, WaiterId,
};
pub use semaphore::{Released, Semaphore};
pub use world::{Objects, World};
