//! A 64-bit atomic, on which every type of atomic and the count of an `Arc` are built.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

use crate::execution::{self, Execution, Intent, await_step, step, with};
use crate::model::memory::{Effect, Handle, Part, Sharing, WriteKind};
use crate::rewind::outside_sandbox;
use crate::schedule::MISFIT;
use crate::step::{Access, ObjectId, Pick};
use crate::trace::{Action, Site};

/// Each operation on it is a step.
#[derive(Clone, Copy)]
pub struct Word(pub Handle);

/// An atomic operation, as a trace shows it.
#[derive(Clone, Copy)]
pub struct Operation {
    name: &'static str,
    pub order: Ordering,
    /// `None` inside an `Arc`, whose orderings are not the code under test.
    site: Option<Site>,
    part: Part,
}

impl Operation {
    /// With the ordering that [`Options::reorder`](crate::Options::reorder) gives in place of `order`.
    #[inline]
    pub fn new(name: &'static str, order: Ordering, site: Option<Site>) -> Self {
        let reordered = site.filter(|_| execution::reorders()).and_then(|site| {
            with(|it| {
                it.options
                    .reorder
                    .as_ref()
                    .map(|reorder| outside_sandbox(|| reorder(site, name, order)))
            })
        });
        let order = reordered.unwrap_or(order);
        Self { name, order, site, part: Part::Whole }
    }

    #[inline]
    fn on(self, part: Part) -> Self {
        Self { part, ..self }
    }

    /// How it counts if it reads, and if it writes.
    #[inline]
    fn accesses(self) -> [Access; 2] {
        match self.part {
            Part::Whole => [Access::Read, Access::Write],
            Part::Flags(_) => [Access::ReadFlags, Access::WriteFlags],
        }
    }

    #[inline]
    fn check(self, execution: &mut Execution, word: Word) -> ObjectId {
        execution.access(word.0, Sharing::Shared, self.name, self.site)
    }

    #[inline]
    fn read(self, execution: &mut Execution, id: ObjectId, proposed: Option<usize>) -> u64 {
        if execution.is_solo() {
            return execution.memory.objects[id].value;
        }
        let Self { name, order, site, part } = self;
        let old = execution.memory.read(execution.threads.current, id, (order, part), proposed);
        execution.set_footprint(id, self.accesses()[0]);
        execution.log(site, Action::Atomic { name, object: id, order, old, new: None });
        old
    }

    #[inline]
    fn write(self, execution: &mut Execution, id: ObjectId, new: u64, kind: WriteKind) {
        if execution.is_solo() {
            execution.memory.objects[id].value = new;
            return;
        }
        let (Self { name, order, site, .. }, old) = (self, execution.memory.objects[id].value);
        execution.memory.write(execution.threads.current, id, new, kind, order);
        execution.set_footprint(id, self.accesses()[1]);
        execution.log(site, Action::Atomic { name, object: id, order, old, new: Some(new) });
    }

    /// Makes an access under RC11, at the write that the search picks, and returns that write's value.
    /// Given a value, `change` gives the operation that is then made, and what it writes.
    #[inline(never)]
    fn pick(
        execution: &mut Execution,
        id: ObjectId,
        pick: Pick,
        change: &dyn Fn(u64) -> (Self, Option<(u64, WriteKind)>),
    ) -> u64 {
        let effect = |old| {
            let (operation, write) = change(old);
            Effect { order: operation.order, write }
        };
        let (thread, age) = (execution.threads.current, execution.next_age);
        let (mut picked, mut choices, mut may_write) = (None, 0, false);
        let mut newest_first = execution.memory.choices(thread, id, &effect).peekable();
        while let Some((index, old)) = newest_first.next() {
            // A read of flags acquires nothing from a change to the count, and takes the write before it.
            let part = change(old).0.part;
            let has_same_flags = |it: &(usize, u64)| it.1 != old && part.of(it.1) == part.of(old);
            if effect(old).write.is_none() && newest_first.peek().is_some_and(has_same_flags) {
                continue;
            }
            picked = picked.or((choices == age).then_some((index, old)));
            may_write |= effect(old).write.is_some();
            choices += 1;
        }
        drop(newest_first);
        let Some((index, old)) = picked else { execution.cut_short(MISFIT) };
        execution.memory.perform(thread, id, index, effect(old));
        let step = execution.steps.last_mut().expect("this is a step");
        (step.age, step.ages, step.footprint.picks) = (age, choices, Some(pick));
        // The footprint is the same for every choice, so that a search can take them as one step.
        let (operation @ Self { name, order, site, .. }, write) = change(old);
        execution.set_footprint(id, operation.accesses()[usize::from(may_write)]);
        let new = write.map(|(new, _)| new);
        execution.log(site, Action::Atomic { name, object: id, order, old, new });
        if age > 0 {
            let reads = effect(old).reads();
            execution.memory.has_read_stale |= reads;
            let note = if reads { "(a stale value)" } else { "(ordered before an earlier write)" };
            execution.log(None, Action::Plain(note));
        }
        old
    }
}

impl Word {
    pub fn new(value: u64, site: Site) -> Self {
        Self(with(|execution| execution.memory.create(execution.threads.current, value, site)))
    }

    /// Marks it as dropped, unless it has outlived its execution. Every use must have happened before.
    pub fn destroy(self) {
        if execution::is_running() {
            with(|execution| {
                if execution.memory.owns(self.0) {
                    let id = execution.access(self.0, Sharing::Exclusive, "drop", None);
                    execution.memory.objects[id].dropped = true;
                }
            });
        }
    }

    /// The latest value, with no step.
    pub fn peek(self) -> u64 {
        with(|execution| {
            let id = execution.access(self.0, Sharing::Shared, "Debug", None);
            execution.memory.objects[id].value
        })
    }

    /// The latest value, with no step. It is zero if the word has outlived its execution.
    pub fn read_exclusively(self) -> u64 {
        let read = |execution: &mut Execution| {
            execution.memory.owns(self.0).then(|| {
                let id = execution.access(self.0, Sharing::Exclusive, "get_mut", None);
                execution.memory.objects[id].value
            })
        };
        execution::is_running().then(|| with(read)).flatten().unwrap_or(0)
    }

    #[inline]
    pub fn load(self, order: Ordering, site: Option<Site>) -> u64 {
        self.load_part(Part::Whole, order, site)
    }

    pub fn load_part(self, part: Part, order: Ordering, site: Option<Site>) -> u64 {
        assert!(!matches!(order, Release | AcqRel), "a load cannot release");
        let load = Operation::new("load", order, site).on(part);
        let proposed = await_step(Intent::Load(self.0, load.order));
        with(|execution| {
            let id = load.check(execution, self);
            if execution.picks_writes() {
                return part.of(Operation::pick(execution, id, Pick::Load, &|_| (load, None)));
            }
            // loom knows less than the model of what a thread has seen, and so proposes too much.
            let thread = execution.threads.current;
            if proposed
                .is_some_and(|it| it < execution.memory.oldest_readable(thread, id, load.order))
            {
                execution.driver.repeats_another();
            }
            part.of(load.read(execution, id, proposed))
        })
    }

    pub fn store(self, value: u64, order: Ordering, site: Site) {
        assert!(!matches!(order, Acquire | AcqRel), "a store cannot acquire");
        let store = Operation::new("store", order, Some(site));
        step(Intent::Write(self.0, store.order), |execution| {
            let id = store.check(execution, self);
            if execution.picks_writes() {
                Operation::pick(execution, id, Pick::Store, &|_| {
                    (store, Some((value, WriteKind::Store)))
                });
                return;
            }
            store.write(execution, id, value, WriteKind::Store);
        });
    }

    /// Replaces the value by `apply(value, operand)`, and returns the old one.
    pub fn update(
        self,
        name: &'static str,
        order: Ordering,
        site: Site,
        operand: u64,
        apply: fn(u64, u64) -> u64,
    ) -> u64 {
        let update = Operation::new(name, order, Some(site));
        step(Intent::Write(self.0, update.order), |execution| {
            let id = update.check(execution, self);
            if execution.picks_writes() {
                let change =
                    |old| (update, Some((apply(old, operand), WriteKind::Update(Part::Whole))));
                return Operation::pick(execution, id, Pick::Update, &change);
            }
            let old = execution.memory.objects[id].value;
            update.write(execution, id, apply(old, operand), WriteKind::Update(Part::Whole));
            old
        })
    }

    pub fn compare_exchange(
        self,
        expected: u64,
        new: u64,
        [success, failure]: [Ordering; 2],
        site: Option<Site>,
    ) -> Result<u64, u64> {
        assert!(!matches!(failure, Release | AcqRel), "a failed exchange cannot release");
        let exchange = Operation::new("cas", success, site);
        let load = Operation::new("failed cas", failure, site);
        let (success, failure) = (exchange.order, load.order);
        step(Intent::Cas { atomic: self.0, expected, success, failure }, |execution| {
            let id = exchange.check(execution, self);
            if execution.picks_writes() {
                let old =
                    Operation::pick(execution, id, Pick::Update, &|old| match old == expected {
                        true => (exchange, Some((new, WriteKind::Update(Part::Whole)))),
                        false => (load, None),
                    });
                return if old == expected { Ok(old) } else { Err(old) };
            }
            if execution.memory.objects[id].value != expected {
                return Err(load.read(execution, id, None));
            }
            exchange.write(execution, id, new, WriteKind::Update(Part::Whole));
            Ok(expected)
        })
    }

    /// Replaces `part` of the value by what `change` gives, unless that declines.
    ///
    /// The real loop of exchanges ends with an update or with a load. What it read before only narrows
    /// what that last access can read. So one step has every outcome of the loop.
    pub fn try_update(
        self,
        part: Part,
        [set, fetch]: [Ordering; 2],
        site: Option<Site>,
        change: &dyn Fn(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        // loom must know before a step whether it writes, and offers stale values only to a load.
        let may_decline = execution::is_on_loom()
            && with(|execution| {
                let id = execution.access(self.0, Sharing::Shared, "cas", site);
                let mut values =
                    execution.memory.readable_values(execution.threads.current, id, fetch);
                values.any(|it| change(part.of(it)).is_none())
            });
        if may_decline {
            let seen = self.load_part(part, fetch, site);
            if change(seen).is_none() {
                return Err(seen);
            }
            // The update reads the latest value, so a stale one has made no difference.
            with(|execution| {
                if seen != part.of(execution.memory.objects[self.0.id()].value) {
                    execution.driver.repeats_another();
                }
            });
        }
        let exchange = Operation::new("cas", set, site).on(part);
        let load = Operation::new("failed cas", fetch, site).on(part);
        let write =
            |old| Some((old - part.of(old) + change(part.of(old))?, WriteKind::Update(part)));
        step(Intent::Write(self.0, exchange.order), |execution| {
            let id = exchange.check(execution, self);
            if execution.picks_writes() {
                let operation = |old| write(old).map_or((load, None), |it| (exchange, Some(it)));
                let old = Operation::pick(execution, id, Pick::Update, &operation);
                return write(old).map(|_| part.of(old)).ok_or(part.of(old));
            }
            let old = execution.memory.objects[id].value;
            let Some((new, kind)) = write(old) else {
                return Err(part.of(load.read(execution, id, None)));
            };
            exchange.write(execution, id, new, kind);
            Ok(part.of(old))
        })
    }

    /// Adds a reference to a count kept in the bits from `unit` up.
    pub fn count_up(self, unit: u64, site: Option<Site>) {
        let operation = Operation { name: "count up", order: Relaxed, site, part: Part::Whole };
        self.count(unit, Access::CountUp, operation, None);
    }

    /// Removes a reference from such a count. Returns the previous word if that was the last.
    pub fn count_down(self, unit: u64, order: Ordering, site: Option<Site>) -> Option<u64> {
        let operation = Operation::new("count down", order, site);
        Some(self.count(unit, Access::CountDown, operation, None)).filter(|old| old / unit == 1)
    }

    /// As [`Self::count_down`], but it only reads a word that has one reference.
    pub fn count_down_unless_last(
        self,
        unit: u64,
        [order, last]: [Ordering; 2],
        site: Option<Site>,
    ) -> Option<u64> {
        let operation = Operation::new("count down", order, site);
        let spare_last = Some(Operation::new("failed cas", last, site));
        Some(self.count(unit, Access::CountDown, operation, spare_last))
            .filter(|old| old / unit == 1)
    }

    /// If the word has one reference, it is only read by `spare_last`, if that is given.
    fn count(
        self,
        unit: u64,
        access: Access,
        operation: Operation,
        spare_last: Option<Operation>,
    ) -> u64 {
        step(Intent::Other, |execution| {
            let id = operation.check(execution, self);
            let changed = |old: u64| match access {
                Access::CountUp => old.wrapping_add(unit),
                _ => old.wrapping_sub(unit),
            };
            let only_reads = |old: u64| spare_last.filter(|_| old / unit == 1);
            let mut old = execution.memory.objects[id].value;
            // An update reads the newest write, and nothing else reads the count of an `Arc`.
            if execution.picks_writes() && !execution.memory.objects[id].is_arc {
                let change = |old| match only_reads(old) {
                    Some(load) => (load, None),
                    None => (operation, Some((changed(old), WriteKind::Update(Part::Whole)))),
                };
                old = Operation::pick(execution, id, Pick::Update, &change);
                // Even if it could have only read a last reference, it changes no flag.
                execution.set_footprint(id, Access::WriteCount);
            } else if let Some(load) = only_reads(old) {
                load.read(execution, id, None);
                // It conflicts with all that removing the last reference would.
                execution.footprint().into_iter().for_each(|it| it.access = Access::Write);
            } else {
                execution.memory.note_other_event(execution.threads.current);
                let new = changed(old);
                let kind = if new < unit {
                    WriteKind::Update(Part::Whole)
                } else {
                    WriteKind::CommutingUpdate
                };
                operation.write(execution, id, new, kind);
                // Removing the last reference stays a plain write.
                if let (references @ 1.., Some(footprint)) = (new / unit, execution.footprint()) {
                    footprint.access = access;
                    footprint.count = u16::try_from(references).unwrap_or(u16::MAX);
                }
            }
            if old < unit {
                let name = operation.name;
                execution.fail(format!("use after free: {name} of #{id}, which has no references"));
            }
            old
        })
    }
}
