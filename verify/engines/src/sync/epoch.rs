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
use crate::postponed::Postponed;
use crate::step::Access;
use crate::trace::What;

#[derive(Default)]
pub(crate) struct Epoch {
    pinned: Threads,
    garbage: Vec<Garbage>,
    unpins: View,
    deferrals: Clock,
    pub postponed: Option<Postponed>,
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
    let is_step = with(|execution| {
        execution.me().pins += 1;
        execution.me().pins == 1 && !execution.postpone_pin(site)
    });
    if is_step {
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

/// Does nothing, as this model leaves no garbage that could be freed.
pub fn collect_garbage() {}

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
    let Some(reclaim) = with(|execution| execution.postpone_deferral(reclaim, site)) else {
        return;
    };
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
        let is_step = with(|execution| {
            execution.me().pins -= 1;
            execution.me().pins == 0 && !execution.postpone_unpin(self.site)
        });
        if is_step {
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

fn reclaim(garbage: Garbage) {
    let mut view = with(|execution| execution.epoch.unpins);
    view.join(&with(|execution| execution.me().view));
    reclaim_knowing(view, garbage.reclaim);
}

/// In reality another thread may do this, so the view is only lent.
pub(crate) fn reclaim_knowing(view: View, reclaim: Box<dyn FnOnce()>) {
    let own = swap_view(view);
    reclaim();
    swap_view(own);
}

/// Changes what this thread knows of the others. Its own time goes on.
fn swap_view(mut view: View) -> View {
    with(|execution| {
        let me = execution.current;
        let now = execution.me().view.happened[me];
        (view.happened[me], view.visible[me]) = (now, now);
        std::mem::replace(&mut execution.me().view, view)
    })
}
