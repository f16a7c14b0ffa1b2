//! Says why a program has each of its outcomes: the schedule, the route of each exception, and what a
//! hang waits for.

pub mod budget;
pub mod hang;
pub mod kotlin;
pub mod page;
pub mod report;
pub mod story;
mod text;
mod variable;

use anyhow::{Context, bail};
use jobtree_eval::Program;
use jobtree_kotlin::Source;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Expected, Explorer, Outcome, Verdict};

use budget::Budget;
use story::Story;
pub use text::Text;

/// Explains an outcome of the runtime by a schedule of the spec that has that same outcome.
///
/// # Errors
/// If there is no such schedule, or the search for one is cut short.
pub fn explain(
    source: &Source,
    program: &Program,
    outcome: &Outcome,
    real_clock: bool,
) -> anyhow::Result<Story> {
    let expected = Expected::outcome(outcome);
    // A schedule in which computation takes no time is easier to follow, so even a real run tries that first.
    for any_timing in [false, true].into_iter().take(1 + usize::from(real_clock)) {
        let explorer = Explorer::new(program, Freedom { any_order: false, any_timing });
        // Real threads can also come between the steps in which the runtime completes a job.
        let explorer = if any_timing { explorer.without_one_step_completion() } else { explorer };
        let mut explorer = Budget::DEFAULT.watch(explorer);
        match explorer.judge(&expected)?.verdict {
            Verdict::Possible(schedule) => {
                let story =
                    Story::tell(&mut explorer, source, &schedule).ok().and_then(|told| told.1);
                return story.context("it is too long to explain within the limits");
            }
            Verdict::Unknown(limit) => {
                bail!("{limit}; try it with fewer coroutines and shorter loops")
            }
            Verdict::Impossible(_) => {}
        }
    }
    bail!("the spec does not allow this outcome, which is a bug in jobtree")
}
