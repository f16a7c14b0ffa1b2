//! The reduced searches observe exactly what a plain depth-first search does.

use std::collections::BTreeSet;

use super::program::{Observed, Op, Program, THEMES, Theme};
use super::*;
use crate::Report;
use crate::execution::{Body, with};
use crate::explore::on_shuttle;
use crate::schedule::Choice;
use crate::search::exhaustive::Exhaustive;
use crate::search::strategy::{Position, Strategy};
use crate::step::{Dependence, Rule, Step};

/// So many programs of each theme. Set `JOBTREE_PROGRAMS` for a longer run.
pub fn programs(steps: usize, count: u64) -> impl Iterator<Item = Program> {
    let count = std::env::var("JOBTREE_PROGRAMS").map_or(count, |count| count.parse().unwrap());
    let random = move |seed| THEMES.map(|theme| Program::random(theme, steps, seed));
    rare_programs().into_iter().chain((0..count).flat_map(random))
}

/// Shapes that chance seldom makes.
fn rare_programs() -> [Program; 2] {
    use Op::{Defer, Load, Pinned, Release, Revive, Store};
    let revival = vec![vec![Release, Revive], vec![Release]];
    // The loads show that the deferral fell inside both pins, so either thread can reclaim.
    let pins = [vec![Load(0), Defer(0), Store(1, 1)], vec![Store(0, 1), Load(1)]];
    [revival, pins.map(|ops| vec![Pinned(ops)]).into()].map(Program)
}

/// Tries every choice at every step, within the bounds.
#[derive(Default)]
pub struct Plain {
    bound: Option<u8>,
    freezes: bool,
    /// The choices left at each step; the last is the current one.
    stack: Vec<Vec<Choice>>,
    preemptions: u8,
    has_frozen: bool,
}

impl Strategy for Plain {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        let &Position { steps, enabled, running, thawed } = position;
        let preempts = |thread| running.is_some_and(|running| running != thread);
        if thawed {
            return Ok(position.without_preemption());
        }
        if steps.len() == self.stack.len() {
            let may_preempt = self.bound.is_none_or(|bound| self.preemptions < bound);
            let plain = enabled.iter().filter(|&thread| may_preempt || !preempts(thread));
            let may_freeze = self.freezes && !self.has_frozen;
            let frozen = enabled.iter().filter(|&thread| may_freeze && preempts(thread));
            let frozen = frozen.map(|thread| Choice { freeze: true, ..Choice::of(thread) });
            self.stack.push(plain.map(Choice::of).chain(frozen).collect());
        }
        let choice = *self.stack[steps.len()].last().unwrap();
        self.has_frozen |= choice.freeze;
        self.preemptions += u8::from(!choice.freeze && preempts(choice.thread));
        Ok(choice)
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        (self.preemptions, self.has_frozen) = (0, false);
        // Each step that could pick an older write gains that choice, just after its current one.
        for (left, step) in self.stack.iter_mut().zip(steps) {
            let older = Choice { age: step.age + 1, ..Choice::of(step.thread) };
            if older.age < step.ages && !left.contains(&older) {
                left.insert(left.len() - 1, older);
            }
        }
        while self.stack.pop_if(|left| left.len() == 1).is_some() {}
        self.stack.last_mut().and_then(Vec::pop).is_some()
    }
}

/// Each observation, with any frozen thread and how many steps it had taken. `None` after a failure.
type Observations = Option<BTreeSet<(Observed, Option<(usize, usize)>)>>;

fn with_strategy(strategy: impl Strategy) -> impl FnOnce(Body<'_>) -> Report {
    |body| on_shuttle(&Search::Exhaustive.into(), strategy, body).0
}

fn observe(
    program: &Program,
    search: impl FnOnce(Body<'_>) -> Report,
    frozen: bool,
) -> (Observations, u64) {
    let mut seen = BTreeSet::new();
    let report = search(&mut || {
        let observed = program.run();
        if frozen {
            seen.extend(freezes().into_iter().map(|freeze| (observed.clone(), Some(freeze))));
        }
        seen.insert((observed, None));
        Ok(())
    });
    let passed =
        report.result.map(|it| assert!(!matches!(it, Coverage::CutShort(_)), "{it}")).is_ok();
    (passed.then_some(seen), report.executions)
}

/// Each thread and number of its steps at which this execution counts as freezing it. With no real
/// freeze, the last racer is as good as frozen at each step after the others have ended.
fn freezes() -> Vec<(usize, usize)> {
    with(|execution| {
        let racing = &execution.steps[..execution.steps.len() - 1];
        let taken = |frozen, end| racing[..end].iter().filter(|step| step.thread == frozen).count();
        if let Some(end) = execution.froze_at {
            let frozen = racing[end - 1].thread;
            return vec![(frozen, taken(frozen, end))];
        }
        let alone = racing.chunk_by(|a, b| a.thread == b.thread).next_back().unwrap();
        let (frozen, ends) = (alone[0].thread, racing.len() - alone.len()..racing.len());
        ends.map(|end| (frozen, taken(frozen, end))).filter(|&(_, steps)| steps > 0).collect()
    })
}

fn assert_as_plain(search: Search, steps: usize, plain: impl Fn() -> Plain) {
    let (mut compared, mut all, mut reduced) = (0, 0, 0);
    for program in programs(steps, 100) {
        let (expected, executions) = observe(&program, with_strategy(plain()), plain().freezes);
        let (seen, fewer) =
            observe(&program, |body| explore(&search.into(), body), plain().freezes);
        if let (Some(expected), Some(seen)) = (&expected, &seen) {
            let odd = expected.symmetric_difference(seen).next();
            assert_eq!(
                odd,
                None,
                "{search:?} saw {} of {}: {program:?}",
                seen.len(),
                expected.len()
            );
            compared += usize::from(expected.len() > 1);
        }
        assert_eq!(expected.is_some(), seen.is_some(), "{search:?}: {program:?}");
        (all, reduced) = (all + executions, reduced + fewer);
    }
    println!("{search:?}: {compared} programs with a race, {reduced} executions for {all}");
    assert!(compared >= 300);
}

#[test]
fn the_exhaustive_search_misses_nothing() {
    assert_as_plain(Search::Exhaustive, 10, Plain::default);
}

#[test]
fn the_bounded_search_keeps_its_bound_exactly() {
    for preemptions in 0..=3 {
        let plain = || Plain { bound: Some(preemptions), ..Plain::default() };
        assert_as_plain(Search::Bounded { preemptions }, 14, plain);
    }
}

#[test]
fn the_progress_search_freezes_everywhere() {
    for preemptions in 0..=1 {
        let plain = || Plain { bound: Some(preemptions), freezes: true, ..Plain::default() };
        assert_as_plain(Search::Progress { preemptions }, 12, plain);
    }
}

/// This shows that the comparisons above can fail, and that no rule could be dropped.
#[test]
fn each_rule_of_dependence_is_needed() {
    use Rule::*;
    for rule in [WriteWrite, ReadWrite, CountWrite, CountRead, CallReturn, BecomesLast, Revival] {
        let lax = Dependence { ignored: Some(rule), ..Dependence::new() };
        let misses = |program: Program| {
            observe(&program, with_strategy(Exhaustive::new(lax)), false).0
                != observe(&program, with_strategy(Exhaustive::new(Dependence::new())), false).0
        };
        assert!(programs(10, 100).any(misses), "{rule:?}");
    }
}

#[test]
fn loom_with_sequential_orderings_sees_what_the_exhaustive_search_does() {
    let results = |program: &Program, search: Search| {
        let mut seen = BTreeSet::new();
        let report = explore(&search.into(), || {
            let Observed { results, memory, .. } = program.run();
            seen.insert((results, memory));
            Ok(())
        });
        assert_eq!(report.result, Ok(search.coverage()));
        seen
    };
    for seed in 0..200 {
        let program = Program::random(Theme::Atomics, 8, seed);
        let expected = results(&program, Search::Exhaustive);
        assert_eq!(results(&program, LATEST), expected, "{program:?}");
        assert!(results(&program, STALE).is_subset(&expected), "{program:?}");
    }
}
