//! Runs checks: what a check is, its tiers and shards, worker processes, replay tokens and reports.
//!
//! It knows no particular check, and prints nothing but its progress. The checks are in
//! `jobtree-checks`, and the `jobtree` command prints the reports.

mod applied;
mod check;
mod merge;
mod met;
mod plan;
mod pool;
pub mod report;
mod run;
mod runner;
mod shard;
mod token;
mod work_queue;
mod worker;

pub use applied::applied;
pub use check::{Case, Check, Engine, Memory, Subject, Tier};
pub use merge::merge_files;
pub use plan::{scenario_of, select};
pub use run::Run;
pub use shard::Shard;
pub use token::{Token, digest};
pub use worker::serve;
