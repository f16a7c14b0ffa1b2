//! kotlinx.coroutines, in a JVM that stays up between runs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::workload::{Peer, Run, Workload};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/kotlin/run");

pub struct Kotlin {
    jvm: Child,
    answers: BufReader<ChildStdout>,
}

impl Kotlin {
    /// `None` if there is no JVM, or no Maven to fetch the library.
    pub fn start(workers: usize) -> Result<Option<Self>> {
        if ["java", "mvn"].iter().any(|tool| Command::new(tool).arg("--version").output().is_err())
        {
            return Ok(None);
        }
        let mut command = Command::new(SCRIPT);
        command.arg(workers.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut jvm = command.spawn().with_context(|| format!("cannot start {SCRIPT}"))?;
        let answers = BufReader::new(jvm.stdout.take().expect("it is piped"));
        let mut kotlin = Self { jvm, answers };
        // This waits for the script to compile the workloads, which must not overlap a measurement.
        kotlin.answer()?;
        Ok(Some(kotlin))
    }

    fn answer(&mut self) -> Result<String> {
        let mut line = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            bail!("{SCRIPT} has ended: {}", self.jvm.wait()?);
        }
        Ok(line)
    }
}

impl Peer for Kotlin {
    fn name(&self) -> &'static str {
        "kotlin"
    }

    fn run(&mut self, workload: Workload) -> Result<Option<Run>> {
        let requests = self.jvm.stdin.as_mut().expect("it is piped");
        requests.write_all(format!("{}\n", workload.name()).as_bytes())?;
        let answer: Option<(u64, u64)> = serde_json::from_str(&self.answer()?)?;
        Ok(answer.map(|(nanos, result)| Run { time: Duration::from_nanos(nanos), result }))
    }
}

impl Drop for Kotlin {
    fn drop(&mut self) {
        // `wait` first closes the JVM's input, which makes it exit.
        let _ = self.jvm.wait();
    }
}
