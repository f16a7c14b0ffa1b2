//! The model of the scheduler's protocol, and the real scheduler on small programs.

#[expect(
    unsafe_code,
    reason = "a task is a pointer to its plan, and unguarded cells show a missing ordering"
)]
mod harness;
mod latch;
mod monitor;
mod program;
mod programs;
mod shared;

use jobtree_engines::{Coverage, Options, Search};
use jobtree_harness::{Case, Check, Engine, Memory, Subject, Tier};
use jobtree_spec::Law::{
    self, Disp1, Disp10, Sched1, Sched5, Sched6, Sched7, Sched8, Sched9, Sched10, Sched11,
};
use jobtree_spec::scheduler::{Bounds, Pool, model_check};

use self::program::Program;
use self::programs::{
    buried, calls, floods, going_to_sleep, hand_overs, handed_back, moving, overflowing, r7,
    refusals, returning, shutdowns, spinning, wake_ups,
};
use super::searches::{RC11, SC, covered, loom, or_bounded, spec_report};

const ALL_LAWS: &[Law] = &[Sched1, Sched6, Sched7, Sched8, Sched9, Sched10, Sched11];

/// A search of the model keeps every state, so memory sets this limit.
const MAX_MODEL_STATES: u64 = 8_000_000;

fn model_from(start: Pool, name: String, max_states: u64) -> Case {
    Case::custom(name, move || {
        let mut report = spec_report(model_check(start, max_states).map(covered));
        if report.result.is_ok() && report.executions == max_states {
            report.result = Ok(Coverage::Bounded(format!("the nearest {max_states} states")));
        }
        report
    })
}

fn model(bounds: Bounds) -> Case {
    let Bounds { core, max, tasks, shutdown, refusals } = bounds;
    let shutdown = if shutdown { ", a shutdown" } else { "" };
    let name =
        format!("core {core}, max {max}: {tasks} tasks, {refusals} refused threads{shutdown}");
    model_from(Pool::empty(bounds), name, MAX_MODEL_STATES)
}

/// Two workers look at the queues while a third, which was started for a new task, takes an old one.
fn overlapping_looks(tier: Tier) -> Vec<Case> {
    let start =
        Pool::about_to_block(Bounds { core: 2, max: 4, tasks: 1, shutdown: false, refusals: 0 });
    let name = "core 2, max 4: a task comes as both workers begin to block, with another queued";
    vec![model_from(start, name.to_owned(), tier.pick(10_000, 200_000, MAX_MODEL_STATES))]
}

fn models(tier: Tier) -> Vec<Case> {
    let pools = [(1, 1), (1, 2), (2, 2), (1, 3), (2, 3)];
    // Each choice of tasks and troubles goes with as many of the pools as the tier can afford.
    let troubles = [
        ((2, true, 2), tier.pick(3, 5, 5)),
        ((3, false, 0), tier.pick(0, 4, 5)),
        ((3, true, 0), tier.pick(0, 0, 5)),
        ((3, false, 2), tier.pick(0, 0, 5)),
    ];
    let models = troubles.into_iter().flat_map(|((tasks, shutdown, refusals), count)| {
        let bounds = move |(core, max)| Bounds { core, max, tasks, shutdown, refusals };
        pools.into_iter().take(count).map(bounds).map(model)
    });
    models.collect()
}

fn row(
    (name, engine): (&str, Engine),
    laws: &[Law],
    about: &str,
    cases: impl Fn(Tier) -> Vec<Case> + 'static,
) -> Check {
    Check::new(name, Subject::Scheduler, engine, laws, about, cases)
}

fn cases(programs: Vec<Program>, search: impl Into<Options>) -> Vec<Case> {
    let options = search.into();
    programs.into_iter().map(|program| harness::case(program, options.clone())).collect()
}

/// For races that the default tier exhausts. The cap only keeps a bug from filling the memory.
fn in_full(tier: Tier) -> Options {
    or_bounded(SC, tier.pick((2_000, 1), (1_000_000, 2), (10_000_000, 3)))
}

/// For races of which some have too many states.
fn capped(tier: Tier) -> Options {
    or_bounded(SC, tier.pick((1_000, 1), (40_000, 2), (10_000_000, 3)))
}

fn cases_by_size(programs: Vec<Program>, tier: Tier) -> Vec<Case> {
    let (large, small) = programs.into_iter().partition(Program::may_be_large);
    cases(small, in_full(tier)).into_iter().chain(cases(large, capped(tier))).collect()
}

fn sleep_races() -> Vec<Program> {
    [going_to_sleep(), vec![overflowing()]].concat()
}

pub(super) fn checks() -> Vec<Check> {
    let about =
        "every state of the protocol's model, with time-outs, refused threads and a shutdown";
    let model = row(("scheduler-model", Engine::Spec), ALL_LAWS, about, models);
    let about =
        "the model's nearest states to one in which two looks at the queues can miss a task";
    let looks = row(("scheduler-model-looks", Engine::Spec), &[Sched8], about, overlapping_looks);
    [vec![model, looks], by_states(), by_executions()].into_iter().flatten().collect()
}

fn by_states() -> Vec<Check> {
    let row = |name, laws: &[Law], about, cases: fn(Tier) -> Vec<Case>| {
        row((name, Engine::States), laws, about, cases)
    };
    vec![
        row(
            "scheduler-wake-ups",
            &[Sched1, Sched5, Sched6, Sched7, Sched8],
            "two tasks of any kinds, from anywhere, run at once if the pool has room for both",
            |tier| cases(wake_ups(2), in_full(tier)),
        ),
        row(
            "scheduler-spinning",
            &[Sched1, Sched8],
            "the same, with workers that spin before they sleep",
            |tier| cases(spinning(), in_full(tier)),
        ),
        row(
            "scheduler-sleep",
            &[Sched8],
            "a task comes as a worker goes to sleep, where Kotlin's order of steps loses it",
            |tier| cases_by_size(sleep_races(), tier),
        ),
        row(
            "scheduler-moves",
            &[Sched5, Sched8],
            "no task is lost or left waiting as a worker moves a batch, requeues a yield or goes depth first",
            |tier| cases([&moving()[..], &returning(), &[buried()]].concat(), in_full(tier)),
        ),
        row(
            "scheduler-r7",
            &[Sched6, Sched8, Sched9],
            "R7: a task comes as a worker gives up its permit to block, or retires",
            |tier| cases_by_size(r7(), tier),
        ),
        row(
            "scheduler-shutdown",
            &[Sched1, Sched10],
            "a shutdown, from outside or inside, leaves no task and no worker behind",
            |tier| cases(shutdowns(), capped(tier)),
        ),
        row(
            "scheduler-refusals",
            &[Sched8, Sched11],
            "each task is run or dropped when threads cannot be started",
            |tier| cases(refusals(), capped(tier)),
        ),
        row(
            "scheduler-first-use",
            &[Disp1, Disp10, Sched8],
            "threads that race to make the shared pool or the timer thread get the same one",
            |tier| shared::first_uses(&in_full(tier)),
        ),
        row(
            "scheduler-retirement",
            &[Sched7, Sched8, Sched9],
            "a spare worker of the shared pool retires as a task comes",
            |tier| shared::retirements(&capped(tier)),
        ),
        row(
            "scheduler-rc11",
            &[Sched1, Sched6, Sched7, Sched8],
            "two tasks of any kinds, under weak memory",
            |tier| {
                let mut programs = wake_ups(2);
                programs.retain(|it| tier == Tier::Deep || (it.max <= 2 && !it.has_race()));
                programs.truncate(tier.pick(4, usize::MAX, usize::MAX));
                cases(programs, RC11)
            },
        )
        .under(Memory::Rc11),
    ]
}

/// These need no snapshots, and so check the search of states too.
fn by_executions() -> Vec<Check> {
    vec![
        row(
            ("scheduler-shuttle", Engine::Shuttle),
            ALL_LAWS,
            "two tasks of any kinds, and the races with sleep and blocking, on shuttle",
            |tier| {
                let search = Search::Bounded { preemptions: tier.pick(0, 1, 2) };
                cases([wake_ups(2), sleep_races(), r7()].concat(), search)
            },
        ),
        row(
            ("scheduler-pct", Engine::Shuttle),
            ALL_LAWS,
            "the named races, three tasks of any kinds, and floods that overflow a ring",
            |tier| {
                let search =
                    Search::Pct { depth: 5, executions: tier.pick(50, 500, 30_000), seed: 1 };
                cases([going_to_sleep(), r7(), wake_ups(3), floods()].concat(), search)
            },
        ),
        row(
            ("scheduler-weak", Engine::Loom),
            ALL_LAWS,
            "sleep, stealing, blocking, retirement, shutdown and refusals on loom",
            |tier| {
                let both = |program: Program| {
                    // Each load may have several values, so stale loads cost far more than preemptions.
                    let stale = match program.max {
                        // With time-outs too, one preemption gives millions of executions.
                        _ if program.keep_alive => 0,
                        1 => tier.pick(0, 1, 2),
                        _ => tier.pick(0, 0, 1),
                    };
                    let searches = loom(stale, tier.pick(0, 1, 2));
                    searches.map(|search| harness::case(program.clone(), search.into()))
                };
                let [stale, _] = loom(tier.pick(0, 2, 2), 0);
                let handed_back = harness::case(handed_back(), stale.into());
                hand_overs().into_iter().flat_map(both).chain([handed_back]).collect()
            },
        ),
        row(
            ("scheduler-progress", Engine::Progress),
            &[Sched7],
            "submitting and shutting down return with any other thread frozen",
            |tier| cases(calls(), Search::Progress { preemptions: tier.pick(0, 1, 1) }),
        ),
    ]
}
