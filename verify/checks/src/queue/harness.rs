//! Runs a scenario on a real queue, and asks the spec whether its history is possible.

use std::cell::RefCell;
use std::ptr::NonNull;
use std::sync::Mutex;

use jobtree_checked::scheduling::{GlobalQueue, LocalQueue, Owner, Pointer};
use jobtree_checked::sys::{self, UnsafeCell};
use jobtree_engines::{History, Options, Recorder, Violation, race};
use jobtree_spec::Law;
use jobtree_spec::machine::{self, Event};
use jobtree_spec::queue::{self as spec, Op, Reply, Stale};
use rustc_hash::FxHashSet;

use super::scenarios::{CAPACITY, INDEX_BITS, Queue, STREAK, Scenario};
use crate::searches::search_suffix;
use jobtree_harness::{Case, applied};

type Ring = LocalQueue<Parcel, INDEX_BITS>;

/// An item whose number is on the checked heap. So the engines fail an execution that loses one,
/// gives one out twice, or hands one over without a happens-before edge.
pub(super) struct Parcel(NonNull<UnsafeCell<spec::Item>>);

// SAFETY: a parcel owns the cell that it points to.
unsafe impl Send for Parcel {}

// SAFETY: a parcel is only its pointer, so the conversions lose nothing.
unsafe impl Pointer for Parcel {
    fn into_raw(self) -> NonNull<()> {
        std::mem::ManuallyDrop::new(self).0.cast()
    }

    unsafe fn from_raw(raw: NonNull<()>) -> Self {
        Self(raw.cast())
    }
}

impl Parcel {
    fn new(item: spec::Item) -> Self {
        let cell = sys::allocate(UnsafeCell::new(0));
        // SAFETY: the cell has just been allocated, and nobody else has it.
        unsafe { cell.as_ref().with_mut(|number| *number = item) };
        Self(cell)
    }

    fn open(self) -> spec::Item {
        // SAFETY: `into_raw` gives up the parcel, so this is the cell's last use.
        unsafe { Self::consume(self.into_raw().cast()) }
    }

    /// # Safety
    /// `cell` is a parcel's, and this is its last use. If the queue has broken that, the checked
    /// heap still has the memory, and reports it.
    unsafe fn consume(cell: NonNull<UnsafeCell<spec::Item>>) -> spec::Item {
        // SAFETY: the cell is live, and the caller will not use it again.
        unsafe {
            let item = cell.as_ref().with(|number| *number);
            sys::free(cell);
            item
        }
    }
}

impl Drop for Parcel {
    fn drop(&mut self) {
        // SAFETY: the parcel owns the cell, and is not used after its drop.
        let item = unsafe { Self::consume(self.0) };
        Recorder::new().event(Record::Dropped(item));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Record {
    Op(Op),
    Reply(Reply),
    Dropped(spec::Item),
}

fn record(op: Op, call: impl FnOnce() -> Reply) -> Reply {
    Recorder::new().call(Record::Op(op));
    let reply = call();
    Recorder::new().ret(Record::Reply(reply.clone()));
    reply
}

fn came_out(parcel: Option<Parcel>) -> Reply {
    parcel.map_or(Reply::Nothing, |parcel| Reply::Item(parcel.open()))
}

pub(super) fn case(scenario: Scenario, options: Options) -> Case {
    let (search, allowed) = (options.search, Mutex::new(FxHashSet::default()));
    Case::threads(format!("{scenario}{}", search_suffix(&options)), options, move || {
        match scenario.queue {
            Queue::Local => run_local(&scenario),
            Queue::Global { cursors } => run_global(&scenario, cursors),
        }
        if search.freezes() {
            applied(Law::Queue3);
        }
        let history = Recorder::new().history();
        let mut allowed = allowed.lock().expect("a failed execution holds no lock");
        if !allowed.contains(&history) {
            judge(&scenario, &history, search.has_weak_memory())?;
            allowed.insert(history);
        }
        Ok(())
    })
}

/// `QUEUE-4`: a thread takes a queue's only item, from each place that one can be in. Another, if it
/// finds the queue empty, reads plain memory that the taker wrote before.
pub(super) fn items_found_gone(options: &Options) -> Vec<Case> {
    fn run(take: impl Fn() -> Option<Parcel>, is_empty: impl Fn() -> bool) {
        let written = UnsafeCell::new(());
        race(2, |thread| {
            if thread == 0 {
                written.with_mut(|_| ());
                take().map(Parcel::open);
            } else if is_empty() {
                written.with(|_| ());
            }
        });
        applied(Law::Queue4);
    }
    let case = |place: &'static str| {
        let name = format!("the only item is found gone from {place}{}", search_suffix(options));
        Case::threads(name, options.clone(), move || {
            let (local, global, item) = (Ring::new(), GlobalQueue::new(), Parcel::new(0));
            let owner = local.claim().expect("the queue is new");
            match place {
                "the stack" | BY_OWNER => drop(owner.push(item)),
                "the ring" => drop(owner.push_back(item)),
                _ => global.push(item),
            }
            let is_gone = || match place {
                BY_OWNER => owner.pop().is_none(),
                _ => local.is_empty() && global.is_empty(),
            };
            run(|| local.steal().or_else(|| global.pop()), is_gone);
            Ok(())
        })
    };
    const BY_OWNER: &str = "the stack by its owner";
    ["the stack", BY_OWNER, "the ring", "a global queue"].map(case).into()
}

/// The set-up uses each racer's cursor in rotation, which leaves some cursors behind the queue's ends.
fn run_global(scenario: &Scenario, with_cursors: bool) {
    let queue = GlobalQueue::new();
    let new_cursor = |_| RefCell::new(with_cursors.then(|| queue.cursor()));
    let cursors: Vec<_> = scenario.threads.iter().map(new_cursor).collect();
    let run = |thread: usize, op| {
        record(op, || match (op, &*cursors[thread % cursors.len()].borrow()) {
            (Op::Push(item), cursor) => {
                let parcel = Parcel::new(item);
                match cursor {
                    Some(cursor) => cursor.push(parcel),
                    None => queue.push(parcel),
                }
                Reply::Nothing
            }
            (Op::Pop, Some(cursor)) => came_out(cursor.pop()),
            (Op::Pop, None) => came_out(queue.pop()),
            (Op::IsEmpty, Some(cursor)) => Reply::Answer(cursor.is_empty()),
            (Op::IsEmpty, None) => Reply::Answer(queue.is_empty()),
            _ => unreachable!("the global queue has no {op:?}"),
        });
    };
    scenario.before.iter().enumerate().for_each(|(index, &op)| run(index, op));
    race(cursors.len(), |thread| {
        scenario.threads[thread].iter().for_each(|&op| run(thread, op));
        drop(cursors[thread].take());
    });
    scenario.after.iter().for_each(|&op| run(0, op));
}

/// The first racer inherits the set-up's ownership. A thread that is not the owner skips its pushes.
fn run_local(scenario: &Scenario) {
    let queue = Ring::new();
    let run = |ops: &[Op], owner| ops.iter().fold(owner, |owner, &op| local_op(&queue, owner, op));
    let owner = RefCell::new(run(&scenario.before, None));
    let mut owners = race(scenario.threads.len(), |thread| {
        run(&scenario.threads[thread], (thread == 0).then(|| owner.take()).flatten())
    });
    run(&scenario.after, owners.swap_remove(0));
}

fn local_op<'q>(
    queue: &'q Ring,
    mut owner: Option<Owner<'q, Parcel, INDEX_BITS>>,
    op: Op,
) -> Option<Owner<'q, Parcel, INDEX_BITS>> {
    match (op, &owner) {
        (Op::TakeOldest, _) => record(op, || came_out(queue.take_oldest())),
        (Op::TakeBottom, _) => record(op, || came_out(queue.take_bottom())),
        (Op::IsEmpty, _) => record(op, || Reply::Answer(queue.is_empty())),
        (Op::Claim, None) => record(op, || {
            owner = queue.claim();
            Reply::Answer(owner.is_some())
        }),
        (Op::Release, Some(_)) => record(op, || {
            owner = None;
            Reply::Nothing
        }),
        (Op::Pop, Some(owner)) => record(op, || came_out(owner.pop())),
        (Op::Push(item), Some(owner)) => {
            record(op, || came_out(owner.push(Parcel::new(item)).err()))
        }
        (Op::PushBack(item), Some(owner)) => {
            record(op, || came_out(owner.push_back(Parcel::new(item)).err()))
        }
        _ => Reply::Nothing,
    };
    owner
}

fn judge(scenario: &Scenario, history: &History<Record>, weak: bool) -> Result<(), Violation> {
    let stale = match (weak, scenario.uses_stack_and_ring()) {
        (false, _) => Stale::Never,
        (true, false) => Stale::Fullness,
        (true, true) => Stale::AnyLook,
    };
    let start = match scenario.queue {
        Queue::Global { .. } => spec::Queue::global(),
        Queue::Local => {
            spec::Queue::local(spec::Capacity { stack: CAPACITY, ring: CAPACITY }, STREAK, stale)
        }
    };
    applied(start.law());
    // `sources` has the index in the history of each event.
    let (mut events, mut sources, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
    for (index, entry) in history.entries().iter().enumerate() {
        match entry.value.clone() {
            Record::Op(op) => events.push((entry.thread, Event::Call(op))),
            Record::Reply(reply) => events.push((entry.thread, Event::Return(reply))),
            Record::Dropped(item) => dropped.push(item),
        }
        sources.resize(events.len(), index);
    }
    // After all else, the spec's queue must drop just the items that the real one did.
    events.extend([(0, Event::Call(Op::Drop)), (0, Event::Return(Reply::Dropped(dropped)))]);
    applied(Law::Queue4);
    let precedes = |i: usize, j: usize| {
        sources.get(j).is_none_or(|&later| history.precedes(sources[i], later))
    };
    machine::judge(start, &events, precedes)
        .map(drop)
        .map_err(|impossible| Violation::new(impossible.law.id(), impossible.to_string()))
}
