//! Lists the states that one thread can reach, and every race of operations from each.

use std::collections::{BTreeSet, VecDeque};

use super::Scenario;
use crate::waiting::world::{Slot, Winner};
use crate::waiting::{ChannelId, Clause, Item, Objects, Op, Served, Wait, WaiterId, World};

/// What generated races are made of.
#[derive(Clone, Debug)]
pub struct Menu {
    /// What the calls are made on.
    pub objects: Objects,
    /// The futures that a starting state may have. Their elements are numbered afresh for each use.
    pub waiting: Vec<Wait>,
    /// Those that a racing thread may start.
    pub starting: Vec<Wait>,
    /// How many futures a starting state has.
    pub waiters: std::ops::RangeInclusive<usize>,
    /// The most elements that a buffer has then.
    pub most_buffered: usize,
    /// Whether a starting state may have a closed or cancelled channel.
    pub starts_closed: bool,
    /// Whether it may have a waiter whose job is cancelled.
    pub starts_cancelled: bool,
    /// Which of a channel's calls race.
    pub calls: Calls,
}

/// Each has the calls of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Calls {
    /// Sends and receives, and the polls, drops and cancels of waiters.
    Transfers,
    /// A close and a cancel of the channel.
    Endings,
    /// The observers, and the drops of the last handles.
    All,
}

/// The cause of a racing thread's close or cancel is its number plus one. This is the set-up's.
const EARLIER_CAUSE: u8 = 0;

/// The calls that lead to a state.
#[derive(Clone)]
struct Start {
    setup: Vec<Op>,
    world: World,
}

impl Start {
    fn next_item(&self) -> Item {
        self.setup.iter().map(|op| op.items().len() as Item).sum()
    }

    fn futures(&self) -> impl Iterator<Item = WaiterId> {
        (0..self.world.waiters.len() as WaiterId).filter(|&it| self.world.slot(it).is_some())
    }

    /// The waiters that have no future, and are not cancelled.
    fn unused(&self) -> impl Iterator<Item = WaiterId> {
        let all = 0..self.world.waiters.len() as WaiterId;
        all.filter(|&it| *self.world.waiter(it) == Default::default())
    }

    /// The state, less the numbers of its elements and waiters. One state of each class is raced from.
    fn class(&self) -> impl Ord + use<> {
        let world = &self.world;
        let channels = || world.channels.iter().map(|it| &it.channel);
        let queued = channels().flat_map(|it| it.waiters().map(|(place, _)| place));
        let queued = Vec::from_iter(queued.chain(world.semaphore.waiters()));
        let waiter = |id: WaiterId| {
            let future = world.future(id);
            let slot = match future.slot {
                Slot::Filled(Winner::Served(index, served)) => {
                    let served = match served {
                        Served::Element(_) => Served::Element(0),
                        Served::Refused(_) => Served::Refused(0),
                        _ => served,
                    };
                    Slot::Filled(Winner::Served(index, served))
                }
                slot => slot,
            };
            let position = queued.iter().position(|place| place.0 == id);
            (position, renumbered(&future.wait, 0), slot, world.waiter(id).is_cancelled)
        };
        let mut waiters = Vec::from_iter(self.futures().map(waiter));
        waiters.sort();
        let channels = channels().map(|it| (it.buffer().count(), it.cause().copied()));
        let cancelled = world.channels.iter().map(|it| it.channel.is_cancelled());
        (waiters, Vec::from_iter(channels.zip(cancelled)), world.semaphore.free())
    }
}

/// The same future, with its elements numbered from `first`.
fn renumbered(wait: &Wait, first: Item) -> Wait {
    let mut items = first..;
    let mut renumber = |clause: &Clause| match *clause {
        Clause::Send(id, _) => Clause::Send(id, items.next().expect("they never run out")),
        other => other,
    };
    match wait {
        Wait::One(clause) => Wait::One(renumber(clause)),
        Wait::Select(clauses) => Wait::Select(clauses.iter().map(renumber).collect()),
        Wait::OwningSend(id, _) => Wait::OwningSend(*id, first),
        Wait::Stream(id) => Wait::Stream(*id),
    }
}

impl Menu {
    /// Each way in which so many threads can make one call each, from one state of each class.
    pub fn races(&self, threads: usize) -> Vec<Scenario> {
        let mut races = Vec::new();
        for start in self.starts(threads) {
            let ops = Vec::from_iter((0..threads).map(|thread| self.racing_ops(&start, thread)));
            let mut picks = vec![Vec::new()];
            for _ in 0..threads {
                let longer = |pick: Vec<usize>| {
                    let indices = pick.last().copied().unwrap_or(0)..ops[0].len();
                    indices.map(move |index| [&pick[..], &[index]].concat())
                };
                picks = picks.into_iter().flat_map(longer).collect();
            }
            for pick in picks {
                let ops = pick.iter().zip(&ops).map(|(&index, ops)| ops[index].clone());
                races.extend(self.race(&start, ops.collect()));
            }
        }
        races
    }

    fn channels(&self) -> impl Iterator<Item = ChannelId> + use<> {
        0..self.objects.channels.len() as ChannelId
    }

    /// The nearest state of each class.
    fn starts(&self, threads: usize) -> Vec<Start> {
        let world = World::new(&self.objects, self.waiters.end() + threads);
        let first = Start { setup: Vec::new(), world };
        let mut classes = BTreeSet::from([first.class()]);
        let (mut unvisited, mut starts) = (VecDeque::from([first]), Vec::new());
        while let Some(start) = unvisited.pop_front() {
            for op in self.setup_ops(&start) {
                let mut next = start.clone();
                next.world.call(&op).expect("the menu has only futures that the laws specify");
                next.setup.push(op);
                let mut buffers = next.world.channels.iter().map(|it| it.channel.buffer().count());
                let is_small = buffers.all(|len| len <= self.most_buffered)
                    && next.futures().count() <= *self.waiters.end();
                if is_small && classes.insert(next.class()) {
                    unvisited.push_back(next);
                }
            }
            starts.push(start);
        }
        starts.retain(|start| self.waiters.contains(&start.futures().count()));
        starts
    }

    fn setup_ops(&self, start: &Start) -> Vec<Op> {
        let (waiter, item) = (start.unused().next().expect("there are spares"), start.next_item());
        let mut ops = Vec::new();
        if self.objects.limit > 0 {
            ops.extend([Op::TryAcquire, Op::Release]);
        }
        for id in self.channels() {
            ops.extend([Op::TrySend(id, item), Op::TryReceive(id)]);
            if self.starts_closed && start.world.channel(id).cause().is_none() {
                ops.extend([Op::Close(id, None), Op::CancelChannel(id, EARLIER_CAUSE)]);
            }
        }
        ops.extend(self.waiting.iter().map(|wait| Op::Start(waiter, renumbered(wait, item))));
        for waiter in start.futures() {
            if !start.world.waiter(waiter).is_cancelled {
                ops.push(Op::Drop(waiter));
                ops.extend(self.starts_cancelled.then_some(Op::Cancel(waiter)));
            }
        }
        ops
    }

    /// The lists of two threads differ only in the numbers of their new waiters, elements and causes.
    fn racing_ops(&self, start: &Start, thread: usize) -> Vec<Op> {
        let most_items = self.starting.iter().map(|it| it.items().len()).max().unwrap_or(0).max(1);
        let item = start.next_item() + (thread * most_items) as Item;
        let (new, cause) = (Vec::from_iter(start.unused()), thread as u8 + 1);
        let begin = |wait| Op::Start(new[thread], renumbered(wait, item));
        let mut ops = Vec::from_iter(self.starting.iter().map(begin));
        // A future that starts is the first thread's, as these calls are listed first.
        ops.push(Op::Cancel(new[0]));
        for waiter in start.futures() {
            ops.extend([Op::Poll(waiter), Op::Drop(waiter)]);
            ops.extend((!start.world.waiter(waiter).is_cancelled).then_some(Op::Cancel(waiter)));
        }
        if self.objects.limit > 0 {
            ops.extend([Op::TryAcquire, Op::Release, Op::FreePermits]);
        }
        for id in self.channels() {
            ops.extend([Op::TrySend(id, item), Op::TryReceive(id)]);
            if self.calls >= Calls::Endings {
                ops.extend([Op::Close(id, Some(cause)), Op::CancelChannel(id, cause)]);
            }
            if self.calls == Calls::All {
                ops.extend([Op::DropSender(id, 0), Op::DropReceiver(id, 0)]);
                ops.extend([Op::IsClosed(id), Op::IsDrained(id), Op::Len(id)]);
                ops.extend([Op::SendWouldWait(id), Op::ReceiveWouldWait(id)]);
            }
        }
        let joins = self.starting.iter().any(|it| it.clauses().contains(&Clause::Join));
        ops.extend((joins || !start.world.joiners.is_empty()).then_some(Op::EndJob));
        ops.extend((!start.world.timers.is_empty()).then_some(Op::Ring));
        ops
    }

    /// `None` if Rust's rules of borrowing forbid the race, or a call in it has nothing to act on.
    fn race(&self, start: &Start, mut ops: Vec<Op>) -> Option<Scenario> {
        let mut setup = start.setup.clone();
        for (index, op) in ops.iter().enumerate() {
            let earlier = &ops[..index];
            let is_possible = match *op {
                Op::Cancel(waiter) if start.world.slot(waiter).is_none() => {
                    matches!(ops[0], Op::Start(..))
                }
                Op::Ring | Op::EndJob => !earlier.contains(op),
                _ => op.future().is_none() || earlier.iter().all(|it| it.future() != op.future()),
            };
            is_possible.then_some(())?;
        }
        let pending = start.futures().map(|it| Op::Start(it, start.world.future(it).wait.clone()));
        let users = Vec::from_iter(pending.chain(ops.clone()));
        for (id, sends) in self.channels().flat_map(|id| [(id, true), (id, false)]) {
            let drop_of = if sends { Op::DropSender } else { Op::DropReceiver };
            let mut drops = Vec::from_iter(ops.iter_mut().filter(|op| **op == drop_of(id, 0)));
            if !drops.is_empty() && users.iter().any(|op| op.borrows(id, sends)) {
                return None;
            }
            // One drop is that of the last handle, and two are those of the last two.
            match &mut drops[..] {
                [] => {}
                [_] => setup.push(drop_of(id, 1)),
                [_, second] => **second = drop_of(id, 1),
                _ => return None,
            }
        }
        let threads = ops.into_iter().map(|op| vec![op]).collect();
        Some(Scenario { objects: self.objects.clone(), setup, threads })
    }
}
