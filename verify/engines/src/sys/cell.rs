//! A cell whose accesses are checked against happens-before. They are not steps: until there is a
//! data race, their order changes nothing.

use std::panic::Location;

use super::word::Word;
use crate::execution::with;
use crate::model::memory::{Handle, Sharing};
use crate::rewind::tidily;
use crate::trace::{Action, Site};

/// A cell that fails the execution on a data race or a use after free.
pub struct UnsafeCell<T> {
    tracker: Tracker,
    value: std::cell::UnsafeCell<T>,
}

/// The cell's object in the memory model. With `Drop` on this and not on the cell, a cell may
/// outlive what its value borrows, as std's may.
struct Tracker(Word);

impl Drop for Tracker {
    #[inline]
    fn drop(&mut self) {
        tidily(|| self.0.destroy());
    }
}

/// An access in progress. It is checked as it starts and again as it ends.
struct Borrow {
    cell: Handle,
    sharing: Sharing,
    name: &'static str,
    site: Site,
}

impl Borrow {
    fn new(&Tracker(Word(cell)): &Tracker, sharing: Sharing, site: Site) -> Self {
        let name = if sharing == Sharing::Exclusive { "write" } else { "read" };
        with(|execution| {
            let id = execution.access(cell, sharing, name, Some(site));
            if let Err(fault) = execution.memory.enter_cell(execution.threads.current, id, sharing)
            {
                execution.fail_on_access(fault, id, name, Some(site));
            }
            execution.log(Some(site), Action::Object(name, id));
        });
        Self { cell, sharing, name, site }
    }

    fn end(&self) {
        with(|execution| {
            let id = execution.access(self.cell, self.sharing, self.name, Some(self.site));
            execution.memory.leave_cell(id, self.sharing);
        });
    }
}

impl Drop for Borrow {
    #[inline]
    fn drop(&mut self) {
        tidily(|| self.end());
    }
}

impl<T> UnsafeCell<T> {
    /// Makes a cell.
    #[track_caller]
    pub fn new(value: T) -> Self {
        let site = Location::caller();
        Self { tracker: Tracker(tidily(|| Word::new(0, site))), value: value.into() }
    }

    /// Reads through the pointer, for as long as `read` runs.
    #[track_caller]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        let site = Location::caller();
        let _borrow = tidily(|| Borrow::new(&self.tracker, Sharing::Shared, site));
        read(self.value.get())
    }

    /// Writes through the pointer, for as long as `write` runs.
    #[track_caller]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        let site = Location::caller();
        let _borrow = tidily(|| Borrow::new(&self.tracker, Sharing::Exclusive, site));
        write(self.value.get())
    }
}

impl<T: Default> Default for UnsafeCell<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> std::fmt::Debug for UnsafeCell<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UnsafeCell").finish_non_exhaustive()
    }
}
