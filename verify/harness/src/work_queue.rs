//! Hands out the scenarios of a plan, and gathers their answers into rows.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use jobtree_io::terminal::progress_bar;

use crate::plan::Planned;
use crate::report::Row;
use crate::runner::{Answer, Request};

/// A row of the plan, and the position of a scenario in that row.
pub type ScenarioIndex = (usize, usize);

/// Only the scenarios up to a row's first failure count, even if later ones have run. So the report
/// does not depend on which worker was faster.
pub struct WorkQueue<'p> {
    plan: &'p [Planned<'p>],
    next: ScenarioIndex,
    /// Scenarios that were sent to a worker which ended before it ran them.
    returned: Vec<ScenarioIndex>,
    /// For each row, by position.
    answers: Vec<BTreeMap<usize, Answer>>,
    /// How many of each row's scenarios count.
    needed: Vec<usize>,
    bar: ProgressBar,
}

impl<'p> WorkQueue<'p> {
    pub fn new(plan: &'p [Planned<'p>]) -> Self {
        let needed: Vec<_> = plan.iter().map(|row| row.requests.len()).collect();
        let answers = plan.iter().map(|_| BTreeMap::new()).collect();
        let bar = progress_bar(needed.iter().sum());
        Self { plan, next: (0, 0), returned: Vec::new(), answers, needed, bar }
    }

    pub fn request(&self, (row, position): ScenarioIndex) -> &'p Request {
        &self.plan[row].requests[position]
    }

    pub fn is_needed(&self, (row, position): ScenarioIndex) -> bool {
        position < self.needed[row]
    }

    pub fn put_back(&mut self, indices: impl IntoIterator<Item = ScenarioIndex>) {
        self.returned.extend(indices);
    }

    /// The next scenario to run.
    pub fn pop(&mut self) -> Option<ScenarioIndex> {
        while let Some(index) = self.returned.pop() {
            if self.is_needed(index) {
                return Some(index);
            }
        }
        while self.next.0 < self.plan.len() {
            let index @ (row, position) = self.next;
            if self.is_needed(index) {
                self.next.1 += 1;
                self.bar.set_message(self.plan[row].check.name.clone());
                return Some(index);
            }
            self.bar.inc((self.plan[row].requests.len() - position) as u64);
            self.next = (row + 1, 0);
        }
        None
    }

    pub fn record(&mut self, (row, position): ScenarioIndex, answer: Answer) {
        if answer.failure.is_some() {
            self.needed[row] = self.needed[row].min(position + 1);
        }
        self.answers[row].insert(position, answer);
        self.bar.inc(1);
    }

    pub fn into_rows(self) -> Vec<Row> {
        let parts = self.plan.iter().zip(self.answers).zip(self.needed);
        let rows = parts.map(|((planned, mut answers), needed)| {
            answers.split_off(&needed);
            let unrun = needed - answers.len();
            let failure = answers.values_mut().find_map(|answer| answer.failure.take());
            let (each, applied): (_, Vec<_>) =
                answers.into_values().map(|answer| (answer.finished, answer.applied)).unzip();
            Row::new(planned.check, each, applied.concat(), failure, unrun)
        });
        rows.collect()
    }
}
