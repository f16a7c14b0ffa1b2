//! Runs one set of scenarios under several searches in the same row.

use jobtree_engines::{Loads, Search};

/// loom in both of its load modes, as neither covers the other, each with its bound on preemptions.
pub(super) fn loom(stale: u8, latest: u8) -> [Search; 2] {
    [(Loads::Stale, stale), (Loads::Latest, latest)]
        .map(|(loads, bound)| Search::Loom { preemptions: Some(bound), loads })
}

/// Tells apart the cases that run one scenario.
pub(super) fn search_suffix(search: Search) -> &'static str {
    match search {
        Search::Loom { loads: Loads::Stale, .. } => " (stale loads)",
        Search::Loom { loads: Loads::Latest, .. } => " (latest loads)",
        _ => "",
    }
}
