//! Takes finished children out of their parent's list a batch at a time.
//!
//! Removing a node writes its list. Workers that finish siblings would pass that memory back and forth,
//! and take it from the thread that is adding more. So during a *series* of turns, a worker keeps the
//! dead children of one parent until it has a batch. They hold no value of the user's, only memory.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use super::list::{Dead, DeadNode, List};
use crate::sys::thread_local;

/// A thread keeps fewer dead children than this.
const BATCH: u32 = if cfg!(jt_checked) { 2 } else { 32 };

struct Kept {
    /// What else the end of the series must do. `None` outside a series.
    at_end: Cell<Option<fn()>>,
    count: Cell<u32>,
    /// It has no destructor, so it also works while the thread exits. It is empty by then.
    dead: RefCell<ManuallyDrop<Option<Dead>>>,
}

thread_local! {
    static KEPT: Kept = const {
        Kept {
            at_end: Cell::new(None),
            count: Cell::new(0),
            dead: RefCell::new(ManuallyDrop::new(None)),
        }
    };
}

impl Kept {
    #[inline(never)]
    fn keep(&self, child: DeadNode) {
        if let Some(siblings) = &mut **self.dead.borrow_mut()
            && self.count.get() + 1 < BATCH
            && child.is_in(siblings.list())
        {
            self.count.update(|count| count + 1);
            return siblings.add(child);
        }
        self.begin_or_end_batch(child);
    }

    #[inline(never)]
    fn begin_or_end_batch(&self, child: DeadNode) {
        if self.at_end.get().is_none() {
            return drop(Dead::of(child));
        }
        let kept = self.dead.borrow_mut().take();
        match kept {
            Some(mut siblings) if child.is_in(siblings.list()) => siblings.add(child),
            _ => {
                self.count.set(1);
                **self.dead.borrow_mut() = Some(Dead::of(child));
            }
        }
    }
}

/// Removes a child from its parent's list, now or with its batch.
#[inline]
pub(super) fn bury(child: DeadNode) {
    KEPT.with(|kept| kept.keep(child));
}

/// Removes the children of `list` that this thread has kept, if there are any.
#[inline]
pub(super) fn bury_kept_in(list: &List) -> bool {
    KEPT.with(|kept| kept.dead.borrow_mut().take_if(|dead| dead.list() == list.as_pointer()))
        .is_some()
}

/// Lets this thread keep dead children until [`end_series`], which it must call before it rests.
/// That then also calls `at_end`.
#[inline]
pub(crate) fn continue_series(at_end: fn()) {
    KEPT.with(|kept| kept.at_end.set(Some(at_end)));
}

pub(crate) fn end_series() {
    if let Some(at_end) = KEPT.with(|kept| kept.at_end.take()) {
        // MUTANT: resting-worker-keeps-dead
        drop(KEPT.with(|kept| kept.dead.borrow_mut().take()));
        at_end();
    }
}
