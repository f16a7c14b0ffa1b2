//! `jobtree explore`.

use std::io::{BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use jobtree_eval::Fault;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits};
use serde::Serialize;
use serde_json::json;

use jobtree_explain::budget::Budget;
use jobtree_explain::kotlin::Question;
use jobtree_explain::report::{self, Report};
use jobtree_explain::{Text, page};
use jobtree_io::files;
use jobtree_io::terminal::{Stream, UNUSABLE, note};
use jobtree_kotlin::Source;

use super::kotlin;

/// The most bytes in the file of `--output`: all that `run` may print.
const MAX_OUTPUT: usize = jobtree_host::Limits::OUTPUT;
/// A search of real Kotlin that cannot end uses all its steps, so it gets a few seconds' worth.
const STEPS_ON_KOTLIN: u64 = 20_000_000;

/// The arguments of `jobtree explore`.
#[derive(clap::Args)]
pub struct Arguments {
    /// A Kotlin program, or `-` for standard input
    file: PathBuf,
    /// Let single-threaded dispatchers run their tasks in any order
    #[arg(long, conflicts_with = "kotlin")]
    any_order: bool,
    /// Let computation take time: a timer may fire at any step after it is set
    #[arg(long, conflicts_with = "kotlin")]
    any_timing: bool,
    #[command(flatten)]
    on: kotlin::Choice,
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
    /// Stop, incomplete, after storing this many states, or with --kotlin after so many executions
    #[arg(long, value_name = "N", default_value_t = Limits::default().states)]
    max_states: usize,
    /// Stop, incomplete, after this many steps in all schedules together [default: 500000000, or
    /// 20000000 with --kotlin]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Stop, incomplete, after this many seconds
    #[arg(long, value_name = "N", default_value_t = Budget::DEFAULT.seconds)]
    max_seconds: u64,
    /// Stop, incomplete, on using this many megabytes
    #[arg(long, value_name = "N", default_value_t = Budget::DEFAULT.megabytes)]
    max_memory: usize,
}

/// What `--json` prints when the status is 2.
#[derive(Serialize)]
struct Failure<'a> {
    exit: u8,
    error: serde_json::Value,
    #[serde(flatten)]
    found: Found<'a>,
}

/// What a failed command still has to report.
#[derive(Serialize)]
#[serde(untagged)]
enum Found<'a> {
    /// Only the page could not be written.
    All(&'a Report),
    Nothing {
        version: u32,
        complete: bool,
    },
}

/// Prints the JSON for arguments that cannot be parsed.
pub fn print_unusable(message: String) -> std::io::Result<()> {
    print_failure(json!({"message": message}), None)
}

fn print_failure(error: serde_json::Value, report: Option<&Report>) -> std::io::Result<()> {
    let nothing = Found::Nothing { version: report::VERSION, complete: false };
    print_json(&Failure { exit: UNUSABLE, error, found: report.map_or(nothing, Found::All) })
}

fn print_json(object: &impl Serialize) -> std::io::Result<()> {
    let mut out = BufWriter::new(Stream::Out);
    serde_json::to_writer(&mut out, object)?;
    writeln!(out)?;
    out.flush()
}

/// Runs the command.
pub fn command(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let answered = catch_unwind(AssertUnwindSafe(|| answer(arguments)))
        .unwrap_or_else(|_| Err(anyhow!("jobtree itself failed")));
    let fail = |error: anyhow::Error, report| {
        if arguments.json {
            print_failure(json!({"message": format!("{error:#}")}), report)?;
        }
        Err(error)
    };
    let (source, report) = match answered {
        Ok((source, Ok(report))) => (source, report),
        Ok((source, Err(fault))) => {
            match arguments.on.kotlin {
                None => kotlin::show_refusal(&source, &fault),
                Some(_) => note(source.render(&fault)),
            }
            if arguments.json {
                print_failure(crate::source::fault_as_json(&fault), None)?;
            }
            return Ok(UNUSABLE.into());
        }
        Err(error) => return fail(error, None),
    };
    if !arguments.json {
        let mut out = BufWriter::new(Stream::Out);
        write!(out, "{}", Text(&report, arguments.show))?;
        out.flush()?;
    }
    if let Some(path) = &arguments.html
        && let Err(error) = page::write(path, &report, &source, arguments.show)
    {
        return fail(error, Some(&report));
    }
    if arguments.json {
        print_json(&report)?;
    }
    Ok(report.status().into())
}

/// Reads the inputs, and searches the program unless it is refused.
fn answer(arguments: &Arguments) -> anyhow::Result<(Source, Result<Report, Fault>)> {
    let Arguments { any_order, any_timing, show, .. } = *arguments;
    ensure!(
        !(files::is_stdin(&arguments.file)
            && arguments.output.as_deref().is_some_and(files::is_stdin)),
        "the program and --output cannot both come from standard input"
    );
    let source = crate::source::load(&arguments.file)?;
    let output =
        arguments.output.as_deref().map(|path| files::read_text(path, MAX_OUTPUT)).transpose()?;
    if let Some(page) = &arguments.html {
        let inputs = [&arguments.file].into_iter().chain(&arguments.output);
        files::refuse_to_overwrite(page, inputs.map(PathBuf::as_path))?;
    }

    let usual_steps =
        if arguments.on.kotlin.is_some() { STEPS_ON_KOTLIN } else { Limits::default().steps };
    let steps = arguments.max_steps.unwrap_or(usual_steps);
    let limits = Limits { states: arguments.max_states, steps, ..Limits::default() };
    let budget = Budget { seconds: arguments.max_seconds, megabytes: arguments.max_memory };
    if let Some(version) = &arguments.on.kotlin {
        let time = Duration::from_secs(budget.seconds);
        let question = Question { limits, time, show, output: output.as_deref() };
        let report = match kotlin::start(&source, version, budget.megabytes)? {
            Ok(mut session) => Ok(question.put_to(&mut session)?),
            Err(fault) => Err(fault),
        };
        return Ok((source, report));
    }

    let report = source.read_with_notes().and_then(|(program, notes)| {
        let program = budget.hold(program);
        let explorer = Explorer::new(&program, Freedom { any_order, any_timing });
        let mut explorer = budget.watch(explorer.within(limits));
        let mut report = match &output {
            None => Report::of_all(&mut explorer, &source, show),
            Some(output) => Report::of_output(&mut explorer, &source, output),
        }?;
        report.notes.extend(notes);
        Ok(report)
    });
    Ok((source, report))
}
