//! Exactly where a search stops, and what it then keeps.

use std::cell::RefCell;

use jobtree_eval::Program;
use jobtree_kotlin::read;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Expected, Exploration, Explorer, Limit, Limits, Verdict};

use super::blocking;

/// It has 90 outcomes.
fn three_printers() -> Program {
    let body = "repeat(3) { k -> launch(Dispatchers.Default) { repeat(2) { println(k) } } }";
    read(&blocking(body)).unwrap()
}

fn explore(program: &Program, limits: Limits) -> Exploration {
    Explorer::new(program, Freedom::default()).within(limits).explore().unwrap()
}

#[test]
fn a_limit_of_states_is_the_most_that_a_complete_search_stores() {
    let program = three_printers();
    let all = explore(&program, Limits::default());
    let within = |states| explore(&program, Limits { states, ..Limits::default() });
    assert_eq!((all.cut, all.outcomes.len()), (None, 90));
    assert_eq!((within(all.states).cut, within(all.states - 1).cut), (None, Some(Limit::States)));
    assert_eq!(within(10).states, 11);
}

#[test]
fn a_limit_of_outcomes_lists_that_many() {
    let some = explore(&three_printers(), Limits { outcomes: 7, ..Limits::default() });
    assert_eq!((some.cut, some.outcomes.len()), (Some(Limit::Outcomes), 7));
}

#[test]
fn a_watchdog_is_asked_now_and_then_and_is_obeyed() {
    let body = "var n = 0; repeat(9) { k -> launch(Dispatchers.Default) { n = n * 31 + k } }";
    let (program, asked) = (read(&blocking(body)).unwrap(), RefCell::new(Vec::new()));
    let watched = |patience: usize| {
        asked.borrow_mut().clear();
        let asked = &asked;
        let watchdog = Box::new(move |states| {
            asked.borrow_mut().push(states);
            (asked.borrow().len() == patience).then_some(Limit::Time)
        });
        let limits = Limits { steps: 21_000, ..Limits::default() };
        Explorer::new(&program, Freedom::default()).within(limits).watched(watchdog)
    };
    let stopped = watched(3).explore().unwrap();
    assert_eq!((stopped.cut, asked.borrow().last()), (Some(Limit::Time), Some(&stopped.states)));
    let verdict = watched(usize::MAX).judge(&Expected::output(["never"])).unwrap().verdict;
    assert_eq!(verdict, Verdict::Unknown(Limit::Steps));
    // It is asked after 16 steps, and the walk that passes that mark may add a few.
    assert!(
        (21_000 / 32..=21_000 / 16).contains(&asked.borrow().len()),
        "{}",
        asked.borrow().len()
    );
}

#[test]
fn a_limit_of_steps_counts_computation_too() {
    let fewest = |rounds| {
        let program = read(&blocking(&format!("repeat({rounds}) {{ }}"))).unwrap();
        let is_cut =
            |&steps: &u64| explore(&program, Limits { steps, ..Limits::default() }).cut.is_some();
        Vec::from_iter(0..1_000).partition_point(is_cut)
    };
    assert_eq!([0, 100].map(fewest), [16, 110]);
}

#[test]
fn after_a_cut_the_listing_has_a_bound_of_its_own() {
    let body = "repeat(4) { k -> launch(Dispatchers.Default) { repeat(5) { println(k) } } }";
    let limits = Limits { states: 3_000, outcomes: 1_000_000, ..Limits::default() };
    let found = explore(&read(&blocking(body)).unwrap(), limits);
    assert_eq!(found.cut, Some(Limit::States));
    assert!((10_000..limits.outcomes).contains(&found.outcomes.len()), "{}", found.outcomes.len());
}

#[test]
fn a_thread_that_computes_for_ever_keeps_no_other_out() {
    let body = "GlobalScope.launch { var n = 0L; while (true) n++ }; println(1)";
    let program = read(&blocking(body)).unwrap();
    let limits = Limits { steps: 500_000, ..Limits::default() };
    let mut explorer = Explorer::new(&program, Freedom::default()).within(limits);
    let verdict = explorer.judge(&Expected::output(["1"])).unwrap().verdict;
    assert!(matches!(verdict, Verdict::Possible(_)), "{verdict:?}");
}
