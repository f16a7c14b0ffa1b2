//! Feeds the same random runs to the Rust spec and to the Lean definitions, and compares every state.

mod runs;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Command, ExitCode, Stdio};

use clap::Parser;
use jobtree_spec::job::check::LAWS;
use runs::Move;

const RULES: &str = "Start Create Inherit Link Cancel CloseToCancelling BeginCancelWalk CancelWalk \
    OfferFirst End Settle CloseToChildren Wait OfferFinal Unaccepted Publish Detach FinalWalk Rethrow \
    ResumeCaller Register Dispose Read ListChildren";
const EFFECTS: &str =
    "StartBody Fire Report ResumeCaller Cancelled Recorded Refused Waits Ignored Held Dropped";

/// Compares the Rust spec with the Lean definitions. `spec/lean/check` builds both and runs this.
#[derive(Parser)]
struct Arguments {
    /// The program that Lake builds from `Replay/`
    replay: PathBuf,
    /// Stop after the run that reaches so many steps
    #[arg(long, default_value_t = 1_000_000)]
    steps: u64,
    /// The seed of the first run
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> ExitCode {
    compare(&Arguments::parse()).map_or_else(
        |why| {
            eprintln!("{why}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn compare(Arguments { replay, steps: goal, seed: first }: &Arguments) -> Result<(), String> {
    let mut lean = (Command::new(replay).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn())
        .map_err(|error| format!("cannot start {}: {error}", replay.display()))?;
    let (moves, first) = (lean.stdin.take().expect("it is piped"), *first);
    // A second thread makes the same runs to feed Lean, so that neither pipe blocks the other.
    // That thread ends when Lean does.
    std::thread::spawn(move || feed(first, moves));
    let mut answers = BufReader::new(lean.stdout.take().expect("it is piped")).lines();

    let (mut seen, mut steps, mut moves, mut seed) = (kinds(), 0, 0, first);
    let mut result = Ok(());
    while steps < *goal && result.is_ok() {
        let mut so_far = String::new();
        result = runs::run(seed, &mut |Move { line, state, step }| {
            so_far.extend([&line, "\n"]);
            let (ours, theirs) = (state.to_string(), answers.next().and_then(Result::ok));
            if theirs.as_ref() != Some(&ours) {
                let theirs = theirs.as_deref().unwrap_or("nothing");
                return Err(format!(
                    "{so_far}\nRust: {ours}\nLean: {theirs}\n\nThe two differ at step {steps}, in the run with seed {seed}."
                ));
            }
            moves += 1;
            if let Some((work, step)) = step {
                steps += 1;
                let effect = step.effect.map(|effect| ("effect", format!("{effect:?}")));
                let kinds = [("rule", work), ("law", format!("{:?}", step.law))];
                for (sort, text) in kinds.into_iter().chain(effect) {
                    let name = text.split([' ', '(']).next().unwrap_or_default();
                    *seen.entry((sort, name.to_owned())).or_default() += 1;
                }
            }
            Ok(())
        });
        seed += 1;
    }
    lean.kill().and_then(|()| lean.wait()).map_err(|error| format!("cannot stop Lean: {error}"))?;
    result?;

    let ((sort, name), fewest) =
        seen.iter().min_by_key(|(_, count)| **count).expect("there are kinds");
    println!("No difference in {steps} steps, and {moves} states, of {} runs.", seed - first);
    println!(
        "The rarest of {} rules, laws and effects is the {sort} {name}, with {fewest} steps.",
        seen.len()
    );
    if *fewest == 0 { Err(format!("No step had the {sort} {name}.")) } else { Ok(()) }
}

fn feed(first: u64, moves: ChildStdin) -> io::Result<()> {
    let mut moves = BufWriter::new(moves);
    (first..).try_for_each(|seed| runs::run(seed, &mut |it| writeln!(moves, "{}", it.line)))
}

/// Every kind of step, with a count of zero.
fn kinds() -> BTreeMap<(&'static str, String), u64> {
    let named = |sort, names: &'static str| names.split(' ').map(move |it| (sort, it.to_owned()));
    let laws = LAWS.iter().map(|law| ("law", format!("{law:?}")));
    named("rule", RULES).chain(named("effect", EFFECTS)).chain(laws).map(|kind| (kind, 0)).collect()
}
