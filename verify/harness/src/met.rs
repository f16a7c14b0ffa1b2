//! What the searches of some scenarios met, which can be less than their check was meant for.

use jobtree_engines::{Coverage, Report, Search, Statistics};
use serde::{Deserialize, Serialize};

/// Counts for one scenario, or summed over a row. A report from an earlier release lacks them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Met {
    /// The states of the real code that were searched.
    pub states: u64,
    /// The scenarios that had too many states, and were searched within a bound.
    pub too_large: u64,
    /// The scenarios that held with each thread frozen in turn, within their coverage.
    pub frozen: u64,
    /// The scenarios in which a load returned a stale value.
    pub read_stale: u64,
    /// The scenarios in which an exhaustive search under weak memory found that no load can.
    pub cannot_read_stale: u64,
}

impl Met {
    pub(crate) fn by(search: Search, report: &Report, statistics: Statistics) -> Self {
        use Coverage::{Bounded, Exhaustive, ExhaustiveWith};
        let is_exhaustive = matches!(report.result, Ok(Exhaustive | ExhaustiveWith(_)));
        let held = is_exhaustive || matches!(report.result, Ok(Bounded(_)));
        let read_stale = statistics.read_stale_value;
        Self {
            states: statistics.states,
            too_large: statistics.was_too_large.into(),
            frozen: (search.freezes() && held).into(),
            read_stale: read_stale.into(),
            cannot_read_stale: (search.has_weak_memory() && is_exhaustive && !read_stale).into(),
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            states: self.states.saturating_add(other.states),
            too_large: self.too_large.saturating_add(other.too_large),
            frozen: self.frozen.saturating_add(other.frozen),
            read_stale: self.read_stale.saturating_add(other.read_stale),
            cannot_read_stale: self.cannot_read_stale.saturating_add(other.cannot_read_stale),
        }
    }
}
