//! What to search, and within which limits.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::report::Coverage;
use crate::trace::Site;

/// Which executions to run. They are sequentially consistent, unless a search says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// Every interleaving, up to the order of independent steps.
    Exhaustive,
    /// As [`Search::Exhaustive`], under the weak memory of RC11 with the release sequences of C++20.
    Rc11,
    /// Every state that the threads can reach, each visited once. The body runs to its end once for
    /// each state in which its threads can end, and a few times more.
    ///
    /// This needs x86-64 and the [`Rewindable`](crate::Rewindable) allocator. Without those, or if the
    /// body does what a snapshot cannot undo, executions are searched, and the coverage says why.
    ///
    /// ```
    /// use jobtree_engines::{MemoryModel, Search, explore, race};
    ///
    /// let report = explore(&Search::States(MemoryModel::Sc).into(), || Ok(_ = race(2, |_| ())));
    /// assert!(report.result.unwrap().to_string().starts_with("exhaustive, by executions, as "));
    /// ```
    States(MemoryModel),
    /// As [`Search::States`] under sequential consistency, and each thread is also frozen in each
    /// state, as in [`Search::Progress`].
    StatesWithFreezes,
    /// Every interleaving with at most so many preemptions, up to the order of independent steps.
    Bounded {
        /// How often a thread that could go on may be switched out.
        preemptions: u8,
    },
    /// [`Search::Exhaustive`] if that ends within so many executions, and else [`Search::Bounded`].
    /// The report's coverage says which.
    ExhaustiveOrBounded {
        /// The most executions that the exhaustive search may take.
        executions: u64,
        /// The bound of the search that follows if it needs more.
        preemptions: u8,
    },
    /// As [`Search::Bounded`], and each thread is also frozen at each step, that is, held back for
    /// as long as any other can run. Every other thread of the [`race`](crate::race) must then finish.
    Progress {
        /// The preemptions, before or after the freeze, which itself is not counted.
        preemptions: u8,
    },
    /// Picks a thread uniformly at each step.
    Random {
        /// How many executions to run.
        executions: u64,
        /// The same seed gives the same executions.
        seed: u64,
    },
    /// Probabilistic concurrency testing: random priorities, changed at `depth - 1` random steps.
    Pct {
        /// The number of orderings that the bugs sought depend on.
        depth: u8,
        /// How many executions to run.
        executions: u64,
        /// The same seed gives the same executions.
        seed: u64,
    },
    /// The executions that loom generates.
    Loom {
        /// loom's preemption bound.
        preemptions: Option<u8>,
        /// What a load may return.
        loads: Loads,
    },
}

/// Which values a load may return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryModel {
    /// Sequential consistency: the latest.
    Sc,
    /// Any that RC11 allows, with the release sequences of C++20.
    Rc11,
}

/// How loads are shown to loom. Neither way covers the other, so checks run both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loads {
    /// As loads. They may return old values, but loom skips some interleavings.
    Stale,
    /// As `fetch_add(0)`. loom skips no interleaving, but they return the latest value.
    Latest,
}

impl Search {
    /// Whether it fails a scenario that is not lock-free.
    pub fn freezes(self) -> bool {
        matches!(self, Self::StatesWithFreezes | Self::Progress { .. })
    }

    /// Whether a load may return an old value, so that only happens-before orders events.
    pub fn has_weak_memory(self) -> bool {
        self.is_rc11() || matches!(self, Self::Loom { .. })
    }

    pub(crate) fn is_rc11(self) -> bool {
        matches!(self, Self::Rc11 | Self::States(MemoryModel::Rc11))
    }

    pub(crate) fn is_of_states(self) -> bool {
        matches!(self, Self::States(_) | Self::StatesWithFreezes)
    }

    /// What this search is sure to have covered once it has run to its end.
    pub(crate) fn coverage(self) -> Coverage {
        let at_most = |bound: u8| match bound {
            1 => "at most 1 preemption".to_owned(),
            _ => format!("at most {bound} preemptions"),
        };
        match self {
            Self::Exhaustive | Self::Rc11 | Self::States(_) | Self::StatesWithFreezes => {
                Coverage::Exhaustive
            }
            Self::Bounded { preemptions } | Self::ExhaustiveOrBounded { preemptions, .. } => {
                Coverage::Bounded(at_most(preemptions))
            }
            Self::Progress { preemptions } => {
                Coverage::Bounded(format!("1 freeze, {}", at_most(preemptions)))
            }
            Self::Random { executions, seed } => {
                Coverage::Sampled(format!("{executions} random schedules, seed {seed}"))
            }
            Self::Pct { depth, executions, seed } => {
                Coverage::Sampled(format!("{executions} PCT schedules, depth {depth}, seed {seed}"))
            }
            Self::Loom { preemptions, loads } => {
                let loads = if loads == Loads::Stale { "stale" } else { "latest" };
                let bound = preemptions.map_or("all that loom generates".to_owned(), at_most);
                Coverage::Bounded(format!("{loads} loads, {bound}"))
            }
        }
    }
}

/// Given a call site, an operation's name and its ordering, returns the ordering to use instead.
///
/// A compare-exchange asks twice, as `"cas"` and `"failed cas"`.
pub type Reorder = Arc<dyn Fn(Site, &'static str, Ordering) -> Ordering + Send + Sync>;

/// A search and its limits.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Which executions to run.
    pub search: Search,
    /// A search that needs more executions is cut short.
    pub max_executions: u64,
    /// A search of states that needs more of them is cut short. Each takes about 100 bytes.
    pub max_states: u64,
    /// If set, a search under sequential consistency that needs more than `max_states` is not cut short,
    /// but replaced by one of executions with at most so many preemptions. Its coverage says so.
    pub preemptions_if_too_large: Option<u8>,
    /// Where a search of states cannot run, one of every execution gives way to a bounded one after these.
    pub max_fallback_executions: u64,
    /// An execution with more interleaved steps fails as a livelock.
    pub max_steps: u16,
    /// Whether `allocate` hands out the address that was freed last, to expose ABA faults. Each
    /// `allocate` and `free` is then a step, and a use after free can go unseen.
    pub reuses_addresses: bool,
    /// Whether garbage is reclaimed only once one thread is left. A pin then sees nothing that was
    /// written before a deferral, which is the least that crossbeam-epoch promises, and is no step.
    /// A pin that is missing goes unseen.
    pub postpones_reclaiming: bool,
    /// How many of a thread's timed parks may time out while another thread could run. Later ones
    /// time out only when none can, in a fixed order. A search that meets this limit says that it is bounded.
    pub max_timeouts: Option<u8>,
    /// Whether every second `compare_exchange_weak` of a thread fails for no reason, and every second
    /// `park` returns at once, starting with the first.
    pub spurious: bool,
    /// Changes the orderings of the code under test, to show that a check needs them.
    pub reorder: Option<Reorder>,
}

impl Options {
    /// The search, with no limit on executions or states, and 5,000 steps for each execution.
    pub fn new(search: Search) -> Self {
        Self {
            search,
            max_executions: u64::MAX,
            max_states: u64::MAX,
            preemptions_if_too_large: None,
            max_fallback_executions: 20_000,
            max_steps: 5_000,
            reuses_addresses: false,
            postpones_reclaiming: false,
            max_timeouts: None,
            spurious: false,
            reorder: None,
        }
    }

    /// What the search is sure to have covered once it has run to its end.
    pub fn coverage(&self) -> Coverage {
        self.coverage_after(u64::MAX)
    }

    /// What the search has covered, given that it ended after `ran` executions.
    pub(crate) fn coverage_after(&self, ran: u64) -> Coverage {
        let search = match self.search {
            Search::ExhaustiveOrBounded { executions, .. } if ran <= executions => {
                Search::Exhaustive
            }
            search => search,
        };
        let conditions = [
            (self.postpones_reclaiming, ", reclaiming postponed"),
            (self.reuses_addresses, ", addresses reused"),
            (self.spurious, ", spurious failures"),
        ];
        let conditions: String = conditions.iter().filter(|it| it.0).map(|it| it.1).collect();
        search.coverage().with(&conditions)
    }
}

impl From<Search> for Options {
    fn from(search: Search) -> Self {
        Self::new(search)
    }
}
