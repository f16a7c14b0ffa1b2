//! The numbers under which a program holds the library's objects.

use std::hash::Hash;
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Release};

use rustc_hash::FxHashMap;

use super::row::{Row, Rows};
use super::{Halt, Served, SharedStep, lock};

/// Only grows, until it is closed.
pub struct Table<T> {
    holds: &'static str,
    limit: usize,
    maker: Rows,
    rows: Mutex<Option<Vec<Row<T>>>>,
    /// Shows a checker, which cannot see the lock, that making a row comes before clearing it away.
    handover: ManuallyDrop<SharedStep>,
}

impl<T> Table<T> {
    pub fn new(holds: &'static str, limit: usize) -> Self {
        Table {
            holds,
            limit,
            maker: Rows::new(),
            rows: Mutex::new(Some(Vec::new())),
            handover: ManuallyDrop::new(SharedStep::new(0)),
        }
    }

    pub fn add(&self, value: T) -> Served<u32> {
        self.handover.fetch_add(1, Release);
        self.push(&self.maker.make(value))
    }

    fn push(&self, row: &Row<T>) -> Served<u32> {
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

    pub fn get(&self, number: u32) -> Served<Row<T>> {
        lock(&self.rows).as_ref().map(|rows| rows[number as usize].clone()).ok_or(Halt::Stopped)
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

    pub fn intern(&self, key: &K, make: impl FnOnce() -> Served<T>) -> Served<(u32, Row<T>)> {
        let number = self
            .find(key)
            .map_or_else(|| self.insert(key.clone(), &self.table.maker.make(make()?)), Ok)?;
        Ok((number, self.table.get(number)?))
    }

    /// As `intern`, for a row that is made on first use. Nothing in the program orders that before
    /// another thread's use, so the checker is shown that the lock does.
    pub fn share(&self, key: &K, make: impl FnOnce() -> Served<T>) -> Served<Row<T>> {
        let (_, row) = self.intern(key, make)?;
        self.table.handover.load(Acquire);
        Ok(row)
    }

    /// A key that is not needed is dropped after the lock, as arguments outlive locals.
    fn insert(&self, key: K, row: &Row<T>) -> Served<u32> {
        self.table.handover.fetch_add(1, Release);
        let mut numbers = lock(&self.numbers);
        if let Some(number) = numbers.get(&key) {
            return Ok(*number);
        }
        let number = self.table.push(row)?;
        numbers.insert(key, number);
        Ok(number)
    }

    pub fn get(&self, number: u32) -> Served<Row<T>> {
        self.table.get(number)
    }

    /// The newest row that passes a test, which must make no call that a checker sees.
    pub fn find_last(&self, test: impl Fn(&T) -> bool) -> Option<Row<T>> {
        lock(&self.table.rows).as_ref()?.iter().rfind(|row| test(row)).cloned()
    }

    /// The rows, oldest first.
    pub fn all(&self) -> Vec<Row<T>> {
        let rows = lock(&self.table.rows).clone().unwrap_or_default();
        self.table.handover.load(Acquire);
        rows
    }

    pub fn close(&self) {
        let rows = self.all();
        self.table.close();
        // Keys go in a fixed order, as the checkers must be able to repeat each drop.
        let mut keys: Vec<_> = super::take(&self.numbers).into_iter().collect();
        keys.sort_by_key(|(_, number)| *number);
        drop((keys, rows));
    }
}
