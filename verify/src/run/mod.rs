//! `jobtree run`.

mod arguments;
mod json;
mod on_kotlin;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;

use jobtree_eval::{Fault, Position, Program};

use jobtree_explain::explain;
use jobtree_explain::hang::Chain;
use jobtree_explain::story::{self, Story};
use jobtree_host::{Clock, Ending, Monitor, Transcript, shipped};
use jobtree_io::terminal::{Stream, note};
use jobtree_kotlin::Source;
use jobtree_spec::job::Semantics;

use super::kotlin;
pub use arguments::Arguments;
use json::Json;

/// The stack size of each thread of a run. It has room for [`Limits::NESTED_BODIES`](jobtree_host::Limits::NESTED_BODIES).
const THREAD_STACK: usize = 64 << 20;

/// Runs the command. The process must have no other thread yet.
pub fn command(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.real {
        // SAFETY: no other thread exists, to read the environment meanwhile.
        #[expect(unsafe_code, reason = "the shared pool has no other setting for its stacks")]
        unsafe {
            std::env::set_var("RUST_MIN_STACK", THREAD_STACK.to_string())
        };
    }
    let source = crate::source::load(&arguments.file).inspect_err(|error| {
        if arguments.json {
            drop(Json::failure(error).print());
        }
    })?;
    if let Some(version) = &arguments.on.kotlin {
        return on_kotlin::command(arguments, &source, version);
    }
    let program = source.read_with_notes().map(|(program, notes)| {
        notes.iter().for_each(|text| note(format_args!("Note: {text}")));
        Arc::new(jobtree_explain::budget::Budget::RUN.hold(program))
    });
    let transcript = match program.clone() {
        Ok(program) => run(program, arguments)?,
        Err(fault) => {
            Transcript { stdout: String::new(), uncaught: Vec::new(), ending: Ending::Fault(fault) }
        }
    };
    let story = program.ok().filter(|_| arguments.explain).and_then(|program| {
        story_of(&source, &program, &transcript, arguments.real)
            .inspect_err(|why| note(format_args!("This run cannot be explained: {why}.")))
            .ok()?
    });
    if arguments.json {
        print_json(&source, &transcript, story.as_ref())?;
    } else if let Some(story) = &story {
        Stream::Out.print(format_args!("\nWhy:\n{story}"));
    }
    Stream::Out.flush()?;
    match &transcript.ending {
        Ending::Fault(fault) => kotlin::show_refusal(&source, fault),
        Ending::Hung(_) if story.is_some() => {}
        Ending::Hung(hang) => note(Chain::of(hang, &source)),
        Ending::Returned | Ending::Threw => {}
    }
    Ok(transcript.ending.status().into())
}

/// Runs the program on a thread of its own. Returns as soon as the run has ended, without waiting for
/// its memory to be freed.
fn run(program: Arc<Program>, arguments: &Arguments) -> anyhow::Result<Transcript> {
    let monitor = Arc::new(if arguments.json { Monitor::default() } else { Monitor::echoing() });
    let clock = if arguments.real { Clock::Real } else { Clock::Virtual { seed: arguments.seed } };
    if arguments.real {
        monitor.follow_runtime();
    }
    let watched = monitor.clone();
    let main = move || {
        let run = || shipped::run_watched(&program, Semantics::Kotlin, clock, &watched);
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            watched.end(Ending::Fault(Fault::refused(Position::START, "jobtree itself failed")));
        }
    };
    std::thread::Builder::new().name("main".to_owned()).stack_size(THREAD_STACK).spawn(main)?;
    Ok(monitor.transcript())
}

/// The explanation of a run. A program that was stopped has none.
fn story_of(
    source: &Source,
    program: &Program,
    transcript: &Transcript,
    real_clock: bool,
) -> anyhow::Result<Option<Story>> {
    if let Ending::Fault(_) = transcript.ending {
        return Ok(None);
    }
    let most = story::MAX_STEPS;
    anyhow::ensure!(transcript.stdout.lines().count() <= most, "it prints over {most} lines");
    let seen = transcript.outcome().seen();
    seen.map(|seen| explain(source, program, &seen, real_clock)).transpose()
}

fn print_json(
    source: &Source,
    Transcript { stdout, uncaught, ending }: &Transcript,
    explanation: Option<&Story>,
) -> std::io::Result<()> {
    let json = match ending {
        Ending::Fault(fault) => Json::fault(fault),
        Ending::Hung(hang) => {
            Json { hang: Some(Chain::of(hang, source)), ..Json::ending(ending.status()) }
        }
        Ending::Returned | Ending::Threw => Json::ending(ending.status()),
    };
    Json { explanation, ..json }.showing(stdout, uncaught).print()
}
