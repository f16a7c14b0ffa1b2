//! Dynamic partial-order reduction with source sets and sleep sets (Abdulla, Aronis, Jonsson and
//! Sagonas, "Optimal Dynamic Partial Order Reduction", POPL 2014).

use super::order::Order;
use super::{NOT_DETERMINISTIC, Position, Sleepers, Strategy};
use crate::clock::Threads;
use crate::schedule::Choice;
use crate::step::{Dependence, Step};

pub struct Exhaustive {
    order: Order,
    /// One for each step, up to where the execution turned out to be redundant.
    nodes: Vec<Node>,
    /// The first step that differs from the last execution.
    fresh: usize,
}

struct Node {
    enabled: Threads,
    chosen: usize,
    /// Threads that some race asks to try here.
    wanted: Threads,
    /// These include the threads that have been tried here.
    sleepers: Sleepers,
}

impl Exhaustive {
    pub fn new(dependence: Dependence) -> Self {
        Self { order: Order::new(dependence), nodes: Vec::new(), fresh: 0 }
    }
}

impl Strategy for Exhaustive {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        let &Position { steps, enabled, .. } = position;
        if let Some(node) = self.nodes.get(steps.len()) {
            return if node.enabled == enabled {
                Ok(Choice::of(node.chosen))
            } else {
                Err(NOT_DETERMINISTIC)
            };
        }
        let sleepers = match (self.nodes.last(), steps.last()) {
            (Some(node), Some(step)) => node.sleepers.after(step, &self.order.dependence),
            _ => Sleepers::default(),
        };
        match position.prefer_running(enabled - sleepers.threads) {
            Some(chosen) if steps.len() == self.nodes.len() => {
                self.nodes.push(Node { enabled, chosen, wanted: Threads::only(chosen), sleepers });
                Ok(Choice::of(chosen))
            }
            // The rest is known, but it still has to run, to release what it holds.
            _ => Ok(position.carry_on()),
        }
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        assert!(steps.len() >= self.nodes.len(), "{NOT_DETERMINISTIC}");
        let steps = &steps[..self.nodes.len()];
        if !self.order.analyse(steps, self.fresh) {
            *self = Self::new(self.order.dependence);
            return true;
        }
        for &race in &self.order.races {
            let initials = self.order.initials(steps, race);
            let node = &mut self.nodes[race.0];
            if (initials & (node.wanted | node.sleepers.threads)).is_empty() {
                node.wanted
                    .insert((initials & node.enabled).first().expect("an initial is enabled"));
            }
        }
        for (index, step) in steps.iter().enumerate().rev() {
            let node = &mut self.nodes[index];
            node.sleepers.add(step);
            if let Some(thread) = (node.wanted - node.sleepers.threads).first() {
                node.chosen = thread;
                self.nodes.truncate(index + 1);
                self.fresh = index;
                return true;
            }
        }
        false
    }
}
