//! `jobtree explore`: every outcome of a program, and why.

mod page;
pub mod report;
pub mod story;
mod text;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish};
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Expected, Explorer, Limit, Limits, Outcome, Verdict, Watchdog};
use jobtree_spec::program::Program;

use crate::files;
use crate::kotlin::Source;
use crate::terminal::Stream;
use report::Report;
use story::Story;
pub use text::Text;

/// How often a search looks at its memory, and says how far it is.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);
/// The most bytes in the file of `--output`: all that `run` may print.
const MAX_OUTPUT: usize = crate::run::Limits::OUTPUT;
const DEFAULT_SECONDS: u64 = 60;
const DEFAULT_MEGABYTES: usize = 2_000;

/// The arguments of `jobtree explore`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A Kotlin program, or `-` for standard input
    file: PathBuf,
    /// Let single-threaded dispatchers run their tasks in any order
    #[arg(long)]
    any_order: bool,
    /// Let computation take time: a timer may fire at any step after it is set
    #[arg(long)]
    any_timing: bool,
    /// Only say whether the program can print exactly the lines of this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a page on which to step through the outcomes that are shown
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON object, with every outcome
    #[arg(long)]
    json: bool,
    /// How many outcomes to explain
    #[arg(long, value_name = "N", default_value_t = 10)]
    show: usize,
    /// Stop, incomplete, after storing this many states
    #[arg(long, value_name = "N", default_value_t = Limits::default().states)]
    max_states: usize,
    /// Stop, incomplete, after this many steps in all schedules together
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// Stop, incomplete, after this many seconds
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SECONDS)]
    max_seconds: u64,
    /// Stop, incomplete, on using this many megabytes
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MEGABYTES)]
    max_memory: usize,
}

/// Runs the command.
pub fn command(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { any_order, any_timing, show, .. } = *arguments;
    ensure!(
        !(files::is_stdin(&arguments.file)
            && arguments.output.as_deref().is_some_and(files::is_stdin)),
        "the program and --output cannot both come from standard input"
    );
    let source = Source::load(&arguments.file)?;
    let output =
        arguments.output.as_deref().map(|path| files::read_text(path, MAX_OUTPUT)).transpose()?;
    if let Some(page) = &arguments.html {
        let inputs = [&arguments.file].into_iter().chain(&arguments.output);
        files::refuse_to_overwrite(page, inputs.map(PathBuf::as_path))?;
    }

    let report = source.read_with_notes().and_then(|(program, notes)| {
        let limits = Limits {
            states: arguments.max_states,
            steps: arguments.max_steps,
            ..Limits::default()
        };
        let mut explorer = Explorer::new(&program, Freedom { any_order, any_timing })
            .within(limits)
            .watched(watchdog(arguments.max_seconds, arguments.max_memory));
        let mut report = match &output {
            None => Report::of_all(&mut explorer, &source, show),
            Some(output) => {
                Report::of_output(&mut explorer, &source, &Vec::from_iter(output.lines()))
            }
        }?;
        report.notes.extend(notes);
        Ok(report)
    });
    let report = match report {
        Ok(report) => report,
        Err(fault) => {
            crate::terminal::note(source.render(&fault));
            return Ok(ExitCode::from(2));
        }
    };

    print(&report, arguments)?;
    if let Some(path) = &arguments.html {
        files::write(path, page::render(&report, &source, show))?;
    }
    Ok(report.status().into())
}

/// Explains an outcome of the runtime by a schedule of the spec that has that same outcome.
///
/// # Errors
/// If there is no such schedule, or the search for one is cut short.
pub fn explain(
    source: &Source,
    program: &Program,
    outcome: &Outcome,
    real_clock: bool,
) -> anyhow::Result<Story> {
    let expected = Expected::outcome(outcome);
    // The idealised clock gives the plainer story, so it goes first even for a real run.
    for any_timing in [false, true].into_iter().take(1 + usize::from(real_clock)) {
        let mut explorer = Explorer::new(program, Freedom { any_order: false, any_timing })
            .watched(watchdog(DEFAULT_SECONDS, DEFAULT_MEGABYTES));
        match explorer.judge(&expected)?.verdict {
            Verdict::Possible(schedule) => {
                let story = Story::tell(&mut explorer, source, &schedule).1;
                return story.with_context(|| format!("it takes over {} steps", story::MAX_STEPS));
            }
            Verdict::Unknown(limit) => {
                bail!("{limit}; try it with fewer coroutines and shorter loops")
            }
            Verdict::Impossible(_) => {}
        }
    }
    bail!("the spec does not allow this outcome, which is a bug in jobtree")
}

fn print(report: &Report, arguments: &Arguments) -> std::io::Result<()> {
    let mut out = BufWriter::new(Stream::Out);
    if arguments.json {
        serde_json::to_writer(&mut out, report)?;
        writeln!(out)?;
    } else {
        write!(out, "{}", Text(report, arguments.show))?;
    }
    out.flush()
}

/// Holds a search to limits of time and resident memory, and shows its progress on a terminal.
fn watchdog(seconds: u64, megabytes: usize) -> Watchdog<'static> {
    let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let (started, mut next_look) = (Instant::now(), WATCH_INTERVAL);
    Box::new(move |states| {
        let elapsed = started.elapsed();
        if elapsed.as_secs() >= seconds {
            return Some(Limit::Time);
        }
        if elapsed < next_look {
            return None;
        }
        next_look = elapsed + WATCH_INTERVAL;
        progress.set_message(format!("{states} states in {} s", elapsed.as_secs()));
        let used = memory_stats::memory_stats()?.physical_mem;
        (used / 1_000_000 >= megabytes).then_some(Limit::Memory)
    })
}
