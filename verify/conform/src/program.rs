//! Asks the spec about a program.

use std::collections::BTreeSet;

use jobtree_eval::Program;
use jobtree_spec::Law;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{self, Expected, Explorer, Limits, Outcome, Sample};
use jobtree_spec::scenario::{Action, Scenario, Start, Statement, Strictness};

/// If a search reaches these limits, the answer is left undecided.
const LIMITS: Limits = Limits { states: 30_000, steps: 3_000_000, outcomes: 2_000 };

const CANNOT_FAULT: &str = "a scenario's program stays within the evaluator's limits";

/// The spec's view of an answer, with the laws that the scenario applies.
pub enum Judgement {
    Allowed(BTreeSet<Law>),
    /// Where only one output is allowed, the laws are those up to the first line that differs.
    Forbidden(BTreeSet<Law>),
    /// The search reached its limit.
    Undecided,
}

pub fn explorer(program: &Program, strictness: Strictness) -> Explorer<'_> {
    let freedom = Freedom { any_order: strictness == Strictness::Portable, any_timing: false };
    Explorer::new(program, freedom).without_one_step_completion().within(LIMITS)
}

fn sample(program: &Program) -> Sample {
    explorer(program, Strictness::Exact).sample().expect(CANNOT_FAULT)
}

/// The laws that Kotlin's own run of the scenario applies.
pub fn laws(scenario: &Scenario) -> BTreeSet<Law> {
    sample(&scenario.to_program(Strictness::Exact)).applied.into_keys().collect()
}

/// The laws that apply in some order of tasks, if a cancelled body may also begin.
pub fn laws_of_any_run(scenario: &Scenario) -> BTreeSet<Law> {
    fn make_atomic(block: &mut [Statement]) {
        for Statement { action, .. } in block {
            if let Action::Launch(coroutine) | Action::Async(coroutine) = action
                && coroutine.start == Start::Default
            {
                coroutine.start = Start::Atomic;
            }
            action.blocks_mut().into_iter().for_each(|inner| make_atomic(inner));
        }
    }
    let mut body = scenario.body().to_vec();
    make_atomic(&mut body);
    let program = Scenario::new(body).expect("it has the same names").to_program(Strictness::Exact);
    let mut explorer = explorer(&program, Strictness::Portable);
    explorer.explore().expect(CANNOT_FAULT);
    explorer.fired().filter(|&(_, count)| count > 0).map(|(law, _)| law).collect()
}

/// Whether `strictness` allows the scenario the outcome that was `seen`.
pub fn judge(scenario: &Scenario, strictness: Strictness, seen: &Outcome) -> Judgement {
    let search = |program: &Program| {
        explorer(program, strictness).judge(&Expected::outcome(seen)).expect(CANNOT_FAULT).verdict
    };
    let (verdict, laws) = if strictness == Strictness::Portable {
        // Most answers need no pause, and without the pauses the search is small.
        let verdict = match search(&scenario.to_portable_program_without_pauses()) {
            possible @ explore::Verdict::Possible(_) => possible,
            _ => search(&scenario.to_program(strictness)),
        };
        (verdict, laws(scenario))
    } else {
        let program = scenario.to_program(strictness);
        let Sample { outcome, applied, had_choice } = sample(&program);
        if outcome == *seen {
            return Judgement::Allowed(applied.into_keys().collect());
        }
        if !had_choice {
            let agreed = common_lines(&outcome, seen);
            let earlier = applied.into_iter().filter(|&(_, printed)| printed <= agreed);
            return Judgement::Forbidden(earlier.map(|(law, _)| law).collect());
        }
        (search(&program), applied.into_keys().collect())
    };
    match verdict {
        explore::Verdict::Possible(_) => Judgement::Allowed(laws),
        explore::Verdict::Impossible(_) => Judgement::Forbidden(laws),
        explore::Verdict::Unknown(_) => Judgement::Undecided,
    }
}

/// The outcomes that are allowed, and whether those are all.
pub fn allowed(scenario: &Scenario, strictness: Strictness) -> (Vec<Outcome>, bool) {
    let program = scenario.to_program(strictness);
    let found = explorer(&program, strictness).explore().expect(CANNOT_FAULT);
    (found.outcomes, found.cut.is_none())
}

/// Of the allowed outcomes, one that agrees with `seen` for longest, and among those shares the most lines.
pub fn nearest(scenario: &Scenario, strictness: Strictness, seen: &Outcome) -> Outcome {
    let shared = |it: &Outcome| it.stdout.iter().filter(|line| seen.stdout.contains(line)).count();
    let likeness = |it: &Outcome| (common_lines(it, seen), shared(it), it.exit == seen.exit);
    let nearest = allowed(scenario, strictness).0.into_iter().max_by_key(likeness);
    nearest.unwrap_or_else(|| sample(&scenario.to_program(Strictness::Exact)).outcome)
}

fn common_lines(a: &Outcome, b: &Outcome) -> usize {
    a.stdout.iter().zip(&b.stdout).take_while(|(a, b)| a == b).count()
}
