//! jobtree beside Tokio, smol and kotlinx.coroutines.
//! docs/evidence/performance.md gives the method.

mod kotlin;
mod ours;
mod plain;
mod queues;
mod report;
mod service;
mod structured;
mod talking;
mod workload;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum, value_parser};
use report::{Row, Timing};
use workload::{Peer, Run, Workload};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Rounds that are not counted, in which the JVM compiles and the heaps grow.
const WARM_UP: u16 = 8;

/// Measures jobtree beside its peers, at 1 and 2 workers.
#[derive(Parser)]
struct Arguments {
    /// The workloads to run, if not all
    workloads: Vec<Workload>,
    /// How many times each peer runs each workload, after the warm-up
    #[arg(long, default_value_t = 21, value_parser = value_parser!(u16).range(1..=1000))]
    rounds: u16,
    /// Leave Kotlin out, as is done without a JVM
    #[arg(long)]
    no_kotlin: bool,
    /// For a profiler: run only jobtree, this many times on one worker, and print a run's operations
    #[arg(long, value_name = "RUNS", conflicts_with_all = ["rounds", "json"])]
    alone: Option<u16>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let is_chosen =
        |it: &&Workload| arguments.workloads.is_empty() || arguments.workloads.contains(it);
    if let Some(runs) = arguments.alone {
        return Workload::value_variants()
            .iter()
            .filter(is_chosen)
            .try_for_each(|&it| alone(it, runs));
    }
    let mut peers_by_workers = [(1, peers(1, &arguments)?), (2, peers(2, &arguments)?)];
    let mut rows = Vec::new();
    for &workload in Workload::value_variants().iter().filter(is_chosen) {
        for (workers, peers) in &mut peers_by_workers {
            let mut timings = measure(workload, peers, arguments.rounds)?.into_iter();
            let (_, ours) = timings.next().expect("ours is first, and runs every workload");
            rows.extend(timings.map(|theirs| Row::new(workload, *workers, ours, theirs)));
        }
    }
    match arguments.json {
        true => println!("{}", report::json(&rows)),
        false => println!("{}", report::table(&rows)),
    }
    Ok(())
}

fn alone(workload: Workload, runs: u16) -> Result<()> {
    let mut ours = ours::Ours::new(1);
    (0..runs).try_for_each(|_| checked_run(&mut ours, workload).map(drop))?;
    println!("{}", workload.operations());
    Ok(())
}

/// Fails if the run's result is wrong.
fn checked_run(peer: &mut dyn Peer, workload: Workload) -> Result<Option<Run>> {
    let Some(run) = peer.run(workload)? else { return Ok(None) };
    let (peer, name, expected) = (peer.name(), workload.name(), workload.result());
    ensure!(run.result == expected, "{peer} gave {} for {name}, not {expected}", run.result);
    Ok(Some(run))
}

fn peers(workers: usize, arguments: &Arguments) -> Result<Vec<Box<dyn Peer>>> {
    let tokio = plain::Tokio::new(workers)?;
    let structured = structured::StructuredTokio { runtime: tokio.0.clone(), workers };
    let flume = plain::FlumeOnTokio(tokio.0.clone());
    let mut peers: Vec<Box<dyn Peer>> = vec![
        Box::new(ours::Ours::new(workers)),
        Box::new(tokio),
        Box::new(structured),
        Box::new(plain::Smol::new(workers)),
        Box::new(flume),
        Box::new(queues::Crossbeam { threads: workers }),
    ];
    if !arguments.no_kotlin {
        match kotlin::Kotlin::start(workers)? {
            Some(kotlin) => peers.push(Box::new(kotlin)),
            None => eprintln!("Kotlin is left out: it needs `java` and `mvn`"),
        }
    }
    Ok(peers)
}

/// In each round every peer runs once, and a different one goes first.
fn measure(
    workload: Workload,
    peers: &mut [Box<dyn Peer>],
    rounds: u16,
) -> Result<Vec<(&'static str, Timing)>> {
    let mut times = vec![Vec::new(); peers.len()];
    for round in 0..WARM_UP + rounds {
        for offset in 0..peers.len() {
            let index = (offset + usize::from(round)) % peers.len();
            let Some(run) = checked_run(&mut *peers[index], workload)? else { continue };
            if round >= WARM_UP {
                times[index].push(run.time.as_nanos() as f64 / workload.operations() as f64);
            }
        }
    }
    let measured = peers.iter().zip(times).filter(|(_, times)| !times.is_empty());
    Ok(measured.map(|(peer, times)| (peer.name(), Timing::of(times))).collect())
}
