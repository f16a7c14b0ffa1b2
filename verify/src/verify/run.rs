//! Runs the cases on all cores.

use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use jobtree_engines::Report;

use super::Case;
use super::outcome::{Finished, Row};
use super::plan::Planned;

/// Runs each row's cases up to the first that fails, so the result does not depend on timing.
pub fn run<'a>(plan: Vec<Planned<'a>>, work: impl Fn(&Case) -> Report + Sync) -> Vec<Row<'a>> {
    let first_failures: Vec<_> = plan.iter().map(|_| AtomicUsize::new(usize::MAX)).collect();
    let mut tasks = Vec::new();
    for (Planned { check, cases }, first_failure) in plan.iter().zip(&first_failures) {
        tasks.extend(cases.iter().enumerate().map(|(index, case)| Task {
            check: &check.name,
            index,
            case,
            first_failure,
            result: OnceLock::new(),
        }));
    }

    let (next, bar) = (AtomicUsize::new(0), progress_bar(tasks.len()));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
                    bar.set_message(task.check.to_owned());
                    task.run(&work);
                    bar.inc(1);
                }
            });
        }
    });
    bar.finish_and_clear();

    let mut tasks = tasks.into_iter();
    let row = |planned: &Planned<'a>| Row {
        check: planned.check,
        finished: tasks.by_ref().take(planned.cases.len()).filter_map(Task::finish).collect(),
    };
    plan.iter().map(row).collect()
}

struct Task<'a> {
    check: &'a str,
    /// The case's place in its row.
    index: usize,
    case: &'a Case,
    first_failure: &'a AtomicUsize,
    result: OnceLock<(Report, Duration)>,
}

impl Task<'_> {
    fn is_needed(&self) -> bool {
        self.index <= self.first_failure.load(Relaxed)
    }

    fn run(&self, work: impl Fn(&Case) -> Report) {
        if self.is_needed() {
            let start = Instant::now();
            let (report, _) = self.result.get_or_init(|| (work(self.case), start.elapsed()));
            if report.result.is_err() {
                self.first_failure.fetch_min(self.index, Relaxed);
            }
        }
    }

    fn finish(self) -> Option<Finished> {
        let needed = self.is_needed();
        let (report, time) = self.result.into_inner().filter(|_| needed)?;
        Some(Finished { scenario: self.case.name.clone(), report, time })
    }
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(cases: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(cases as u64)
        .with_style(style.expect("the template is valid").progress_chars("=> "));
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}
