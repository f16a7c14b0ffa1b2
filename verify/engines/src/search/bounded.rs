//! Depth-first search within a preemption bound, with or without a freeze.
//!
//! Two reductions keep the bound exact. Both move a step that conflicts with nothing in between
//! to just before the preemption that delayed it, which adds no preemption. So a thread is only
//! preempted before a step that is in a race, and it then sleeps until a step conflicts with that.

use super::order::Order;
use super::{NOT_DETERMINISTIC, Position, Sleepers, Strategy};
use crate::clock::Threads;
use crate::schedule::Choice;
use crate::step::{Dependence, Step};

pub struct Bounded {
    order: Order,
    bound: u8,
    freezes: bool,
    /// One for each step, up to a thaw or to where the execution turned out to be redundant.
    nodes: Vec<Node>,
    /// The first step that differs from the last execution.
    fresh: usize,
}

struct Node {
    enabled: Threads,
    running: Option<usize>,
    chosen: Choice,
    /// Whether a thread was frozen, and how many were preempted, before this step.
    has_frozen: bool,
    preemptions: u8,
    sleepers: Sleepers,
    wanted: Threads,
    tried: Threads,
    /// Threads still to be tried with the running one frozen.
    after_freeze: Threads,
}

impl Node {
    fn preempts(&self) -> bool {
        !self.chosen.freeze && self.running.is_some_and(|thread| thread != self.chosen.thread)
    }
}

impl Bounded {
    pub fn new(dependence: Dependence, bound: u8, freezes: bool) -> Self {
        Self { order: Order::new(dependence), bound, freezes, nodes: Vec::new(), fresh: 0 }
    }

    fn new_node(&self, position: &Position<'_>) -> Option<Node> {
        let &Position { steps, enabled, running, thawed } = position;
        if thawed || steps.len() > self.nodes.len() {
            return None;
        }
        let (has_frozen, preemptions, sleepers) = match (self.nodes.last(), steps.last()) {
            (Some(last), Some(step)) => (
                last.has_frozen || last.chosen.freeze,
                last.preemptions + u8::from(last.preempts()),
                last.sleepers.after(step, &self.order.dependence),
            ),
            _ => Default::default(),
        };
        let chosen = position.prefer_running(enabled - sleepers.threads)?;
        let may_freeze = self.freezes && !has_frozen && running.is_some();
        Some(Node {
            enabled,
            running,
            chosen: Choice::of(chosen),
            has_frozen,
            preemptions,
            sleepers,
            wanted: if running.is_some() { Threads::NONE } else { enabled },
            tried: Threads::only(chosen),
            after_freeze: if may_freeze { enabled - Threads::only(chosen) } else { Threads::NONE },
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
        let Some(node) = self.new_node(position) else { return Ok(position.carry_on()) };
        Ok(self.nodes.push_mut(node).chosen)
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        assert!(steps.len() >= self.nodes.len(), "{NOT_DETERMINISTIC}");
        let steps = &steps[..self.nodes.len()];
        if self.bound > 0 && !self.order.analyse(steps, self.fresh) {
            *self = Self::new(self.order.dependence, self.bound, self.freezes);
            return true;
        }
        for &(earlier, _) in &self.order.races {
            let node = &mut self.nodes[earlier];
            if node.preemptions < self.bound {
                node.wanted = node.enabled;
            }
        }
        for (index, step) in steps.iter().enumerate().rev() {
            let node = &mut self.nodes[index];
            // Moving a step earlier would change where its thread can be frozen.
            if node.running == Some(step.thread) && !self.freezes {
                node.sleepers.add(step);
            }
            if let Some(thread) = (node.wanted - node.tried - node.sleepers.threads).first() {
                node.tried.insert(thread);
                node.chosen = Choice::of(thread);
            } else if let Some(thread) = node.after_freeze.pop() {
                node.chosen = Choice { thread, freeze: true };
            } else {
                continue;
            }
            self.nodes.truncate(index + 1);
            self.fresh = index;
            return true;
        }
        false
    }
}
