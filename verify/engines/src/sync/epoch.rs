//! A model of crossbeam-epoch's contract that reclaims as early as the contract allows.
//!
//! Garbage waits for the threads that were pinned when it was deferred, and the last of them to
//! unpin reclaims it. Nobody blocks. Reclaiming happens after the deferral and after every unpin
//! so far, and a later pin sees what was written before the deferral. Nothing else is ordered.

use std::marker::PhantomData;
use std::panic::Location;

use crate::Site;
use crate::clock::{Clock, Threads, View};
use crate::driver::Point;
use crate::execution::{Execution, step, with};
use crate::memory::EPOCH;
use crate::step::Access;
use crate::trace::What;

#[derive(Default)]
pub(crate) struct Epoch {
    pinned: Threads,
    garbage: Vec<Garbage>,
    unpins: View,
    deferrals: Clock,
}

struct Garbage {
    awaits: Threads,
    reclaim: Box<dyn FnOnce()>,
}

/// While it lives, nothing that this thread can still reach is reclaimed.
pub struct Guard {
    site: Site,
    not_send: PhantomData<*mut ()>,
}

/// Pins the current thread. Pins nest, and only the outermost is a step.
#[track_caller]
pub fn pin() -> Guard {
    let site = Location::caller();
    let pins = with(|execution| {
        execution.me().pins += 1;
        execution.me().pins
    });
    if pins == 1 {
        step(Point::Pin, |execution| {
            execution.epoch.pinned.insert(execution.current);
            let deferrals = execution.epoch.deferrals;
            execution.me().view.visible.join(&deferrals);
            execution.touch(EPOCH, Access::Read);
            execution.note(Some(site), What::Plain("pin"));
        });
    }
    Guard { site, not_send: PhantomData }
}

impl Guard {
    /// Runs `reclaim`, on any thread, once every guard that exists now is gone.
    ///
    /// # Safety
    /// `reclaim` is safe to send and to run then.
    #[track_caller]
    pub unsafe fn defer(&self, reclaim: impl FnOnce() + 'static) {
        defer(Box::new(reclaim), Location::caller());
    }
}

fn defer(reclaim: Box<dyn FnOnce()>, site: Site) {
    step(Point::Defer, |execution| {
        if !execution.is_solo() {
            let view = execution.release();
            execution.epoch.deferrals.join(&view.visible);
        }
        execution.epoch.garbage.push(Garbage { awaits: execution.epoch.pinned, reclaim });
        execution.touch(EPOCH, Access::Write);
        execution.note(Some(site), What::Plain("defer"));
    });
}

impl Drop for Guard {
    fn drop(&mut self) {
        let pins = with(|execution| {
            execution.me().pins -= 1;
            execution.me().pins
        });
        if pins == 0 {
            step(Point::Pin, |execution| execution.unpin(self.site)).into_iter().for_each(reclaim);
        }
    }
}

impl Execution {
    /// Returns the garbage that waited only for this thread.
    fn unpin(&mut self, site: Site) -> Vec<Garbage> {
        let me = self.current;
        if !self.is_solo() {
            let view = self.release();
            self.epoch.unpins.join(&view);
        }
        // The order of two unpins matters only if it decides who reclaims.
        let shared = |garbage: &Garbage| garbage.awaits.contains(me) && garbage.awaits.len() > 1;
        self.touch(
            EPOCH,
            if self.epoch.garbage.iter().any(shared) { Access::Write } else { Access::Read },
        );
        self.note(Some(site), What::Plain("unpin"));
        self.epoch.pinned.remove(me);
        self.epoch.garbage.iter_mut().for_each(|garbage| garbage.awaits.remove(me));
        self.epoch.garbage.extract_if(.., |garbage| garbage.awaits.is_empty()).collect()
    }
}

/// In reality another thread may do this, so the view that it needs is only lent.
fn reclaim(garbage: Garbage) {
    let own = with(|execution| {
        let (own, unpins) = (execution.me().view, execution.epoch.unpins);
        execution.me().view.join(&unpins);
        own
    });
    (garbage.reclaim)();
    with(|execution| {
        let me = execution.current;
        let now = std::mem::replace(&mut execution.me().view, own).happened[me];
        let view = &mut execution.me().view;
        (view.happened[me], view.visible[me]) = (now, now);
    });
}
