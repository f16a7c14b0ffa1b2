//! Job operations on up to three threads, whose every history the spec must allow.

use arbitrary::Arbitrary;
use jobtree_checks::job::random::Program;
use jobtree_engines::{Options, Search};
use jobtree_spec::job::Semantics;

use crate::{Passed, Verdict};

/// PCT learns a program's length from its first execution, and preempts only in later ones.
const EXECUTIONS: u64 = 4;

/// A program, and how its threads are interleaved.
#[derive(Debug, Arbitrary)]
pub struct Input {
    seed: u16,
    by_priorities: bool,
    reuses_addresses: bool,
    spurious: bool,
    program: Program,
}

/// Runs the program on the checked build, and has the spec judge each history.
pub fn check(input: Input, semantics: &[Semantics]) -> Verdict {
    let (has_threads, seed) = (input.program.races(), input.seed.into());
    let executions = if has_threads { EXECUTIONS } else { 1 };
    let mut options = Options::new(match input.by_priorities {
        true => Search::Pct { depth: 3, executions, seed },
        false => Search::Random { executions, seed },
    });
    options.max_steps = u16::MAX;
    options.reuses_addresses = input.reuses_addresses;
    options.spurious = input.spurious;
    input.program.search(semantics, &options).map_err(|violation| violation.to_string())?;
    let runs = executions * semantics.len() as u64;
    Ok(Passed { has_threads, ..Passed::judged(input.program.operations(), runs) })
}
