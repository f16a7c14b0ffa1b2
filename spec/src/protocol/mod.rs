//! What `jobtree conform` and the adapter of a runtime say to each other, as one JSON object a line.
//!
//! The adapter begins with a [`Hello`]. Then it gives one [`Answer`] to each [`Request`], until its input
//! ends. An adapter in Rust implements [`Runtime`] and calls [`serve`].

mod program;
pub mod race;

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};

pub use program::{Ending, Event, Exception, ExceptionKind, Run, Sight, Status};
use race::{History, Race};

#[doc(inline)]
pub use crate::job::Attach;
use crate::scenario::{Feature, Features, Scenario};

/// The version of the protocol.
pub const VERSION: u32 = 1;

/// The JSON Schema of every line.
pub const SCHEMA: &str = include_str!("../../protocol.schema.json");

/// What an adapter says of its runtime.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Hello {
    /// The version of the protocol that it speaks.
    pub protocol: u32,
    /// Its name and version.
    pub runtime: String,
    /// The laws that it is to be held to.
    pub level: Level,
    /// What the runtime supports. It is sent only scenarios that need no other feature.
    pub features: Features,
    /// How attaching a child may race with the parent's end.
    #[serde(default)]
    pub attach: Attach,
}

impl Hello {
    /// The greeting of a runtime with strict attach.
    pub fn new(
        runtime: impl Into<String>,
        level: Level,
        features: impl IntoIterator<Item = Feature>,
    ) -> Hello {
        let (runtime, features) = (runtime.into(), features.into_iter().collect());
        Hello { protocol: VERSION, runtime, level, features, attach: Attach::Strict }
    }
}

/// Which parts of the laws bind a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The portable parts.
    Portable,
    /// The Kotlin parts too.
    Kotlin,
}

/// One scenario to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "RequestKeys")]
#[non_exhaustive]
pub struct Request {
    /// A number that the answer repeats.
    pub id: u64,
    /// What to run.
    #[serde(flatten)]
    pub task: Task,
}

impl Request {
    /// The request with this number.
    #[doc(hidden)]
    pub fn new(id: u64, task: Task) -> Request {
        Request { id, task }
    }
}

/// A request as it is read. Serde's `flatten` would copy the whole scenario first.
#[derive(Deserialize)]
struct RequestKeys {
    id: u64,
    program: Option<Scenario>,
    race: Option<Race>,
}

impl TryFrom<RequestKeys> for Request {
    type Error = &'static str;

    fn try_from(RequestKeys { id, program, race }: RequestKeys) -> Result<Request, Self::Error> {
        match (program, race) {
            (Some(program), None) => Ok(Request::new(id, Task::Program(program))),
            (None, Some(race)) => Ok(Request::new(id, Task::Race(race))),
            _ => Err("a request has either `program` or `race`"),
        }
    }
}

/// A scenario of either form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// A program, to run once on a virtual clock.
    Program(Scenario),
    /// A race, to run many times on real threads.
    Race(Race),
}

/// What the adapter saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Answer {
    /// The `id` of the request.
    pub id: u64,
    /// For a program, its run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    /// For a race, each distinct history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub histories: Option<Vec<History>>,
    /// From an adapter that chooses the schedules of a race itself: whether it has tried them all. Its
    /// histories then need not cover as many rounds as were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exhaustive: Option<bool>,
}

/// A runtime under test.
pub trait Runtime {
    /// What it is, and what it can run.
    fn hello(&self) -> Hello;

    /// Runs a program on a virtual clock.
    fn run(&mut self, program: &Scenario) -> Run;

    /// Runs all the rounds of a race. It is called only with [`Feature::Races`].
    fn race(&mut self, race: &Race) -> Vec<History> {
        let _ = race;
        Vec::new()
    }
}

impl Request {
    /// Has `runtime` answer it.
    #[doc(hidden)]
    pub fn put_to(&self, runtime: &mut (impl Runtime + ?Sized)) -> Answer {
        let (run, histories) = match &self.task {
            Task::Program(program) => (Some(runtime.run(program)), None),
            Task::Race(race) => (None, Some(runtime.race(race))),
        };
        Answer { id: self.id, run, histories, exhaustive: None }
    }
}

/// Speaks the protocol for `runtime`, until `input` ends.
///
/// # Errors
/// If reading or writing fails, or a line is not a request.
pub fn serve(
    runtime: &mut impl Runtime,
    input: impl BufRead,
    mut output: impl Write,
) -> io::Result<()> {
    let mut say = |line: String| output.write_all((line + "\n").as_bytes()).and(output.flush());
    say(serde_json::to_string(&runtime.hello())?)?;
    for line in input.lines() {
        let request: Request = serde_json::from_str(&line?)?;
        say(serde_json::to_string(&request.put_to(runtime))?)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_has_one_task() {
        let program = r#""program": {"version": 1, "body": []}"#;
        let race =
            r#""race": {"version": 1, "rounds": 1, "setup": [], "threads": [], "finish": []}"#;
        let read = |keys: &str| serde_json::from_str::<Request>(&format!(r#"{{{keys} "id": 7}}"#));
        assert!(matches!(
            read(&format!("{program},")),
            Ok(Request { id: 7, task: Task::Program(_) })
        ));
        assert!(matches!(read(&format!("{race},")), Ok(Request { id: 7, task: Task::Race(_) })));
        for keys in [String::new(), format!("{program}, {race},")] {
            let fault = read(&keys).unwrap_err().to_string();
            assert!(fault.starts_with("a request has either"), "{fault}");
        }
    }
}
