//! Runs executions on loom's threads, with loom picking the order of steps and what each load reads.
//!
//! Each operation on one of our atomics is repeated on a loom atomic, its *mirror*. A mirror holds
//! the number of writes and not the value, so a load of it tells exactly which write loom chose.
//! Every write to it is a read-modify-write, which avoids the impossible results that loom gives
//! when a store races with one.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Relaxed};

use corosensei::stack::DefaultStack;
use loom::sync::atomic::AtomicU32;

use super::STACK_SIZE;
use crate::execution::{Driver, Execution, Intent, with};
use crate::model::memory::{Fault, Handle};
use crate::options::{Loads, Search};
use crate::schedule::Schedule;
use crate::step::ObjectId;
use crate::threads;

/// loom wants an atomic's making to happen before each use, so thread 0 makes them all at the
/// start: this many at first, and later a few more than any execution has needed.
const FIRST_POOL: usize = 1024;
const SPARE_ATOMICS: usize = 48;

/// Writes become visible in the end. Without a limit, a retry loop could miss one for ever.
const MAX_STALE_LOADS: u32 = 8;

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
    static IDLE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
struct State {
    atomics: Rc<Vec<AtomicU32>>,
    /// One for each of `atomics` that is in use. Mirror `n` stands for the pins of thread `n`, and
    /// objects get those after.
    mirrors: Vec<Mirror>,
    /// The most mirrors that any execution has needed.
    most_mirrors: usize,
    /// By object, the index of its mirror. It is valid while the memory keeps that object's writes.
    mirror_of: Vec<usize>,
    threads: Vec<loom::thread::Thread>,
}

#[derive(Default)]
struct Mirror {
    /// For each past value of the loom atomic, the index of the last write that it stands for.
    /// loom is not told of changes to reference counts, so one value can stand for several writes.
    last_writes: Vec<usize>,
    stale_loads: u32,
}

pub struct Loom;

impl Driver for Loom {
    fn max_threads(&self) -> usize {
        loom::MAX_THREADS
    }

    /// Does the step on a mirror first. loom may run other threads inside that operation.
    fn await_step(&self, intent: Intent) -> Option<usize> {
        let (me, search) = with(|execution| (execution.threads.current, execution.options.search));
        while with(|execution| execution.threads[me].waiting.is_some()) {
            loom::thread::park();
        }
        let atomics = STATE.with_borrow(|state| Rc::clone(&state.atomics));
        let touch = |mirror: usize, order| _ = atomics[mirror].fetch_add(0, order);
        let mut proposed = None;
        match intent {
            Intent::Other => {}
            Intent::Internal(object) => touch(mirror_of(object), Relaxed),
            Intent::PinOrUnpin => touch(me, Relaxed),
            Intent::Defer => {
                let threads = 0..with(|execution| execution.threads.count());
                threads.filter(|&other| other != me).for_each(|other| touch(other, Relaxed));
            }
            Intent::Load(atomic, order) => {
                let mirror = mirror_of_atomic(atomic);
                match search {
                    Search::Loom { loads: Loads::Latest, .. } => touch(mirror, order),
                    _ => proposed = stale_write(mirror, atomics[mirror].load(order)),
                }
            }
            Intent::Write(atomic, order) => {
                let mirror = mirror_of_atomic(atomic);
                atomics[mirror].fetch_add(1, order);
                note_write(mirror, atomic);
            }
            Intent::Cas { atomic, expected, success, failure } => {
                // loom's exchange succeeds if ours would now, and nobody writes in between.
                let mirror = mirror_of_atomic(atomic);
                let matches = with(|it| it.memory.objects[atomic.id()].value == expected);
                let writes = STATE.with_borrow(|state| state.mirrors[mirror].last_writes.len());
                let old = if matches { writes as u32 } else { u32::MAX };
                let new = old.wrapping_add(1);
                if atomics[mirror].compare_exchange(old, new, success, failure).is_ok() {
                    note_write(mirror, atomic);
                }
            }
        }
        with(|execution| execution.begin_step(me));
        proposed
    }

    fn schedule(&self, execution: &Execution) -> Schedule {
        Schedule { choices: Vec::new(), loom_execution: Some(execution.number) }
    }

    fn spawned(&self, thread: usize) {
        let handle = loom::thread::spawn(move || on_large_stack(|| threads::run_spawned(thread)));
        STATE.with_borrow_mut(|state| state.threads.push(handle.thread().clone()));
    }

    fn woke(&self, thread: usize) {
        STATE.with_borrow(|state| state.threads[thread].unpark());
    }

    fn fenced(&self, order: Ordering) {
        loom::sync::atomic::fence(order);
    }

    fn repeats_another(&self) {
        loom::skip_branch();
    }
}

/// Runs every execution that loom generates within a preemption bound.
pub fn run(preemptions: Option<u8>) {
    let max_steps = with(|execution| execution.options.max_steps);
    // Every field is set, as `new` reads LOOM_* variables that could end the search early.
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = preemptions.map(usize::from);
    builder.max_branches = 2 * loom::MAX_THREADS * (usize::from(max_steps) + 1);
    builder.max_permutations = None;
    builder.max_duration = None;
    builder.checkpoint_file = None;
    builder.location = false;
    builder.log = false;
    builder.check(|| {
        on_large_stack(|| {
            STATE.with_borrow_mut(State::reset);
            threads::run_main();
        });
    });
    STATE.take();
}

impl State {
    fn reset(&mut self) {
        self.most_mirrors = self.most_mirrors.max(self.mirrors.len());
        let size =
            if self.mirrors.is_empty() { FIRST_POOL } else { self.most_mirrors + SPARE_ATOMICS };
        self.atomics = Rc::new((0..size).map(|_| AtomicU32::new(0)).collect());
        self.mirrors.clear();
        self.mirrors.resize_with(loom::MAX_THREADS, Mirror::default);
        self.threads.clear();
        self.threads.push(loom::thread::current());
    }
}

/// The index of an object's mirror. It gets one at its first use since there was only one thread.
fn mirror_of(object: ObjectId) -> usize {
    with(|execution| {
        STATE.with_borrow_mut(|state| {
            if execution.memory.kept_writes(object) == 0 {
                let index = state.mirrors.len();
                if index == state.atomics.len() {
                    execution.cut_short(format!("more than {index} shared atomics"));
                }
                execution.memory.keep_writes(object);
                state.mirrors.push(Mirror::default());
                state.mirror_of.resize(state.mirror_of.len().max(object + 1), 0);
                state.mirror_of[object] = index;
            }
            state.mirror_of[object]
        })
    })
}

fn mirror_of_atomic(atomic: Handle) -> usize {
    with(|execution| {
        if !execution.memory.owns(atomic) {
            execution.fail_on_access(
                Fault::UnknownHandle,
                atomic.id(),
                "an atomic operation",
                None,
            );
        }
    });
    mirror_of(atomic.id())
}

/// Notes that a mirror has left its value, just before the write that it stands for is made.
fn note_write(mirror: usize, atomic: Handle) {
    let last_write = with(|execution| execution.memory.kept_writes(atomic.id())) - 1;
    STATE.with_borrow_mut(|state| state.mirrors[mirror].last_writes.push(last_write));
}

/// The write that a load is to read, given that it read `value` from the mirror. `None` for the latest.
fn stale_write(mirror: usize, value: u32) -> Option<usize> {
    STATE.with_borrow_mut(|state| {
        let mirror = &mut state.mirrors[mirror];
        let write = *mirror.last_writes.get(value as usize)?;
        mirror.stale_loads += 1;
        (mirror.stale_loads <= MAX_STALE_LOADS).then_some(write)
    })
}

/// loom's stacks are small, and mapped afresh for each execution.
fn on_large_stack(work: impl FnOnce()) {
    let stack = IDLE_STACKS.with_borrow_mut(Vec::pop);
    let mut stack =
        stack.unwrap_or_else(|| DefaultStack::new(STACK_SIZE).expect("memory for a stack"));
    corosensei::on_stack(&mut stack, work);
    IDLE_STACKS.with_borrow_mut(|stacks| stacks.push(stack));
}
