//! Reports on a program that has run on real Kotlin.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish};
use jobtree_jvm::{Explore, Found, Ran, Run, Session};
use jobtree_spec::explore::{Divergence, Limit, Limits, MAX_EXAMPLES, MAX_LISTED_TEXT, Outcome};
use serde::Deserialize;

use super::budget::GRACE;
use super::hang::{self, Chain};
use super::report::{Answer, Listed, Report, Search};
use super::story::{self, Moment, NamedJob, Remark, Route, Story};

/// What the JVM tells of one run.
#[derive(Deserialize)]
pub struct Told {
    steps: usize,
    jobs: Vec<NamedJob>,
    schedule: Vec<Moment>,
    exceptions: Vec<Route>,
    cancellations: Vec<Remark>,
    waits: Vec<hang::Link>,
}

impl Told {
    /// That of a run which was not stopped.
    pub fn of(ran: &Ran) -> Result<Option<Told>> {
        Ok(ran.limit.is_none().then(|| Told::deserialize(&ran.explanation)).transpose()?)
    }

    /// Who waits for whom, if the run hangs.
    pub fn chain(&self) -> Chain {
        Chain::from_links(self.waits.iter().cloned())
    }

    /// It has no warnings and names no laws, as those come from the spec.
    pub fn into_story(self) -> Story {
        let Told { steps, jobs, schedule, exceptions, cancellations, waits } = self;
        let waits = waits.iter().map(story::Link::from).collect();
        Story { steps, jobs, schedule, exceptions, cancellations, waits, warnings: Vec::new() }
    }
}

/// What `explore --kotlin` asks.
pub struct Question<'a> {
    /// Its `states` are executions.
    pub limits: Limits,
    /// The limit on time.
    pub time: Duration,
    /// How many outcomes to explain.
    pub show: usize,
    /// The lines to look for, if not every outcome is wanted.
    pub output: Option<&'a str>,
}

impl Question<'_> {
    /// Searches the session's program.
    pub fn put_to(&self, session: &mut Session) -> Result<Report> {
        let started = Instant::now();
        let (mut schedules, mut size) = (BTreeMap::new(), 0);
        let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        progress.enable_steady_tick(Duration::from_millis(200));
        let keep = |found: Found| {
            size += found.stdout.len() + found.schedule.len();
            if size > MAX_LISTED_TEXT || schedules.len() == self.limits.outcomes {
                let limit = if size > MAX_LISTED_TEXT { Limit::Output } else { Limit::Outcomes };
                return Err(limit.to_string());
            }
            schedules.entry(outcome_of(&found)).or_insert(found.schedule);
            progress.set_message(format!("{} outcomes so far", schedules.len()));
            Ok(())
        };
        let request = Explore {
            executions: within_a_long(self.limits.states as u64),
            steps: within_a_long(self.limits.steps),
            output: self.output.map(|text| text.lines().collect()),
        };
        let searched = session.explore(&request, self.time, keep)?;
        progress.finish_and_clear();

        let outcomes: Vec<_> = schedules.keys().cloned().collect();
        let mut report = match self.output {
            None => Report::listing(outcomes, self.show, searched.doubt.clone()),
            Some(output) => answer(output, outcomes, searched.doubt.clone()),
        };
        report.states = searched.executions.try_into()?;
        report.search =
            Some(if searched.doubt.is_none() { Search::Exhaustive } else { Search::Sampled });

        let deadline = self.time.max(started.elapsed() + GRACE);
        for (index, listed) in report.outcomes.iter_mut().enumerate() {
            listed.replay = schedules.remove(&listed.outcome);
            let left = deadline.saturating_sub(started.elapsed());
            if index < self.show && session.is_open() && !left.is_zero() {
                listed.explanation = explain(session, listed, left)?.map(Box::new);
            }
        }
        Ok(report)
    }
}

/// The JVM's numbers are signed.
fn within_a_long(number: u64) -> u64 {
    number.min(i64::MAX.cast_unsigned())
}

/// What can be seen of a run.
pub fn outcome_of(found: &Found) -> Outcome {
    let uncaught = found.uncaught.iter().map(|it| it.as_str().into()).collect();
    Outcome { stdout: found.stdout.lines().map(Arc::from).collect(), uncaught, exit: found.exit }
}

fn explain(session: &mut Session, listed: &Listed, time: Duration) -> Result<Option<Story>> {
    let (schedule, steps) = (listed.replay.as_deref(), within_a_long(u64::MAX));
    let ran =
        session.run(&Run { schedule, seed: None, explains: true, echoes: false, steps }, time)?;
    let is_same = outcome_of(&ran.outcome) == listed.outcome;
    Ok(Told::of(&ran)?.filter(|_| is_same).map(Told::into_story))
}

fn answer(output: &str, outcomes: Vec<Outcome>, doubt: Option<String>) -> Report {
    let agreeing = |outcome: &Outcome| {
        outcome
            .stdout
            .iter()
            .zip(output.lines())
            .take_while(|(ours, given)| &***ours == *given)
            .count()
    };
    let (length, line) = (output.lines().count(), outcomes.iter().map(agreeing).max().unwrap_or(0));
    let nearest: Vec<_> = outcomes.into_iter().filter(|it| agreeing(it) == line).collect();
    let ending = nearest.iter().find(|it| it.stdout.len() == line);
    match (ending, doubt) {
        (Some(outcome), _) if line == length => {
            Report::answering(Answer::POSSIBLE, vec![Listed::plain(outcome.clone())], None)
        }
        (_, doubt @ Some(_)) => Report::answering(Answer::UNKNOWN, Vec::new(), doubt),
        (_, None) => {
            let next = nearest.iter().filter_map(|it| Some(it.stdout.get(line)?.to_string()));
            let instead = BTreeSet::from_iter(next).into_iter().take(MAX_EXAMPLES).collect();
            let divergence = Divergence { line, instead, can_end: ending.is_some() };
            Report::answering(Answer::impossible(output, divergence), Vec::new(), None)
        }
    }
}
