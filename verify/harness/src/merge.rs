//! Joins the reports of the shards of one run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use jobtree_io::files;
use serde::Deserialize;

use crate::check::Check;
use crate::report::{Report, Row, VERSION};
use crate::token::digest;

/// The most bytes that a report may have. That of the whole deep tier, with `--each`, fits.
const MAX_SIZE: usize = 256 << 20;

/// How many missing shards are named.
const MAX_NAMED: usize = 10;

/// Reads and joins the reports at `paths`. An error means that the files are not the shards of one run.
pub fn merge_files(paths: &[PathBuf], checks: &[Check]) -> Result<Report> {
    let read = |path: &PathBuf| Ok((files::name(path), files::parse(path, MAX_SIZE, parse)?));
    let mut report = merge(paths.iter().map(read).collect::<Result<_>>()?)?;
    let position = |row: &Row| checks.iter().position(|check| check.name == row.check.name);
    report.checks.sort_by_cached_key(|row| position(row).unwrap_or(usize::MAX));
    Ok(report)
}

/// The [`Report::campaign`] of a run: a digest of this binary and one of the selected checks, which
/// together decide what each shard runs.
pub(crate) fn campaign(checks: &[&Check]) -> Result<String> {
    let binary = fs::read(env::current_exe()?).context("cannot read this program's own file")?;
    let names: Vec<_> = checks.iter().map(|check| &*check.name).collect();
    Ok(format!("{:012x}-{:012x}", digest(binary), digest(names.join(" "))))
}

fn parse(text: &str) -> Result<Report> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let what = "it is not a report of `jobtree verify --json`";
    let Versioned { version } = serde_json::from_str(text).context(what)?;
    ensure!(version == VERSION, "this build reads reports of version {VERSION}, not {version}");
    serde_json::from_str(text).context(what)
}

fn merge(reports: Vec<(String, Report)>) -> Result<Report> {
    let (first, expected) = &reports[0];
    let (mut files, mut count) = (BTreeMap::new(), 0);
    for (name, report) in &reports {
        let shard = report.shard.with_context(|| format!("{name} was made without --shard"))?;
        count = expected.shard.expect("it was looked at first").count;
        let (tier, its_tier) = (expected.tier.name(), report.tier.name());
        ensure!(tier == its_tier, "{name} is of the {its_tier} tier, but {first} of the {tier}");
        ensure!(shard.count == count, "{name} is shard {shard}, but {first} is one of {count}");
        ensure!(
            report.campaign == expected.campaign,
            "{name} and {first} come from different binaries or filters"
        );
        if let Some(other) = files.insert(shard.index, name) {
            bail!("{other} and {name} are both shard {shard}");
        }
    }
    let missing = (1..=count).filter(|index| !files.contains_key(index)).take(MAX_NAMED);
    let missing: Vec<_> = missing.map(|index| format!("{index}/{count}")).collect();
    let more = if count - files.len() > MAX_NAMED { " and more" } else { "" };
    ensure!(missing.is_empty(), "there is no report of shard {}{more}", missing.join(", "));

    let (tier, seconds) = (expected.tier, reports.iter().map(|(_, report)| report.seconds).sum());
    let mut reports: Vec<_> = reports.into_iter().map(|(_, report)| report).collect();
    reports.sort_by_key(|report| report.shard.map(|shard| shard.index));
    let mut parts: IndexMap<String, Vec<Row>> = IndexMap::new();
    for row in reports.into_iter().flat_map(|report| report.checks) {
        parts.entry(row.check.name.clone()).or_default().push(row.with_derived_fields());
    }
    let rows = parts.into_values().filter_map(|mut parts| {
        // Each shard runs its smallest scenarios first, so the failure that came soonest is simplest.
        parts.sort_by_key(|part| part.failure.as_ref().map(|_| part.scenarios));
        parts.into_iter().reduce(Row::join)
    });
    Ok(Report::new(tier, rows.collect(), seconds))
}
