//! The report as JSON.

use serde_json::{Value, json};

use super::Check;
use super::outcome::{Finished, Outcome, Row, Verdict};

const VERSION: u32 = 1;

pub fn list(checks: &[&Check]) -> String {
    let checks: Vec<_> = checks.iter().copied().map(describe).collect();
    format!("{:#}\n", json!({ "version": VERSION, "checks": checks }))
}

pub fn report(outcome: &Outcome<'_>, each: bool) -> String {
    let report = json!({
        "version": VERSION,
        "passed": outcome.verdict() == Verdict::Holds,
        "tier": outcome.tier.name(),
        "shard": outcome.shard.map(|shard| format!("{}/{}", shard.index, shard.count)),
        "seconds": outcome.elapsed.as_secs_f64(),
        "checks": outcome.rows.iter().map(|row| check(outcome, row, each)).collect::<Value>(),
    });
    format!("{report:#}\n")
}

fn describe(check: &Check) -> Value {
    json!({
        "name": check.name,
        "about": check.about,
        "subject": check.subject.name(),
        "engine": check.engine.name(),
        "laws": check.laws.iter().map(|law| law.id()).collect::<Value>(),
    })
}

fn check(outcome: &Outcome<'_>, row: &Row<'_>, each: bool) -> Value {
    let mut check = describe(row.check);
    check["passed"] = json!(row.verdict() == Verdict::Holds);
    check["scenarios"] = json!(row.finished.len());
    check["executions"] = json!(row.executions());
    check["seconds"] = json!(row.time().as_secs_f64());
    check["coverage"] = json!(row.weakest_coverage());
    check["bounds"] = (row.coverages().iter())
        .map(|(coverage, count)| json!({ "coverage": coverage.to_string(), "scenarios": count }))
        .collect();
    check["cut_short"] = (row.cut_short())
        .map(|(scenario, reason)| json!({ "scenario": scenario, "reason": reason }))
        .collect();
    check["failure"] = row.failure().map_or(Value::Null, |(scenario, failure)| {
        let line = |(thread, text): &(usize, String)| json!({ "thread": thread, "text": text });
        json!({
            "law": failure.violation.law,
            "message": failure.violation.message,
            "scenario": scenario,
            "trace": failure.trace.lines().iter().map(line).collect::<Value>(),
            "token": outcome.token(row, scenario, failure).to_string(),
        })
    });
    if each {
        check["each"] = row.finished.iter().map(scenario).collect();
    }
    check
}

fn scenario(case: &Finished) -> Value {
    json!({
        "scenario": case.scenario,
        "executions": case.report.executions,
        "seconds": case.time.as_secs_f64(),
        "coverage": case.report.result.as_ref().ok().map(ToString::to_string),
    })
}
