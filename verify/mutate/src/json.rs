//! The report as JSON.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::mutant::Mutant;
use super::tester::Finding;

const VERSION: u32 = 1;

pub fn list(mutants: &[&Mutant]) -> String {
    let mutants: Vec<_> = mutants.iter().copied().map(describe).collect();
    format!("{:#}\n", json!({ "version": VERSION, "mutants": mutants }))
}

pub fn report(findings: &[Finding<'_>], binary: &Path, elapsed: Duration) -> String {
    let report = json!({
        "version": VERSION,
        "passed": findings.iter().all(Finding::passes),
        "seconds": elapsed.as_secs_f64(),
        "binary": binary.to_string_lossy(),
        "mutants": findings.iter().map(finding).collect::<Value>(),
    });
    format!("{report:#}\n")
}

fn describe(mutant: &Mutant) -> Value {
    json!({
        "name": mutant.name,
        "kind": mutant.kind.name(),
        "about": mutant.about,
        "expected": mutant.expected,
        "argument": mutant.argument,
    })
}

fn finding(finding: &Finding<'_>) -> Value {
    let (mut mutant, catch) = (describe(finding.mutant), finding.catch.as_ref());
    mutant["result"] = json!(finding.outcome().name());
    mutant["caught_by"] = json!(catch.map(|catch| &catch.check));
    mutant["tier"] = json!(catch.map(|catch| catch.tier.name()));
    mutant["executions"] = json!(catch.map(|catch| catch.executions));
    mutant["failure"] = catch.map(|catch| &catch.failure).map_or(Value::Null, |failure| {
        json!({
            "law": failure.law,
            "message": failure.message,
            "scenario": failure.scenario,
            "token": failure.token,
        })
    });
    mutant["mishaps"] = (finding.undecided.iter())
        .map(|(check, tier, reason)| {
            json!({ "check": check, "tier": tier.name(), "message": reason.to_string() })
        })
        .collect();
    mutant
}
