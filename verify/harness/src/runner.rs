//! Runs one scenario at a time in this process.

use std::time::Instant;

use jobtree_engines::{Failure, Schedule, Violation};
use serde::{Deserialize, Serialize};

use crate::applied;
use crate::check::{Case, Check, Tier};
use crate::met::Met;
use crate::report::{Failed, Finished, TraceLine};
use crate::token::{Token, digest};

/// Asks for one scenario to be run.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub check: String,
    pub tier: Tier,
    /// The scenario's index among all those of the check.
    pub index: usize,
    pub scenario: String,
    /// The one execution to run, if not the whole search.
    pub schedule: Option<String>,
}

/// What came of a [`Request`].
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub finished: Finished,
    pub failure: Option<Failed>,
    /// The ids of the laws that the scenario's judge applied.
    pub applied: Vec<String>,
}

impl Request {
    fn answer(&self, report: jobtree_engines::Report, met: Met, start: Instant) -> Answer {
        let failed = |failure: &Failure| {
            let (check, schedule) = (self.check.clone(), failure.schedule.clone());
            let token =
                Token { check, tier: self.tier, scenario: digest(&self.scenario), schedule };
            let lines = failure.trace.lines().iter().cloned();
            Failed {
                law: failure.violation.law.map(str::to_owned),
                message: failure.violation.message.clone(),
                scenario: self.scenario.clone(),
                trace: lines
                    .map(|(thread, text)| TraceLine { thread: thread as u8, text })
                    .collect(),
                token: token.to_string(),
            }
        };
        let failure = report.result.as_ref().err().map(|failure| failed(failure));
        let finished = Finished {
            scenario: self.scenario.clone(),
            executions: report.executions,
            seconds: start.elapsed().as_secs_f64(),
            coverage: report.result.ok(),
            met,
        };
        Answer { finished, failure, applied: applied::take() }
    }

    /// The failure of a search that gave no report.
    pub fn crashed(&self, how: String, start: Instant) -> Answer {
        let result = Err(Violation::unlabelled(how).into());
        self.answer(jobtree_engines::Report { executions: 0, result }, Met::default(), start)
    }
}

/// Answers requests. It keeps the scenarios of the latest check, as requests come check by check.
pub struct Runner<'a> {
    checks: &'a [Check],
    latest: Option<(String, Tier)>,
    cases: Vec<Case>,
}

impl<'a> Runner<'a> {
    pub fn new(checks: &'a [Check]) -> Self {
        Self { checks, latest: None, cases: Vec::new() }
    }

    /// # Panics
    /// If the request was not planned from the same checks.
    pub fn run(&mut self, request: &Request) -> Answer {
        let wanted = Some((request.check.clone(), request.tier));
        if self.latest != wanted {
            let check = self.checks.iter().find(|check| check.name == request.check);
            self.cases = (check.expect("the check was planned").cases)(request.tier);
            self.latest = wanted;
        }
        let (case, start) = (&self.cases[request.index], Instant::now());
        assert_eq!(case.name, request.scenario, "a check lists the same scenarios each time");
        let (report, met) = match &request.schedule {
            Some(schedule) => {
                let schedule = schedule.parse::<Schedule>().expect("a token had it");
                (case.replay(&schedule), Met::default())
            }
            None => {
                let (report, statistics) = case.run_with_statistics();
                let met = case.search().map(|search| Met::by(search, &report, statistics));
                (report, met.unwrap_or_default())
            }
        };
        request.answer(report, met, start)
    }
}
