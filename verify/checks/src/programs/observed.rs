//! The runtime against the spec, as fast as a fuzzer needs it.
//!
//! The rows of `verify` list every outcome of a program, to tell how many the runtime reaches. Here the
//! program runs first, and the spec looks only for a way to each outcome that was seen.

use std::sync::Arc;

use jobtree_engines::{Failure, Violation};
use jobtree_eval::{Fault, Program};
use jobtree_spec::explore::{Divergence, Expected, Outcome, Verdict};
use jobtree_spec::job::Semantics;

use super::corpus::Generated;
use super::schedules::Schedules;
use super::{in_source, json};

/// The spec gives up on an outcome after so many states.
const MAX_STATES: usize = 1_000;

/// The runs of a scenario that showed no fault.
pub struct Runs {
    /// How many ended.
    pub count: u64,
    /// False if the spec or the checker reached a limit, or the program hangs on the real scheduler.
    pub are_judged: bool,
}

/// Runs a scenario under each of `semantics`, and has the spec judge each outcome. A failure shows the
/// smallest scenario that also fails.
pub fn test(
    generated: &Generated,
    semantics: &[Semantics],
    how: Schedules,
) -> Result<Runs, Box<Failure>> {
    generated.test(|generated| {
        let (program, mut all) = (generated.lowered(), Runs { count: 0, are_judged: true });
        for &semantics in semantics {
            let runs = test_under(&program, semantics, how).map_err(|mut failure| {
                failure
                    .violation
                    .message
                    .insert_str(0, &format!("under {semantics:?}'s semantics, "));
                in_source(failure, &generated.source())
            })?;
            all.count += runs.count;
            all.are_judged &= runs.are_judged;
        }
        Ok(all)
    })
}

fn test_under(
    program: &Arc<Program>,
    semantics: Semantics,
    how: Schedules,
) -> Result<Runs, Box<Failure>> {
    let mut explorer = how.explorer(program, semantics, MAX_STATES);
    // Most programs have one outcome. One run of the spec then gives it, with no search.
    let sample = explorer.sample().map_err(stopped)?;
    if how.may_deadlock(std::slice::from_ref(&sample.outcome)) {
        return Ok(Runs { count: 0, are_judged: false });
    }

    let how = if sample.had_choice { how } else { how.for_one_outcome() };
    let mut others = Vec::new();
    let ran = how.run(program, semantics, |seen| {
        if seen != sample.outcome && !others.contains(&seen) {
            others.push(seen);
        }
        Ok(())
    });
    let mut runs = match ran {
        Ok(count) => Runs { count: count.unwrap_or(0), are_judged: count.is_some() },
        // Only the list of all outcomes tells whether another schedule of the program may hang.
        Err(failure) if failure.violation.message.starts_with("deadlock") => {
            let found = explorer.explore().map_err(stopped)?;
            if found.cut.is_none() && !how.may_deadlock(&found.outcomes) {
                return Err(failure);
            }
            Runs { count: 0, are_judged: false }
        }
        Err(failure) => return Err(failure),
    };
    for seen in &others {
        match explorer.judge_if_in_doubt(&Expected::outcome(seen)).map_err(stopped)? {
            None | Some(Verdict::Possible(_)) => {}
            Some(Verdict::Unknown(_)) => runs.are_judged = false,
            Some(Verdict::Impossible(divergence)) => {
                return Err(forbidden(seen, &divergence).into());
            }
        }
    }
    Ok(runs)
}

fn stopped(fault: Fault) -> Violation {
    Violation::unlabelled(format!("the spec stops the program: {fault}"))
}

fn forbidden(seen: &Outcome, Divergence { line, instead, can_end }: &Divergence) -> Violation {
    let ending =
        can_end.then(|| "end, with another status or other uncaught exceptions".to_owned());
    let ways: Vec<_> = instead.iter().map(|it| format!("print `{it}`")).chain(ending).collect();
    Violation::unlabelled(format!(
        "the runtime did\n{}\nand after the first {line} of those lines, the spec can only\n{}",
        json(seen),
        ways.join("\n")
    ))
}
