//! What became of a sample, as text and as JSON.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::draw::Draw;
use super::judges::Finding;
use super::population::Unfit;
use crate::text::table;

const VERSION: u32 = 1;

pub struct Report<'a> {
    pub seed: u64,
    pub draw: &'a Draw,
    pub findings: Vec<Finding<'a>>,
    pub elapsed: Duration,
}

impl Report<'_> {
    pub fn passed(&self) -> bool {
        self.findings.iter().all(|finding| finding.catch.is_some())
    }

    /// How many mutants had each result. The catches come first, even if there are none.
    fn totals(&self) -> Vec<(&'static str, usize)> {
        let mut totals = vec![(BY_A_CHECK, 0), (BY_A_TEST, 0)];
        for result in self.findings.iter().map(result) {
            match totals.iter_mut().find(|(name, _)| *name == result) {
                Some((_, count)) => *count += 1,
                None => totals.push((result, 1)),
            }
        }
        totals
    }

    pub fn text(&self) -> String {
        let mut table = table(&["result", "mutant, and what caught it or gave no verdict"]);
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| (finding.catch.is_none(), result(finding), finding.mutant));
        for finding in findings {
            let mut lines = vec![finding.mutant.to_owned()];
            match &finding.catch {
                Some((judge, _)) => lines.push(judge.name.clone()),
                None => lines.extend(
                    finding.undecided.iter().map(|(judge, why)| format!("{} {why}", judge.name)),
                ),
            }
            table.add_row([result(finding), &lines.join("\n  ")]);
        }
        let Draw { population, drawn } = self.draw;
        let totals: Vec<_> =
            self.totals().iter().map(|(result, count)| format!("{count} {result}")).collect();
        format!(
            "{}\n\nseed {}: drew {} of {population} changes, of which {} did not compile and {} \
             could not be switched\nof {} judged: {}; in {:.1} s\n",
            table.trim_fmt(),
            self.seed,
            drawn.len(),
            self.draw.replaced(Unfit::DoesNotCompile).len(),
            self.draw.replaced(Unfit::CannotBeSwitched).len(),
            self.findings.len(),
            totals.join(", "),
            self.elapsed.as_secs_f64(),
        )
    }

    pub fn json(&self, binary: &Path) -> String {
        let report = json!({
            "version": VERSION,
            "passed": self.passed(),
            "seconds": self.elapsed.as_secs_f64(),
            "binary": binary.to_string_lossy(),
            "seed": self.seed,
            "population": self.draw.population,
            "did_not_compile": self.draw.replaced(Unfit::DoesNotCompile),
            "could_not_be_switched": self.draw.replaced(Unfit::CannotBeSwitched),
            "totals": self.totals().into_iter().collect::<Value>(),
            "mutants": self.findings.iter().map(describe).collect::<Value>(),
        });
        format!("{report:#}\n")
    }
}

const BY_A_CHECK: &str = "caught by a check";
const BY_A_TEST: &str = "caught by a test";

fn result(finding: &Finding<'_>) -> &'static str {
    match &finding.catch {
        Some((judge, _)) if judge.is_test() => BY_A_TEST,
        Some(_) => BY_A_CHECK,
        None => finding.outcome().name(),
    }
}

pub fn describe(finding: &Finding<'_>) -> Value {
    let catch = finding.catch.as_ref();
    let mishaps = (finding.undecided.iter())
        .map(|(judge, why)| json!({ "check": judge.name, "message": why.to_string() }));
    json!({
        "name": finding.mutant,
        "result": result(finding),
        "reached_by": finding.reached_by,
        "caught_by": catch.map(|(judge, _)| &judge.name),
        "failure": catch.map(|(_, it)| json!({ "law": it.law, "message": it.message })),
        "mishaps": mishaps.collect::<Value>(),
        "seconds": finding.elapsed.as_secs_f64(),
    })
}
