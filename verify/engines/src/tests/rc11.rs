//! The model of RC11 gives exactly the outcomes that RC11 allows.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use serde::Deserialize;

use super::litmus::{Litmus, Outcomes};
use super::*;
use crate::sys::{AtomicBool, AtomicUsize};
use crate::{explore_with_statistics, race};

/// A litmus test and all its outcomes.
#[derive(Deserialize)]
struct Run {
    name: String,
    #[serde(flatten)]
    litmus: Litmus,
    outcomes: Outcomes,
}

/// One for each line of the file that `JOBTREE_MEMORY_RUNS` names, or else of the classic shapes.
fn runs() -> Vec<Run> {
    let text = match std::env::var_os("JOBTREE_MEMORY_RUNS") {
        Some(path) => std::fs::read_to_string(path).expect("JOBTREE_MEMORY_RUNS names a file"),
        None => include_str!("memory_runs.jsonl").to_owned(),
    };
    let runs: Vec<Run> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!runs.is_empty());
    runs
}

#[test]
fn memory_runs() {
    let runs = runs();
    for Run { name, litmus, outcomes } in &runs {
        assert_eq!(&litmus.outcomes(Search::Rc11), outcomes, "{name}");
        assert_eq!(&litmus.outcomes(RC11_STATES), outcomes, "{name}, by states");
        assert_eq!(&axioms::outcomes(litmus), outcomes, "{name}, by the axioms");
    }
    println!("{} programs have exactly their outcomes", runs.len());
}

#[test]
fn loom_misses_outcomes_of_rc11() {
    let (runs, mut exact, mut forbidden) = (runs(), [0; 3], 0);
    for Run { litmus, outcomes, .. } in &runs {
        let [stale, latest] = [STALE, LATEST].map(|search| litmus.outcomes(search));
        let both = &stale | &latest;
        forbidden += usize::from(!both.is_subset(outcomes));
        for (count, seen) in exact.iter_mut().zip([stale, latest, both]) {
            *count += usize::from(seen == *outcomes);
        }
    }
    let ([stale, latest, both], all) = (exact, runs.len());
    println!("exact, of {all}: {stale} with stale loads, {latest} with latest, {both} together");
    println!("{forbidden} with an outcome that RC11 forbids");
    assert!(both < all);
}

/// Set `JOBTREE_PROGRAMS` for a longer run.
#[test]
fn random_programs_have_the_outcomes_that_the_axioms_allow() {
    let count = std::env::var("JOBTREE_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..count {
        let litmus = Litmus::random(seed);
        let allowed = axioms::outcomes(&litmus);
        for search in [Search::Rc11, RC11_STATES] {
            assert_eq!(litmus.outcomes(search), allowed, "{search:?}, {seed}: {litmus:?}");
        }
    }
}

/// Three threads make an update that may decline, and then read data that the first has published.
#[test]
fn an_update_in_one_step_has_the_outcomes_of_its_loop() {
    let change = |seen: usize| (seen != 1).then_some(seen + 1);
    let outcomes = |(set, fetch), as_loop: bool| {
        let update = |word: &AtomicUsize| {
            if !as_loop {
                return word.fetch_update(set, fetch, change);
            }
            let mut seen = word.load(fetch);
            while let Some(next) = change(seen) {
                let Err(current) = word.compare_exchange(seen, next, set, fetch) else {
                    return Ok(seen);
                };
                seen = current;
            }
            Err(seen)
        };
        let found = std::sync::Mutex::new(std::collections::BTreeSet::new());
        passes(Search::Rc11, || {
            let [word, data] = [0, 0].map(AtomicUsize::new);
            let results = race(3, |thread| {
                if thread == 0 {
                    data.store(1, Relaxed);
                    word.store(2, Release);
                }
                (update(&word), data.load(Relaxed))
            });
            found.lock().unwrap().insert(results);
        });
        found.into_inner().unwrap()
    };
    let alike = [(Relaxed, Relaxed), (Acquire, Relaxed), (Acquire, Acquire)];
    let in_one_step = alike.map(|orders| outcomes(orders, false));
    assert!(in_one_step == alike.map(|orders| outcomes(orders, true)));
    assert!(in_one_step[2].len() < in_one_step[0].len(), "acquiring rules out stale data");
    // Here the loop's first load acquires, and the one step does not.
    assert!(outcomes((Release, Acquire), false).is_superset(&outcomes((Release, Acquire), true)));
}

#[test]
fn a_stale_read_is_traced_and_replayed() {
    let failure = fails(Search::Rc11, "no data", || {
        let (data, flag) = (AtomicBool::new(false), AtomicBool::new(false));
        race(2, |thread| match thread {
            0 => [&data, &flag].into_iter().for_each(|it| it.store(true, Relaxed)),
            _ => assert!(!flag.load(Acquire) || data.load(Relaxed), "no data"),
        });
    });
    assert!(failure.trace.to_string().contains("(a stale value)"), "{failure}");
    assert!(failure.schedule.to_string().ends_with("c1_1"), "{}", failure.schedule);
    for text in ["b2_1", "b3c2_9"] {
        let body = as_body(|| _ = race(2, |_| AtomicBool::new(false).load(Relaxed)));
        let result = replay(&Search::Rc11.into(), &text.parse().unwrap(), body).result;
        assert!(matches!(result, Ok(Coverage::CutShort(_))), "{text}");
    }
}

#[test]
fn a_search_says_whether_it_read_a_stale_value() {
    let reads_stale = |search: Search, updates: bool| {
        let body = as_body(|| {
            let word = AtomicUsize::new(0);
            race(2, |thread| match thread == 0 || updates {
                true => word.fetch_add(1, Relaxed),
                false => word.load(Relaxed),
            });
        });
        explore_with_statistics(&search.into(), body).1.read_stale_value
    };
    assert!(reads_stale(Search::Rc11, false) && reads_stale(STALE, false));
    assert!(!reads_stale(Search::Rc11, true) && !reads_stale(Search::Exhaustive, false));
}

#[test]
fn a_reference_count_can_be_read_stale() {
    let is_unique_once_told = |order| {
        let (count, dropped) = (crate::sys::AtomicU64::new(2), AtomicBool::new(false));
        race(2, |thread| {
            if thread == 0 {
                crate::sys::count_down(&count, 1, Release);
                dropped.store(true, order);
            } else if dropped.load(Acquire) {
                assert!(count.load(Acquire) == 1, "still shared");
            }
        });
    };
    passes(Search::Rc11, || is_unique_once_told(Release));
    fails(Search::Rc11, "still shared", || is_unique_once_told(Relaxed));
}

#[test]
fn a_loop_that_only_stale_values_keep_going_is_no_livelock() {
    let options = Options { max_steps: 50, ..Search::Rc11.into() };
    is_cut_short(&options, "a loop still reads stale values after 50 steps", wait_for_stale_data);
}

fn wait_for_stale_data() {
    let (data, flag) = (AtomicBool::new(false), AtomicBool::new(false));
    race(2, |thread| match thread {
        0 => [&data, &flag].into_iter().for_each(|it| it.store(true, Relaxed)),
        _ => while flag.load(Relaxed) && !data.load(Relaxed) {},
    });
}
