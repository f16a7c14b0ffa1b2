//! The `jobtree` command.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use jobtree_verify::{conform, explore, laws, mutate, run, verify};

/// Checks the jobtree runtime against its spec, and runs Kotlin programs on it.
#[derive(Parser)]
#[command(name = "jobtree", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check the runtime against the spec
    Verify(verify::Arguments),
    /// Join the JSON reports of the shards of one run of `verify`
    Merge(verify::merge::Arguments),
    /// Run a Kotlin program on the Rust runtime
    Run(run::Arguments),
    /// List every outcome that the spec allows a Kotlin program, and say why
    Explore(explore::Arguments),
    /// Break the source on purpose, and show which check notices
    Mutate(mutate::Arguments),
    /// Test another runtime against the spec, through an adapter
    Conform(conform::Arguments),
    /// Print the laws, or one with its litmus programs and checks
    Laws(laws::Arguments),
}

/// The searches allocate and free all the time, and this does it faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The status for unusable arguments or input. clap uses it too.
const UNUSABLE: u8 = 2;

fn main() -> ExitCode {
    let status = match Arguments::parse().command {
        Command::Verify(arguments) => verify::command(&arguments),
        Command::Merge(arguments) => verify::merge::command(&arguments),
        Command::Run(arguments) => run::command(&arguments),
        Command::Explore(arguments) => explore::command(&arguments),
        Command::Mutate(arguments) => mutate::command(&arguments),
        Command::Conform(arguments) => conform::command(&arguments),
        Command::Laws(arguments) => laws::command(&arguments),
    };
    status.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(UNUSABLE)
    })
}
