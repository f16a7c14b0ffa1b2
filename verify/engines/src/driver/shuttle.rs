//! Runs executions on shuttle's tasks, with a [`Strategy`] picking the thread of each step.
//!
//! Task `n` runs thread `n` of many executions, one after another, and shuttle is entered only to
//! switch threads. Starting tasks would otherwise cost more than a whole execution.

use std::cell::{Cell, RefCell};

use shuttle::scheduler::{self, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use super::STACK_SIZE;
use crate::clock::MAX_THREADS;
use crate::execution::{Driver, Execution, Intent, with};
use crate::schedule::{Choice, Schedule};
use crate::search::strategy::{Position, Strategy};
use crate::step::Step;
use crate::threads;
use crate::trace::Action;

/// shuttle logs each switch until its tasks end, so they are replaced after this many executions.
const BATCH: usize = 10_000;

thread_local! {
    /// `None` once the search is over.
    static STRATEGY: RefCell<Option<Box<dyn Strategy>>> = const { RefCell::new(None) };
    /// The task that shuttle is to run.
    static CHOSEN: Cell<usize> = const { Cell::new(0) };
    /// How many tasks this batch has started.
    static TASKS: Cell<usize> = const { Cell::new(1) };
}

pub struct Shuttle;

impl Driver for Shuttle {
    fn max_threads(&self) -> usize {
        MAX_THREADS
    }

    fn await_step(&self, _: Intent) -> Option<usize> {
        let switch = with(|execution| {
            let (me, next) = (execution.threads.current, choose(execution));
            if next == me {
                execution.begin_step(me);
            }
            (next != me).then_some((me, next))
        });
        if let Some((me, next)) = switch {
            switch_to(next);
            with(|execution| execution.begin_step(me));
        }
        None
    }

    fn schedule(&self, execution: &Execution) -> Schedule {
        let choice = |(index, step): (usize, &Step)| Choice {
            thread: step.thread,
            freeze: execution.froze_at == Some(index),
            age: step.age,
        };
        let mut choices: Vec<_> = execution.steps.iter().enumerate().map(choice).collect();
        let frozen_last =
            execution.threads.frozen.filter(|_| execution.froze_at == Some(choices.len()));
        choices.extend(frozen_last.map(|thread| Choice { freeze: true, ..Choice::of(thread) }));
        Schedule { choices, loom_execution: None }
    }
}

/// Runs executions until the strategy has no more.
pub fn run(strategy: Box<dyn Strategy>) {
    STRATEGY.set(Some(strategy));
    let mut config = Config::new();
    config.stack_size = STACK_SIZE;
    config.max_steps = MaxSteps::None;
    config.failure_persistence = FailurePersistence::None;
    Runner::new(RunChosen, config).run(|| {
        for _ in 0..BATCH {
            threads::run_main();
            if !with(|execution| with_strategy(|strategy| strategy.advance(&execution.steps))) {
                return STRATEGY.set(None);
            }
        }
    });
}

/// Has shuttle install its panic hook now. It does so only once, so a later hook stays in place.
pub fn install_panic_hook() {
    shuttle::check_dfs(|| (), None);
}

#[inline]
fn with_strategy<R>(act: impl FnOnce(&mut dyn Strategy) -> R) -> R {
    STRATEGY.with_borrow_mut(|strategy| act(&mut **strategy.as_mut().expect("a search is running")))
}

/// Asks the strategy which thread takes the next step, and freezes the current one if it says so.
fn choose(execution: &mut Execution) -> usize {
    let enabled = execution.threads.enabled().unwrap_or_else(|stuck| execution.fail(stuck));
    let current = execution.threads.current;
    let position = Position {
        steps: &execution.steps,
        enabled,
        running: enabled.contains(current).then_some(current),
        thawed: execution.froze_at.is_some() && execution.threads.frozen.is_none(),
    };
    let choice = with_strategy(|strategy| strategy.choose(&position));
    let Choice { thread, freeze, age } =
        choice.unwrap_or_else(|reason| execution.cut_short(reason));
    execution.next_age = age;
    if freeze {
        let frozen = if enabled.len() == 1 { thread } else { current };
        (execution.threads.frozen, execution.threads.current) = (Some(frozen), frozen);
        execution.froze_at = Some(execution.steps.len());
        execution.log(None, Action::Plain("FROZEN"));
        // If no other thread can take a step, this fails the racer that waits.
        execution.threads.enabled().unwrap_or_else(|stuck| execution.fail(stuck));
    }
    thread
}

/// Runs the task of thread `next`, and returns when another task switches back to this one.
fn switch_to(next: usize) {
    while TASKS.get() <= next {
        let thread = TASKS.replace(TASKS.get() + 1);
        shuttle::thread::spawn(move || run_task(thread));
    }
    CHOSEN.set(next);
    shuttle::thread::yield_now();
}

/// A task is resumed with no thread to run only at the end of a batch, and then exits.
fn run_task(thread: usize) {
    while with(|it| thread < it.threads.count() && it.threads[thread].work.is_some()) {
        threads::run_spawned(thread);
        switch_to(with(choose));
    }
}

/// Makes shuttle run the task in [`CHOSEN`]. One of shuttle's executions is a batch of ours.
struct RunChosen;

impl Scheduler for RunChosen {
    fn new_execution(&mut self) -> Option<scheduler::Schedule> {
        CHOSEN.set(0);
        TASKS.set(1);
        STRATEGY.with_borrow(Option::is_some).then(scheduler::Schedule::default)
    }

    fn next_task(&mut self, runnable: &[&Task], _: Option<TaskId>, _: bool) -> Option<TaskId> {
        // The chosen task is gone only at the end of a batch, when the idle ones are left to exit.
        let chosen = TaskId::from(CHOSEN.get());
        runnable.iter().find(|task| task.id() == chosen).or(runnable.first()).map(|task| task.id())
    }

    fn next_u64(&mut self) -> u64 {
        unreachable!("the code under test draws no random numbers from shuttle")
    }
}
