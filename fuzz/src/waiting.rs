//! The shipped semaphore, channels and `select`, with long queues on one thread, judged by their machine.

// The rows of `verify` make the same calls on the checked build. Compiled here, it gives the fuzzer coverage.
#[path = "../../verify/checks/src/waiting/execution/driver.rs"]
mod driver;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::task::{Context, Poll, Waker};

use arbitrary::{Arbitrary, Unstructured};
use jobtree as runtime;
use jobtree::{Scope, coroutine_scope};
use jobtree_spec::job::Semantics;
use jobtree_spec::machine::{Event, EventOf, judge};
use jobtree_spec::waiting::{
    Clause, Item, Objects, Op, Overflow, Reply, Undelivered, Wait, WaiterId, World,
};

use self::driver::Driver;
use crate::{Passed, Verdict};

const WAITERS: WaiterId = 40;
const CAPACITIES: [usize; 8] = [0, 0, 1, 2, 3, 16, 64, usize::MAX];
/// How often a call may be repeated. The longest run overfills a buffer of 64.
const RUNS: [u8; 8] = [1, 1, 1, 1, 2, 3, 9, 70];
const MOST_RUNS: usize = 96;

/// A semaphore, two channels, and calls on them.
pub struct Input {
    objects: Objects,
    ops: Vec<Op>,
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Objects { permits, limit, channels, .. } = &self.objects;
        write!(f, "{permits} of {limit} permits, and channels {channels:?}")?;
        self.ops.iter().try_for_each(|op| write!(f, "\n{op}"))
    }
}

impl<'a> Arbitrary<'a> for Input {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let [permits, first, second]: [u8; 3] = bytes.arbitrary()?;
        let channel = |byte: u8| match (CAPACITIES[usize::from(byte % 8)], byte / 8 % 6) {
            (capacity, 0) => (capacity, Overflow::DropOldest),
            (capacity, 1) => (capacity, Overflow::DropLatest),
            (capacity, _) => (capacity, Overflow::Wait),
        };
        let objects = Objects {
            permits: usize::from(permits % 4),
            limit: usize::from(permits % 4 + permits / 4 % 4).max(1),
            ..Objects::channels(Semantics::Rust, &[channel(first), channel(second)])
        };
        let (mut ops, mut items) = (Vec::new(), 0..);
        for _ in 0..MOST_RUNS {
            if bytes.is_empty() {
                break;
            }
            let [kind, waiter, details, run]: [u8; 4] = bytes.arbitrary()?;
            // Each call of a run is for the next waiter, so a run fills a queue or empties part of one.
            for step in 0..RUNS[usize::from(run % 8)] {
                ops.push(decode(kind, (waiter % WAITERS + step) % WAITERS, details, &mut items));
            }
        }
        Ok(Self { objects, ops })
    }
}

/// Calls that end a channel are rare, as little happens after one.
fn decode(kind: u8, waiter: WaiterId, details: u8, items: &mut std::ops::RangeFrom<Item>) -> Op {
    let (id, mut item) = (details % 2, || items.next().expect("they never run out"));
    let start = |wait| Op::Start(waiter, wait);
    match kind {
        0..16 => start(Wait::One(Clause::Acquire)),
        16..32 => start(Wait::One(Clause::Send(id, item()))),
        32..44 => start(Wait::OwningSend(id, item())),
        44..68 => start(Wait::One(Clause::Receive(id))),
        68..78 => start(Wait::Stream(id)),
        78..104 => {
            let mut clause = |bits: u8| match bits % 8 {
                0 | 1 => Clause::Send(bits % 2, item()),
                2..=5 => Clause::Receive(bits % 2),
                6 => Clause::Join,
                _ => Clause::Timeout,
            };
            let clauses = [details, details >> 3, kind].into_iter();
            start(Wait::Select(
                clauses.take(1 + usize::from(details >> 6)).map(&mut clause).collect(),
            ))
        }
        104..128 => Op::Poll(waiter),
        128..136 => Op::Resume(waiter),
        136..156 => Op::Drop(waiter),
        156..164 => Op::Cancel(waiter),
        164..172 => Op::IsWoken(waiter),
        172..176 => Op::TryAcquire,
        176..188 => Op::Release,
        188..190 => Op::FreePermits,
        190..212 => Op::TrySend(id, item()),
        212..234 => Op::TryReceive(id),
        234..236 => Op::IsClosed(id),
        236..238 => Op::IsDrained(id),
        238..240 => Op::SendWouldWait(id),
        240..242 => Op::ReceiveWouldWait(id),
        242..244 => Op::Len(id),
        244..247 => Op::Ring,
        247 => Op::EndJob,
        248..250 => Op::Close(id, (details / 2).is_multiple_of(2).then_some(0)),
        250 => Op::CancelChannel(id, 1),
        251..254 => Op::DropSender(id, details / 2 % 2),
        254.. => Op::DropReceiver(id, details / 2 % 2),
    }
}

thread_local! {
    static HISTORY: RefCell<Vec<(usize, EventOf<World>)>> = const { RefCell::new(Vec::new()) };
    static PARCELS: Cell<isize> = const { Cell::new(0) };
}

fn record(event: EventOf<World>) {
    HISTORY.with_borrow_mut(|history| history.push((0, event)));
}

fn record_call(op: &Op, call: impl FnOnce() -> Reply) -> Reply {
    record(Event::Call(op.clone()));
    let reply = call();
    record(Event::Return(reply.clone()));
    reply
}

fn record_hook(item: Item) {
    record(Event::Callback(Undelivered(item)));
}

/// Its number is in a box, so the sanitizers see one that is used after its drop.
struct Parcel(Box<Item>);

impl Parcel {
    fn new(item: Item) -> Self {
        PARCELS.set(PARCELS.get() + 1);
        Self(Box::new(item))
    }

    fn open(self) -> Item {
        *self.0
    }
}

impl Drop for Parcel {
    fn drop(&mut self) {
        PARCELS.set(PARCELS.get() - 1);
    }
}

type Errand = Rc<Cell<Option<Box<dyn FnOnce()>>>>;

/// A scope that never ends, and whose block runs one errand each time that it is polled.
struct Body {
    scope: Scope,
    future: RefCell<Pin<Box<dyn Future<Output = jobtree::Result<()>>>>>,
    errand: Errand,
}

impl Body {
    fn new() -> Self {
        let (errand, scope) = (Errand::default(), Rc::new(Cell::new(None)));
        let (its_errand, its_scope) = (errand.clone(), scope.clone());
        let mut future = Box::pin(coroutine_scope(move |scope| {
            its_scope.set(Some(scope));
            poll_fn(move |_| {
                its_errand.take().into_iter().for_each(|errand| errand());
                Poll::Pending
            })
        }));
        assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        Self { scope: scope.take().expect("it has begun"), future: RefCell::new(future), errand }
    }

    fn run<T: 'static>(&self, code: impl FnOnce() -> T + 'static) -> T {
        let result = Rc::new(Cell::new(None));
        let its_result = result.clone();
        self.errand.set(Some(Box::new(move || its_result.set(Some(code())))));
        let ended = self.future.borrow_mut().as_mut().poll(&mut Context::from_waker(Waker::noop()));
        result.take().unwrap_or_else(|| panic!("a call has ended its scope: {ended:?}"))
    }

    fn cancel(&self) {
        self.scope.cancel();
    }
}

/// Makes the calls under each of the semantics, and has the spec judge each history.
pub fn check(input: Input, semantics: &[Semantics]) -> Verdict {
    let mut calls = 0;
    for &semantics in semantics {
        let objects = Objects { semantics, ..input.objects.clone() };
        let start = World::new(&objects, WAITERS.into());
        let is_specified = |op: &&Op| !matches!(op, Op::Start(_, wait) if !start.specifies(wait));
        let ops = Vec::from_iter(input.ops.iter().filter(is_specified));
        let driver = Driver::new(&objects, WAITERS.into(), &ops);
        calls = calls.max(ops.iter().filter_map(|op| driver.call(op)).count());
        driver.finish(input.ops.iter().map(|op| op.items().len() as Item).sum());
        let (history, parcels) = (HISTORY.take(), PARCELS.take());
        judge(start, &history, |_, _| true)
            .map_err(|impossible| format!("{objects}: {}: {impossible}", impossible.law))?;
        if parcels != 0 {
            return Err(format!("{objects}: {parcels} more elements were made than dropped"));
        }
    }
    Ok(Passed::judged(calls, semantics.len() as u64))
}
