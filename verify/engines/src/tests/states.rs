//! The searches of states observe exactly what searches of executions do.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::litmus::Litmus;
use super::program::{Observed, Program};
use super::reduction::{Plain, programs};
use super::*;
use crate::execution::Body;
use crate::explore::{by_states, on_shuttle};
use crate::step::{Dependence, Rule};
use crate::sys::{self, AtomicBool, AtomicUsize, UnsafeCell, fence, pin, thread};
use crate::{Recorder, Report, explore_with_statistics, race};

/// All that a body returns under a search, or `None` if the search fails or is cut short.
fn observe<T: Clone + Ord + Send>(
    search: impl FnOnce(Body<'_>) -> Report,
    body: impl Fn() -> T + Sync,
) -> Option<BTreeSet<T>> {
    let mut seen = BTreeSet::new();
    // The clone keeps what the racers allocated from outliving their sandbox, which would leak it.
    let report = search(&mut || Ok(_ = seen.insert(body().clone())));
    (report.result == Ok(Coverage::Exhaustive)).then_some(seen)
}

fn without(rule: Option<Rule>, options: &Options) -> impl FnOnce(Body<'_>) -> Report {
    move |body| by_states(options, Dependence { ignored: rule, ..Dependence::new() }, body).0
}

/// A search under RC11 that gives each operation of a program an ordering that depends on `seed`.
fn weakened(search: Search, seed: usize) -> Options {
    let reorder = move |site: crate::Site, name, _| {
        let orders: [Ordering; 3] = match name {
            "load" | "failed cas" => [Relaxed, Acquire, SeqCst],
            "store" => [Relaxed, Release, SeqCst],
            _ => [Relaxed, AcqRel, SeqCst],
        };
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((site.line(), name, seed));
        orders[hash as usize % 3]
    };
    Options { reorder: Some(Arc::new(reorder)), ..search.into() }
}

type Observations = Option<BTreeSet<Observed>>;

fn unreduced(program: &Program, options: &Options) -> Observations {
    observe(|body| on_shuttle(options, Plain::default(), body).0, || program.run())
}

/// Compares the search of states, less one rule, with an unreduced search and with the exhaustive one.
/// Returns the first program on which they differ.
fn first_difference(memory: MemoryModel, rule: Option<Rule>) -> Option<Program> {
    let mut racy = 0;
    let [small, large] = if memory == MemoryModel::Sc { [8, 13] } else { [6, 9] };
    let small = programs(small, 20).map(|it| (it, true));
    let mut programs = small.chain(programs(large, 34).map(|it| (it, false))).enumerate();
    let found = programs.find(|(seed, (program, is_small))| {
        let [executions, states] = match memory {
            MemoryModel::Sc => [Search::Exhaustive, STATES].map(Options::new),
            MemoryModel::Rc11 => [Search::Rc11, RC11_STATES].map(|it| weakened(it, *seed)),
        };
        let expected = observe(|body| explore(&executions, body), || program.run());
        if *is_small && rule.is_none() {
            assert_eq!(unreduced(program, &executions), expected, "{program:?}");
        }
        racy += usize::from(expected.as_ref().is_some_and(|it| it.len() > 1));
        observe(without(rule, &states), || program.run()) != expected
    });
    assert!(found.is_some() || racy >= 120, "{racy}");
    found.map(|(_, (program, _))| program)
}

#[test]
fn the_search_of_states_misses_nothing() {
    let difference = first_difference(MemoryModel::Sc, None);
    assert!(difference.is_none(), "{difference:?}");
}

#[test]
fn the_search_of_states_misses_nothing_under_rc11() {
    let difference = first_difference(MemoryModel::Rc11, None);
    assert!(difference.is_none(), "{difference:?}");
}

/// Whether the search of states, less one rule, sees what the exhaustive search does.
fn agrees<T: Clone + Ord + Send>(
    search: Search,
    rule: Option<Rule>,
    body: impl Fn() -> T + Sync,
) -> bool {
    let executions = if search == RC11_STATES { Search::Rc11 } else { Search::Exhaustive };
    observe(without(rule, &search.into()), &body)
        == observe(|it| explore(&executions.into(), it), &body)
}

/// Threads that use a cell if an atomic says so. Other atomics, whose values never change, may order them.
fn share_a_cell(seed: u64) {
    let (cell, is_used) = (UnsafeCell::new(()), AtomicBool::new(false));
    let links = [(); 2].map(|()| AtomicUsize::new(0));
    race(2 + usize::from(seed.is_multiple_of(5)), |thread| {
        let mut rng = fastrand::Rng::with_seed(3 * seed + thread as u64);
        let thread = if thread < 2 { thread ^ (seed as usize % 2) } else { thread };
        if thread == 0 {
            cell.with_mut(|_| ());
        }
        for _ in 0..2 {
            let (link, order) =
                (&links[rng.usize(..4) / 3], [AcqRel, AcqRel, Relaxed][rng.usize(..3)]);
            match rng.u8(..6) {
                0 => fence(AcqRel),
                1 => drop(pin()),
                _ => _ = link.swap(0, order),
            }
        }
        match thread {
            0 => is_used.store(true, [Release, Relaxed][rng.usize(..2)]),
            1 if is_used.load([Acquire, Acquire, Relaxed][rng.usize(..3)]) => cell.with(|_| ()),
            _ => {}
        }
    });
}

/// What a thread remembers keeps states apart. These threads remember only their last read, so many
/// of their states differ only in what RC11 keeps. Set `JOBTREE_PROGRAMS` for a longer run.
fn forgetful_difference(rule: Option<Rule>) -> Option<u64> {
    let count = std::env::var("JOBTREE_PROGRAMS").map_or(150, |count| count.parse().unwrap());
    (0..count).find(|&seed| {
        let mut litmus = Litmus::random(2 * seed);
        for (thread, more) in litmus.threads.iter_mut().zip(Litmus::random(2 * seed + 1).threads) {
            thread.extend(more.into_iter().take(1 + seed as usize % 2));
            thread.iter_mut().for_each(|it| (it.at, it.value) = (it.at % 2, it.value % 2));
        }
        let last_reads = || {
            let atomics = [(); 3].map(|()| AtomicUsize::new(0));
            let run =
                |thread: usize| litmus.threads[thread].iter().filter_map(|it| it.run(&atomics));
            race(litmus.threads.len().min(2 + usize::from(seed % 8 == 0)), |thread| {
                run(thread).fold(0, |_, read| read)
            })
        };
        !agrees(RC11_STATES, rule, last_reads)
    })
}

#[test]
fn the_search_of_states_misses_nothing_when_threads_forget() {
    assert_eq!(forgetful_difference(None), None);
}

/// Two states that differ only in whether the first racer has a token.
fn unpark_before_or_after_a_park() -> ([usize; 3], bool) {
    let (count, start) = (AtomicUsize::new(0), sys::Instant::now());
    let turns = race(2, |thread| {
        thread::Thread::numbered(1).unpark();
        (thread == 0).then(thread::park);
        // These keep the race open, so that states are stored after both unparks.
        let turns = [(); 3].map(|()| count.fetch_add(1, Relaxed));
        (thread == 0 && turns[2] == 5).then(|| thread::park_timeout(Duration::from_secs(1)));
        turns
    });
    (turns[0], start.elapsed().is_zero())
}

/// Two states that differ only in the order of two old writes.
fn read_two_overwritten_values() -> Option<[usize; 2]> {
    let (word, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let reads = race(3, |thread| {
        if thread == 2 {
            return (done.load(Relaxed) == 2).then(|| [word.load(Relaxed), word.load(Relaxed)]);
        }
        word.store(1 + thread, Relaxed);
        word.store(3, Relaxed);
        done.fetch_add(1, Relaxed);
        None
    });
    reads[2]
}

/// Two states that differ only in whether a store was `SeqCst`, and so whether both racers can miss.
/// The `variant` changes which of them is reached first.
fn buffer_a_store_of_either_ordering(variant: usize) -> Vec<bool> {
    let [left, right, coin, unread, flag] = [(); 5].map(|()| AtomicBool::new(false));
    race(2, |thread| {
        if thread == variant / 2 {
            coin.store(true, Relaxed);
            right.store(true, SeqCst);
            return !flag.load(Relaxed) || left.load(SeqCst);
        }
        unread.store(true, SeqCst);
        left.store(true, [Release, SeqCst][usize::from(coin.load(Relaxed)) ^ (variant % 2)]);
        let seen = right.load(SeqCst);
        flag.store(true, Relaxed);
        seen
    })
}

/// Two states that differ only in whether the second racer has acquired the first one's event, or
/// will do so `by_fence`.
fn acquire_one_of_two_equal_values(by_fence: bool) -> Option<bool> {
    let ([link, other, flag], log) = ([(); 3].map(|()| AtomicBool::new(false)), Recorder::new());
    let order = if by_fence { Relaxed } else { Acquire };
    race(2, |thread| {
        if thread == 0 {
            log.event(());
            link.store(false, Release);
            [&link, &other, &flag].into_iter().for_each(|it| it.store(true, Relaxed));
        } else if flag.load(Relaxed) && !link.load(order) && link.load(Relaxed) {
            other.load(Relaxed);
            by_fence.then(|| fence(Acquire));
            log.event(());
        }
    });
    let history = log.history();
    (history.entries().len() == 2).then(|| history.precedes(0, 1))
}

/// Two states that differ only in whom the garbage waits for.
fn defer_before_or_after_a_pin() -> (usize, usize) {
    let atomics = sys::Arc::new([(); 2].map(|()| AtomicUsize::new(0)));
    let (progress, reclaimed) = (&atomics[0], &atomics[1]);
    let seen = race(2, |thread| {
        let (atomics, guard) = (atomics.clone(), pin());
        if thread == 1 {
            return (1..=3).map(|step| progress.swap(step, Relaxed)).sum();
        }
        let reclaim = move || {
            let [progress, reclaimed] = &*atomics;
            reclaimed.store(10 * thread::current().id().number() + progress.load(Relaxed), Relaxed);
        };
        // SAFETY: the closure can run on any thread.
        unsafe { guard.defer(reclaim) };
        progress.load(Relaxed) + 10 * progress.load(Relaxed)
    });
    (seen[0], reclaimed.load(Relaxed))
}

/// Two racers conflict with each other, and with a helper that one of two others is about to start.
/// The `variant` changes which racers those are.
fn race_with_a_helper(variant: usize) -> Vec<usize> {
    let (word, is_taken) = (sys::Arc::new(AtomicUsize::new(0)), AtomicBool::new(false));
    let theirs = Mutex::new(Some(word.clone()));
    race(4, |thread| match (thread + variant) % 4 {
        0 | 1 => word.fetch_add(1, SeqCst),
        _ if is_taken.swap(true, SeqCst) => usize::MAX,
        _ => {
            let word = theirs.lock().unwrap().take().unwrap();
            let helper = thread::Builder::new().spawn(move || word.fetch_add(1, SeqCst));
            helper.unwrap().join().unwrap()
        }
    })
}

/// Two states that differ only in which write the second racer has seen. The third keeps both readable.
fn forget_a_value_and_read_again() -> Option<bool> {
    let [data, flag] = [(); 2].map(|()| AtomicBool::new(false));
    let seen = race(3, |thread| {
        let mut seen = None;
        if thread == 0 {
            [&data, &flag].into_iter().for_each(|it| it.store(true, Relaxed));
        } else if thread == 1 {
            if flag.load(Relaxed) {
                data.load(Relaxed);
                seen = Some(data.load(Relaxed));
            }
            thread::Thread::numbered(3).unpark();
        } else {
            thread::park();
        }
        seen
    });
    seen[1]
}

/// A racer waits for a helper, and no two steps conflict.
fn join_a_helper() {
    let step = || _ = AtomicBool::new(false).load(Relaxed);
    race(2, |thread| match thread {
        0 => thread::Builder::new().spawn(step).unwrap().join().unwrap(),
        _ => step(),
    });
}

/// In the first order that is tried, the helper has ended before the racer joins it.
fn join_an_earlier_helper() {
    let step = || _ = AtomicBool::new(false).load(Relaxed);
    let helper = std::cell::Cell::new(thread::Builder::new().spawn(step).ok());
    race(1, |_| helper.take().unwrap().join().unwrap());
}

/// Spins for as long as it misses a write, or for ever if it has missed one and `is_stuck`.
fn retry_while_stale(is_stuck: bool) {
    let (data, flag) = (AtomicBool::new(false), AtomicBool::new(false));
    race(2, |thread| match thread {
        0 => [&data, &flag].into_iter().for_each(|it| it.store(true, Relaxed)),
        _ if flag.load(Relaxed) && !data.load(Relaxed) => while !data.load(Relaxed) || is_stuck {},
        _ => {}
    });
}

/// This shows that the comparisons can fail, and that no rule could be dropped.
#[test]
fn each_rule_of_the_search_of_states_is_needed() {
    use Rule::*;
    let mut spare = Vec::new();
    let mut needed = |rule, agrees: &dyn Fn(Option<Rule>) -> bool| {
        assert!(agrees(None), "{rule:?}");
        spare.extend(agrees(Some(rule)).then_some(rule));
    };
    let races = |search, rule| (0..30).all(|seed| agrees(search, rule, || share_a_cell(seed)));
    needed(Hazards, &|rule| races(STATES, rule) && races(RC11_STATES, rule));
    needed(KeyWrites, &|rule| agrees(RC11_STATES, rule, read_two_overwritten_values));
    needed(KeySeqCst, &|rule| {
        (0..4).all(|it| agrees(RC11_STATES, rule, || buffer_a_store_of_either_ordering(it)))
    });
    needed(KeyClocks, &|rule| agrees(RC11_STATES, rule, || acquire_one_of_two_equal_values(false)));
    needed(Features, &|rule| agrees(RC11_STATES, rule, || acquire_one_of_two_equal_values(true)));
    needed(KeyThreads, &|rule| agrees(STATES, rule, unpark_before_or_after_a_park));
    needed(KeyEpoch, &|rule| agrees(STATES, rule, defer_before_or_after_a_pin));
    needed(BlockedRival, &|rule| (0..4).all(|it| agrees(STATES, rule, || race_with_a_helper(it))));
    needed(KeyKnownWrites, &|rule| agrees(RC11_STATES, rule, forget_a_value_and_read_again));
    needed(Waiting, &|rule| {
        observe(without(rule, &Search::StatesWithFreezes.into()), join_an_earlier_helper).is_none()
    });
    needed(LaterWrite, &|rule| rule.is_none() || forgetful_difference(rule).is_none());
    let rules = [
        WriteWrite,
        ReadWrite,
        CountWrite,
        CountRead,
        Revival,
        CallReturn,
        RivalFutures,
        Shortcuts,
        Waking,
        BecomesLast,
        KeyBytes,
        KeyValues,
        KeyHistory,
    ];
    spare.extend(rules.iter().filter(|&&it| first_difference(MemoryModel::Sc, Some(it)).is_none()));
    assert_eq!(spare, []);
}

#[test]
fn a_racer_that_waits_for_a_helper_is_not_lock_free() {
    let failure = fails(Search::StatesWithFreezes, "while thread 3 is frozen", join_a_helper);
    assert!(failure.trace.to_string().contains("FROZEN"));
}

#[test]
fn a_helper_that_nobody_preempts_can_be_frozen_too() {
    fails(Search::StatesWithFreezes, "while thread 2 is frozen", || {
        let step = || _ = AtomicBool::new(false).load(Relaxed);
        race(1, |_| thread::Builder::new().spawn(step).unwrap().join().unwrap());
    });
}

#[test]
fn a_cycle_is_a_livelock_only_if_it_reads_no_stale_value() {
    passes(RC11_STATES, || retry_while_stale(false));
    fails(RC11_STATES, "livelock", || retry_while_stale(true));
    passes(STATES, || retry_while_stale(true));
}

#[test]
fn objects_that_share_a_bit_still_conflict() {
    assert!(agrees(STATES, None, || {
        let (words, count) = ([(); 150].map(|()| AtomicUsize::new(0)), sys::AtomicU64::new(2));
        race(2, |thread| {
            words[75 * thread..][..75].iter().for_each(|it| it.store(1, Relaxed));
            (words[149 - 75 * thread].load(Relaxed), sys::count_down(&count, 1, AcqRel))
        })
    }));
}

#[test]
fn each_phase_of_a_scenario_is_searched() {
    let body = || {
        let word = AtomicUsize::new(0);
        [(); 3].map(|()| race(2, |thread| word.swap(thread + 1, Relaxed)))
    };
    assert_eq!(observe(without(None, &STATES.into()), body).unwrap().len(), 8);
}

#[test]
fn states_are_far_fewer_than_executions() {
    let body = as_body(|| {
        let count = AtomicUsize::new(0);
        race(3, |_| (0..8).for_each(|_| _ = count.fetch_add(1, Relaxed)));
    });
    // There are over 9,000 million interleavings. Only an optimised build forgets the counts.
    let (report, statistics) = explore_with_statistics(&STATES.into(), &body);
    assert_eq!(report.result, Ok(Coverage::Exhaustive));
    assert!((512..2_000).contains(&statistics.states), "{statistics:?}");
    let result = explore(&Options { max_states: 100, ..STATES.into() }, &body).result;
    assert_eq!(result, Ok(Coverage::CutShort("more than 100 states".to_owned())));
    let options = Options { max_states: 100, preemptions_if_too_large: Some(1), ..STATES.into() };
    let (report, statistics) = explore_with_statistics(&options, &body);
    let coverage = "bounded: at most 1 preemption, as it has over 100 states";
    assert_eq!((&*report.result.unwrap().to_string(), statistics.was_too_large), (coverage, true));
}

#[test]
fn a_scenario_may_borrow_from_outside_before_and_after_its_race() {
    let (shared, mut kept) = (Arc::new(()), Vec::new());
    let report = explore(&STATES.into(), || {
        let (_held, word) = (Arc::clone(&shared), AtomicUsize::new(0));
        kept.push(vec![7]);
        kept.extend(race(2, |thread| vec![word.swap(thread + 1, Relaxed)]));
        Ok(())
    });
    assert_eq!((report.result, Arc::strong_count(&shared)), (Ok(Coverage::Exhaustive), 1));
    // What was kept outlives its sandbox, and the next search must not overwrite it.
    passes(STATES, || _ = race(2, |_| vec![9_usize; 1]));
    assert_eq!(kept.iter().map(|it| it[0]).collect::<BTreeSet<_>>(), [0, 1, 2, 7].into());
}

#[test]
fn what_a_snapshot_cannot_undo_is_searched_by_executions() {
    let falls_back = |obstacle: &str, work: &(dyn Fn() + Sync)| {
        let body = as_body(|| _ = race(2, |_| work()));
        let coverage = explore(&STATES.into(), &body).result.unwrap();
        let expected = format!("exhaustive, by executions, as a thread {obstacle}");
        assert_eq!(coverage.to_string(), expected);
        let coverage = explore(&Search::StatesWithFreezes.into(), &body).result.unwrap();
        assert_eq!(coverage.to_string(), expected + ", with freezes within 1 preemption");
    };
    falls_back("allocates too much", &|| drop(std::hint::black_box(vec![0_u8; 1 << 20])));
    falls_back("takes a step as it unwinds", &|| {
        let _ = std::panic::catch_unwind(|| {
            let _held = sys::Arc::new(());
            std::panic::resume_unwind(Box::new(()))
        });
    });
    falls_back("outlives the scenario", &|| drop(thread::Builder::new().spawn(|| ())));
    let outside = Mutex::new(vec![0_u8]);
    falls_back("frees memory from before its execution", &|| *outside.lock().unwrap() = vec![0]);
}

#[test]
fn under_weak_memory_too_many_executions_give_way_to_loom() {
    let run = |adds: usize, may_overtake: bool| {
        let count = AtomicUsize::new(0);
        let counts = race(2, |_| {
            drop(std::hint::black_box(vec![0_u8; 1 << 20]));
            (0..adds).map(|_| count.fetch_add(1, Relaxed)).min()
        });
        assert!(may_overtake || counts[0] == Some(0), "the second racer was first");
    };
    let options = Options { max_executions: 200, ..RC11_STATES.into() };
    let coverage = |adds| explore(&options, as_body(|| run(adds, true))).result.unwrap();
    let remark = "by executions, as a thread allocates too much";
    assert_eq!(coverage(1).to_string(), format!("exhaustive, {remark}"));
    let bounded = format!("bounded: stale loads, at most 1 preemption, {remark}");
    assert_eq!(coverage(6).to_string(), bounded);
    let body = as_body(|| run(6, false));
    let failure = explore(&options, &body).result.unwrap_err();
    assert!(failure.schedule.loom_execution.is_some());
    assert_eq!(replay(&options, &failure.schedule, &body).result, Err(failure));
}

#[test]
fn an_event_between_a_spawn_and_the_next_step_is_part_of_the_state() {
    assert!(agrees(RC11_STATES, None, || {
        let (flag, log) = (Arc::new(AtomicBool::new(false)), Recorder::new());
        let its_flag = Arc::clone(&flag);
        log.call(());
        let child = thread::Builder::new().spawn(move || {
            its_flag.load(Acquire);
            log.call(());
            its_flag.load(Relaxed);
            log.ret(());
        });
        log.ret(());
        // The value stays, so only the history tells which write the child read.
        flag.store(false, Release);
        child.unwrap().join().unwrap();
        log.history().precedes(1, 2)
    }));
}

#[test]
fn an_atomic_of_an_earlier_execution_is_refused() {
    let kept = std::sync::OnceLock::new();
    let body = as_body(|| {
        let (_own, kept) = (AtomicUsize::new(0), kept.get_or_init(|| AtomicUsize::new(0)));
        let _same_number = AtomicUsize::new(0);
        race(2, |_| kept.load(Relaxed));
    });
    let failure = explore(&STATES.into(), body).result.unwrap_err();
    assert!(failure.violation.message.contains("or it is a static"), "{failure}");
}

#[test]
fn a_search_that_unwinds_past_the_panic_hook_is_cut_short() {
    #[derive(Clone, Debug)]
    struct Unhashable;

    impl std::hash::Hash for Unhashable {
        fn hash<H: std::hash::Hasher>(&self, _: &mut H) {
            std::panic::resume_unwind(Box::new(()))
        }
    }

    is_cut_short(&STATES.into(), "the search unwound", || {
        let (word, log) = (AtomicUsize::new(0), Recorder::new());
        race(2, |_| {
            word.fetch_add(1, Relaxed);
            log.event(Unhashable);
            word.fetch_add(1, Relaxed);
        });
    });
}

#[test]
fn a_panic_inside_the_model_fails_the_search() {
    let mut options = Options::new(STATES);
    options.reorder = Some(Arc::new(|_, name, order| match name {
        "store" => panic!("boom"),
        _ => order,
    }));
    let body = as_body(|| {
        let flag = AtomicBool::new(false);
        race(2, |thread| {
            if flag.swap(true, Relaxed) && thread == 0 {
                flag.store(false, Relaxed);
            }
        });
    });
    assert!(explore(&options, body).result.unwrap_err().violation.message.contains("boom"));
}
