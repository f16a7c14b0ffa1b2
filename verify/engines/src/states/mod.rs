//! The search of states, which runs each step from a snapshot and never visits a state twice.
//!
//! It searches one *phase* at a time: from where a scenario starts a thread to where it has joined
//! them all. It only finds schedules, one for each state in which the phase can end, or one that
//! fails. `explore` runs those as ordinary executions, so all that is judged or reported is real.

mod accesses;
mod futures;
mod hazards;
mod key;
mod machine;
mod rivalries;
mod search;

pub use machine::{Snapshots, run_thread};
pub use search::{Findings, search_phase};
