//! The `jobtree` command.

mod conform;
mod explore;
mod kotlin;
mod laws;
mod mutate;
mod run;
mod source;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use jobtree_checks as checks;
use jobtree_engines::Rewindable;
use jobtree_io::terminal::{self, Stream};
use mimalloc::MiMalloc;

/// Checks the jobtree runtime against its spec, and runs Kotlin programs on it.
#[derive(Parser)]
#[command(
    name = "jobtree",
    version,
    after_help = "Examples:
  jobtree explore race.kt    every outcome of a Kotlin program, and why
  jobtree run race.kt        one run of it, on the Rust runtime
  jobtree verify --quick     check the runtime against the spec
  jobtree laws CAN-4         print a law

Every command ends with status 2 if its output, or a file that it writes, cannot be written."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check the runtime against the spec
    #[command(after_help = "Examples:
  jobtree verify
  jobtree verify job-r1 CAN-4 --each
  jobtree verify --deep --shard 1/16 --json

Exit status: 0 every check holds, 1 a violation, 2 unusable arguments, 4 cut short")]
    Verify(verify::Arguments),
    /// Join the JSON reports of the shards of one run of `verify`
    #[command(after_help = "Examples:
  jobtree merge shard-1.json shard-2.json

Exit status: as for `verify`")]
    Merge(verify::MergeArguments),
    /// Run a Kotlin program on the Rust runtime
    #[command(after_help = "Examples:
  jobtree run race.kt
  jobtree run race.kt --seed 3 --explain
  jobtree run flow.kt --kotlin

Exit status: 0 main returned, 1 main threw, 2 unusable input, 3 never finishes")]
    Run(run::Arguments),
    /// List every outcome that the spec allows a Kotlin program, and say why
    #[command(after_help = "Examples:
  jobtree explore race.kt --html race.html
  jobtree explore race.kt --output seen.txt
  jobtree explore flow.kt --kotlin=1.8.0

Exit status: 0 complete, 1 the given output is impossible, 2 unusable input, 4 incomplete")]
    Explore(explore::Arguments),
    /// Break the source on purpose, and show which check notices
    #[command(after_help = "Examples, inside a checkout:
  jobtree mutate --list
  jobtree mutate r1- --expected-only

Exit status: 0 every mutant was caught or argued, 1 one was not, 2 no verdict")]
    Mutate(mutate::Arguments),
    /// Test another runtime against the spec, through an adapter
    #[command(after_help = "Examples:
  jobtree conform -- python3 adapter.py
  jobtree conform --programs 100 --races 0 --deviations known.toml -- ./adapter

Exit status: 0 no disagreement was found, 1 one was, 2 unusable arguments or greeting, 4 interrupted")]
    Conform(conform::Arguments),
    /// Print the laws, or one with what backs it
    #[command(after_help = "Examples:
  jobtree laws CAN-4
  jobtree laws --json")]
    Laws(laws::Arguments),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Examples:
  jobtree completions bash > ~/.local/share/bash-completion/completions/jobtree
  jobtree completions fish > ~/.config/fish/completions/jobtree.fish")]
    Completions { shell: Shell },
}

/// The searches allocate and free all the time, and mimalloc does it faster than the system's.
#[global_allocator]
#[expect(unsafe_code, reason = "the search of states needs this promise")]
// SAFETY: the racing threads of each check change only what their own execution made.
static ALLOCATOR: Rewindable<MiMalloc> = unsafe { Rewindable::new(MiMalloc) };

fn main() -> ExitCode {
    terminal::finish(Arguments::try_parse().map_or_else(print_usage, |it| run_command(it.command)))
}

fn run_command(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Verify(arguments) => verify::command(&arguments, &checks::all()),
        Command::Merge(arguments) => verify::merge(&arguments, &checks::all()),
        Command::Run(arguments) => run::command(&arguments),
        Command::Explore(arguments) => explore::command(&arguments),
        Command::Mutate(arguments) => mutate::command(arguments),
        Command::Conform(arguments) => conform::command(&arguments),
        Command::Laws(arguments) => laws::command(&arguments),
        Command::Completions { shell } => print_completions(shell),
    }
}

/// Prints the help, the version, or why the arguments are unusable.
fn print_usage(usage: clap::Error) -> anyhow::Result<ExitCode> {
    let stream = if usage.use_stderr() { Stream::Err } else { Stream::Out };
    stream.attempt(|_| usage.print());
    let given: Vec<_> = std::env::args_os().skip(1).collect();
    if usage.use_stderr()
        && given.first().is_some_and(|it| it == "explore")
        && given.iter().any(|it| it == "--json")
    {
        explore::print_unusable(usage.to_string())?;
    }
    Ok(u8::try_from(usage.exit_code())?.into())
}

fn print_completions(shell: Shell) -> anyhow::Result<ExitCode> {
    clap_complete::generate(shell, &mut Arguments::command(), "jobtree", &mut Stream::Out);
    Ok(ExitCode::SUCCESS)
}
