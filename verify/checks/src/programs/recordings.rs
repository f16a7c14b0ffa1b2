//! The spec against what kotlinx.coroutines did.

use std::collections::BTreeSet;

use jobtree_engines::{Coverage, Report, Violation};
use jobtree_spec::Litmus;
use jobtree_spec::coroutine::{Choice, Freedom, ThreadId};
use jobtree_spec::explore::{Exploration, Explorer, Outcome};

use super::corpus::{Race, read};
use super::{json, note_laws, violation};
use jobtree_harness::{Case, Tier};

pub(super) fn cases(tier: Tier) -> Vec<Case> {
    let litmus = Litmus::all().iter().map(|litmus| {
        Case::custom(litmus.name, || {
            search(litmus.source, |explorer, found| fits_litmus(litmus, explorer, found))
        })
    });
    // The few with the most outputs take most of the time.
    let fits_tier = |race: &&Race| tier > Tier::Quick || race.observed.len() < 30;
    let races = Race::all().iter().filter(fits_tier).map(|race| {
        Case::custom(&race.name, || search(&race.source, |_, found| fits_race(race, found)))
    });
    litmus.chain(races).collect()
}

fn search(
    source: &str,
    fits: impl Fn(&mut Explorer, &Exploration) -> Result<(), String>,
) -> Report {
    let mut executions = 0;
    let result = read(source).and_then(|program| -> Result<_, Violation> {
        let mut explorer = Explorer::new(&program, Freedom::default());
        let found = explorer.explore().map_err(|fault| violation(source, fault.to_string()))?;
        executions = found.states as u64;
        if let Some(limit) = found.cut {
            return Ok(Coverage::CutShort(limit.to_string()));
        }
        note_laws(&explorer);
        fits(&mut explorer, &found).map_err(|complaint| violation(source, complaint))?;
        Ok(Coverage::Exhaustive)
    });
    Report { executions, result: result.map_err(Into::into) }
}

fn fits_litmus(
    litmus: &Litmus,
    explorer: &mut Explorer,
    found: &Exploration,
) -> Result<(), String> {
    let shared = |lines: &[String]| lines.iter().map(|line| line.as_str().into()).collect();
    let recorded = Outcome {
        stdout: shared(&litmus.stdout),
        uncaught: shared(&litmus.uncaught),
        exit: litmus.exit,
    };
    let allowed = || found.outcomes.iter().take(5).map(json).collect::<Vec<_>>().join("\n");
    let Some(schedule) = explorer.shortest(found, &recorded) else {
        return Err(format!(
            "Kotlin did\n{}\nand the spec allows only\n{}",
            json(&recorded),
            allowed()
        ));
    };
    let is_main =
        |choice: &Choice| matches!(choice, Choice::Thread(ThreadId::Main, _) | Choice::Tick);
    if found.outcomes != [recorded] && schedule.0.iter().all(is_main) {
        return Err(format!("on one thread the spec allows all of\n{}", allowed()));
    }
    Ok(())
}

fn fits_race(race: &Race, found: &Exploration) -> Result<(), String> {
    let allowed: BTreeSet<_> = found.outcomes.iter().map(|outcome| &outcome.stdout).collect();
    if let Some(output) = race.observed.iter().find(|output| !allowed.contains(output)) {
        return Err(format!("the spec forbids what Kotlin printed: {output:?}"));
    }
    let is_extra = |outcome: &&Outcome| {
        outcome.exit != 0 || (race.exact && !race.observed.contains(&outcome.stdout))
    };
    match found.outcomes.iter().find(is_extra) {
        Some(extra) => Err(format!("the spec allows what the laws forbid: {}", json(extra))),
        None => Ok(()),
    }
}
