use jobtree_engines::{Search, Violation, explore};

use super::FAMILIES;
use crate::dispatcher::{DISPATCHERS, TIMERS};

/// A race whose outcomes never vary, or a list that allows too much, would check less than it seems to.
#[test]
fn each_allowed_outcome_occurs() {
    let families = [FAMILIES, DISPATCHERS, TIMERS].concat();
    let mut missed = Vec::new();
    for scenario in families.iter().flat_map(|family| (family.scenarios)()) {
        let unseen = std::sync::Mutex::new(scenario.allowed.clone());
        for preemptions in 0..=2 {
            let _ended_early = explore(&Search::Bounded { preemptions }.into(), || {
                let outcome = (scenario.body)();
                let mut unseen = unseen.lock().unwrap();
                unseen.retain(|allowed| *allowed != outcome);
                if unseen.is_empty() { Err(Violation::unlabelled("all were seen")) } else { Ok(()) }
            });
        }
        let unseen = unseen.into_inner().unwrap();
        missed.extend(unseen.iter().map(|outcome| format!("{}: {outcome}", scenario.name)));
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
