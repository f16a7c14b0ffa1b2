//! Depth-first search within a preemption bound, with or without a freeze.
//!
//! Suppose that a thread is preempted, and its delayed step conflicts with nothing that runs in the
//! meantime. Taking that step before the preemption gives an equivalent execution with no more
//! preemptions. Two reductions follow, and neither loses an outcome within the bound:
//!
//! - A thread is preempted only before a step that is in a race.
//! - It then stays in the sleep set until another thread's step conflicts with that one.

use super::partial_order::PartialOrder;
use super::sleep_set::SleepSet;
use super::strategy::{NOT_DETERMINISTIC, Position, Strategy};
use crate::clock::ThreadSet;
use crate::schedule::Choice;
use crate::step::{Dependence, Step};

pub struct Bounded {
    order: PartialOrder,
    bound: u8,
    /// Whether it also tries freezing each thread at each step, once in an execution.
    freezes: bool,
    /// One for each step, up to a thaw or to where the execution turned out to be redundant.
    nodes: Vec<Node>,
    /// The index of the first step that differs from the last execution.
    first_changed: usize,
}

/// The choice before one step, and the alternatives that are left.
struct Node {
    enabled: ThreadSet,
    running: Option<usize>,
    chosen: Choice,
    /// Whether a thread was frozen, and how many were preempted, before this step.
    has_frozen: bool,
    preemptions: u8,
    asleep: SleepSet,
    /// The threads that must be tried here, and those that have been.
    backtrack: ThreadSet,
    tried: ThreadSet,
    /// Threads still to be tried with the running one frozen.
    after_freeze: ThreadSet,
}

impl Node {
    fn preempts(&self) -> bool {
        !self.chosen.freeze && self.running.is_some_and(|thread| thread != self.chosen.thread)
    }
}

impl Bounded {
    pub fn new(dependence: Dependence, bound: u8, freezes: bool) -> Self {
        Self {
            order: PartialOrder::new(dependence),
            bound,
            freezes,
            nodes: Vec::new(),
            first_changed: 0,
        }
    }

    /// `None` if the rest of the execution has no choices worth trying.
    fn new_node(&self, position: &Position<'_>) -> Option<Node> {
        let &Position { steps, enabled, running, thawed } = position;
        if thawed || steps.len() > self.nodes.len() {
            return None;
        }
        let (has_frozen, preemptions, asleep) = match (self.nodes.last(), steps.last()) {
            (Some(last), Some(step)) => (
                last.has_frozen || last.chosen.freeze,
                last.preemptions + u8::from(last.preempts()),
                last.asleep.after(step, &self.order.dependence),
            ),
            _ => Default::default(),
        };
        let chosen = position.prefer_running(enabled - asleep.threads)?;
        let may_freeze = self.freezes && !has_frozen && running.is_some();
        Some(Node {
            enabled,
            running,
            chosen: Choice::of(chosen),
            has_frozen,
            preemptions,
            asleep,
            backtrack: if running.is_some() { ThreadSet::NONE } else { enabled },
            tried: ThreadSet::only(chosen),
            after_freeze: if may_freeze {
                enabled - ThreadSet::only(chosen)
            } else {
                ThreadSet::NONE
            },
        })
    }
}

impl Strategy for Bounded {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        if let Some(node) = self.nodes.get(position.steps.len()) {
            return if node.enabled == position.enabled {
                Ok(node.chosen)
            } else {
                Err(NOT_DETERMINISTIC)
            };
        }
        let Some(node) = self.new_node(position) else { return Ok(position.without_preemption()) };
        Ok(self.nodes.push_mut(node).chosen)
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        assert!(steps.len() >= self.nodes.len(), "{NOT_DETERMINISTIC}");
        let steps = &steps[..self.nodes.len()];
        if self.bound > 0 && !self.order.analyse(steps, self.first_changed) {
            *self = Self::new(self.order.dependence, self.bound, self.freezes);
            return true;
        }
        for &(earlier, _) in &self.order.races {
            let node = &mut self.nodes[earlier];
            if node.preemptions < self.bound {
                node.backtrack = node.enabled;
            }
        }
        for (index, step) in steps.iter().enumerate().rev() {
            let node = &mut self.nodes[index];
            // With freezes there is no sleep set, as taking a step earlier changes where its thread
            // can be frozen.
            if node.running == Some(step.thread) && !self.freezes {
                node.asleep.add(step);
            }
            if let Some(thread) = (node.backtrack - node.tried - node.asleep.threads).first() {
                node.tried.insert(thread);
                node.chosen = Choice::of(thread);
            } else if let Some(thread) = node.after_freeze.pop() {
                node.chosen = Choice { freeze: true, ..Choice::of(thread) };
            } else {
                continue;
            }
            self.nodes.truncate(index + 1);
            self.first_changed = index;
            return true;
        }
        false
    }
}
