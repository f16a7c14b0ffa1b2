//! Asks the spec about a program.

use jobtree_eval::Program;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{self, Expected, Explorer, Limits, Outcome, Sample};
use jobtree_spec::scenario::{Action, Reading, Scenario, Start, Statement};

use super::blame::Laws;

/// Past these an answer is left undecided.
const LIMITS: Limits = Limits { states: 30_000, steps: 3_000_000, outcomes: 2_000 };

/// The body of `pause` in the portable reading.
const PAUSE: &str = "withContext(NonCancellable) { yield() }";

const IN_SUBSET: &str = "a scenario's Kotlin stays within the subset and its limits";

/// The spec's view of an answer, with the laws that the scenario applies.
pub enum Judgement {
    Allowed(Laws),
    /// Where only one output is allowed, the laws are those up to the first line that differs.
    Forbidden(Laws),
    /// The search reached its limit.
    Undecided,
}

fn compile(scenario: &Scenario, reading: Reading) -> Program {
    jobtree_kotlin::read(&scenario.to_kotlin_for(reading)).expect(IN_SUBSET)
}

fn explorer(program: &Program, reading: Reading) -> Explorer<'_> {
    let freedom = Freedom { any_order: reading == Reading::Portable, any_timing: false };
    Explorer::new(program, freedom).within(LIMITS)
}

fn sample(program: &Program) -> Sample {
    explorer(program, Reading::Exact).sample().expect(IN_SUBSET)
}

/// The laws that Kotlin's own run of it applies.
pub fn laws(scenario: &Scenario) -> Laws {
    sample(&compile(scenario, Reading::Exact)).applied.into_keys().collect()
}

/// The laws that apply in some order of tasks, if a cancelled body may also begin.
pub fn laws_of_any_run(scenario: &Scenario) -> Laws {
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
    let program = compile(&Scenario::new(body).expect("it has the same names"), Reading::Exact);
    let mut explorer = explorer(&program, Reading::Portable);
    explorer.explore().expect(IN_SUBSET);
    explorer.fired().filter(|&(_, count)| count > 0).map(|(law, _)| law).collect()
}

pub fn judge(scenario: &Scenario, reading: Reading, seen: &Outcome) -> Judgement {
    let search = |program: &Program| {
        explorer(program, reading).judge(&Expected::outcome(seen)).expect(IN_SUBSET).verdict
    };
    let (verdict, laws) = if reading == Reading::Portable {
        // Most answers need none of the reading's pauses, and without them the search is small.
        let hurried = scenario.to_kotlin_for(reading).replace(PAUSE, "Unit");
        let verdict = match search(&jobtree_kotlin::read(&hurried).expect(IN_SUBSET)) {
            possible @ explore::Verdict::Possible(_) => possible,
            _ => search(&compile(scenario, reading)),
        };
        (verdict, laws(scenario))
    } else {
        let program = compile(scenario, reading);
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
pub fn allowed(scenario: &Scenario, reading: Reading) -> (Vec<Outcome>, bool) {
    let program = compile(scenario, reading);
    let found = explorer(&program, reading).explore().expect(IN_SUBSET);
    (found.outcomes, found.cut.is_none())
}

/// Of the allowed outcomes, one that agrees with `seen` for longest, and then shares the most.
pub fn nearest(scenario: &Scenario, reading: Reading, seen: &Outcome) -> Outcome {
    let shared = |it: &Outcome| it.stdout.iter().filter(|line| seen.stdout.contains(line)).count();
    let likeness = |it: &Outcome| (common_lines(it, seen), shared(it), it.exit == seen.exit);
    let nearest = allowed(scenario, reading).0.into_iter().max_by_key(likeness);
    nearest.unwrap_or_else(|| sample(&compile(scenario, Reading::Exact)).outcome)
}

fn common_lines(a: &Outcome, b: &Outcome) -> usize {
    a.stdout.iter().zip(&b.stdout).take_while(|(a, b)| a == b).count()
}
