//! `jobtree conform`.

mod junit;
mod saved;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jobtree_adapter_driver::{Adapter, Launcher};
use jobtree_conform::internal::{self, RACES, ROUNDS};
use jobtree_conform::{Attach, Deviations, Kit, Report};
use jobtree_harness::Shard;
use jobtree_io::files;
use jobtree_io::terminal::{print, progress_bar};
use jobtree_spec::protocol::SCHEMA;
use signal_hook::consts::{SIGINT, SIGTERM};

/// The most bytes in a file of deviations or a saved scenario.
const MAX_FILE: usize = 1 << 16;

/// The arguments of `jobtree conform`.
#[derive(clap::Args)]
pub struct Arguments {
    /// How many programs to generate [default: 2000, or 300 at the portable level]
    #[arg(long, value_name = "N")]
    programs: Option<u64>,
    /// Generate programs that are mostly of locks, channels and select
    #[arg(long)]
    queues: bool,
    /// How many races to generate
    #[arg(long, value_name = "N", default_value_t = RACES)]
    races: u64,
    /// How often to run each of those; a litmus race runs 20 times as often, and 0 runs no race
    #[arg(long, value_name = "N", default_value_t = ROUNDS)]
    rounds: u32,
    /// Picks the generated scenarios
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Run only the Kth of N parts of the generated scenarios
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Hold races to this kind of attach, whatever the adapter says
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(["strict", "kotlin"])
        .map(|kind| if kind == "strict" { Attach::Strict } else { Attach::Kotlin }))]
    attach: Option<Attach>,
    /// Do not fail on the deviations that this file declares
    #[arg(long, value_name = "FILE")]
    deviations: Option<PathBuf>,
    /// How long the adapter may take over one answer
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Where to save the scenarios that fail
    #[arg(long, value_name = "FOLDER", default_value = "jobtree-findings")]
    save: PathBuf,
    /// Run only this saved scenario
    #[arg(long, value_name = "FILE", conflicts_with_all = ["programs", "queues", "races", "seed", "shard"])]
    replay: Option<PathBuf>,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print the litmus scenarios as JSON, with their allowed outcomes
    #[arg(long, conflicts_with_all = ["command", "schema"])]
    export: bool,
    /// Print the JSON Schema of the protocol
    #[arg(long, conflicts_with = "command")]
    schema: bool,
    /// The adapter, with its arguments
    #[arg(last = true, required_unless_present_any = ["export", "schema"])]
    command: Vec<OsString>,
}

/// Runs `jobtree conform`. An error means that the arguments or the adapter were unusable.
pub fn command(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.export {
        return print((format!("{}\n", internal::export()), 0));
    }
    if arguments.schema {
        return print((SCHEMA.to_owned(), 0));
    }
    let inputs = [&arguments.deviations, &arguments.replay].map(Option::as_deref);
    ensure!(
        !inputs.iter().all(|input| input.is_some_and(files::is_stdin)),
        "--deviations and --replay cannot both come from standard input"
    );
    let kit = arguments.kit()?;
    let replayed = read(arguments.replay.as_deref(), saved::read)?;
    if let Some(path) = &arguments.junit {
        files::refuse_to_overwrite(path, inputs.into_iter().flatten())?;
        // A path that cannot be written is refused before the run, and no older report stays.
        files::write(path, "")?;
    }

    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let limit = Duration::from_secs(arguments.timeout);
    let mut adapter =
        Adapter::start(Launcher { command: &arguments.command, limit, interrupted: &interrupted })?;
    let mut report = match &replayed {
        None => {
            let bar = progress_bar(0);
            kit.test_subject(&mut adapter, |done, total| {
                bar.set_length(total);
                bar.set_position(done);
            })
        }
        Some((task, law)) => kit.replay(&mut adapter, task, *law)?,
    };
    drop(adapter);

    // A file that cannot be written fails the command, but only after the other outputs are tried.
    let mut unsaved =
        report.findings.iter_mut().filter(|it| it.deviation.is_none() && replayed.is_none());
    let saving = unsaved.try_for_each(|finding| saved::save(finding, &arguments.save));
    let text = if arguments.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        report.to_string()
    };
    let printed = print((text, status(&report)))?;
    if let Some(path) = &arguments.junit {
        let mut xml = Vec::new();
        junit::write(&report, &mut xml)?;
        files::write(path, xml)?;
    }
    saving.map(|()| printed)
}

impl Arguments {
    fn kit(&self) -> Result<Kit> {
        let mut kit =
            Kit::new().queues(self.queues).races(self.races).rounds(self.rounds).seed(self.seed);
        if let Some(programs) = self.programs {
            kit = kit.programs(programs);
        }
        if let Some(Shard { index, count }) = self.shard {
            kit = kit.shard(index, count);
        }
        if let Some(attach) = self.attach {
            kit = kit.attach(attach);
        }
        let deviations = read(self.deviations.as_deref(), Deviations::from_toml)?;
        Ok(kit.deviations(deviations.unwrap_or_default()))
    }
}

fn status(report: &Report) -> u8 {
    match (report.disagreements, &report.cut_short) {
        (1.., _) => 1,
        (_, Some(_)) => 4,
        _ => 0,
    }
}

fn read<T>(path: Option<&Path>, parse: fn(&str) -> Result<T>) -> Result<Option<T>> {
    path.map(|path| files::parse(path, MAX_FILE, parse)).transpose()
}
