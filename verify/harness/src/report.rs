//! What a run found. These types are the JSON of `jobtree verify`, so their fields keep their names.

#![allow(missing_docs, reason = "only the fields whose names do not explain them have comments")]

use jobtree_engines::Coverage;
use jobtree_spec::Law;
use serde::{Deserialize, Serialize};

use crate::check::{Check, Engine, Memory, Subject, Tier};
pub use crate::met::Met;
use crate::shard::Shard;

/// The version of the JSON format.
pub const VERSION: u32 = 1;

/// What a row or a run shows, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Holds,
    /// A search hit a limit, or a scenario did not run.
    CutShort,
    Violated,
}

/// All that one run of the command found, or all the shards of one.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    /// Whether every row passed.
    pub passed: bool,
    /// Whether no scenario was left out by an interruption.
    pub complete: bool,
    pub tier: Tier,
    /// The part that was run, unless it was the whole.
    pub shard: Option<Shard>,
    /// An id that the shards of one run share, and no others do.
    pub campaign: Option<String>,
    pub seconds: f64,
    /// One row for each check.
    pub checks: Vec<Row>,
}

impl Report {
    /// A report of a whole run, with no shard.
    pub(crate) fn new(tier: Tier, checks: Vec<Row>, seconds: f64) -> Self {
        let passed = checks.iter().all(|row| row.passed);
        let complete = checks.iter().all(|row| row.unrun == 0);
        let (shard, campaign) = (None, None);
        Self { version: VERSION, passed, complete, tier, shard, campaign, seconds, checks }
    }

    /// The worst verdict of any row.
    pub fn verdict(&self) -> Verdict {
        self.checks.iter().map(Row::verdict).max().unwrap_or(Verdict::Holds)
    }
}

/// What `--list` says of a check.
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub about: String,
    pub subject: Subject,
    pub engine: Engine,
    /// A report from an earlier release lacks this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    pub laws: Vec<String>,
}

impl Description {
    pub fn of(check: &Check) -> Self {
        let (name, about) = (check.name.clone(), check.about.clone());
        let laws = check.laws.iter().map(ToString::to_string).collect();
        let &Check { subject, engine, memory, .. } = check;
        Self { name, about, subject, engine, memory: Some(memory), laws }
    }
}

/// A check that has run.
#[derive(Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub check: Description,
    /// The laws that its judge applied. A report from an earlier release may lack this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied: Option<Vec<String>>,
    pub passed: bool,
    /// How many scenarios ran.
    pub scenarios: usize,
    /// How many scenarios an interruption left out. Those after a failure do not count.
    pub unrun: usize,
    pub executions: u64,
    /// The time of all its scenarios, summed over the cores.
    pub seconds: f64,
    /// `exhaustive`, `bounded` or `sampled`: the strongest that is true of every scenario.
    pub coverage: String,
    /// The scenarios, grouped by what their searches covered, strongest first.
    pub bounds: Vec<Bound>,
    pub cut_short: Vec<CutShort>,
    #[serde(default)]
    pub met: Met,
    /// The scenarios that had too many states, and were searched within a bound.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub too_large: Vec<String>,
    pub failure: Option<Failed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub each: Vec<Finished>,
}

/// The scenarios of a row that had the same coverage.
#[derive(Serialize, Deserialize)]
pub struct Bound {
    pub coverage: Coverage,
    pub scenarios: usize,
    /// The executions of these scenarios. A report from an earlier release may lack this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executions: Option<u64>,
}

/// A scenario whose search hit a limit.
#[derive(Serialize, Deserialize)]
pub struct CutShort {
    pub scenario: String,
    pub reason: String,
}

/// The first scenario of a row that failed, and how.
#[derive(Serialize, Deserialize)]
pub struct Failed {
    pub law: Option<String>,
    pub message: String,
    pub scenario: String,
    pub trace: Vec<TraceLine>,
    pub token: String,
}

#[derive(Serialize, Deserialize)]
pub struct TraceLine {
    pub thread: u8,
    pub text: String,
}

/// A scenario that has run.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub scenario: String,
    pub executions: u64,
    pub seconds: f64,
    /// `None` if it failed.
    pub coverage: Option<Coverage>,
    #[serde(default)]
    pub met: Met,
}

impl Row {
    pub(crate) fn new(
        check: &Check,
        each: Vec<Finished>,
        applied: Vec<String>,
        failure: Option<Failed>,
        unrun: usize,
    ) -> Self {
        let coverages = || each.iter().filter_map(|it| Some((it, it.coverage.clone()?)));
        let cut_short = coverages().filter_map(|(case, coverage)| match coverage {
            Coverage::CutShort(reason) => {
                Some(CutShort { scenario: case.scenario.clone(), reason })
            }
            _ => None,
        });
        let bound = |(case, coverage): (&Finished, _)| Bound {
            coverage,
            scenarios: 1,
            executions: Some(case.executions),
        };
        let too_large = each.iter().filter(|case| case.met.too_large > 0);
        let row = Self {
            check: Description::of(check),
            applied: Some(applied),
            passed: false,
            scenarios: each.len(),
            unrun,
            executions: each.iter().map(|case| case.executions).sum(),
            seconds: each.iter().fold(0.0, |sum, case| sum + case.seconds),
            coverage: String::new(),
            bounds: coverages().map(bound).collect(),
            cut_short: cut_short.collect(),
            met: each.iter().map(|case| case.met).fold(Met::default(), Met::plus),
            too_large: too_large.map(|case| case.scenario.clone()).collect(),
            failure,
            each,
        };
        row.with_derived_fields()
    }

    /// Adds another shard's part of the same check. Of two failures, the first is kept.
    pub(crate) fn join(mut self, other: Self) -> Self {
        self.scenarios = self.scenarios.saturating_add(other.scenarios);
        self.unrun = self.unrun.saturating_add(other.unrun);
        self.executions = self.executions.saturating_add(other.executions);
        self.seconds += other.seconds;
        self.applied = self.applied.zip(other.applied).map(|(own, others)| [own, others].concat());
        self.bounds.extend(other.bounds);
        self.cut_short.extend(other.cut_short);
        self.met = self.met.plus(other.met);
        self.too_large.extend(other.too_large);
        self.failure = self.failure.or(other.failure);
        self.each.extend(other.each);
        self.with_derived_fields()
    }

    /// Sets the fields that follow from the others.
    pub(crate) fn with_derived_fields(mut self) -> Self {
        self.bounds.sort_by(|a, b| a.coverage.cmp(&b.coverage));
        self.bounds.dedup_by(|next, kept| {
            let same = next.coverage == kept.coverage;
            if same {
                kept.scenarios = kept.scenarios.saturating_add(next.scenarios);
                kept.executions =
                    kept.executions.zip(next.executions).map(|(a, b)| a.saturating_add(b));
            }
            same
        });
        if let Some(laws) = &mut self.applied {
            laws.sort_by_cached_key(|id| (Law::from_id(id), id.clone()));
            laws.dedup();
        }
        self.passed = self.verdict() == Verdict::Holds;
        // A search that stopped early saw only a sample.
        let weakest = self.bounds.last().filter(|_| self.passed).map(|bound| &bound.coverage);
        self.coverage = String::from(match weakest {
            Some(Coverage::Exhaustive | Coverage::ExhaustiveWith(_)) => "exhaustive",
            Some(Coverage::Bounded(_)) => "bounded",
            _ => "sampled",
        });
        self
    }

    pub fn verdict(&self) -> Verdict {
        if self.failure.is_some() {
            Verdict::Violated
        } else if self.unrun > 0 || !self.cut_short.is_empty() {
            Verdict::CutShort
        } else {
            Verdict::Holds
        }
    }
}
