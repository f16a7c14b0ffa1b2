//! Dynamic partial-order reduction with source sets and sleep sets (Abdulla, Aronis, Jonsson and
//! Sagonas, "Optimal Dynamic Partial Order Reduction", POPL 2014).
//!
//! Under RC11, each step is also tried with each write that it can pick.

use super::partial_order::PartialOrder;
use super::sleep_set::SleepSet;
use super::strategy::{NOT_DETERMINISTIC, Position, Strategy};
use crate::clock::ThreadSet;
use crate::schedule::Choice;
use crate::step::{Dependence, Step};

pub struct Exhaustive {
    order: PartialOrder,
    /// One for each step, up to where the execution turned out to be redundant.
    nodes: Vec<Node>,
    /// The index of the first step that differs from the last execution.
    first_changed: usize,
}

/// The choice before one step, and the alternatives that are left.
struct Node {
    enabled: ThreadSet,
    chosen: Choice,
    /// The threads that must be tried here, each to reverse some race.
    backtrack: ThreadSet,
    /// It includes the threads that have been tried here.
    asleep: SleepSet,
}

impl Exhaustive {
    pub fn new(dependence: Dependence) -> Self {
        Self { order: PartialOrder::new(dependence), nodes: Vec::new(), first_changed: 0 }
    }
}

impl Strategy for Exhaustive {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        let &Position { steps, enabled, .. } = position;
        if let Some(node) = self.nodes.get(steps.len()) {
            return if node.enabled == enabled { Ok(node.chosen) } else { Err(NOT_DETERMINISTIC) };
        }
        let asleep = match (self.nodes.last(), steps.last()) {
            (Some(node), Some(step)) => node.asleep.after(step, &self.order.dependence),
            _ => SleepSet::default(),
        };
        match position.prefer_running(enabled - asleep.threads) {
            Some(chosen) if steps.len() == self.nodes.len() => {
                self.nodes.push(Node {
                    enabled,
                    chosen: Choice::of(chosen),
                    backtrack: ThreadSet::only(chosen),
                    asleep,
                });
                Ok(Choice::of(chosen))
            }
            // Every enabled thread is asleep, so the rest is redundant. It runs only to free its memory.
            _ => Ok(position.without_preemption()),
        }
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        assert!(steps.len() >= self.nodes.len(), "{NOT_DETERMINISTIC}");
        let steps = &steps[..self.nodes.len()];
        if !self.order.analyse(steps, self.first_changed) {
            *self = Self::new(self.order.dependence);
            return true;
        }
        for &race in &self.order.races {
            let initials = self.order.initials(steps, race);
            let node = &mut self.nodes[race.0];
            if (initials & (node.backtrack | node.asleep.threads)).is_empty() {
                node.backtrack
                    .insert((initials & node.enabled).first().expect("an initial is enabled"));
            }
        }
        for (index, step) in steps.iter().enumerate().rev() {
            let node = &mut self.nodes[index];
            let next = if step.age + 1 < step.ages {
                Some(Choice { age: step.age + 1, ..node.chosen })
            } else {
                node.asleep.add(step);
                (node.backtrack - node.asleep.threads).first().map(Choice::of)
            };
            if let Some(choice) = next {
                node.chosen = choice;
                self.nodes.truncate(index + 1);
                self.first_changed = index;
                return true;
            }
        }
        false
    }
}
