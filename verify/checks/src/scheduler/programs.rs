//! The programs that the rows run: whole families, and the known races by name.

use jobtree_checked::scheduling::Config;

use super::program::Act::{self, Arrive, Await, Race, Shutdown, Submit};
use super::program::Kind::{self, Blocking, Cpu, Fair, Returned};
use super::program::Program;

/// Core and maximum sizes.
const POOLS: [(usize, usize); 4] = [(1, 1), (1, 2), (2, 2), (2, 3)];

fn empty(kind: Kind) -> Act {
    Submit(kind, Vec::new())
}

/// A task that ends only once all that meet at `latch` are running, so none may be left waiting.
fn meeting(kind: Kind, latch: usize) -> Act {
    Submit(kind, vec![Arrive(latch), Await(latch)])
}

fn nested(outer: Act, inner: Vec<Act>) -> Act {
    let Submit(kind, body) = outer else { unreachable!("only a task has a body") };
    Submit(kind, [inner, body].concat())
}

/// Tasks of these kinds from one thread, from racing threads, and from inside the first task.
fn arrangements(kinds: &[Kind], task: impl Fn(Kind) -> Act) -> Vec<Vec<Act>> {
    let tasks: Vec<_> = kinds.iter().copied().map(task).collect();
    let mut all = vec![vec![nested(tasks[0].clone(), tasks[1..].to_vec())]];
    // From outside the pool, a fair submission is like any other.
    if !kinds.contains(&Fair) {
        let racers = vec![tasks[..1].to_vec(), tasks[1..].to_vec()];
        all.extend(kinds.is_sorted().then_some(vec![Race(racers)]));
        all.push(tasks);
    }
    all
}

fn choices(tasks: usize) -> Vec<Vec<Kind>> {
    let extend =
        |kinds: Vec<Kind>| [Cpu, Fair, Blocking].map(|kind| [&kinds[..], &[kind]].concat());
    (1..tasks)
        .fold(vec![vec![Cpu], vec![Blocking]], |all, _| all.into_iter().flat_map(extend).collect())
}

/// This many tasks of every kind, in every arrangement and pool. Where the pool has room for all at
/// once, they wait for each other.
pub(super) fn wake_ups(tasks: usize) -> Vec<Program> {
    let mut programs = Vec::new();
    for (pool @ (core, max), kinds) in POOLS
        .into_iter()
        .flat_map(|pool| choices(tasks).into_iter().map(move |kinds| (pool, kinds)))
    {
        let fit = tasks <= max && kinds.iter().filter(|&&kind| kind != Blocking).count() <= core;
        let task = |kind| if fit { meeting(kind, 0) } else { empty(kind) };
        programs
            .extend(arrangements(&kinds, task).into_iter().map(|main| Program::new(pool, main)));
    }
    programs
}

/// The programs with two tasks, on workers that spin before they sleep, as shipped ones do.
pub(super) fn spinning() -> Vec<Program> {
    let programs = [wake_ups(2), going_to_sleep()].concat().into_iter();
    let small = programs.filter(|it| it.count(|act| matches!(act, Submit(..))) == 2);
    small.map(|program| Program { retries: Config::RETRIES, ..program }).collect()
}

/// Starts two workers, of which one is spare, and does `then` while their tasks finish.
fn with_spare_worker(then: Vec<Act>) -> Program {
    Program::new(
        (1, 2),
        [vec![meeting(Cpu, 0), Submit(Blocking, vec![Arrive(0)]), Await(0)], then].concat(),
    )
}

/// A submission races with a worker that goes to sleep, as in the gap in Kotlin's order of steps.
pub(super) fn going_to_sleep() -> Vec<Program> {
    let again = |pool, first, second| {
        Program::new(pool, vec![Submit(first, vec![Arrive(0)]), Await(0), empty(second)])
    };
    let pairs = [(Cpu, Cpu), (Cpu, Blocking), (Blocking, Cpu), (Blocking, Blocking)];
    let on_pool = |pool| pairs.map(|(first, second)| again(pool, first, second));
    let mut programs = [(1, 1), (1, 2)].map(on_pool).concat();
    programs.extend([Cpu, Blocking].map(|kind| with_spare_worker(vec![empty(kind)])));
    // The task goes to a busy worker's own queue, where only the sleeper can get it.
    let busy = nested(meeting(Cpu, 1), vec![Await(0), meeting(Cpu, 1)]);
    programs.push(Program::new((2, 2), vec![busy, Submit(Cpu, vec![Arrive(0)])]));
    programs
}

/// A busy worker's ring is full. The other empties it, and goes to sleep as a task overflows.
pub(super) fn overflowing() -> Program {
    let flood = vec![empty(Fair), empty(Fair), Submit(Fair, vec![Arrive(0)]), Await(0)];
    Program::new((2, 2), vec![Submit(Cpu, flood)])
}

/// Two tasks overflow a stack. The worker that comes for them moves the second to its own queue.
pub(super) fn moving() -> [Program; 2] {
    let flood = |last| Submit(Cpu, [vec![empty(Cpu); 2], last].concat());
    let meets = vec![meeting(Cpu, 0), meeting(Cpu, 0)];
    [((1, 1), vec![empty(Cpu); 2]), ((2, 2), meets)]
        .map(|(pool, last)| Program::new(pool, vec![flood(last)]))
}

/// The oldest task on a stack lies under a chain of newer ones, whose last waits for it.
pub(super) fn buried() -> Program {
    let chain = (0..8).fold(Await(0), |rest, _| Submit(Cpu, vec![rest]));
    Program::new((1, 1), vec![Submit(Cpu, vec![Submit(Cpu, vec![Arrive(0)]), chain])])
}

/// A task hands its next turn back, as a yield does. It needs the other worker if its own is taken.
pub(super) fn returning() -> [Program; 2] {
    let meets = vec![meeting(Cpu, 0), meeting(Returned, 0)];
    [((1, 1), vec![empty(Returned)]), ((2, 2), meets)]
        .map(|(pool, body)| Program::new(pool, vec![Submit(Cpu, body)]))
}

/// A worker gives up its permit to block, or retires, as a task comes that needs a worker.
pub(super) fn r7() -> Vec<Program> {
    let blocker = Submit(Blocking, vec![Await(0)]);
    let opener = Submit(Cpu, vec![Arrive(0)]);
    let blocks = [
        vec![Submit(Cpu, vec![blocker.clone()]), opener.clone()],
        // The third search begins with the blocking queue, and leaves the opener in the slot.
        vec![Submit(Cpu, vec![blocker, Submit(Cpu, vec![opener])])],
    ];
    let retires = [vec![empty(Cpu)], vec![meeting(Cpu, 1), meeting(Blocking, 1)]];
    let retires = retires.map(|then| Program { keep_alive: true, ..with_spare_worker(then) });
    blocks.map(|main| Program::new((1, 2), main)).into_iter().chain(retires).collect()
}

/// A shutdown, from outside or from a task, races with submissions, sleep and retirement.
pub(super) fn shutdowns() -> Vec<Program> {
    let mut programs = Vec::new();
    for kinds in choices(2) {
        let task = Submit(kinds[0], vec![empty(kinds[1])]);
        let from_task = Submit(kinds[0], vec![empty(kinds[1]), Shutdown, empty(kinds[1])]);
        let mains = [
            vec![task.clone(), Shutdown, empty(kinds[0])],
            vec![Race(vec![vec![task], vec![Shutdown]])],
            vec![from_task],
        ];
        programs.extend(mains.map(|main| Program::new((1, 2), main)));
    }
    programs.push(Program::new((2, 2), vec![Submit(Cpu, vec![empty(Cpu), empty(Cpu)]), Shutdown]));
    programs.push(Program { keep_alive: true, ..with_spare_worker(vec![Shutdown]) });
    programs
}

/// The system refuses the first thread, the second, or both.
pub(super) fn refusals() -> Vec<Program> {
    let mains = choices(2).into_iter().flat_map(|kinds| arrangements(&kinds, empty));
    let refuse = |main: Vec<Act>| {
        [1, 2, 3].map(|refusals| Program { refusals, ..Program::new((1, 2), main.clone()) })
    };
    // The refused submitter empties the queues as the other's worker fills them.
    let overtaken = [Cpu, Blocking].map(|kind| {
        let main = vec![Race(vec![vec![empty(Cpu)], vec![Submit(Cpu, vec![empty(kind)])]])];
        Program { refusals: 1, ..Program::new((1, 1), main) }
    });
    mains.flat_map(refuse).chain(overtaken).collect()
}

/// More tasks than a ring or a segment holds, on several workers. Too large for a bounded search.
pub(super) fn floods() -> Vec<Program> {
    let flood = |kinds: [Kind; 2]| Submit(Cpu, kinds.repeat(3).into_iter().map(empty).collect());
    let mains = [
        vec![flood([Cpu, Cpu]), flood([Cpu, Fair])],
        vec![flood([Cpu, Blocking]), meeting(Cpu, 0), meeting(Blocking, 0)],
        vec![Race(vec![vec![flood([Fair, Blocking])], vec![empty(Cpu), Shutdown]])],
    ];
    mains
        .into_iter()
        .flat_map(|main| [(1, 2), (2, 3), (3, 4)].map(|pool| Program::new(pool, main.clone())))
        .collect()
}

/// Calls that must return whichever other thread is frozen, a worker included.
pub(super) fn calls() -> Vec<Program> {
    let pairs = [(Cpu, Cpu), (Cpu, Blocking), (Blocking, Blocking)];
    let racing = |(first, second)| Race(vec![vec![empty(first)], vec![empty(second), Act::Close]]);
    pairs.map(|pair| Program::new((1, 2), vec![racing(pair)])).into()
}

/// Both submitters are refused a thread, and the first hands the second's task back to it.
pub(super) fn handed_back() -> Program {
    let main = vec![Race(vec![vec![empty(Cpu)], vec![empty(Cpu)]])];
    Program { refusals: 0b11, ..Program::new((1, 1), main) }
}

/// One small program for each pair of fences, and for each hand-over between two threads.
pub(super) fn hand_overs() -> Vec<Program> {
    let alone = |main| Program::new((1, 1), main);
    let mut programs = Vec::new();
    for kind in [Cpu, Blocking] {
        let against = |other| vec![Race(vec![vec![empty(kind)], vec![other]])];
        programs.push(alone(vec![empty(kind), Shutdown]));
        programs.push(alone(against(Shutdown)));
        programs.push(Program { refusals: 1, ..alone(against(empty(Cpu))) });
    }
    programs.extend(going_to_sleep().into_iter().filter(|program| program.max == program.core));
    programs.push(Program::new((2, 2), vec![nested(meeting(Cpu, 0), vec![meeting(Cpu, 0)])]));
    // With no second thread to take it, the blocking task is left to the permit's holder.
    let blocks = Submit(Cpu, vec![Submit(Blocking, vec![Await(1)]), Arrive(0)]);
    let main = vec![blocks, Await(0), Submit(Cpu, vec![Arrive(1)])];
    programs.push(Program { refusals: 0b10, ..Program::new((1, 2), main) });
    programs.extend(r7().into_iter().take(3));
    programs
}
