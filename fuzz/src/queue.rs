//! The shipped queues, at their real capacities, in step with their specs on one thread.

use std::cell::{Cell, RefCell};

use arbitrary::{Arbitrary, Unstructured};
use jobtree::queues::{Cursor, GlobalQueue, LocalQueue, Owner};
use jobtree_spec::Law;
use jobtree_spec::queue::{Capacity, Item, Op, Queue, Reply, Stale};

use crate::{Passed, Verdict};

// Stated here, not read from the library, so that a change to them is caught.
const CAPACITY: Capacity = Capacity { stack: 1 << 18, ring: 256 };
const STREAK: usize = 3;

/// Items are numbered modulo this prime, so that an error of a lap or a segment shows.
const NUMBERS: Item = 251;

/// Calls, each made so many times in a row.
#[derive(Debug, Arbitrary)]
pub enum Input {
    /// Each goes through one of three cursors, or none.
    Global(Runs<(GlobalCall, Option<u8>)>),
    /// The owner's calls are skipped while there is none.
    Local(Runs<LocalCall>),
}

/// Runs of calls, which cross the end of a segment or a ring in a few bytes.
#[derive(Debug)]
pub struct Runs<C>(Vec<(C, u8)>);

impl<'a, C: Arbitrary<'a>> Arbitrary<'a> for Runs<C> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let runs = (0..64).map_while(|_| (!bytes.is_empty()).then(|| bytes.arbitrary()));
        runs.collect::<Result<_, _>>().map(Self)
    }
}

impl<C: Copy> Runs<C> {
    fn calls(&self) -> impl Iterator<Item = C> {
        self.0.iter().flat_map(|&(call, times)| std::iter::repeat_n(call, times.into()))
    }
}

/// A call of the global queue.
#[derive(Clone, Copy, Debug, Arbitrary)]
#[allow(missing_docs)]
pub enum GlobalCall {
    Push,
    Pop,
    IsEmpty,
    RenewCursor,
    /// Frees the segments that are due, so that a late use of one shows.
    Reclaim,
}

/// A call of a local queue.
#[derive(Clone, Copy, Debug, Arbitrary)]
#[allow(missing_docs)]
pub enum LocalCall {
    Claim,
    Release,
    Push,
    PushBack,
    Pop,
    TakeOldest,
    TakeBottom,
    Steal,
    IsEmpty,
}

thread_local! {
    static DROPPED: RefCell<Vec<Item>> = const { RefCell::new(Vec::new()) };
}

/// It travels in a box, so the sanitizers see one that is lost or given out twice.
struct Parcel(Item);

impl Drop for Parcel {
    fn drop(&mut self) {
        DROPPED.with_borrow_mut(|dropped| dropped.push(self.0));
    }
}

fn parcel(item: Item) -> Box<Parcel> {
    Box::new(Parcel(item))
}

fn came_out(parcel: Option<Box<Parcel>>) -> Reply {
    parcel.map_or(Reply::Nothing, |parcel| Reply::Item(parcel.0))
}

/// The spec's side of a run.
struct Model {
    machine: Queue,
    last_item: Cell<Item>,
    calls: usize,
}

impl Model {
    fn new(machine: Queue) -> Self {
        Self { machine, last_item: Cell::new(0), calls: 0 }
    }

    fn fresh_item(&self) -> Item {
        self.last_item.update(|item| (item + 1) % NUMBERS);
        self.last_item.get()
    }

    fn expect(&mut self, op: Op, seen: Reply) -> Result<(), String> {
        self.calls += 1;
        match self.machine.call(op) {
            due if due == seen => Ok(()),
            due => Err(format!(
                "{}: {op:?} gives {seen:?}, and in the spec {due:?}",
                self.machine.law()
            )),
        }
    }

    fn expect_drop(mut self, queue: impl Sized) -> Verdict {
        DROPPED.take();
        drop(queue);
        match (Reply::Dropped(DROPPED.take()), self.machine.call(Op::Drop)) {
            (dropped, held) if dropped == held => Ok(Passed::judged(self.calls, 1)),
            (dropped, held) => {
                Err(format!("{}: {dropped:?}, and in the spec {held:?}", Law::Queue4))
            }
        }
    }
}

/// Compares each reply, and then what is dropped with the queue.
pub fn check(input: Input) -> Verdict {
    match input {
        Input::Global(runs) => check_global(&runs),
        Input::Local(runs) => check_local(&runs),
    }
}

fn check_global(runs: &Runs<(GlobalCall, Option<u8>)>) -> Verdict {
    let (queue, mut model) = (GlobalQueue::new(), Model::new(Queue::global()));
    let mut cursors = [(); 3].map(|()| queue.cursor());
    for (call, through) in runs.calls() {
        let cursor = through.map(|index| &mut cursors[usize::from(index % 3)]);
        match call {
            GlobalCall::Push => {
                let item = model.fresh_item();
                cursor.map_or_else(|| queue.push(parcel(item)), |it| it.push(parcel(item)));
                model.expect(Op::Push(item), Reply::Nothing)?;
            }
            GlobalCall::Pop => {
                let popped = cursor.as_deref().map_or_else(|| queue.pop(), Cursor::pop);
                model.expect(Op::Pop, came_out(popped))?;
            }
            GlobalCall::IsEmpty => {
                let is_empty = cursor.as_deref().map_or_else(|| queue.is_empty(), Cursor::is_empty);
                model.expect(Op::IsEmpty, Reply::Answer(is_empty))?;
            }
            GlobalCall::RenewCursor => cursor.into_iter().for_each(|it| *it = queue.cursor()),
            GlobalCall::Reclaim => jobtree::flush_garbage(),
        }
    }
    drop(cursors);
    model.expect_drop(queue)
}

fn check_local(runs: &Runs<LocalCall>) -> Verdict {
    let queue = LocalQueue::<_>::new();
    let mut model = Model::new(Queue::local(CAPACITY, STREAK, Stale::Never));
    let mut owner: Option<Owner<'_, _>> = None;
    for call in runs.calls() {
        let (op, seen) = match (call, &owner) {
            (LocalCall::Claim, _) => {
                let claimed = queue.claim();
                let answer = Reply::Answer(claimed.is_some());
                owner = owner.or(claimed);
                (Op::Claim, answer)
            }
            (LocalCall::TakeOldest, _) => (Op::TakeOldest, came_out(queue.take_oldest())),
            (LocalCall::TakeBottom, _) => (Op::TakeBottom, came_out(queue.take_bottom())),
            (LocalCall::IsEmpty, _) => (Op::IsEmpty, Reply::Answer(queue.is_empty())),
            (LocalCall::Steal, _) => {
                let ring_is_empty = model.machine.call(Op::RingIsEmpty) == Reply::Answer(true);
                (
                    if ring_is_empty { Op::TakeBottom } else { Op::TakeOldest },
                    came_out(queue.steal()),
                )
            }
            (_, None) => continue,
            (LocalCall::Release, Some(_)) => {
                owner = None;
                (Op::Release, Reply::Nothing)
            }
            (LocalCall::Pop, Some(owner)) => (Op::Pop, came_out(owner.pop())),
            (LocalCall::Push, Some(owner)) => {
                let item = model.fresh_item();
                (Op::Push(item), came_out(owner.push(parcel(item)).err()))
            }
            (LocalCall::PushBack, Some(owner)) => {
                let item = model.fresh_item();
                (Op::PushBack(item), came_out(owner.push_back(parcel(item)).err()))
            }
        };
        model.expect(op, seen)?;
    }
    drop(owner);
    model.expect_drop(queue)
}
