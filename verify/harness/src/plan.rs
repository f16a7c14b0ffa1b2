//! Which scenarios of which checks to run.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use jobtree_engines::Schedule;

use crate::check::{Check, Engine, Memory, Tier};
use crate::runner::Request;
use crate::shard::Shard;
use crate::token::{Token, digest};

/// A check, and those of its scenarios that are to run.
pub struct Planned<'a> {
    pub check: &'a Check,
    pub requests: Vec<Request>,
}

/// The checks that any of the filters match, or all if there are none.
pub fn select<'a>(checks: &'a [Check], filters: &[String]) -> Result<Vec<&'a Check>> {
    ensure!(!checks.is_empty(), "there are no checks");
    if let Some(idle) = filters.iter().find(|&filter| !checks.iter().any(|c| c.matches(filter))) {
        bail!(
            "no check matches `{idle}`; a filter is part of a check's name, or a subject, engine, \
             memory or law, and `jobtree verify --list` shows them"
        );
    }
    let wanted = |check: &&Check| filters.is_empty() || filters.iter().any(|f| check.matches(f));
    Ok(checks.iter().filter(wanted).collect())
}

/// Gives the scenarios to the shards round-robin. Checks with none for this shard are left out.
pub fn plan<'a>(
    checks: &[&'a Check],
    tier: Tier,
    shard: Option<Shard>,
) -> Result<Vec<Planned<'a>>> {
    let Shard { index, count } = shard.unwrap_or(Shard { index: 1, count: 1 });
    let mut shards = (1..=count).cycle();
    let mut rows = Vec::new();
    for &check in checks {
        let mut requests = requests_of(check, tier)?;
        requests.retain(|_| shards.next() == Some(index));
        if !requests.is_empty() {
            rows.push(Planned { check, requests });
        }
    }
    Ok(rows)
}

/// The one scenario that a token names. It may have moved to a deeper tier since the token was made.
pub fn find<'a>(checks: &'a [Check], token: &Token) -> Result<Planned<'a>> {
    let name = &token.check;
    let check = checks.iter().find(|check| check.name == *name);
    let check = check.with_context(|| format!("the token's check `{name}` does not exist"))?;
    let digests = |name: &str| [digest(name), digest((check.released_name)(name))];
    let mut request = None;
    for tier in Tier::ALL.into_iter().filter(|&tier| tier >= token.tier) {
        let mut requests = requests_of(check, tier)?.into_iter();
        request = requests.find(|request| digests(&request.scenario).contains(&token.scenario));
        if request.is_some() {
            break;
        }
    }
    let request = request.with_context(|| {
        format!("`{name}` has no such scenario; is the token from another version?")
    })?;
    let schedule = (token.schedule != Schedule::default()).then(|| token.schedule.to_string());
    Ok(Planned { check, requests: vec![Request { schedule, ..request }] })
}

/// The description of the scenario that a token names.
pub fn scenario_of(checks: &[Check], token: &Token) -> Result<String> {
    Ok(find(checks, token)?.requests.remove(0).scenario)
}

/// A request for each scenario. It refuses a check that would pass vacuously, misname its engine or memory, or print an ambiguous token.
fn requests_of(check: &Check, tier: Tier) -> Result<Vec<Request>> {
    let (name, cases) = (&check.name, (check.cases)(tier));
    ensure!(!cases.is_empty(), "check `{name}` has no scenarios in the {} tier", tier.name());
    let mut digests = HashSet::new();
    for case in &cases {
        let scenario = &case.name;
        ensure!(digests.insert(digest(scenario)), "check `{name}` has `{scenario}` twice");
        ensure!(
            case.search().is_none_or(|search| Engine::of(search) == check.engine),
            "check `{name}` runs `{scenario}` on another engine than {}",
            check.engine.name()
        );
        ensure!(
            case.search().is_none_or(|search| Memory::of(search) == check.memory),
            "check `{name}` runs `{scenario}` under another memory than {}",
            check.memory.name()
        );
    }
    let request =
        |(index, scenario)| Request { check: name.clone(), tier, index, scenario, schedule: None };
    Ok(cases.into_iter().map(|case| case.name).enumerate().map(request).collect())
}
