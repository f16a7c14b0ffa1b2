//! The searches that the rows of several subjects share.

use jobtree_engines::{Coverage, Loads, MemoryModel, Options, Report, Search, Violation};
use jobtree_harness::{Case, applied};
use jobtree_spec::search::{Broken, Counts};

/// Every state, under sequential consistency.
pub(super) const SC: Search = Search::States(MemoryModel::Sc);
/// Every state, under weak memory.
pub(super) const RC11: Search = Search::States(MemoryModel::Rc11);
/// As [`SC`], with each thread frozen in each state.
pub(super) const FREEZES: Search = Search::StatesWithFreezes;

/// A search of states, or one within `preemptions` if the scenario has more than `max_states`.
pub(super) fn or_bounded(search: Search, (max_states, preemptions): (u64, u8)) -> Options {
    let mut options = Options::new(search);
    (options.max_states, options.preemptions_if_too_large) = (max_states, Some(preemptions));
    options
}

/// A search in which garbage is freed only after the race. Pins then order nothing and are no steps.
pub(super) fn postponing(search: impl Into<Options>) -> Options {
    let mut options = search.into();
    options.postpones_reclaiming = true;
    options
}

/// loom in both of its load modes, as neither covers the other, each with its bound on preemptions.
pub(super) fn loom(stale: u8, latest: u8) -> [Search; 2] {
    [(Loads::Stale, stale), (Loads::Latest, latest)]
        .map(|(loads, bound)| Search::Loom { preemptions: Some(bound), loads })
}

/// Tells apart the cases that run one scenario.
pub(super) fn search_suffix(options: &Options) -> &'static str {
    match options.search {
        _ if options.postpones_reclaiming => " (reclaiming postponed)",
        Search::Loom { loads: Loads::Stale, .. } => " (stale loads)",
        Search::Loom { loads: Loads::Latest, .. } => " (latest loads)",
        _ => "",
    }
}

/// A case that checks the spec itself. `check` gives the number of states or outcomes that it covered.
pub(super) fn spec_case(
    name: String,
    check: impl Fn() -> Result<u64, Broken> + Send + Sync + 'static,
) -> Case {
    Case::custom(name, move || spec_report(check()))
}

/// The report of a check of the spec that has covered so many states or outcomes, or found a fault.
pub(super) fn spec_report(result: Result<u64, Broken>) -> Report {
    match result {
        Ok(executions) => Report { executions, result: Ok(Coverage::Exhaustive) },
        Err(Broken { law, message, trace, visited }) => {
            let message = [vec![message], trace].concat().join("\n");
            Report { executions: visited, result: Err(Violation::new(law.id(), message).into()) }
        }
    }
}

/// Notes the laws that a model check applied, and gives its number of states.
pub(super) fn covered(counts: Counts) -> u64 {
    counts.fired.into_keys().for_each(applied);
    counts.states
}
