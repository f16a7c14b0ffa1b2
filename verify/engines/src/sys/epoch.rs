//! Epoch-based reclamation. A pin, a deferral and an unpin are each a step.

use std::marker::PhantomData;
use std::panic::Location;

use crate::execution::{Execution, Intent, step, with};
use crate::model::epoch::Reclaim;
use crate::model::memory::EPOCH;
use crate::rewind::{self, tidily};
use crate::step::Access;
use crate::threads::with_view;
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
    let is_outermost = with(|execution| {
        execution.me().pins += 1;
        execution.me().pins == 1
    });
    if is_outermost {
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
    traced_step(Intent::Defer, "defer", site, |execution, me| {
        if !execution.is_solo() {
            let released = execution.release();
            execution.epoch.deferrals.join(&released.visible);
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
    let is_outermost = with(|execution| {
        execution.me().pins -= 1;
        execution.me().pins == 0
    });
    if is_outermost {
        unpin(site).into_iter().for_each(reclaim);
    }
}

/// Returns the garbage that is now due.
fn unpin(site: Site) -> Vec<Reclaim> {
    traced_step(Intent::PinOrUnpin, "unpin", site, |execution, me| {
        if !execution.is_solo() {
            let released = execution.release();
            execution.epoch.unpins.join(&released);
        }
        // The order of two unpins matters only if it decides which of them reclaims.
        // The searches of RC11 and of states also heed that code which reclaims acquires earlier unpins.
        let search = execution.options.search;
        let decides = match search.is_rc11() || search.is_of_states() {
            true => execution.epoch.is_awaited(me),
            false => execution.epoch.is_awaited_with_others(me),
        };
        execution.set_footprint(EPOCH, if decides { Access::Write } else { Access::Read });
        rewind::for_thread(|| execution.epoch.unpin(me))
    })
}

fn reclaim(reclaim: Reclaim) {
    let view = |execution: &mut Execution| {
        let mut view = execution.epoch.unpins;
        view.join(execution.view());
        view
    };
    with_view(view, reclaim);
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
