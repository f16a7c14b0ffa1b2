//! Runs executions on loom's threads, and mirrors each atomic operation on a loom atomic.
//!
//! A loom atomic holds the number of writes, not the value, so a load tells exactly which write
//! loom chose. Every write is an update, which avoids the impossible results that loom gives
//! when a store races with one.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Relaxed};

use corosensei::stack::DefaultStack;
use loom::sync::atomic::AtomicU32;

use super::{Driver, Point, STACK_SIZE};
use crate::execution::{self, Execution, with};
use crate::memory::{Handle, Write};
use crate::step::ObjectId;
use crate::{Loads, Search, run, threads};

/// loom wants an atomic's making to happen before each use, so thread 0 makes them all at the
/// start: this many at first, and later a few more than any execution has needed.
const FIRST_POOL: usize = 1024;
const SPARE_ATOMICS: usize = 48;

/// Writes become visible in the end. Without a limit, a retry loop could miss one for ever.
const MAX_STALE_LOADS: u32 = 8;

thread_local! {
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// What loom knows of the execution.
#[derive(Default)]
pub struct Mirror {
    atomics: Rc<Vec<AtomicU32>>,
    /// One for each loom atomic in use, after one for the pins of each thread.
    bindings: Vec<Binding>,
    most_bindings: usize,
    /// By object.
    bound: Vec<Option<usize>>,
    threads: Vec<loom::thread::Thread>,
    /// The loom value that the load in progress returned.
    loaded: Option<u32>,
}

#[derive(Default)]
struct Binding {
    writes: Vec<Write>,
    /// How long `writes` was when the loom atomic left each of its values. loom is not told of
    /// changes to reference counts, so one value can stand for several writes.
    ends: Vec<usize>,
    stale_loads: u32,
}

impl Mirror {
    /// An atomic's writes, and the index of the one that loom proposes for this read.
    pub fn history(&mut self, object: ObjectId) -> Option<(&mut Vec<Write>, usize)> {
        let binding = &mut self.bindings[(*self.bound.get(object)?)?];
        let stale_end = self.loaded.take().and_then(|value| binding.ends.get(value as usize));
        binding.stale_loads += u32::from(stale_end.is_some());
        let end = stale_end.filter(|_| binding.stale_loads <= MAX_STALE_LOADS);
        let proposed = end.map_or(binding.writes.len(), |&end| end) - 1;
        Some((&mut binding.writes, proposed))
    }

    /// Forgets all old writes, as one thread is left and it has seen them.
    pub fn unbind_all(&mut self) {
        self.bound.clear();
    }

    pub fn unpark(&self, thread: usize) {
        self.threads[thread].unpark();
    }

    fn reset(&mut self) {
        self.most_bindings = self.most_bindings.max(self.bindings.len());
        let size =
            if self.bindings.is_empty() { FIRST_POOL } else { self.most_bindings + SPARE_ATOMICS };
        self.atomics = Rc::new((0..size).map(|_| AtomicU32::new(0)).collect());
        self.bindings.clear();
        self.bindings.resize_with(loom::MAX_THREADS, Binding::default);
        self.bound.clear();
        self.threads.clear();
        self.threads.push(loom::thread::current());
    }
}

impl Execution {
    fn mirror(&mut self) -> &mut Mirror {
        match &mut self.driver {
            Driver::Loom(mirror) => mirror,
            Driver::Shuttle(_) => unreachable!("this is loom"),
        }
    }

    /// The index of the loom atomic that stands for an object.
    fn bind(&mut self, object: ObjectId) -> usize {
        if let Some(&Some(index)) = self.mirror().bound.get(object) {
            return index;
        }
        let (first, number) = (self.memory.first_write(object), self.number);
        let mirror = self.mirror();
        let index = mirror.bindings.len();
        if index == mirror.atomics.len() {
            run::cut_short(number, format!("more than {index} shared atomics"));
        }
        mirror.bindings.push(Binding { writes: vec![first], ..Binding::default() });
        mirror.bound.resize(mirror.bound.len().max(object + 1), None);
        mirror.bound[object] = Some(index);
        index
    }

    fn bind_atomic(&mut self, atomic: Handle) -> usize {
        if !self.memory.owns(atomic) {
            self.access(atomic, "an atomic operation", None);
        }
        self.bind(atomic.id())
    }
}

pub fn run() {
    let options = with(|execution| execution.options.clone());
    let Search::Loom { preemptions, .. } = options.search else { unreachable!("this is loom") };
    // Every field is set, as `new` reads LOOM_* variables that could end the search early.
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = preemptions.map(usize::from);
    builder.max_branches = 2 * loom::MAX_THREADS * (usize::from(options.max_steps) + 1);
    builder.max_permutations = None;
    builder.max_duration = None;
    builder.checkpoint_file = None;
    builder.location = false;
    builder.log = false;
    builder.check(|| {
        on_large_stack(|| {
            with(|execution| execution.mirror().reset());
            execution::run_once();
        });
    });
}

/// loom's stacks are small, and mapped afresh for each execution.
fn on_large_stack(work: impl FnOnce()) {
    let stack = STACKS.with_borrow_mut(Vec::pop);
    let mut stack =
        stack.unwrap_or_else(|| DefaultStack::new(STACK_SIZE).expect("memory for a stack"));
    corosensei::on_stack(&mut stack, work);
    STACKS.with_borrow_mut(|stacks| stacks.push(stack));
}

pub fn spawn(thread: usize) {
    let handle = loom::thread::spawn(move || {
        on_large_stack(|| {
            let work = with(|execution| {
                execution.begin_step(thread);
                execution.me().work.take().expect("a thread starts once")
            });
            threads::run(thread, work);
        });
    });
    with(|execution| execution.mirror().threads.push(handle.thread().clone()));
}

pub fn fence(order: Ordering) {
    loom::sync::atomic::fence(order);
}

/// Shows loom what this thread is about to do, and returns at the start of that step.
pub fn take_turn(point: Point) {
    let (me, search, atomics) = with(|execution| {
        (execution.current, execution.options.search, Rc::clone(&execution.mirror().atomics))
    });
    while with(|execution| execution.threads[me].waiting.is_some()) {
        loom::thread::park();
    }
    let touch = |index: usize, order| _ = atomics[index].fetch_add(0, order);
    let (mut loaded, mut written) = (None, None);
    match point {
        Point::Local => {}
        Point::Touch(object) => touch(with(|execution| execution.bind(object)), Relaxed),
        Point::Pin => touch(me, Relaxed),
        Point::Defer => {
            let others =
                (0..with(|execution| execution.threads.len())).filter(|&other| other != me);
            others.for_each(|other| touch(other, Relaxed));
        }
        Point::Load(atomic, order) => {
            let index = with(|execution| execution.bind_atomic(atomic));
            match search {
                Search::Loom { loads: Loads::Latest, .. } => touch(index, order),
                _ => loaded = Some(atomics[index].load(order)),
            }
        }
        Point::Write(atomic, order) => {
            let index = with(|execution| execution.bind_atomic(atomic));
            atomics[index].fetch_add(1, order);
            written = Some(index);
        }
        Point::Cas { atomic, expected, success, failure } => {
            // loom's exchange succeeds if ours would now, and nobody writes in between.
            let (index, current) = with(|execution| {
                let index = execution.bind_atomic(atomic);
                let matches = execution.memory.objects[atomic.id()].value == expected;
                let writes = execution.mirror().bindings[index].ends.len() as u32;
                (index, if matches { writes } else { u32::MAX })
            });
            let next = current.wrapping_add(1);
            written = atomics[index]
                .compare_exchange(current, next, success, failure)
                .ok()
                .map(|_| index);
        }
    }
    with(|execution| {
        let mirror = execution.mirror();
        mirror.loaded = loaded;
        if let Some(index) = written {
            let binding = &mut mirror.bindings[index];
            binding.ends.push(binding.writes.len());
        }
        execution.begin_step(me);
    });
}
