//! Epoch-based reclamation. A pin, a deferral and an unpin are each a step, unless reclaiming is
//! postponed.

use std::marker::PhantomData;
use std::panic::Location;

use crate::clock::View;
use crate::execution::{Execution, Intent, step, with};
use crate::model::epoch::{Garbage, Reclaim};
use crate::model::memory::EPOCH;
use crate::rewind::tidily;
use crate::step::Access;
use crate::threads::reclaim_postponed;
use crate::trace::{Action, Site};

/// While it lives, nothing that this thread can still reach is reclaimed.
pub struct Guard {
    site: Site,
    not_send: PhantomData<*mut ()>,
}

/// Pins the current thread. Pins nest, and only the outermost has any effect.
#[inline]
#[track_caller]
pub fn pin() -> Guard {
    let site = Location::caller();
    tidily(|| add_guard(site))
}

fn add_guard(site: Site) -> Guard {
    let is_step = with(|execution| {
        execution.me().pins += 1;
        execution.me().pins == 1 && !execution.options.postpones_reclaiming
    });
    if is_step {
        traced_step(Intent::PinOrUnpin, "pin", site, |execution, me| {
            execution.epoch.pin(me);
            execution.memory.view(me).visible.join(&execution.epoch.deferrals);
            execution.set_footprint(EPOCH, Access::Read);
        });
    }
    Guard { site, not_send: PhantomData }
}

/// Does nothing, as the model leaves no garbage that could be freed.
pub fn collect_garbage() {}

/// Does nothing, for the same reason.
pub fn flush_garbage() {}

impl Guard {
    /// Runs `reclaim`, on any thread, once every guard that exists now is gone.
    ///
    /// # Safety
    /// `reclaim` is safe to send and to run then.
    #[track_caller]
    pub unsafe fn defer(&self, reclaim: impl FnOnce() + 'static) {
        let (reclaim, site) = (Box::new(reclaim), Location::caller());
        tidily(|| defer(reclaim, site));
    }
}

fn defer(reclaim: Reclaim, site: Site) {
    if with(|execution| execution.options.postpones_reclaiming) {
        return with(|execution| execution.me().postponed.push(reclaim));
    }
    traced_step(Intent::Defer, "defer", site, |execution, _| {
        if !execution.is_solo() {
            let released = execution.release();
            execution.epoch.deferrals.join(&released.visible);
            execution.memory.touched.add(EPOCH, false);
        }
        execution.epoch.defer(reclaim);
        execution.set_footprint(EPOCH, Access::Write);
    });
}

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        tidily(|| remove_guard(self.site));
    }
}

fn remove_guard(site: Site) {
    let (pins, postpones) = with(|execution| {
        execution.me().pins -= 1;
        (execution.me().pins, execution.options.postpones_reclaiming)
    });
    match (pins, postpones) {
        (1.., _) => {}
        (0, true) => reclaim_postponed(),
        (0, false) => (0..unpin(site)).for_each(|_| reclaim_next()),
    }
}

/// Returns how much garbage is now due.
fn unpin(site: Site) -> usize {
    traced_step(Intent::PinOrUnpin, "unpin", site, |execution, me| {
        let released = if execution.is_solo() { View::default() } else { execution.release() };
        // The order of two unpins matters only if it decides which of them reclaims.
        let decides = execution.epoch.is_awaited_with_others(me);
        execution.set_footprint(EPOCH, if decides { Access::Write } else { Access::Read });
        let due = execution.epoch.unpin(me, &released);
        let count = due.len();
        execution.me().due.extend(due.into_iter().rev());
        count
    })
}

/// Any thread might have been the one to reclaim, so this one keeps nothing that it acquires for that.
fn reclaim_next() {
    let reclaim = with(|execution| {
        let Garbage { mut after, reclaim, .. } = execution.me().due.pop().expect("some is due");
        after.join(execution.view());
        execution.memory.borrow_view(execution.threads.current, after);
        reclaim
    });
    reclaim();
    with(|execution| execution.memory.return_view(execution.threads.current));
}

/// Traces the operation called `name`, and calls `act` with the number of the current thread.
fn traced_step<R>(
    intent: Intent,
    name: &'static str,
    site: Site,
    act: impl FnOnce(&mut Execution, usize) -> R,
) -> R {
    step(intent, |execution| {
        execution.log(Some(site), Action::Plain(name));
        act(execution, execution.threads.current)
    })
}
