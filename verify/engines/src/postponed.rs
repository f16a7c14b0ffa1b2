//! Reclaiming after a race, checked as if it came as early as allowed.
//!
//! Interleaving pins, deferrals and the reclaiming code multiplies a search many times over. Here
//! they are only noted. A deferral is sure to await a pin only if some step after that pin comes
//! before the deferral in every equivalent execution. So the reclaiming code is given the views of
//! the deferral and of those pins' ends, and nothing more: a use that they do not cover could have
//! come after the free, and shows as a data race.

use crate::clock::{Clock, Threads, View};
use crate::execution::{Execution, with};
use crate::step::{Dependence, Step};
use crate::sync::epoch::reclaim_knowing;
use crate::trace::What;
use crate::{Site, run};

type Reclaim = Box<dyn FnOnce()>;

#[derive(Default)]
pub struct Postponed {
    sections: Vec<Section>,
    deferrals: Vec<Deferral>,
}

/// From a pin to its unpin.
struct Section {
    thread: usize,
    /// 1 + the index of the thread's last step before the pin.
    after: u16,
    end: View,
}

struct Deferral {
    /// 1 + the index of the thread's last step before it.
    after: u16,
    /// The section that it was made in.
    section: usize,
    reclaim: Reclaim,
}

impl Postponed {
    fn open_section(&self, thread: usize) -> usize {
        self.sections.iter().rposition(|it| it.thread == thread).expect("the thread is pinned")
    }

    /// All that is sure to have happened when the garbage is reclaimed.
    fn view_for(&self, deferral: &Deferral, steps: &[Step]) -> View {
        let pinners = self.sections.iter().map(|it| it.thread).collect();
        let bound = predecessors(&steps[..usize::from(deferral.after)], pinners);
        let mut view = self.sections[deferral.section].end;
        for awaited in self.sections.iter().filter(|it| bound[it.thread] > it.after) {
            view.join(&awaited.end);
        }
        view
    }
}

/// For each of `threads`, 1 + the index of its latest step that cannot follow the last of `steps`.
fn predecessors(steps: &[Step], threads: Threads) -> Clock {
    let (dependence, mut bound) = (Dependence::new(), Clock::default());
    for (index, step) in steps.iter().enumerate().rev() {
        if threads.iter().all(|thread| index < usize::from(bound[thread])) {
            break;
        }
        let is_bound = |index: usize| index < usize::from(bound[steps[index].thread]);
        let conflicts = |later: usize| {
            dependence.conflict_on_object(&step.footprint, &steps[later].footprint)
                && is_bound(later)
        };
        if index + 1 == steps.len() || is_bound(index) || (index + 1..steps.len()).any(conflicts) {
            bound[step.thread] = bound[step.thread].max(index as u16 + 1);
            bound.join(&step.enabled_by);
        }
    }
    bound
}

impl Execution {
    /// Called as a race starts. Only one that thread 0 runs alone and unpinned can postpone.
    pub fn begin_postponing(&mut self) {
        let can = !self.is_on_loom() && self.is_solo() && self.me().pins == 0;
        if can && self.options.postpones_reclaiming {
            self.epoch.postponed = Some(Postponed::default());
        }
    }

    /// Returns false if the pin must be a step instead.
    pub fn postpone_pin(&mut self, site: Site) -> bool {
        let (thread, after) = (self.current, self.me().last_step);
        let Some(postponed) = &mut self.epoch.postponed else { return false };
        postponed.sections.push(Section { thread, after, end: View::default() });
        self.note(Some(site), What::Plain("pin"));
        true
    }

    /// Returns false if the unpin must be a step instead.
    pub fn postpone_unpin(&mut self, site: Site) -> bool {
        let Some(mut postponed) = self.epoch.postponed.take() else { return false };
        let section = postponed.open_section(self.current);
        postponed.sections[section].end = self.release();
        self.epoch.postponed = Some(postponed);
        self.note(Some(site), What::Plain("unpin"));
        true
    }

    /// Hands `reclaim` back if the deferral must be a step instead.
    pub fn postpone_deferral(&mut self, reclaim: Reclaim, site: Site) -> Option<Reclaim> {
        let (thread, after) = (self.current, self.me().last_step);
        let Some(postponed) = &mut self.epoch.postponed else { return Some(reclaim) };
        let section = postponed.open_section(thread);
        postponed.deferrals.push(Deferral { after, section, reclaim });
        self.note(Some(site), What::Plain("defer"));
        None
    }
}

/// Called once the racers have finished, while their accesses are still checked against.
pub fn reclaim_all(racers: Threads) {
    let mut postponed = with(|execution| {
        if execution.unjoined != racers {
            let reason = "reclaiming cannot be postponed if a thread outlives the race";
            run::cut_short(execution.number, reason.to_owned());
        }
        execution.epoch.postponed.take().expect("reclaiming is postponed")
    });
    for deferral in std::mem::take(&mut postponed.deferrals) {
        let view = with(|execution| postponed.view_for(&deferral, &execution.steps));
        reclaim_knowing(view, deferral.reclaim);
    }
}
