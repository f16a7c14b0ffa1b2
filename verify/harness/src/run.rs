//! Deals a plan's scenarios to the workers, and gathers the rows.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZero;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::Result;
use indicatif::ProgressBar;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Check;
use super::bench::{Answer, Bench, Request};
use super::plan::Planned;
use super::report::Row;
use super::worker::Worker;
use jobtree_io::terminal::progress_bar;

/// How soon an interruption is noticed.
const PATIENCE: Duration = Duration::from_millis(100);

/// After a scenario of fewer seconds than this, a worker is sent several, so that it need not wait for each.
const BRIEF: f64 = 0.02;
const FULL_HAND: usize = 3;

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
    let (mut crew, mut ids) = (BTreeMap::<usize, Shift>::new(), 0..);
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    while !interrupted.load(Relaxed) {
        let wasted = Vec::from_iter(crew.extract_if(.., |_, shift| shift.is_wasted(&ledger)));
        wasted.into_iter().for_each(|(_, shift)| ledger.put_back(shift.places));
        while crew.len() < cores
            && let Some(place) = ledger.next()
        {
            let id = ids.next().expect("the range has no end");
            let worker = Worker::start(id, sender.clone())?;
            let shift = Shift { worker, places: VecDeque::new(), since: Instant::now(), hand: 1 };
            crew.entry(id).or_insert(shift).give(place, &ledger);
        }
        for shift in crew.values_mut() {
            while shift.places.len() < shift.hand
                && let Some(place) = ledger.next()
            {
                shift.give(place, &ledger);
            }
        }
        if crew.values().all(|shift| shift.places.is_empty()) {
            break;
        }
        let Ok((id, answer)) = answers.recv_timeout(PATIENCE) else { continue };
        let Some(shift) = crew.get_mut(&id) else { continue };
        let (place, since) =
            (shift.places.pop_front(), mem::replace(&mut shift.since, Instant::now()));
        if let (Some(place), Some(answer)) = (place, answer) {
            shift.hand = if answer.finished.seconds < BRIEF { FULL_HAND } else { 1 };
            ledger.enter(place, answer);
        } else if let Some(mut shift) = crew.remove(&id) {
            let how = format!("the search's process ended with {}", shift.worker.end()?);
            if let Some(place) = place {
                ledger.enter(place, ledger.request(place).crashed(how, since));
            }
            ledger.put_back(shift.places);
        }
    }
    Ok(ledger.rows())
}

/// A worker, and the scenarios that it has been sent and has not answered.
struct Shift {
    worker: Worker,
    places: VecDeque<Place>,
    /// When it began the first of them.
    since: Instant,
    /// How many it may hold.
    hand: usize,
}

impl Shift {
    fn give(&mut self, place: Place, ledger: &Ledger<'_>) {
        if self.places.is_empty() {
            self.since = Instant::now();
        }
        self.worker.send(ledger.request(place));
        self.places.push_back(place);
    }

    /// Whether it is running a scenario that comes after a failure of the same row.
    fn is_wasted(&self, ledger: &Ledger<'_>) -> bool {
        self.places.front().is_some_and(|&place| !ledger.is_needed(place))
    }
}

/// A row of the plan, and a position in that row.
type Place = (usize, usize);

/// Counts each row's scenarios up to the first that fails, so the result does not depend on timing.
struct Ledger<'p> {
    plan: &'p [Planned<'p>],
    next: Place,
    /// Dealt to a worker that ended before it ran them.
    returned: Vec<Place>,
    answers: Vec<BTreeMap<usize, Answer>>,
    /// How many of each row's scenarios count.
    needed: Vec<usize>,
    bar: ProgressBar,
}

impl<'p> Ledger<'p> {
    fn new(plan: &'p [Planned<'p>]) -> Self {
        let needed: Vec<_> = plan.iter().map(|row| row.requests.len()).collect();
        let answers = plan.iter().map(|_| BTreeMap::new()).collect();
        let bar = progress_bar(needed.iter().sum());
        Self { plan, next: (0, 0), returned: Vec::new(), answers, needed, bar }
    }

    fn request(&self, (row, position): Place) -> &'p Request {
        &self.plan[row].requests[position]
    }

    fn is_needed(&self, (row, position): Place) -> bool {
        position < self.needed[row]
    }

    fn put_back(&mut self, places: VecDeque<Place>) {
        self.returned.extend(places);
    }

    /// The next scenario to run.
    fn next(&mut self) -> Option<Place> {
        while let Some(place) = self.returned.pop() {
            if self.is_needed(place) {
                return Some(place);
            }
        }
        while self.next.0 < self.plan.len() {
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
            let (each, applied): (_, Vec<_>) =
                answers.into_values().map(|answer| (answer.finished, answer.applied)).unzip();
            Row::new(planned.check, each, applied.concat(), failure, unrun)
        });
        rows.collect()
    }
}
