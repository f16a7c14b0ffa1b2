//! The searches of executions that take the place of a search of states.

use super::executions::search_executions;
use crate::execution::Body;
use crate::options::{Loads, Options, Search};
use crate::report::{Coverage, Report, Statistics};

/// The bounded search under weak memory.
pub const ON_LOOM: Search = Search::Loom { preemptions: Some(1), loads: Loads::Stale };

/// For a search that cannot run.
pub fn by_executions(options: &Options, obstacle: &str, body: Body<'_>) -> (Report, Statistics) {
    let remark = format!(", by executions, as {obstacle}");
    if options.search.is_rc11() {
        let max_executions = options.max_executions.min(options.max_fallback_executions);
        let limited = Options { max_executions, ..options.clone() };
        let all = instead(&limited, Search::Rc11, &remark, body);
        let is_too_large = matches!(all.0.result, Ok(Coverage::CutShort(_)));
        return if is_too_large { instead(options, ON_LOOM, &remark, body) } else { all };
    }
    let executions = options.max_fallback_executions;
    let search = Search::ExhaustiveOrBounded { executions, preemptions: 2 };
    if !options.search.freezes() {
        return instead(options, search, &remark, body);
    }
    let (frozen, statistics) = instead(options, Search::Progress { preemptions: 1 }, &remark, body);
    if !matches!(frozen.result, Ok(Coverage::Bounded(_))) {
        return (frozen, statistics);
    }
    let remark = format!("{remark}, with freezes within 1 preemption");
    let (report, statistics) = instead(options, search, &remark, body);
    (Report { executions: frozen.executions + report.executions, ..report }, statistics)
}

/// For a search that has too many states.
pub fn within_bound(options: &Options, preemptions: u8, body: Body<'_>) -> (Report, Statistics) {
    let search = match options.search {
        Search::StatesWithFreezes => Search::Progress { preemptions },
        _ => Search::Bounded { preemptions },
    };
    let remark = format!(", as it has over {} states", options.max_states);
    let (report, statistics) = instead(options, search, &remark, body);
    (report, Statistics { was_too_large: true, ..statistics })
}

fn instead(
    options: &Options,
    search: Search,
    remark: &str,
    body: Body<'_>,
) -> (Report, Statistics) {
    let (Report { executions, result }, statistics) =
        search_executions(&Options { search, ..options.clone() }, body);
    (Report { executions, result: result.map(|coverage| coverage.with(remark)) }, statistics)
}
