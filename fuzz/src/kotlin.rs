//! Any bytes as a Kotlin file. The reader must refuse them with a position in the file, or else the
//! runtime must run them as the spec allows.

use std::fmt;
use std::sync::Arc;

use arbitrary::{Arbitrary, Unstructured};
use jobtree_eval::{Fault, Program};
use jobtree_host::simulate;
use jobtree_kotlin::Source;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits, NEVER_FINISHES};

use crate::{Passed, Verdict};

const LIMITS: Limits = Limits { states: 100, steps: 2_000, outcomes: 50 };

/// The bytes of a file. It prints as that file.
pub struct Input<'a>(&'a [u8]);

impl<'a> Arbitrary<'a> for Input<'a> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        bytes.bytes(bytes.len()).map(Self)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.0))
    }
}

/// Reads the file, and if it is a small program, runs it on the spec and on the runtime.
pub fn check(Input(bytes): Input<'_>) -> Verdict {
    let source = Source::new("input.kt".to_owned(), bytes);
    match source.read() {
        Ok(program) => compare_with_spec(&source, &Arc::new(program)),
        Err(fault) => check_fault(&source, &fault),
    }
}

fn check_fault(source: &Source, fault: &Fault) -> Verdict {
    let line = (fault.at.line as usize).checked_sub(1).and_then(|n| source.text.split('\n').nth(n));
    let columns = 1..=line.map_or(0, |line| line.chars().count() + 1);
    if !columns.contains(&(fault.at.column as usize)) {
        return Err(format!("the fault is outside the file: {fault}"));
    }
    let shown = source.render(fault);
    if fault.message.is_empty() || !shown.contains(&format!("input.kt:{}", fault.at.line)) {
        return Err(format!("the message lacks a reason or a place:\n{shown}"));
    }
    Ok(Passed::judged(lines(source), 0))
}

fn lines(source: &Source) -> usize {
    source.text.lines().count()
}

fn compare_with_spec(source: &Source, program: &Arc<Program>) -> Verdict {
    let found = match Explorer::new(program, Freedom::default()).within(LIMITS).explore() {
        Ok(found) => found,
        Err(fault) => return check_fault(source, &fault),
    };
    let undecided = |runs| Passed { is_judged: false, ..Passed::judged(lines(source), runs) };
    // A program that never finishes may spin, and the runtime takes seconds to give up on that.
    if found.cut.is_some() || found.outcomes.iter().any(|it| it.exit == NEVER_FINISHES) {
        return Ok(undecided(0));
    }
    match simulate(program, None).seen() {
        Some(seen) if found.outcomes.contains(&seen) => Ok(Passed::judged(lines(source), 1)),
        Some(seen) => {
            Err(format!("the runtime did\n{seen:?}\nand the spec allows\n{:?}", found.outcomes))
        }
        // The virtual clock refuses some overlapping sleeps that the spec can follow.
        None => Ok(undecided(1)),
    }
}
