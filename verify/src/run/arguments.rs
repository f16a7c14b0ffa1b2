//! The command line of `jobtree run`.

use std::path::PathBuf;

use crate::kotlin;

/// The arguments of `jobtree run`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The Kotlin file, or - for standard input
    pub file: PathBuf,
    /// Print the outcome as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Pick another order for the tasks that real threads would race
    #[arg(long, value_name = "N", conflicts_with = "real")]
    pub seed: Option<u64>,
    /// Use the real scheduler and clock
    #[arg(long, conflicts_with = "kotlin")]
    pub real: bool,
    #[command(flatten)]
    pub on: kotlin::Choice,
    /// With --kotlin, follow a schedule that `explore` or `run` gave
    #[arg(long, value_name = "SCHEDULE", requires = "kotlin", conflicts_with = "seed")]
    pub replay: Option<String>,
    /// Say where each exception went, who cancelled each job, and what was lost
    #[arg(long)]
    pub explain: bool,
}
