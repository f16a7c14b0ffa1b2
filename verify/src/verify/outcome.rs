//! What the rows found.

use std::time::Duration;

use jobtree_engines::{Coverage, Failure, Report};

use super::plan::Shard;
use super::token::{Token, digest};
use super::{Check, Tier};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Holds,
    CutShort,
    Violated,
}

impl Verdict {
    pub fn status(self) -> u8 {
        match self {
            Self::Holds => 0,
            Self::Violated => 1,
            Self::CutShort => 4,
        }
    }
}

/// A case that has run.
pub struct Finished {
    pub scenario: String,
    pub report: Report,
    pub time: Duration,
}

impl Finished {
    pub fn verdict(&self) -> Verdict {
        match self.report.result {
            Ok(Coverage::CutShort(_)) => Verdict::CutShort,
            Ok(_) => Verdict::Holds,
            Err(_) => Verdict::Violated,
        }
    }
}

/// A check that has run. If it failed, its last case did.
pub struct Row<'a> {
    pub check: &'a Check,
    pub finished: Vec<Finished>,
}

impl Row<'_> {
    pub fn verdict(&self) -> Verdict {
        self.finished.iter().map(Finished::verdict).max().unwrap_or(Verdict::Holds)
    }

    pub fn executions(&self) -> u64 {
        self.finished.iter().map(|case| case.report.executions).sum()
    }

    /// Summed over the cores.
    pub fn time(&self) -> Duration {
        self.finished.iter().map(|case| case.time).sum()
    }

    pub fn failure(&self) -> Option<(&str, &Failure)> {
        let last = self.finished.last()?;
        Some((&last.scenario, last.report.result.as_ref().err()?))
    }

    /// The scenarios that were cut short, each with the reason.
    pub fn cut_short(&self) -> impl Iterator<Item = (&str, &str)> {
        self.finished.iter().filter_map(|case| match &case.report.result {
            Ok(Coverage::CutShort(reason)) => Some((&*case.scenario, &**reason)),
            _ => None,
        })
    }

    /// Each coverage that a scenario reached, strongest first, with how many reached it.
    pub fn coverages(&self) -> Vec<(&Coverage, usize)> {
        let mut all: Vec<_> =
            self.finished.iter().filter_map(|case| case.report.result.as_ref().ok()).collect();
        all.sort_unstable();
        all.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect()
    }

    /// The word that is true of every scenario. A search that stopped early saw only a sample.
    pub fn weakest_coverage(&self) -> &'static str {
        match (self.verdict(), self.coverages().last()) {
            (Verdict::Holds, Some((Coverage::Exhaustive | Coverage::ExhaustiveWith(_), _))) => {
                "exhaustive"
            }
            (Verdict::Holds, Some((Coverage::Bounded(_), _))) => "bounded",
            _ => "sampled",
        }
    }
}

/// All that one run of the command found.
pub struct Outcome<'a> {
    pub tier: Tier,
    pub shard: Option<Shard>,
    pub rows: Vec<Row<'a>>,
    pub elapsed: Duration,
}

impl Outcome<'_> {
    pub fn verdict(&self) -> Verdict {
        self.rows.iter().map(Row::verdict).max().unwrap_or(Verdict::Holds)
    }

    pub fn token(&self, row: &Row<'_>, scenario: &str, failure: &Failure) -> Token {
        Token {
            check: row.check.name.clone(),
            tier: self.tier,
            scenario: digest(scenario),
            schedule: failure.schedule.clone(),
        }
    }
}
