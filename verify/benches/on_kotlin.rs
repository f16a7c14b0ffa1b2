//! What `--kotlin` answers, and whether the reader agrees: `cargo bench -p jobtree-verify --bench on_kotlin`.
//!
//! It runs the programs in `tutorials/` and `unit_tests/` and generated ones both ways, and holds each litmus program to its
//! recording. After `--`, a word picks the programs that have it in their names, such as `generated/`.

mod language;

use std::cell::Cell;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jobtree_explain::kotlin::outcome_of;
use jobtree_jvm::{Compiled, Explore, Run, Toolchain, Version};
use jobtree_spec::Litmus;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Expected, Explorer, Limits, Outcome, Verdict};

/// The compiler is slow to start, so each generated file has many cases.
const GENERATED_FILES: u64 = 8;
const CASES_PER_FILE: u64 = 25;
/// A program with one of these in its text uses Flow, threads or the test scheduler, which only `--kotlin` answers.
const LEFT_TO_KOTLIN: &str = "Flow flow thread Thread( currentThread ThreadLocal ThreadContext Executor Future Timer \
    ynchronized( @Synchronized ReentrantLock Latch runInterruptible TestDispatcher advanceTime advanceUntil runCurrent \
    backgroundScope testScheduler TestScope( Scheduler BlockingQueue parallelStream";
/// What a program with one of these prints is not for comparing: it is random, or reads a finer clock.
const VARIES: &str = "Random. .random() randomUUID anoTime measureTime TimeSource";

const MEGABYTES: usize = 4_000;
const TIME: Duration = Duration::from_secs(60);

fn main() -> Result<ExitCode> {
    let word = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let toolchain = Toolchain::prepare(&Version::DEFAULT.parse()?)?;

    let (tutorials, unit_tests) = (programs_in("tutorials")?, programs_in("unit_tests")?);
    let file = |index| {
        let seeds = index * CASES_PER_FILE..(index + 1) * CASES_PER_FILE;
        (format!("generated/{}", seeds.start), language::program(seeds))
    };
    let generated = Vec::from_iter((0..GENERATED_FILES).map(file));
    let mut failures = 0;
    for (family, all) in [
        ("tutorial programs", &tutorials),
        ("unit tests", &unit_tests),
        ("generated files", &generated),
    ] {
        let picked = all.iter().filter(|(name, _)| name.contains(&word));
        let programs = Vec::from_iter(picked.map(|(name, text)| (name.as_str(), text.as_str())));
        let tally = Tally::default();
        let answered = count(&toolchain, &programs, |at, compiled| {
            tally.add(programs[at], answer(&toolchain, compiled)?);
            Ok(())
        })?;
        println!("{answered} of {} {family} are answered by --kotlin", programs.len());
        let Tally { in_subset, read, same, allowed, varying, wrong } = tally;
        let [in_subset, read, same, allowed, varying, wrong] =
            [in_subset, read, same, allowed, varying, wrong].map(Cell::into_inner);
        println!(
            "{read} of the {in_subset} with no Flow, threads or test scheduler are answered by `run`:"
        );
        println!(
            "  {same} as Kotlin does, {allowed} in another order that `explore` allows, {varying} not comparable, {wrong} WRONG"
        );
        failures += wrong + if family == "generated files" { programs.len() - read } else { 0 };
    }

    let litmus = Vec::from_iter(
        Litmus::all().iter().filter(|it| format!("litmus/{}", it.name).contains(&word)),
    );
    let programs = Vec::from_iter(litmus.iter().map(|it| (it.name, it.source)));
    let agree =
        count(&toolchain, &programs, |at, compiled| agrees(&toolchain, compiled, litmus[at]))?;
    println!("{agree} of {} litmus programs have their recorded outcome", programs.len());
    Ok(u8::from(agree < programs.len() || failures > 0).into())
}

/// The name and text of each program in a folder beside this file.
fn programs_in(folder: &str) -> Result<Vec<(String, String)>> {
    let mut programs = Vec::new();
    for file in std::fs::read_dir(format!("{}/benches/{folder}", env!("CARGO_MANIFEST_DIR")))? {
        let path = file?.path();
        let name = format!("{folder}/{}", path.file_name().unwrap_or_default().display());
        programs.push((name, std::fs::read_to_string(path)?));
    }
    programs.sort_unstable();
    Ok(programs)
}

/// Counts of programs.
#[derive(Default)]
struct Tally {
    in_subset: Cell<usize>,
    read: Cell<usize>,
    same: Cell<usize>,
    allowed: Cell<usize>,
    varying: Cell<usize>,
    wrong: Cell<usize>,
}

impl Tally {
    /// Runs a program on the runtime, and compares that with what Kotlin did.
    fn add(&self, (name, text): (&str, &str), kotlin: Outcome) {
        let mentions = |words: &str| words.split_whitespace().any(|word| text.contains(word));
        let is_in_subset = !mentions(LEFT_TO_KOTLIN) && !text.contains("Thread {");
        let bump = |count: &Cell<usize>| {
            count.update(|it| it + usize::from(is_in_subset || std::ptr::eq(count, &self.wrong)))
        };
        bump(&self.in_subset);
        let ran = jobtree_kotlin::read(text).map(Arc::new).and_then(|program| {
            let outcome = jobtree_host::simulate(&program, None);
            match outcome.ending {
                jobtree_host::Ending::Fault(fault) => Err(fault),
                _ => Ok((program, outcome.seen().expect("it was not stopped"))),
            }
        });
        let (program, own) = match ran {
            Ok(ran) => ran,
            Err(fault) if is_in_subset => return println!("{name}: no answer: {fault}"),
            Err(_) => return,
        };
        bump(&self.read);
        let ends_alike = (&own.uncaught, own.exit) == (&kotlin.uncaught, kotlin.exit);
        let verdict = || {
            let limits = Limits { states: 100_000, ..Limits::default() };
            let expected = Expected::output(kotlin.stdout.iter().map(|line| &**line));
            let judged =
                Explorer::new(&program, Freedom::default()).within(limits).judge(&expected);
            judged.ok().map(|it| it.verdict)
        };
        let is_tutorial = name.starts_with("tutorials");
        let varies = is_tutorial && mentions(VARIES);
        bump(match (own != kotlin && !varies && ends_alike).then(verdict).flatten() {
            _ if own == kotlin => &self.same,
            _ if varies => &self.varying,
            Some(Verdict::Possible(_)) => &self.allowed,
            // A generated case has one thread, so only a tutorial can have a race to blame.
            Some(Verdict::Unknown(_)) if is_tutorial => {
                println!("{name}: UNDECIDED: the outputs differ, and the search is cut short");
                &self.varying
            }
            _ => {
                let alike =
                    own.stdout.iter().zip(&kotlin.stdout).take_while(|(a, b)| a == b).count();
                let case = own.stdout[..alike].iter().rfind(|line| line.starts_with("case "));
                let rest = |it: &Outcome| {
                    format!("{:?} {:?} {}", it.stdout.get(alike), it.uncaught, it.exit)
                };
                println!(
                    "{name}: WRONG after {alike} lines, in {case:?}: {}, and Kotlin has {}",
                    rest(&own),
                    rest(&kotlin)
                );
                &self.wrong
            }
        });
    }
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
fn answer(toolchain: &Toolchain, compiled: &Compiled) -> Result<Outcome> {
    let run =
        Run { schedule: None, seed: None, explains: false, echoes: false, steps: 500_000_000 };
    let ran = toolchain.start(compiled, MEGABYTES)?.run(&run, TIME)?;
    anyhow::ensure!(ran.limit.is_none(), "stopped at a limit: {:?}", ran.limit);
    anyhow::ensure!(ran.outcome.exit != 3, "hangs: {}", ran.explanation["waits"]);
    Ok(outcome_of(&ran.outcome))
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
