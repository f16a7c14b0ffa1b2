//! The values that hold other values, and the limits on them.

use super::{Cell, Program, Trouble, Value};
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// How deep lists and lambdas may nest inside one value. It bounds the recursion of a drop.
pub const MAX_VALUE_DEPTH: u32 = 1_000;
/// The most elements in a list, and bytes in a string.
const MAX_LENGTH: usize = 10_000_000;
/// The most bytes that one value would take if it shared no part. It bounds the time of a
/// comparison, which would otherwise double with each `a = a to a`.
const MAX_VALUE_SIZE: u64 = 1_000_000_000;
/// The bytes that a value takes in a list, apart from what it points to.
pub(super) const SLOT: usize = 24;

/// A sequence of values with a [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct List {
    pub(super) shape: Shape,
    /// For the contents of a `MutableList`, the JVM's `modCount`. A loop throws if it changes.
    pub(super) changes: u32,
    pub(super) items: Arc<Items>,
}

/// What a [`List`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A `List`.
    List,
    /// An `Array`, which the JVM prints as an address.
    Array,
    /// A `Pair`.
    Pair,
    /// A successful `Result`.
    Success,
    /// A failed `Result`.
    Failure,
    /// First, last and step of `a..b`, `until`, `downTo` or `step`. A plain `a..b` has no step.
    Range,
    /// A `KClass`: its number, its JVM name and its simple name, each null if it has none.
    Class,
    /// A jump out of a lambda that an inline function is running: the target's number, and a value.
    /// It is thrown, so that each `finally` runs, but no `catch` matches it.
    Escape,
    /// A library object that can be neither printed nor compared.
    Opaque,
}

/// A lambda with the values that it captured.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Closure {
    pub(super) function: u32,
    /// A cell that was made for this instance alone, to tell it from others of the same code.
    pub(super) identity: Option<Cell>,
    pub(super) captures: Arc<Items>,
}

/// Values, with totals that are kept up to date so that no limit or hash needs to walk them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Items {
    /// The sum of [`Items::link`] over the values. It comes first, so that most comparisons end here.
    hash: u64,
    /// The sum of each value's [`Value::size`].
    pub size: u64,
    /// The greatest depth that any of the values has had.
    pub depth: u32,
    /// How many of the values fail [`Value::is_plain`].
    pub not_plain: u32,
    pub values: Vec<Value>,
}

impl Hash for Items {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Items {
    pub fn new(values: Vec<Value>) -> Arc<Items> {
        let mut items = Items { values, ..Items::default() };
        items.count_in(0..usize::MAX);
        Arc::new(items)
    }

    /// The hash of a value together with the value before it. The sum of these depends on the order,
    /// and yet removing a value changes only two terms.
    fn link(&self, index: usize) -> u64 {
        let hash = FxBuildHasher.hash_one(&self.values[index.saturating_sub(1)..=index]);
        // Fx is nearly linear, so without this scrambling all orders of the values would sum alike.
        let square = u128::from(hash) * u128::from(hash ^ 0x9E37_79B9_7F4A_7C15);
        square as u64 ^ (square >> 64) as u64
    }

    /// Adds those of these values that exist to the totals.
    fn count_in(&mut self, indices: Range<usize>) {
        for index in indices.start..indices.end.min(self.values.len()) {
            self.hash = self.hash.wrapping_add(self.link(index));
            self.size += self.values[index].size();
            self.not_plain += u32::from(!self.values[index].is_plain());
            self.depth = self.depth.max(self.values[index].depth());
        }
    }

    /// Takes those of these values that exist out of the totals. A change to one value also changes
    /// the link of its successor.
    fn count_out(&mut self, indices: Range<usize>) {
        for index in indices.start..indices.end.min(self.values.len()) {
            self.hash = self.hash.wrapping_sub(self.link(index));
            self.size -= self.values[index].size();
            self.not_plain -= u32::from(!self.values[index].is_plain());
        }
    }

    /// Checks the value that holds these items against the limits of length, depth and size.
    pub fn check(&self) -> Result<(), Trouble> {
        check_length(self.values.len())?;
        let beyond = match self {
            _ if self.depth >= MAX_VALUE_DEPTH => {
                format!("nests deeper than the limit of {MAX_VALUE_DEPTH}")
            }
            _ if self.size > MAX_VALUE_SIZE => format!(
                "is larger than the limit of {MAX_VALUE_SIZE} bytes, \
                 with a part counted each time that it occurs"
            ),
            _ => return Ok(()),
        };
        Err(Trouble::Limit(format!("this value {beyond}")))
    }
}

pub(super) fn check_length(length: usize) -> Result<(), Trouble> {
    if length > MAX_LENGTH {
        return Err(Trouble::Limit(format!(
            "this list or string is longer than the limit of {MAX_LENGTH}"
        )));
    }
    Ok(())
}

impl List {
    pub(super) fn new(shape: Shape, items: Vec<Value>) -> Result<List, Trouble> {
        let list = List::unchecked(shape, items);
        list.items.check().map(|()| list)
    }

    pub(super) fn unchecked(shape: Shape, items: Vec<Value>) -> List {
        List { shape, changes: 0, items: Items::new(items) }
    }

    /// The elements.
    pub fn items(&self) -> &[Value] {
        &self.items.values
    }

    /// The items, for a change that adds `more` values. They are copied if another value shares them.
    fn edit(&mut self, more: usize, program: &Program) -> Result<&mut Items, Trouble> {
        let values = &self.items.values;
        let moves = Arc::strong_count(&self.items) > 1 || values.len() + more > values.capacity();
        program.reserve(SLOT * (more + if moves { values.len() } else { 0 }))?;
        if Arc::strong_count(&self.items) > 1 {
            // A plain clone would have no spare capacity, so adding to it would copy it again.
            let mut copy = Vec::with_capacity(values.len() + more);
            copy.extend_from_slice(values);
            self.items = Arc::new(Items { values: copy, ..*self.items });
        }
        Ok(Arc::make_mut(&mut self.items))
    }

    pub(super) fn extend(&mut self, more: &[Value], program: &Program) -> Result<(), Trouble> {
        let items = self.edit(more.len(), program)?;
        items.values.extend_from_slice(more);
        items.count_in(items.values.len() - more.len()..usize::MAX);
        items.check()
    }

    /// Does nothing if the list is too short.
    pub(super) fn put(&mut self, at: usize, item: Value, program: &Program) -> Result<(), Trouble> {
        let items = self.edit(0, program)?;
        if at < items.values.len() {
            items.count_out(at..at + 2);
            items.values[at] = item;
            items.count_in(at..at + 2);
        }
        items.check()
    }

    pub(super) fn insert(
        &mut self,
        at: usize,
        item: Value,
        program: &Program,
    ) -> Result<(), Trouble> {
        let items = self.edit(1, program)?;
        items.count_out(at..at + 1);
        items.values.insert(at, item);
        items.count_in(at..at + 2);
        items.check()
    }

    pub(super) fn remove(&mut self, at: usize, program: &Program) -> Result<Value, Trouble> {
        let items = self.edit(0, program)?;
        items.count_out(at..at + 2);
        let removed = items.values.remove(at);
        items.count_in(at..at + 1);
        Ok(removed)
    }
}

impl Closure {
    /// The identity of every function reference. Kotlin compares those by what they refer to.
    pub(super) const REFERENCE: Option<Cell> = Some(Cell(u32::MAX));

    pub(super) fn new(function: u32, captures: Vec<Value>) -> Result<Closure, Trouble> {
        let captures = Items::new(captures);
        captures.check().map(|()| Closure { function, identity: None, captures })
    }
}
