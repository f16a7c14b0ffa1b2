//! The kit judges by a scenario's lowered program, and users read its printed Kotlin. The two must agree.

use std::collections::BTreeSet;

use jobtree_eval::Program;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits};
use jobtree_spec::job::Semantics;
use jobtree_spec::protocol::{Hello, Level};
use jobtree_spec::scenario::{Feature, Profile, Scenario, Strictness};

use super::litmus_programs;
use crate::generate;
use crate::program::explorer;
use crate::suite::build::*;

const SEED: u64 = 0;

fn generated(level: Level, count: u64) -> impl Iterator<Item = Scenario> {
    let hello = Hello::new("every feature", level, Feature::ALL.iter().copied());
    // After these come a third as many with locks and channels.
    let numbers = (0..count).map(|it| (false, it)).chain((0..count / 3).map(|it| (true, it)));
    numbers.map(move |(queues, number)| generate::program(&hello, queues, SEED, number))
}

fn compare(lowered: &Program, kotlin: &str, strictness: Strictness) -> bool {
    compare_by(lowered, kotlin, |program| explorer(program, strictness))
}

/// Compares all the outcomes of the two programs, and the laws that some schedule applies.
/// Returns false if a search reached its limits, so that nothing was compared.
fn compare_by(lowered: &Program, kotlin: &str, explorer: impl Fn(&Program) -> Explorer) -> bool {
    let behaviour = |program| {
        let mut explorer = explorer(program);
        let found = explorer.explore().unwrap_or_else(|fault| panic!("{fault}\n{kotlin}"));
        let applied = explorer.fired().filter(|&(_, count)| count > 0).map(|(law, _)| law);
        found.cut.is_none().then(|| (found.outcomes, BTreeSet::from_iter(applied)))
    };
    let read = jobtree_kotlin::read(kotlin).unwrap_or_else(|fault| panic!("{fault}\n{kotlin}"));
    let Some(expected) = behaviour(&read) else { return false };
    assert_eq!(behaviour(lowered), Some(expected), "{kotlin}");
    true
}

/// At most one scenario in ten may be too large to compare.
fn assert_mostly(compared: impl Iterator<Item = bool>) {
    let (done, skipped): (Vec<_>, Vec<_>) = compared.partition(|&it| it);
    assert!(done.len() > 9 * skipped.len(), "{} compared, {} not", done.len(), skipped.len());
}

fn agrees(scenario: &Scenario, strictness: Strictness) -> bool {
    compare(&scenario.to_program(strictness), &scenario.to_kotlin_for(strictness), strictness)
}

#[test]
fn each_litmus_program_lowers_to_what_its_kotlin_does() {
    for (litmus, scenario) in litmus_programs() {
        let portable = (litmus.level == Level::Portable).then_some(Strictness::Portable);
        for strictness in
            [Strictness::Exact, Strictness::WithoutMessages].into_iter().chain(portable)
        {
            assert!(agrees(scenario, strictness), "{} is too large", litmus.name);
        }
    }
}

/// Neither the litmus programs nor the generated ones reach these two choices of `portable.kt`.
#[test]
fn the_rare_portable_choices_lower_to_what_their_kotlin_does() {
    let two_failed_inputs = scenario([supervisor([
        at(1, spawn([throw()])),
        at(2, spawn([throw()])),
        delay(10),
        caught(await_all(&[1, 2])),
    ])]);
    let cancelled_and_then_timed_out =
        scenario([at(1, launch([caught(or_null(100, [linger(100)]))])), delay(50), cancel(1)]);
    assert!(agrees(&two_failed_inputs, Strictness::Portable));
    assert!(agrees(&cancelled_and_then_timed_out, Strictness::Portable));
}

#[test]
fn generated_programs_lower_to_what_their_kotlin_does() {
    for strictness in [Strictness::Exact, Strictness::WithoutMessages] {
        assert_mostly(generated(Level::Kotlin, 300).map(|it| agrees(&it, strictness)));
    }
}

/// The checks of the runtime also use Rust's semantics, timers that go off at any step, and Default.
#[test]
fn programs_lower_to_what_their_kotlin_does_in_each_setting_of_the_checks() {
    let mut profile = Profile::default();
    (profile.size, profile.threads) = (7, true);
    for semantics in [Semantics::Kotlin, Semantics::Rust] {
        assert_mostly((0..100).map(|seed| {
            let scenario = Scenario::random(&mut fastrand::Rng::with_seed(seed), profile);
            let (lowered, entry) = match seed % 2 {
                0 => (scenario.to_program(Strictness::Exact), "runBlocking<Unit>"),
                _ => (scenario.to_program_on_default(), "runBlocking<Unit>(Dispatchers.Default)"),
            };
            let kotlin = scenario.to_kotlin().replace("runBlocking<Unit>", entry);
            let freedom = Freedom { any_order: false, any_timing: seed % 3 == 0 };
            let limits = Limits { states: 10_000, ..Limits::default() };
            compare_by(&lowered, &kotlin, |it| {
                Explorer::new(it, freedom).under(semantics).within(limits)
            })
        }));
    }
}

#[test]
fn generated_portable_programs_lower_to_what_their_kotlin_does() {
    assert_mostly(generated(Level::Portable, 100).map(|it| agrees(&it, Strictness::Portable)));
}

#[test]
fn a_program_without_pauses_is_its_kotlin_with_an_empty_pause() {
    assert_mostly(generated(Level::Portable, 100).map(|scenario| {
        let kotlin = scenario.to_kotlin_for(Strictness::Portable);
        let kotlin = kotlin.replace("withContext(NonCancellable) { yield() }", "Unit");
        compare(&scenario.to_portable_program_without_pauses(), &kotlin, Strictness::Portable)
    }));
}
