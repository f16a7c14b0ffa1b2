//! A turn of a coroutine, as the code that runs in it sees it.
//!
//! | Module | Holds |
//! |---|---|
//! | `current` | how a suspending call finds its coroutine |
//! | `waker` | how anything asks for another turn |
//! | `carried` | working beside Tokio and tracing |
//! | `overdue` | when a timeout drops a body |
//! | `finish` | ending a call without forgetting its result |

pub(crate) mod carried;
pub(crate) mod current;
pub(crate) mod finish;
pub(crate) mod overdue;
#[expect(unsafe_code, reason = "a waker is its job's pointer")]
pub(crate) mod waker;
