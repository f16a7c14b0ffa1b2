use std::collections::BTreeSet;
use std::sync::Mutex;

use jobtree_engines::{Search, Violation, explore};

use super::FAMILIES;
use crate::dispatcher::{DISPATCHERS, TIMERS};
use crate::waiting::BODIES;

/// A race whose outcomes never vary, or a judge that allows too much, would check less than it seems to.
#[test]
fn each_allowed_outcome_occurs() {
    let families = [FAMILIES, DISPATCHERS, TIMERS, BODIES].concat();
    let mut missed = Vec::new();
    for scenario in families.iter().flat_map(|family| (family.scenarios)()) {
        let (allowed, seen) = (scenario.count_allowed(), Mutex::new(BTreeSet::new()));
        for preemptions in 0..=2 {
            let _ended_early = explore(&Search::Bounded { preemptions }.into(), || {
                let outcome = scenario.run()?;
                let mut seen = seen.lock().unwrap();
                seen.insert(outcome);
                if seen.len() < allowed {
                    Ok(())
                } else {
                    Err(Violation::unlabelled("all were seen"))
                }
            });
        }
        let seen = seen.into_inner().unwrap();
        if seen.len() < allowed {
            missed.push(format!("{}: of {allowed} outcomes, only {seen:?}", scenario.name));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
