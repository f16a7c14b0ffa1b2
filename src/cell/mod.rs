//! Small types through which values change hands without a lock. Each has a safe face, so the code
//! that uses them needs no `unsafe`.
//!
//! | Module | Holds |
//! |---|---|
//! | `pointer` | values that fit in one word, and an atomic word that owns one |
//! | `slot` | a value that is put once, and taken once |
//! | `lent` | borrowed values, for callees that cannot be given a reference |
//! | `spares` | counted handles that a thread reuses |
//! | `versions` | a small state that threads replace as a whole |
//! | `backoff` | what a thread does when another has replaced that first |

mod backoff;
#[expect(unsafe_code, reason = "it erases the lifetime of a borrow, and ends the loan in time")]
mod lent;
#[expect(unsafe_code, reason = "an atomic word owns a value as its raw pointer")]
mod pointer;
#[expect(unsafe_code, reason = "the bits of a word say who owns the cells beside it")]
mod slot;
mod spares;
#[expect(unsafe_code, reason = "a word counts the readers of the version that it points to")]
mod versions;

pub(crate) use lent::{Borrowing, Lent, LentAny, lend_future};
pub use pointer::Pointer;
pub(crate) use pointer::{Handoff, Held};
pub(crate) use slot::{Claim, Filled, Signal, Slot, TakeOnce};
pub(crate) use spares::Spares;
pub(crate) use versions::{MOST_INLINE, Reading, State, Versions};
