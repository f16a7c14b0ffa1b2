//! The model of the scheduler's protocol, and the real scheduler on small programs.

#[expect(unsafe_code, reason = "unguarded cells show a missing ordering")]
mod harness;
mod program;
mod programs;

use jobtree_engines::Search;
use jobtree_spec::Law::{self, Sched1, Sched5, Sched6, Sched7, Sched8, Sched9, Sched10, Sched11};
use jobtree_spec::scheduler::{Bounds, Pool, model_check};

use self::program::Program;
use self::programs::{
    calls, floods, going_to_sleep, hand_overs, overflowing, r7, refusals, shutdowns, wake_ups,
};
use super::searches::{covered, loom, spec_case};
use jobtree_harness::{Case, Check, Engine, Subject, Tier};

const ALL_LAWS: &[Law] = &[Sched1, Sched6, Sched7, Sched8, Sched9, Sched10, Sched11];

fn model(bounds: Bounds) -> Case {
    let Bounds { core, max, tasks, shutdown, refusals } = bounds;
    let shutdown = if shutdown { ", a shutdown" } else { "" };
    let name =
        format!("core {core}, max {max}: {tasks} tasks, {refusals} refused threads{shutdown}");
    spec_case(name, move || model_check::<Pool>(bounds).map(covered))
}

fn models(tier: Tier) -> Vec<Case> {
    let pools = [(1, 1), (1, 2), (2, 2), (1, 3), (2, 3)];
    let bounds = |tasks, shutdown, refusals| {
        pools.map(|(core, max)| Bounds { core, max, tasks, shutdown, refusals })
    };
    let all = [bounds(2, true, 2), bounds(3, false, 0), bounds(3, true, 0), bounds(3, false, 2)];
    all[..tier.pick(1, 2, 4)].iter().flatten().copied().map(model).collect()
}

fn row(
    name: &str,
    engine: Engine,
    laws: &[Law],
    about: &str,
    programs: fn() -> Vec<Program>,
    searches: fn(Tier, &Program) -> Vec<Search>,
) -> Check {
    Check::new(name, Subject::Scheduler, engine, laws, about, move |tier| {
        let cases = |program: Program| {
            let searches = searches(tier, &program).into_iter();
            searches.map(move |search| harness::case(program.clone(), search))
        };
        programs().into_iter().flat_map(cases).collect()
    })
}

/// A crowded program gets one preemption fewer.
fn bounded(name: &str, laws: &[Law], about: &str, programs: fn() -> Vec<Program>) -> Check {
    row(name, Engine::Shuttle, laws, about, programs, |tier, program| {
        let preemptions = tier.pick(1, 2, 3) - u8::from(program.is_crowded());
        vec![Search::Bounded { preemptions }]
    })
}

pub(super) fn checks() -> Vec<Check> {
    let protocol =
        "every state of the protocol's model, with time-outs, refused threads and a shutdown";
    vec![
        Check::new("scheduler-model", Subject::Scheduler, Engine::Spec, ALL_LAWS, protocol, models),
        bounded(
            "scheduler-wake-ups",
            &[Sched1, Sched5, Sched6, Sched7, Sched8],
            "two tasks of any kinds, from anywhere, run at once if the pool has room for both",
            || wake_ups(2),
        ),
        bounded(
            "scheduler-sleep",
            &[Sched8],
            "a task comes as a worker goes to sleep, where Kotlin's order of steps loses it",
            || [going_to_sleep(), vec![overflowing()]].concat(),
        ),
        bounded(
            "scheduler-r7",
            &[Sched6, Sched8, Sched9],
            "R7: a task comes as a worker gives up its permit to block, or retires",
            r7,
        ),
        bounded(
            "scheduler-shutdown",
            &[Sched1, Sched10],
            "a shutdown, from outside or inside, leaves no task and no worker behind",
            shutdowns,
        ),
        bounded(
            "scheduler-refusals",
            &[Sched8, Sched11],
            "each task is run or dropped when threads cannot be started",
            refusals,
        ),
        row(
            "scheduler-pct",
            Engine::Shuttle,
            ALL_LAWS,
            "the named races, three tasks of any kinds, and floods that overflow a ring",
            || [going_to_sleep(), r7(), wake_ups(3), floods()].concat(),
            |tier, _| {
                vec![Search::Pct { depth: 5, executions: tier.pick(50, 500, 30_000), seed: 1 }]
            },
        ),
        row(
            "scheduler-weak",
            Engine::Loom,
            ALL_LAWS,
            "sleep, stealing, blocking, retirement, shutdown and refusals under weak memory",
            hand_overs,
            |tier, program| {
                // Each load may have several values, so stale loads cost far more than preemptions.
                let stale = match program.max {
                    // With time-outs too, one preemption gives millions of executions.
                    _ if program.keep_alive => 0,
                    1 => tier.pick(0, 1, 2),
                    _ => tier.pick(0, 0, 1),
                };
                loom(stale, tier.pick(0, 1, 2)).into()
            },
        ),
        row(
            "scheduler-progress",
            Engine::Progress,
            &[Sched7],
            "submitting and shutting down return with any other thread frozen",
            calls,
            |tier, _| vec![Search::Progress { preemptions: tier.pick(0, 1, 1) }],
        ),
    ]
}
