//! The Job tree as a small-step machine.
//!
//! A [`Tree`] is the state that threads share. A [`Call`] is one operation under way, with the work
//! that it still owes. [`Tree::step`] does one item of that work atomically, and names its law. The
//! *driver* owns everything else: it picks which call steps next, runs bodies and handlers, and
//! carries out each step's [`Effect`]. That choice of call is the machine's only nondeterminism.
//!
//! To test a runtime, record its [`Event`]s and [`judge`](crate::machine::judge) them against a tree.
//!
//! ```
//! use jobtree_spec::job::{Attach, Call, Effect, Exception, JobId, Kind, Op, Phase, Recipe, Tree};
//!
//! let (root, child, boom) = (JobId(0), JobId(1), Exception::failure(0));
//! let mut tree = Tree::new(Attach::Strict);
//! let mut effects = Vec::new();
//! for op in [
//!     Op::Create(root, Recipe { kind: Kind::Job, lazy: false, parent: None }),
//!     Op::Create(child, Recipe { kind: Kind::Launch, lazy: false, parent: Some(root) }),
//!     Op::End(child, Some(boom)),
//! ] {
//!     let mut call = Call::new(op);
//!     while let Some(step) = tree.step(&mut call) {
//!         effects.extend(step.effect);
//!     }
//! }
//! // A root `Job()` is cancelled by the failure, but leaves the child to report it (EXC-4).
//! assert_eq!(tree[root].phase, Phase::Cancelled);
//! assert!(effects.contains(&Effect::Report(boom)));
//! ```

mod call;
#[doc(hidden)]
pub mod check;
mod exception;
mod history;
mod machine;
mod one_step;
mod rules;
mod safeguards;
mod state;
mod text;

pub(crate) use call::Work;
pub use call::{Call, Effect, Op, Query, Recipe, Reply, Source, Step};
pub use exception::{Exception, Failure, Walk};
pub use history::{Callback, Event, Seen};
pub use state::{Attach, HandlerId, Job, JobId, Kind, Node, Phase, Semantics, Tree, Trigger};
