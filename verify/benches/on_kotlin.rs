//! What `--kotlin` answers: `cargo bench -p jobtree-verify --bench on_kotlin`.
//!
//! It runs the programs in `tutorials/`, and holds each litmus program to its recording. After `--`, a
//! word picks the programs that have it in their names.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use jobtree_explain::kotlin::outcome_of;
use jobtree_jvm::{Compiled, Explore, Run, Toolchain, Version};
use jobtree_spec::Litmus;
use jobtree_spec::explore::Outcome;

const MEGABYTES: usize = 4_000;
const TIME: Duration = Duration::from_secs(60);

fn main() -> Result<ExitCode> {
    let word = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let toolchain = Toolchain::prepare(&Version::DEFAULT.parse()?)?;

    let mut tutorials = Vec::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/tutorials"))? {
        let path = file?.path();
        let name = format!("tutorials/{}", path.file_name().unwrap_or_default().display());
        tutorials.push((name, std::fs::read_to_string(path)?));
    }
    tutorials.retain(|(name, _)| name.contains(&word));
    tutorials.sort_unstable();
    let programs =
        Vec::from_iter(tutorials.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    let answered = count(&toolchain, &programs, |_, compiled| answers(&toolchain, compiled))?;
    println!("{answered} of {} tutorial programs are answered", programs.len());

    let litmus = Vec::from_iter(
        Litmus::all().iter().filter(|it| format!("litmus/{}", it.name).contains(&word)),
    );
    let programs = Vec::from_iter(litmus.iter().map(|it| (it.name, it.source)));
    let agree =
        count(&toolchain, &programs, |at, compiled| agrees(&toolchain, compiled, litmus[at]))?;
    println!("{agree} of {} litmus programs have their recorded outcome", programs.len());
    Ok(u8::from(agree < programs.len()).into())
}

/// How many pass the test, which gets each one's index. It prints why the others do not.
fn count(
    toolchain: &Toolchain,
    programs: &[(&str, &str)],
    test: impl Fn(usize, &Compiled) -> Result<()>,
) -> Result<usize> {
    let compiled = toolchain.compile(&Vec::from_iter(programs.iter().map(|it| it.1)))?;
    let passes = |(at, compiled): &(usize, Result<Compiled, Vec<_>>)| {
        let compiled = compiled.as_ref().map_err(|errors| anyhow::anyhow!("{:?}", errors[0]));
        let result = compiled.and_then(|compiled| test(*at, compiled));
        result.inspect_err(|why| println!("{}: {why}", programs[*at].0)).is_ok()
    };
    Ok(compiled.into_iter().enumerate().filter(passes).count())
}

/// Each of the programs ends in real life, so a hang is no answer.
fn answers(toolchain: &Toolchain, compiled: &Compiled) -> Result<()> {
    let run =
        Run { schedule: None, seed: None, explains: false, echoes: false, steps: 500_000_000 };
    let ran = toolchain.start(compiled, MEGABYTES)?.run(&run, TIME)?;
    anyhow::ensure!(ran.limit.is_none(), "stopped at a limit: {:?}", ran.limit);
    anyhow::ensure!(ran.outcome.exit != 3, "hangs: {}", ran.explanation["waits"]);
    Ok(())
}

fn agrees(toolchain: &Toolchain, compiled: &Compiled, litmus: &Litmus) -> Result<()> {
    let (mut found, request) =
        (Vec::new(), Explore { executions: 500, steps: 50_000_000, output: None });
    toolchain.start(compiled, MEGABYTES)?.explore(&request, TIME, |it| {
        found.push(outcome_of(&it));
        Ok(())
    })?;
    let shared = |lines: &[String]| lines.iter().map(|it| it.as_str().into()).collect();
    let (stdout, uncaught) = (shared(&litmus.stdout), shared(&litmus.uncaught));
    let recorded = Outcome { stdout, uncaught, exit: litmus.exit };
    anyhow::ensure!(found.contains(&recorded), "it has {:?}", found.first());
    Ok(())
}
