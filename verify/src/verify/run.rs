//! Deals a plan's scenarios to the workers, and gathers the rows.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Check;
use super::bench::{Answer, Bench, Request};
use super::plan::Planned;
use super::report::Row;
use super::worker::Worker;

/// How soon an interruption is noticed.
const PATIENCE: Duration = Duration::from_millis(100);

/// Runs the plan on the calling thread.
pub fn in_process(checks: &[Check], plan: &[Planned<'_>]) -> Vec<Row> {
    let (mut ledger, mut bench) = (Ledger::new(plan), Bench::new(checks));
    while let Some(place) = ledger.next() {
        ledger.enter(place, bench.run(ledger.request(place)));
    }
    ledger.rows()
}

/// Runs the plan in a process for each core, until it is done or this one is told to stop.
pub fn in_workers(plan: &[Planned<'_>]) -> Result<Vec<Row>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let (mut ledger, (sender, answers)) = (Ledger::new(plan), mpsc::channel());
    let (mut busy, mut ids) = (BTreeMap::new(), 0..);
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut idle = None;
    while !interrupted.load(Relaxed) {
        while busy.len() < cores
            && let Some(place) = ledger.next()
        {
            let (id, mut worker) = match idle.take() {
                Some(idle) => idle,
                None => {
                    let id = ids.next().expect("the range has no end");
                    (id, Worker::start(id, sender.clone())?)
                }
            };
            worker.send(ledger.request(place));
            busy.insert(id, (worker, place, Instant::now()));
        }
        busy.retain(|_, &mut (_, place, _)| ledger.is_needed(place));
        if busy.is_empty() && ledger.is_dealt() {
            break;
        }
        let Ok((id, answer)) = answers.recv_timeout(PATIENCE) else { continue };
        let Some((mut worker, place, start)) = busy.remove(&id) else { continue };
        match answer {
            Some(answer) => {
                ledger.enter(place, answer);
                idle = Some((id, worker));
            }
            None => {
                let how = format!("the search's process ended with {}", worker.end()?);
                ledger.enter(place, ledger.request(place).crashed(how, start));
            }
        }
    }
    Ok(ledger.rows())
}

/// A row of the plan, and a position in that row.
type Place = (usize, usize);

/// Counts each row's scenarios up to the first that fails, so the result does not depend on timing.
struct Ledger<'p> {
    plan: &'p [Planned<'p>],
    next: Place,
    answers: Vec<BTreeMap<usize, Answer>>,
    /// How many of each row's scenarios count.
    needed: Vec<usize>,
    bar: ProgressBar,
}

impl<'p> Ledger<'p> {
    fn new(plan: &'p [Planned<'p>]) -> Self {
        let needed: Vec<_> = plan.iter().map(|row| row.requests.len()).collect();
        let answers = plan.iter().map(|_| BTreeMap::new()).collect();
        Self { plan, next: (0, 0), answers, bar: progress_bar(needed.iter().sum()), needed }
    }

    fn request(&self, (row, position): Place) -> &'p Request {
        &self.plan[row].requests[position]
    }

    fn is_needed(&self, (row, position): Place) -> bool {
        position < self.needed[row]
    }

    fn is_dealt(&self) -> bool {
        self.next.0 == self.plan.len()
    }

    /// The next scenario to run.
    fn next(&mut self) -> Option<Place> {
        while !self.is_dealt() {
            let place @ (row, position) = self.next;
            if self.is_needed(place) {
                self.next.1 += 1;
                self.bar.set_message(self.plan[row].check.name.clone());
                return Some(place);
            }
            self.bar.inc((self.plan[row].requests.len() - position) as u64);
            self.next = (row + 1, 0);
        }
        None
    }

    fn enter(&mut self, (row, position): Place, answer: Answer) {
        if answer.failure.is_some() {
            self.needed[row] = self.needed[row].min(position + 1);
        }
        self.answers[row].insert(position, answer);
        self.bar.inc(1);
    }

    fn rows(self) -> Vec<Row> {
        let parts = self.plan.iter().zip(self.answers).zip(self.needed);
        let rows = parts.map(|((planned, mut answers), needed)| {
            answers.split_off(&needed);
            let unrun = needed - answers.len();
            let failure = answers.values_mut().find_map(|answer| answer.failure.take());
            let each = answers.into_values().map(|answer| answer.finished).collect();
            Row::new(planned.check, each, failure, unrun)
        });
        rows.collect()
    }
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(cases: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(cases as u64)
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}
