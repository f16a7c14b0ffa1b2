//! The life of an execution's threads: starting, running, ending and joining them.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::clock::ThreadSet;
use crate::execution::{Execution, Intent, step, step_on, with};
use crate::model::memory::SPAWNS;
use crate::model::threads::{Wait, Work};
use crate::rewind;
use crate::step::Access;
use crate::trace::{Action, file_and_line};

/// Runs `work(0)` to `work(count - 1)` at once, each on a new thread, and returns their results.
///
/// These threads, the *racers*, are numbered in that order, from 1 if there were none before.
pub fn race<R>(count: usize, work: impl Fn(usize) -> R) -> Vec<R> {
    let results: Vec<Cell<Option<R>>> = (0..count).map(|_| Cell::new(None)).collect();
    let work = &work;
    let racers = results.iter().enumerate().map(|(index, result)| {
        let racer: Box<dyn FnOnce() + '_> = Box::new(move || result.set(Some(work(index))));
        // SAFETY: the racers are joined below, and `join` never unwinds. All threads of an
        // execution share an OS thread.
        unsafe { std::mem::transmute::<Box<dyn FnOnce() + '_>, Work>(racer) }
    });
    join(spawn(racers, true));
    results.into_iter().map(|result| result.into_inner().expect("the racer finished")).collect()
}

/// Starts threads, in one step. Spawns conflict, because their order numbers the threads.
pub fn spawn(works: impl IntoIterator<Item = Work>, are_racers: bool) -> ThreadSet {
    let (threads, driver) = step_on(SPAWNS, Access::Write, |execution| {
        let mut works = works.into_iter();
        let works = std::iter::from_fn(|| rewind::for_thread(|| works.next()));
        let threads = works.map(|work| add_thread(execution, work, are_racers));
        (threads.collect::<ThreadSet>(), execution.driver)
    });
    threads.iter().for_each(|thread| driver.spawned(thread));
    threads
}

fn add_thread(execution: &mut Execution, work: Work, is_racer: bool) -> usize {
    let thread = execution.threads.count();
    if thread == execution.driver.max_threads() {
        execution.cut_short(format!("more than {thread} threads"));
    }
    if !is_racer {
        execution.log(None, Action::Thread("spawn", thread));
    }
    let inherited = execution.release();
    execution.memory.add_thread(inherited);
    let parker = execution.memory.create_internal(execution.threads.current);
    execution.threads.add(work, is_racer, parker);
    thread
}

/// Waits for threads to finish, in one step.
pub fn join(threads: ThreadSet) {
    if threads.is_empty() {
        return;
    }
    with(|execution| {
        if !execution.threads.have_finished(threads) {
            execution.block(Wait::Finish(threads));
        }
    });
    let driver_if_solo = step(Intent::Other, |execution| {
        for thread in threads.iter() {
            let view = *execution.memory.view(thread);
            execution.view().join(&view);
            let step = execution.steps.last_mut().expect("this is a step");
            step.enabled_by[thread] = execution.threads[thread].last_step;
        }
        execution.threads.unjoined = execution.threads.unjoined - threads;
        execution.is_solo().then(|| {
            execution.memory.forget_writes();
            execution.driver
        })
    });
    if let Some(driver) = driver_if_solo {
        driver.became_solo();
        reclaim_postponed();
    }
}

/// Waits until every other thread has ended. A scenario that starts threads without joining them calls
/// this before it judges, as a search of states cannot undo what the end of a scenario does.
pub fn join_all() {
    // A thread may start another while it is being joined.
    while !with(|execution| execution.is_solo()) {
        join(with(|execution| execution.threads.unjoined));
    }
}

/// Waits until no other thread can run, as each has ended or is blocked with no timeout. All that they
/// have done then happens before the caller's next step.
pub fn wait_until_idle() {
    if with(|execution| execution.is_solo()) {
        return;
    }
    with(|execution| execution.block(Wait::Idle));
    step(Intent::Other, |execution| {
        execution.take_idle_wake();
        for thread in 0..execution.threads.count() {
            let view = execution.memory.release(thread);
            execution.view().join(&view);
        }
    });
}

/// Runs the garbage whose reclaiming was postponed, unless some thread could still reach it.
pub fn reclaim_postponed() {
    let next = |execution: &mut Execution| {
        let is_safe = execution.is_solo() && execution.me().pins == 0;
        let mut threads = (0..execution.threads.count()).filter(|_| is_safe);
        threads.find_map(|thread| execution.threads[thread].postponed.pop())
    };
    std::iter::from_fn(|| with(next)).for_each(|reclaim| reclaim());
}

/// Runs one whole execution, as its thread 0, and checks what it leaves behind.
pub fn run_main() {
    let body = with(Execution::start);
    match catch_unwind(AssertUnwindSafe(&mut *body)) {
        Ok(Ok(())) => with(|execution| execution.has_returned = true),
        Ok(Err(violation)) => with(|execution| execution.fail_with(violation)),
        Err(_) => with(|execution| execution.fail("thread 0 unwound to its end".to_owned())),
    }
    join_all();
    // The destructor of a global may use a thread-local, and the other way round.
    drop_globals();
    drop_locals();
    drop_globals();
    with(|execution| {
        check_for_leaks(execution);
        execution.body = Some(body);
    });
}

/// Runs a spawned thread from its first step to its end.
pub fn run_spawned(thread: usize) {
    let work = with(|execution| {
        execution.begin_step(thread);
        execution.me().work.take().expect("a thread starts once")
    });
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        work();
        drop_locals();
    }));
    with(|execution| {
        if outcome.is_err() {
            execution.fail(format!("thread {thread} unwound to its end"));
        }
        execution.me().finished = true;
        let threads = &execution.threads;
        let is_over = |wait| matches!(wait, Wait::Finish(all) if threads.have_finished(all));
        execution.wake(threads.waiting(is_over));
        execution.stop_running();
    });
}

fn drop_locals() {
    let newest = |execution: &mut Execution| {
        execution.me().locals.iter_mut().rev().find_map(|local| local.value.take())
    };
    while with(newest).is_some() {}
}

fn drop_globals() {
    while with(|execution| execution.globals.pop()).is_some() {}
}

fn check_for_leaks(execution: &mut Execution) {
    let arcs = execution.memory.live_arcs();
    let leaked = execution.heap.leaks().chain(arcs.filter_map(|count| count.made_at));
    let sites: Vec<_> = leaked.map(file_and_line).collect();
    if !sites.is_empty() {
        execution.fail(format!("leak: never freed what was made at {}", sites.join(", ")));
    }
}
