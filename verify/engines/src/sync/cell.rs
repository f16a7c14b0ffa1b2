//! A cell whose accesses are checked against happens-before. They are not steps: until there is a
//! data race, their order changes nothing.

use std::panic::Location;

use super::atomic::Word;
use crate::Site;
use crate::execution::with;

/// A cell that fails the execution on a data race or a use after free.
pub struct UnsafeCell<T> {
    tracker: Tracker,
    value: std::cell::UnsafeCell<T>,
}

/// Apart from the cell, so that the cell needs no `Drop` that borrows its value.
struct Tracker(Word);

impl Drop for Tracker {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

struct Open {
    word: Word,
    write: bool,
    site: Site,
}

impl Open {
    fn new(word: Word, write: bool, site: Site) -> Self {
        with(|execution| execution.enter_cell(word.0, write, site));
        Self { word, write, site }
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        with(|execution| execution.leave_cell(self.word.0, self.write, self.site));
    }
}

impl<T> UnsafeCell<T> {
    /// Makes a cell.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self { tracker: Tracker(Word::new(0, Location::caller())), value: value.into() }
    }

    /// Reads through the pointer, for as long as `read` runs.
    #[track_caller]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        let _open = Open::new(self.tracker.0, false, Location::caller());
        read(self.value.get())
    }

    /// Writes through the pointer, for as long as `write` runs.
    #[track_caller]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        let _open = Open::new(self.tracker.0, true, Location::caller());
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
