//! A 64-bit atomic, on which every type of atomic and the count of an `Arc` are built.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

use crate::execution::{self, Execution, Intent, await_step, step, with};
use crate::model::memory::{Effect, Handle, Sharing, WriteKind};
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
}

impl Operation {
    /// With the ordering that [`Options::reorder`](crate::Options::reorder) gives in place of `order`.
    #[inline]
    pub fn new(name: &'static str, order: Ordering, site: Option<Site>) -> Self {
        let order = with(|execution| match (&execution.options.reorder, site) {
            (Some(reorder), Some(site)) => outside_sandbox(|| reorder(site, name, order)),
            _ => order,
        });
        Self { name, order, site }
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
        let Self { name, order, site } = self;
        let old = execution.memory.read(execution.threads.current, id, order, proposed);
        execution.set_footprint(id, Access::Read);
        execution.log(site, Action::Atomic { name, object: id, order, old, new: None });
        old
    }

    #[inline]
    fn write(self, execution: &mut Execution, id: ObjectId, new: u64, kind: WriteKind) {
        if execution.is_solo() {
            execution.memory.objects[id].value = new;
            return;
        }
        let (Self { name, order, site }, old) = (self, execution.memory.objects[id].value);
        execution.memory.write(execution.threads.current, id, new, kind, order);
        execution.set_footprint(id, Access::Write);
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
        for (index, old) in execution.memory.choices(thread, id, &effect) {
            picked = picked.or((choices == age).then_some((index, old)));
            may_write |= effect(old).write.is_some();
            choices += 1;
        }
        let Some((index, old)) = picked else { execution.cut_short(MISFIT) };
        execution.memory.perform(thread, id, index, effect(old));
        let step = execution.steps.last_mut().expect("this is a step");
        (step.age, step.ages, step.footprint.picks) = (age, choices, Some(pick));
        // The footprint is the same for every choice, so that a search can take them as one step.
        execution.set_footprint(id, if may_write { Access::Write } else { Access::Read });
        let (Self { name, order, site }, write) = change(old);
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

    pub fn load(self, order: Ordering, site: Option<Site>) -> u64 {
        assert!(!matches!(order, Release | AcqRel), "a load cannot release");
        let load = Operation::new("load", order, site);
        let proposed = await_step(Intent::Load(self.0, load.order));
        with(|execution| {
            let id = load.check(execution, self);
            if execution.picks_writes() {
                return Operation::pick(execution, id, Pick::Load, &|_| (load, None));
            }
            load.read(execution, id, proposed)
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
                let change = |old| (update, Some((apply(old, operand), WriteKind::Update)));
                return Operation::pick(execution, id, Pick::Update, &change);
            }
            let old = execution.memory.objects[id].value;
            update.write(execution, id, apply(old, operand), WriteKind::Update);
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
                        true => (exchange, Some((new, WriteKind::Update))),
                        false => (load, None),
                    });
                return if old == expected { Ok(old) } else { Err(old) };
            }
            if execution.memory.objects[id].value != expected {
                return Err(load.read(execution, id, None));
            }
            exchange.write(execution, id, new, WriteKind::Update);
            Ok(expected)
        })
    }

    /// Adds a reference to a count kept in the bits from `unit` up.
    pub fn count_up(self, unit: u64, site: Option<Site>) {
        self.count(unit, Access::CountUp, Operation { name: "count up", order: Relaxed, site });
    }

    /// Removes a reference from such a count. Returns the previous word if that was the last.
    pub fn count_down(self, unit: u64, order: Ordering, site: Option<Site>) -> Option<u64> {
        let old = self.count(unit, Access::CountDown, Operation::new("count down", order, site));
        Some(old).filter(|old| old / unit == 1)
    }

    fn count(self, unit: u64, access: Access, operation: Operation) -> u64 {
        step(Intent::Other, |execution| {
            let id = operation.check(execution, self);
            let changed = |old: u64| match access {
                Access::CountUp => old.wrapping_add(unit),
                _ => old.wrapping_sub(unit),
            };
            let mut old = execution.memory.objects[id].value;
            // An update reads the newest write, and nothing else reads the count of an `Arc`.
            if execution.picks_writes() && !execution.memory.objects[id].is_arc {
                let change = |old| (operation, Some((changed(old), WriteKind::Update)));
                old = Operation::pick(execution, id, Pick::Update, &change);
            } else {
                execution.memory.note_other_event(execution.threads.current);
                let new = changed(old);
                let kind = if new < unit { WriteKind::Update } else { WriteKind::CommutingUpdate };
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
