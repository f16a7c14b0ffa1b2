//! Tables of the library's objects. A program refers to an object by the number of its row.

use std::hash::Hash;
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Release};

use rustc_hash::FxHashMap;

use super::tracked_arc::{DropTracker, TrackedArc};
use super::{Halt, Served, SharedStep, lock};

/// A list of rows that only grows, until it is closed at the end of the run.
pub struct Table<T> {
    /// What the rows are, for the message at the limit.
    holds: &'static str,
    limit: usize,
    tracker: DropTracker,
    rows: Mutex<Option<Vec<TrackedArc<T>>>>,
    /// Shows a checker, which cannot see the lock, that making a row comes before clearing it away.
    handover: ManuallyDrop<SharedStep>,
}

impl<T> Table<T> {
    pub fn new(holds: &'static str, limit: usize) -> Self {
        Table {
            holds,
            limit,
            tracker: DropTracker::new(),
            rows: Mutex::new(Some(Vec::new())),
            handover: ManuallyDrop::new(SharedStep::new(0)),
        }
    }

    pub fn add(&self, value: T) -> Served<u32> {
        self.handover.fetch_add(1, Release);
        self.push(&self.tracker.track(value))
    }

    fn push(&self, row: &TrackedArc<T>) -> Served<u32> {
        let mut rows = lock(&self.rows);
        let rows = rows.as_mut().ok_or(Halt::Stopped)?;
        if rows.len() == self.limit {
            return Err(Halt::Refused(format!(
                "the program makes more {} than the limit of {}",
                self.holds, self.limit
            )));
        }
        rows.push(row.clone());
        Ok(rows.len() as u32 - 1)
    }

    pub fn get(&self, number: u32) -> Served<TrackedArc<T>> {
        lock(&self.rows).as_ref().map(|rows| rows[number as usize].clone()).ok_or(Halt::Stopped)
    }

    /// The rows, oldest first.
    pub fn all(&self) -> Vec<TrackedArc<T>> {
        let rows = lock(&self.rows).clone().unwrap_or_default();
        self.handover.load(Acquire);
        rows
    }

    pub fn close(&self) {
        let rows = super::take(&self.rows);
        self.handover.load(Acquire);
        drop(rows);
    }
}

/// A table with one row for each key.
pub struct Interned<K, T> {
    table: Table<T>,
    numbers: Mutex<FxHashMap<K, u32>>,
}

impl<K: Clone + Eq + Hash, T> Interned<K, T> {
    pub fn new(holds: &'static str, limit: usize) -> Self {
        Interned { table: Table::new(holds, limit), numbers: Mutex::default() }
    }

    pub fn find(&self, key: &K) -> Option<u32> {
        lock(&self.numbers).get(key).copied()
    }

    pub fn intern(
        &self,
        key: &K,
        make: impl FnOnce() -> Served<T>,
    ) -> Served<(u32, TrackedArc<T>)> {
        let number = self
            .find(key)
            .map_or_else(|| self.insert(key.clone(), &self.table.tracker.track(make()?)), Ok)?;
        Ok((number, self.table.get(number)?))
    }

    /// As `intern`, for a row that whichever thread needs it first makes. Only the table's lock orders
    /// that before another thread's use, so this shows the checker the same order.
    pub fn share(&self, key: &K, make: impl FnOnce() -> Served<T>) -> Served<TrackedArc<T>> {
        let (_, row) = self.intern(key, make)?;
        self.table.handover.load(Acquire);
        Ok(row)
    }

    /// If the key is present already, `key` is dropped outside the lock, as arguments outlive locals.
    fn insert(&self, key: K, row: &TrackedArc<T>) -> Served<u32> {
        self.table.handover.fetch_add(1, Release);
        let mut numbers = lock(&self.numbers);
        if let Some(number) = numbers.get(&key) {
            return Ok(*number);
        }
        let number = self.table.push(row)?;
        numbers.insert(key, number);
        Ok(number)
    }

    pub fn get(&self, number: u32) -> Served<TrackedArc<T>> {
        self.table.get(number)
    }

    /// The newest row that passes `test`. That runs under the lock, so it must take no step of a checker.
    pub fn find_last(&self, test: impl Fn(&T) -> bool) -> Option<TrackedArc<T>> {
        lock(&self.table.rows).as_ref()?.iter().rfind(|row| test(row)).cloned()
    }

    /// The rows, oldest first.
    pub fn all(&self) -> Vec<TrackedArc<T>> {
        self.table.all()
    }

    pub fn close(&self) {
        let rows = self.all();
        self.table.close();
        // The keys are dropped in a fixed order, as the checkers must be able to repeat an execution.
        let mut keys: Vec<_> = super::take(&self.numbers).into_iter().collect();
        keys.sort_by_key(|(_, number)| *number);
        drop((keys, rows));
    }
}
