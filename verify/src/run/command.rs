//! The command's arguments and output.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use jobtree_spec::program::{Fault, Position, Program};
use serde_json::json;

use super::{Clock, Ending, Monitor, Outcome, shipped};
use crate::explore::{explain, story::Story};
use crate::kotlin::Source;
use crate::terminal::note;

/// For each thread of a run. It holds [`Limits::NESTED_BODIES`](super::Limits::NESTED_BODIES).
const THREAD_STACK: usize = 64 << 20;

/// The arguments of `jobtree run`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The Kotlin file, or - for standard input
    file: PathBuf,
    /// Print the outcome as one JSON object
    #[arg(long)]
    json: bool,
    /// Pick another order for the tasks that real threads would race
    #[arg(long, value_name = "N", conflicts_with = "real")]
    seed: Option<u64>,
    /// Use the real scheduler and clock
    #[arg(long)]
    real: bool,
    /// Say where each exception went, who cancelled each job, and what was lost
    #[arg(long)]
    explain: bool,
}

/// Runs the command. The process must have no other thread yet.
pub fn command(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.real {
        // SAFETY: no other thread exists, to read the environment meanwhile.
        #[expect(unsafe_code, reason = "the shared pool has no other setting for its stacks")]
        unsafe {
            std::env::set_var("RUST_MIN_STACK", THREAD_STACK.to_string())
        };
    }
    let source = Source::load(&arguments.file).inspect_err(|error| {
        if arguments.json {
            let error = json!({"message": format!("{error:#}")});
            let _ = writeln!(std::io::stdout(), "{}", json!({"exit": 2, "error": error}));
        }
    })?;
    let program = source.read_with_notes().map(|(program, notes)| {
        notes.iter().for_each(|text| note(format_args!("Note: {text}")));
        Arc::new(crate::budget::Budget::DEFAULT.hold(program))
    });
    let outcome = match program.clone() {
        Ok(program) => run(program, arguments)?,
        Err(fault) => {
            Outcome { stdout: Vec::new(), uncaught: Vec::new(), ending: Ending::Fault(fault) }
        }
    };
    let story = match (program, outcome.seen()) {
        (Ok(program), Some(seen)) if arguments.explain => {
            explain(&source, &program, &seen, arguments.real)
                .inspect_err(|why| note(format_args!("This run cannot be explained: {why}.")))
                .ok()
        }
        _ => None,
    };
    // A reader that has gone changes nothing about how the program ended.
    let _ = print(&outcome, story.as_ref(), arguments.json);
    match &outcome.ending {
        Ending::Fault(fault) => note(source.render(fault)),
        Ending::Hung(_) if story.is_some() => {}
        Ending::Hung(hang) => note(hang),
        Ending::Returned | Ending::Threw => {}
    }
    Ok(outcome.ending.status().into())
}

/// Returns as soon as the run has ended, and leaves its clearing up to the end of the process.
fn run(program: Arc<Program>, arguments: &Arguments) -> anyhow::Result<Outcome> {
    let monitor = Arc::new(if arguments.json { Monitor::default() } else { Monitor::echoing() });
    let clock = if arguments.real { Clock::Real } else { Clock::Virtual { seed: arguments.seed } };
    let watched = monitor.clone();
    let main = move || {
        if catch_unwind(AssertUnwindSafe(|| shipped::run(&program, clock, &watched))).is_err() {
            watched.end(Ending::Fault(Fault::refused(Position::START, "jobtree itself failed")));
        }
    };
    std::thread::Builder::new().name("main".to_owned()).stack_size(THREAD_STACK).spawn(main)?;
    Ok(monitor.watch())
}

fn print(
    Outcome { stdout, uncaught, ending }: &Outcome,
    story: Option<&Story>,
    json: bool,
) -> std::io::Result<()> {
    let mut output = std::io::stdout().lock();
    if json {
        let mut object = json!({"stdout": stdout, "uncaught": uncaught, "exit": ending.status()});
        match ending {
            Ending::Fault(fault) => {
                object["error"] = json!({"message": fault.message, "line": fault.at.line, "column": fault.at.column});
            }
            Ending::Hung(hang) => object["hang"] = json!(hang),
            Ending::Returned | Ending::Threw => {}
        }
        if let Some(story) = story {
            object["explanation"] = json!(story);
        }
        writeln!(output, "{object}")?;
    } else if let Some(story) = story {
        write!(output, "\nWhy:\n{story}")?;
    }
    output.flush()
}
