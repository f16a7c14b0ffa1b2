//! What a search found.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::schedule::Schedule;
use crate::trace::Trace;

/// The result of a search.
#[derive(Debug)]
#[must_use]
pub struct Report {
    /// How many executions ran, a failing one included.
    pub executions: u64,
    /// What was covered without a failure, or the first failure.
    pub result: Result<Coverage, Box<Failure>>,
}

/// What a search met on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Whether some read of an atomic returned a write other than the newest.
    pub read_stale_value: bool,
    /// Whether [`Options::max_timeouts`](crate::Options::max_timeouts) kept a timeout from firing.
    pub held_back_timeout: bool,
    /// How many states a search of states stored.
    pub states: u64,
    /// Whether that search was given up for a bounded one, as it had too many.
    pub was_too_large: bool,
}

/// How much of a scenario's behaviour a search saw, strongest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Coverage {
    /// All of it.
    Exhaustive,
    /// All of it, under these changes to the model of the machine.
    ExhaustiveWith(String),
    /// All of it within this bound.
    Bounded(String),
    /// A sample, of this size and seed.
    Sampled(String),
    /// Less than was asked for, for this reason. This is not a pass.
    CutShort(String),
}

impl Coverage {
    /// The same, within one more bound.
    pub(crate) fn within(self, bound: &str) -> Self {
        match self {
            Self::Exhaustive => Self::Bounded(bound.to_owned()),
            Self::ExhaustiveWith(conditions) => Self::Bounded(format!("{bound}{conditions}")),
            other => other.with(&format!(", {bound}")),
        }
    }

    /// The same, with a remark that starts with a comma.
    pub(crate) fn with(self, remark: &str) -> Self {
        match self {
            Self::Exhaustive if remark.is_empty() => self,
            Self::Exhaustive => Self::ExhaustiveWith(remark.to_owned()),
            Self::ExhaustiveWith(text) => Self::ExhaustiveWith(text + remark),
            Self::Bounded(text) => Self::Bounded(text + remark),
            Self::Sampled(text) => Self::Sampled(text + remark),
            Self::CutShort(text) => Self::CutShort(text + remark),
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exhaustive => write!(f, "exhaustive"),
            Self::ExhaustiveWith(conditions) => write!(f, "exhaustive{conditions}"),
            Self::Bounded(bound) => write!(f, "bounded: {bound}"),
            Self::Sampled(sample) => write!(f, "sampled: {sample}"),
            Self::CutShort(reason) => write!(f, "cut short: {reason}"),
        }
    }
}

impl From<Coverage> for String {
    fn from(coverage: Coverage) -> Self {
        coverage.to_string()
    }
}

/// Reads what `Display` wrote.
impl TryFrom<String> for Coverage {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let after = |prefix| text.strip_prefix(prefix).map(str::to_owned);
        ((text == "exhaustive").then_some(Self::Exhaustive))
            .or_else(|| after("exhaustive").map(Self::ExhaustiveWith))
            .or_else(|| after("bounded: ").map(Self::Bounded))
            .or_else(|| after("sampled: ").map(Self::Sampled))
            .or_else(|| after("cut short: ").map(Self::CutShort))
            .ok_or_else(|| format!("`{text}` is not a coverage"))
    }
}

/// What went wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The id of the broken law. Data races, leaks, deadlocks and the like have none.
    pub law: Option<&'static str>,
    /// What was seen.
    pub message: String,
}

impl Violation {
    /// A violation of the law with this id.
    pub fn new(law: &'static str, message: impl Into<String>) -> Self {
        Self { law: Some(law), message: message.into() }
    }

    /// A violation that no single law names.
    pub fn unlabelled(message: impl Into<String>) -> Self {
        Self { law: None, message: message.into() }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.law {
            Some(law) => write!(f, "{law}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// A violation and the execution that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What went wrong.
    pub violation: Violation,
    /// The steps of each thread.
    pub trace: Trace,
    /// What [`replay`](crate::replay) needs to run the execution again.
    pub schedule: Schedule,
}

/// A failure that needs no particular schedule.
impl From<Violation> for Box<Failure> {
    fn from(violation: Violation) -> Self {
        Box::new(Failure { violation, trace: Trace::default(), schedule: Schedule::default() })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{}", self.violation, self.trace)
    }
}
