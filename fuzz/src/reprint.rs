//! Scenarios are printed, as JSON and as Kotlin, and read back.

use std::fmt;
use std::sync::Arc;

use arbitrary::{Arbitrary, Unstructured};
use jobtree_host::{Ending, Outcome, simulate};
use jobtree_kotlin as kotlin;
use jobtree_spec::scenario::{Profile, Scenario};

use crate::{Passed, Verdict};

/// Other ways to end a line, none of which changes a program.
const LINE_ENDS: &[&str] = &["\r\n", "\r", " // }\"\n", " /* { /* \" */ */\n\n", "\t\n\t"];

/// A scenario, and another way to end its lines. It prints as a Kotlin file.
pub struct Input {
    line_end: &'static str,
    scenario: Scenario,
}

impl<'a> Arbitrary<'a> for Input {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let (line_end, edits) = (*bytes.choose(LINE_ENDS)?, <[(u8, u8); 4]>::arbitrary(bytes)?);
        let mut profile = Profile::default();
        (profile.size, profile.threads) = (bytes.int_in_range(1..=80)?, bytes.arbitrary()?);
        let scenario = edits.into_iter().fold(Scenario::generate(bytes, profile), edited);
        Ok(Self { line_end, scenario })
    }
}

/// Changes one digit of the JSON, if the result is accepted. That gives ids, references and times
/// which the generator never picks.
fn edited(scenario: Scenario, (place, digit): (u8, u8)) -> Scenario {
    let mut json = scenario.to_json();
    let digits: Vec<_> = json.match_indices(|c: char| c.is_ascii_digit()).map(|it| it.0).collect();
    let at = digits[usize::from(place) * digits.len() / 256];
    json.replace_range(at..=at, &(digit % 10).to_string());
    Scenario::from_json(&json).unwrap_or(scenario)
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = self.scenario.to_kotlin();
        write!(f, "// Lines also end in {:?}\n{}", self.line_end, source.trim_end())
    }
}

/// Checks both round trips. A finding shows the smallest scenario that also fails.
pub fn check(Input { line_end, scenario }: Input) -> Verdict {
    let Err(mut finding) = round_trips(&scenario, line_end) else {
        return Ok(Passed::judged(scenario.statements().len(), 2));
    };
    let smallest =
        scenario.shrink(|it| round_trips(it, line_end).map_err(|why| finding = why).is_err());
    Err(format!("{finding}\n\n{}", smallest.to_kotlin()))
}

fn round_trips(scenario: &Scenario, line_end: &str) -> Result<(), String> {
    let json = scenario.to_json();
    if Scenario::from_json(&json).as_ref() != Ok(scenario) {
        return Err(format!("its JSON is not read back: {json}"));
    }
    let source = scenario.to_kotlin();
    let outcome = run(&source)?;
    let ids: Vec<_> = scenario.statements().iter().map(|it| format!("{} ", it.id)).collect();
    if let Some(line) = outcome.stdout.iter().find(|it| !ids.iter().any(|id| it.starts_with(id))) {
        return Err(format!("no statement prints `{line}`"));
    }
    let with_other_ends = run(&source.replace('\n', line_end))?;
    if with_other_ends.seen() != outcome.seen() {
        return Err(format!(
            "it does\n{outcome:?}\nand with lines ending in {line_end:?}\n{with_other_ends:?}"
        ));
    }
    Ok(())
}

fn run(source: &str) -> Result<Outcome, String> {
    let program = kotlin::read(source).map_err(|fault| format!("it is refused: {fault}"))?;
    match simulate(&Arc::new(program), None) {
        Outcome { ending: Ending::Fault(fault), .. } => Err(format!("it is stopped: {fault}")),
        outcome => Ok(outcome),
    }
}
