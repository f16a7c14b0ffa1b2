//! Turns a scenario into a case, each of whose histories is judged against the spec.

use std::cell::RefCell;
use std::ptr;
use std::sync::{Arc, OnceLock, Weak};

use jobtree_engines::{History, Options, Search, Violation};
use jobtree_spec::job::check::Scenario;
use jobtree_spec::job::{Attach, Tree};
use jobtree_spec::machine::judge;
use rustc_hash::FxHashSet;

use super::execution::{Handles, Line, record_execution};
use super::memory;
use jobtree_harness::{Case, applied};

pub const WITH_LISTS: &str = "; lists are allocated beforehand";

/// The histories that have passed for one scenario. Most executions repeat one.
#[derive(Default)]
struct Accepted {
    scenario: Weak<Scenario>,
    histories: FxHashSet<History<Line>>,
}

thread_local! {
    static ACCEPTED: RefCell<Accepted> = RefCell::default();
}

impl Accepted {
    /// The histories accepted for `scenario`. Another scenario's are forgotten, as a verdict
    /// depends on both.
    fn of(&mut self, scenario: &Arc<Scenario>) -> &mut FxHashSet<History<Line>> {
        if !ptr::eq(self.scenario.as_ptr(), Arc::as_ptr(scenario)) {
            *self = Accepted { scenario: Arc::downgrade(scenario), ..Accepted::default() };
        }
        &mut self.histories
    }
}

/// Runs one execution of `scenario`, and judges it.
pub fn execute(scenario: &Arc<Scenario>, handles: Handles) -> Result<(), Violation> {
    let history = record_execution(scenario, handles)?;
    if ACCEPTED.with_borrow_mut(|accepted| accepted.of(scenario).contains(&history)) {
        return Ok(());
    }
    let events: Vec<_> =
        history.entries().iter().map(|it| (it.thread, it.value.0.clone())).collect();
    let precedes = |earlier, later| history.precedes(earlier, later);
    let steps = judge(Tree::under(scenario.semantics, Attach::Strict), &events, precedes)
        .map_err(|impossible| Violation::new(impossible.law.id(), impossible.to_string()))?;
    // Thread 0's set-up and finish do not count: with them, every row would apply every law.
    let counts = |&(thread, _): &(usize, _)| thread > 0 || scenario.threads.is_empty();
    steps.into_iter().filter(counts).for_each(|(_, law)| applied(law));
    memory::check(scenario, &events, precedes, history.has_weak_memory())?;
    ACCEPTED.with_borrow_mut(|accepted| accepted.of(scenario).insert(history));
    Ok(())
}

/// The case that runs `scenario` under a search. If the handles are kept and it has no ending, it is
/// given that of [`Scenario::finished`].
pub fn case(title: &str, scenario: Scenario, handles: Handles, options: &Options) -> Case {
    let holding = match handles {
        Handles::Kept => "",
        Handles::KeptWithLists => WITH_LISTS,
        Handles::Dropped => "; every handle is dropped",
        Handles::RootKept => "; only j0's handle is kept",
        Handles::InSeries => "; only j0's handle is kept, and the threads are workers",
    };
    let search = match options.search {
        Search::Loom { loads, .. } => format!("; {loads:?} loads").to_lowercase(),
        _ if options.postpones_reclaiming => "; reclaiming postponed".to_owned(),
        _ => String::new(),
    };
    let colon = if title.is_empty() { "" } else { ": " };
    let name = format!("{title}{colon}{scenario}{holding}{search}");
    // The ending is added on first use, since a shard runs few of the cases that it lists.
    let whole = OnceLock::new();
    Case::threads(name, options.clone(), move || {
        let needs_ending = handles.are_lent() && scenario.finish.is_empty();
        let ended = || if needs_ending { scenario.clone().finished() } else { scenario.clone() };
        execute(whole.get_or_init(|| Arc::new(ended())), handles)
    })
}
