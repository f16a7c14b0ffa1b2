//! What a run of the kit found. Its JSON is `jobtree conform --json`.

use std::path::PathBuf;

use jobtree_spec::protocol::{Attach, Level, Task};
use serde::Serialize;

/// The result of testing one runtime. It displays as the text that `jobtree conform` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub(super) version: u32,
    /// The runtime, by its own name.
    pub runtime: String,
    /// The parts of the laws that the runtime was held to.
    pub level: Level,
    /// The kind of attach that its races were held to.
    pub attach: Attach,
    /// The seed of the generated scenarios.
    pub seed: u64,
    /// Whether the generated programs were of locks, channels and `select`.
    pub queues: bool,
    /// Which part of the generated scenarios ran, as `K/N`.
    pub shard: Option<String>,
    /// Whether the run is complete and has no disagreement.
    pub passed: bool,
    /// Why the run stopped early, if it did.
    pub cut_short: Option<String>,
    /// How many litmus scenarios ran.
    pub litmus: u64,
    /// How many generated programs ran.
    pub programs: u64,
    /// How many generated races ran.
    pub races: u64,
    /// The rounds of all races, litmus ones included.
    pub rounds: u64,
    /// How many races, litmus or generated, gave more than one history. With few, the threads hardly overlapped.
    pub contested: u64,
    /// How many programs the spec could not judge within its limits.
    pub undecided: u64,
    /// How many scenarios failed, other than by a declared deviation.
    pub disagreements: u64,
    /// How many scenarios failed by a declared deviation.
    pub declared: u64,
    /// The declared laws that no scenario was seen to break.
    pub unseen_deviations: Vec<&'static str>,
    /// The time that the generated programs took, judging and shrinking included.
    pub program_seconds: f64,
    /// The time of the whole run, after the greeting.
    pub seconds: f64,
    /// Each law that can bind another runtime.
    pub laws: Vec<LawResult>,
    /// Every litmus scenario that failed, every fault, and the first generated disagreements of each law.
    pub findings: Vec<Finding>,
}

/// How a runtime fared with one law.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LawResult {
    /// Such as `JOB-3`.
    pub id: &'static str,
    /// A few words that name it.
    pub name: &'static str,
    /// The verdict.
    pub verdict: Verdict,
    /// Why the law is unsupported, if it is.
    pub reason: Option<String>,
    /// How many of its litmus scenarios ran.
    pub litmus: u64,
    /// How many generated scenarios both applied the law and agreed with the spec.
    pub fired: u64,
    /// How many failures are put down to it, other than by a declared deviation.
    pub disagreements: u64,
    /// How many failures are put down to it and excused by a declared deviation.
    pub declared: u64,
}

/// Whether a runtime keeps a law.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// At least one of its litmus scenarios ran, and no failure is put down to it.
    Holds,
    /// A failure is put down to it, declared or not.
    Differs,
    /// None of its litmus scenarios ran.
    Unsupported,
}

/// One scenario that failed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What went wrong.
    pub problem: Problem,
    /// The law. A generated scenario that got no usable answer has none.
    pub law: Option<&'static str>,
    /// The litmus scenario's name, or the generated one's number.
    pub name: String,
    /// The declared deviation that covers it.
    pub deviation: Option<String>,
    /// What happened.
    pub message: String,
    /// The scenario, shrunk if it was generated.
    pub scenario: Task,
    /// The scenario as a Kotlin program.
    pub kotlin: String,
    /// The allowed events that are nearest to those seen. For a race, `message` has the first that differs.
    pub expected: Vec<String>,
    /// The events that were seen.
    pub seen: Vec<String>,
    /// The file that `--replay` takes.
    pub saved: Option<PathBuf>,
}

/// The ways for a scenario to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Problem {
    /// The spec does not allow the answer.
    Disagreement,
    /// The adapter ended.
    Crash,
    /// The adapter did not answer in time.
    Hang,
    /// The adapter wrote too much.
    Flood,
    /// The answer breaks the protocol, or does not fit the scenario.
    Nonsense,
}

/// How JSON spells a verdict, a problem, a feature or another variant with no fields.
pub fn json_name(value: impl Serialize) -> String {
    let name = serde_json::to_value(value).expect("it is plain data");
    name.as_str().expect("it is a variant with no fields").to_owned()
}
