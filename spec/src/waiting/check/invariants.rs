//! Tests the laws in every state that the machine can reach in a race.

use super::Scenario;
use crate::Law;
use crate::machine::Machine;
use crate::search::{Broken, Counts, Order, Search};
use crate::waiting::world::{Place, Slot, Winner};
use crate::waiting::{
    Call, Clause, Item, Op, Outcome, Overflow, Reply, Role, Served, Undelivered, Wait, WaiterId,
    World,
};

/// The machine, its threads, and an account of all that callers have given and been given.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub world: World,
    /// How many calls each thread has ended or passed over, and the one that is under way.
    threads: Vec<(usize, Option<Call>)>,
    /// The elements that each call has brought. These three lists are sorted.
    brought: Vec<Vec<Item>>,
    received: Vec<Item>,
    /// Those that were handed back, or given to the hook.
    returned: Vec<Item>,
    /// The permits that the semaphore should have, free or in the slots of its waiters.
    permits: isize,
    /// The waiters whose latest future is an acquire.
    acquiring: Vec<bool>,
}

fn require(holds: bool, law: Law, message: &str) -> Result<(), Broken> {
    if holds { Ok(()) } else { Err(Broken::new(law, message)) }
}

fn insert_sorted<T: Ord>(list: &mut Vec<T>, value: T) {
    list.insert(list.partition_point(|it| *it < value), value);
}

/// Checks each step and each state at rest of every interleaving, and that the calls end.
///
/// # Errors
/// The first broken law, with a shortest sequence of steps that leads there.
pub fn model_check(scenario: &Scenario) -> Result<Counts, Broken> {
    let start = State::after_setup(scenario)?;
    let (mut search, mut counts) = (Search::new(Order::BreadthFirst), Counts::default());
    search.start(start, [()]);
    let (id, broken) = 'search: loop {
        let Some((id, ())) = search.next_move() else {
            // Two selects may make each other start again, since the laws let them join in any order.
            let is_forced = |&(_, _, is_free): &(usize, Law, bool)| !is_free;
            let Some(id) = search.graph.state_on_cycle(is_forced) else { return Ok(counts) };
            break (id, Broken::new(Law::Sel1, "calls can go on for ever"));
        };
        let state = search[id].clone();
        counts.states += 1;
        if state.threads.iter().all(|(_, call)| call.is_none()) {
            counts.at_rest += 1;
            if let Err(broken) = state.check_at_rest(scenario) {
                break (id, broken);
            }
        }
        for (thread, ops) in scenario.threads.iter().enumerate() {
            let choices = state.choices(thread, ops);
            for choice in 0..choices {
                let mut next = state.clone();
                match next.advance(thread, ops, choice) {
                    Err(broken) => break 'search (id, broken),
                    Ok(law) => {
                        *counts.fired.entry(law).or_default() += 1;
                        search.reach(id, (thread, law, choices > 1), next, [()]);
                    }
                }
            }
        }
    };
    let step = |(thread, law, _): &(usize, Law, bool)| format!("thread {}: {law}", thread + 1);
    let trace = search.graph.path_to(id).map(step).collect();
    Err(Broken { trace, visited: counts.states, ..broken })
}

impl State {
    pub(super) fn after_setup(scenario: &Scenario) -> Result<Self, Broken> {
        let mut state = Self {
            world: World::new(&scenario.objects, scenario.waiters()),
            threads: vec![(0, None)],
            brought: Vec::new(),
            received: Vec::new(),
            returned: Vec::new(),
            permits: scenario.objects.permits as isize,
            acquiring: vec![false; scenario.waiters()],
        };
        while state.choices(0, &scenario.setup) > 0 {
            state.advance(0, &scenario.setup, 0)?;
        }
        Ok(Self { threads: vec![(0, None); scenario.threads.len()], ..state })
    }

    fn choices(&self, thread: usize, ops: &[Op]) -> usize {
        match &self.threads[thread] {
            (_, Some(call)) => self.world.choices(call),
            (ended, None) => usize::from(*ended < ops.len()),
        }
    }

    /// Takes the thread's next step, or passes over a call that cannot be made.
    fn advance(&mut self, thread: usize, ops: &[Op], choice: usize) -> Result<Law, Broken> {
        let (op, before) = (&ops[self.threads[thread].0], self.world.clone());
        let Some(mut call) = self.threads[thread].1.take().or_else(|| self.begin(op)) else {
            self.threads[thread].0 += 1;
            return Ok(Law::Can5);
        };
        let outcome_before = call.reply.outcome;
        let (law, hook) = self.world.step(&mut call, choice);
        // Releases by threads that held no permit have left no room for one that a waiter gives back.
        self.permits -= isize::from(law == Law::Lock4 && *op != Op::Release);
        hook.into_iter().for_each(|Undelivered(item)| insert_sorted(&mut self.returned, item));
        let taken = match call.reply.outcome {
            Outcome::Element(item) if call.reply.outcome != outcome_before => Some(item),
            _ => None,
        };
        check_step(&before, &self.world, taken)?;
        match self.world.reply(&call) {
            Some(reply) => {
                self.threads[thread].0 += 1;
                self.note_reply(op, reply);
            }
            None => self.threads[thread].1 = Some(call),
        }
        Ok(law)
    }

    fn begin(&mut self, op: &Op) -> Option<Call> {
        let call = self.world.begin(op)?;
        insert_sorted(&mut self.brought, op.items());
        if let Op::Start(waiter, wait) = op {
            self.acquiring[usize::from(*waiter)] = *wait == Wait::One(Clause::Acquire);
        }
        Some(call)
    }

    fn note_reply(&mut self, op: &Op, reply: Reply) {
        reply.handed_back.iter().for_each(|&item| insert_sorted(&mut self.returned, item));
        let acquires = op.future().is_some_and(|waiter| self.acquiring[usize::from(waiter)]);
        match (op, reply.outcome) {
            (_, Outcome::Element(item)) => insert_sorted(&mut self.received, item),
            (Op::Release, Outcome::Answer(true)) => self.permits += 1,
            (Op::TryAcquire, Outcome::Done) => self.permits -= 1,
            (Op::Drop(_), _) => {}
            (_, Outcome::Done) if acquires => self.permits -= 1,
            _ => {}
        }
    }

    pub(super) fn check_at_rest(&self, scenario: &Scenario) -> Result<(), Broken> {
        self.check_permits(scenario.objects.limit)?;
        self.check_elements()?;
        let world = &self.world;
        for (id, channel) in (0..).zip(world.channels.iter().map(|it| &it.channel)) {
            let (buffered, reserved) = (channel.buffer().count(), channel.reservations());
            let senders = channel.waiters().filter(|it| matches!(it.1, Role::Sender(_))).count();
            let receivers = channel.waiters().count() - senders;
            let capacity = scenario.objects.channels[usize::from(id)].0;
            let has_room = buffered - reserved < capacity || receivers > 0;
            require(senders == 0 || !has_room, Law::Chan1, "a sender waits beside room")?;
            require(
                receivers == 0 || buffered == reserved,
                Law::Chan2,
                "a receiver waits beside an element",
            )?;
            let is_over = channel.cause().is_some() && buffered == 0;
            require(
                receivers == 0 || !is_over,
                Law::Chan3,
                "a receiver waits on a drained channel",
            )?;
            let is_empty = senders + receivers + buffered == 0;
            require(
                is_empty || !channel.is_cancelled(),
                Law::Chan4,
                "a cancel has left something",
            )?;
            let holds = |(waiter, slot)| match slot {
                Slot::Filled(Winner::Served(index, Served::Reservation)) => {
                    world.clause((waiter, index)) == Clause::Receive(id)
                }
                _ => false,
            };
            let holders = slots(world).filter(|&it| holds(it)).count();
            let is_kept = channel.is_cancelled() || holders == reserved;
            require(is_kept, Law::Rust15, "a reservation has no receiver, or the reverse")?;
        }
        let queued = queues(world).concat();
        for (waiter, slot) in slots(world) {
            require(
                matches!(slot, Slot::Open | Slot::Filled(_)),
                Law::Can5,
                "a slot stays claimed",
            )?;
            if slot == Slot::Open {
                require(!world.waiter(waiter).is_cancelled, Law::Can6, "a cancelled job waits")?;
                let places = queued.iter().filter(|place| place.0 == waiter).count();
                let clauses = world.future(waiter).wait.clauses().len();
                require(places == clauses, Law::Sel1, "a clause that waits is in no queue")?;
            }
        }
        let is_missed = world.has_job_ended && !world.joiners.is_empty();
        require(!is_missed, Law::Sel3, "a clause waits for a job that has ended")
    }

    fn check_permits(&self, limit: usize) -> Result<(), Broken> {
        let semaphore = &self.world.semaphore;
        let is_served = |&(waiter, slot): &(WaiterId, Slot)| {
            self.acquiring[usize::from(waiter)] && matches!(slot, Slot::Filled(Winner::Clause(_)))
        };
        let there = (semaphore.free() + slots(&self.world).filter(is_served).count()) as isize;
        require(there == self.permits, Law::Lock1, "a permit is lost or made up")?;
        require(semaphore.free() <= limit, Law::Lock4, "more permits are free than the limit")?;
        let is_beside = semaphore.free() > 0 && semaphore.waiters().next().is_some();
        require(!is_beside, Law::Lock1, "a waiter waits beside a free permit")
    }

    fn check_elements(&self) -> Result<(), Broken> {
        let world = &self.world;
        let buffered = world.channels.iter().flat_map(|it| it.channel.buffer().copied());
        let in_slots = slots(world).filter_map(|(_, slot)| element_in(slot));
        let sent = Vec::from_iter(buffered.chain(in_slots).chain(self.received.iter().copied()));
        let unsent = slots(world).flat_map(|(waiter, _)| world.future(waiter).unsent.clone());
        let all = [sent.clone(), unsent.collect(), self.returned.clone()].concat();
        let drops_in_silence = world.is_kotlin()
            && world.channels.iter().any(|it| it.channel.overflow() == Overflow::DropLatest);
        for items in &self.brought {
            for item in items {
                let count = all.iter().filter(|it| *it == item).count();
                require(count <= 1, Law::Chan2, "an element is in two places")?;
                require(count == 1 || drops_in_silence, world.law_of_hook(), "an element is lost")?;
            }
            let made = items.iter().filter(|item| sent.contains(item)).count();
            require(made <= 1, Law::Sel1, "a select has sent two elements")?;
        }
        Ok(())
    }
}

fn slots(world: &World) -> impl Iterator<Item = (WaiterId, Slot)> {
    (0..world.waiters.len() as WaiterId).filter_map(|id| Some((id, world.slot(id)?)))
}

fn element_in(slot: Slot) -> Option<Item> {
    if let Slot::Filled(Winner::Served(_, Served::Element(item))) = slot {
        Some(item)
    } else {
        None
    }
}

/// Each queue, oldest first.
fn queues(world: &World) -> Vec<Vec<Place>> {
    let channels = world.channels.iter().map(|it| it.channel.waiters().map(|it| it.0).collect());
    let semaphore = world.semaphore.waiters().copied().collect();
    channels.chain([semaphore, world.joiners.clone(), world.timers.clone()]).collect()
}

/// For each channel, the elements of its buffer and then those of its waiting senders.
fn lines(world: &World) -> impl Iterator<Item = Vec<Item>> {
    world.channels.iter().map(|it| {
        let brought =
            |(_, role): &(_, _)| if let Role::Sender(item) = *role { Some(item) } else { None };
        it.channel.buffer().copied().chain(it.channel.waiters().filter_map(brought)).collect()
    })
}

/// Whether `after` is some of `before` in their order, and then newcomers.
fn keeps_order<T: PartialEq>(before: &[T], after: &[T]) -> bool {
    let stayed = before.iter().filter(|it| after.contains(it));
    stayed.clone().eq(after.iter().take(stayed.count()))
}

/// `taken` is the element that the step's own call has received in it.
pub(super) fn check_step(before: &World, after: &World, taken: Option<Item>) -> Result<(), Broken> {
    let handed = Vec::from_iter(slots(after).filter_map(|it| element_in(it.1)).chain(taken));
    for (was, is) in lines(before).zip(lines(after)) {
        require(keeps_order(&was, &is), Law::Chan2, "elements change places")?;
        let overtakes = was.iter().skip(1).any(|item| handed.contains(item));
        require(!overtakes, Law::Chan2, "an element is received before an older one")?;
    }
    for (was, is) in queues(before).iter().zip(queues(after)) {
        require(keeps_order(was, &is), Law::Chan2, "waiters change places")?;
        let has_won = |&(waiter, index): &Place| match after.slot(waiter) {
            Some(Slot::Claimed(winner) | Slot::Filled(winner)) => {
                matches!(winner, Winner::Clause(it) | Winner::Served(it, _) if it == index)
            }
            _ => false,
        };
        require(!was.iter().skip(1).any(has_won), Law::Lock1, "a waiter overtakes an older one")?;
        let all_wait = is.iter().all(|place| after.slot(place.0) == Some(Slot::Open));
        require(all_wait, Law::Sel1, "a wait that has ended could be served again")?;
    }
    Ok(())
}
