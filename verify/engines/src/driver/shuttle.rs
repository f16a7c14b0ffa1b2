//! Runs executions on shuttle's tasks, under a [`Scheduler`] that follows the search.
//!
//! Task `n` hosts thread `n` of many executions in turn, and shuttle is entered only to switch
//! threads: starting tasks would otherwise cost more than a whole execution.

use std::cell::Cell;

use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use super::{Driver, STACK_SIZE};
use crate::execution::{self, with};
use crate::threads;

/// shuttle logs each switch until its tasks end, so they are replaced after this many executions.
const BATCH: usize = 10_000;

thread_local! {
    static CHOSEN: Cell<usize> = const { Cell::new(0) };
    static TASKS: Cell<usize> = const { Cell::new(1) };
    static FINISHED: Cell<bool> = const { Cell::new(false) };
}

struct FollowSearch;

impl Scheduler for FollowSearch {
    fn new_execution(&mut self) -> Option<Schedule> {
        CHOSEN.set(0);
        TASKS.set(1);
        (!FINISHED.get()).then(Schedule::default)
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

pub fn run() {
    FINISHED.set(false);
    let mut config = Config::new();
    config.stack_size = STACK_SIZE;
    config.max_steps = MaxSteps::None;
    config.failure_persistence = FailurePersistence::None;
    Runner::new(FollowSearch, config).run(|| {
        for _ in 0..BATCH {
            execution::run_once();
            let more = with(|execution| match &mut execution.driver {
                Driver::Shuttle(strategy) => strategy.advance(&execution.steps),
                Driver::Loom(_) => unreachable!("this is shuttle"),
            });
            if !more {
                return FINISHED.set(true);
            }
        }
    });
}

/// Runs thread `next`, and returns at the start of this thread's next step.
pub fn switch_to(next: usize) {
    let me = CHOSEN.get();
    hand_over(next);
    with(|execution| execution.begin_step(me));
}

fn hand_over(next: usize) {
    while TASKS.get() <= next {
        let thread = TASKS.replace(TASKS.get() + 1);
        shuttle::thread::spawn(move || host(thread));
    }
    CHOSEN.set(next);
    shuttle::thread::yield_now();
}

fn host(thread: usize) {
    while let Some(work) = with(|execution| execution.threads.get_mut(thread)?.work.take()) {
        with(|execution| execution.begin_step(thread));
        threads::run(thread, work);
        hand_over(with(|execution| execution.choose()));
    }
}
