//! The conversation with one JVM: a JSON object a line, each way.
//!
//! A request is `{"run": …}` or `{"explore": …}`. Any number of [`Message`]s follow it, and the last is
//! `ran` or `searched`. Both sides are built together, so the format has no version.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use jobtree_io::child::Child;
use jobtree_io::terminal::Stream;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The JVM keeps to a request's time itself, unless the program is stuck where it takes no steps. It is
/// killed so much later.
const GRACE: Duration = Duration::from_secs(3);
/// The most bytes of its standard error that are kept.
const MAX_ERRORS: u64 = 4_000;
/// The most bytes that a program may send to standard error.
const MAX_ECHOED_ERRORS: usize = 32 << 20;

/// Asks for one execution.
#[derive(Serialize)]
pub struct Run<'a> {
    /// The schedule to replay.
    pub schedule: Option<&'a str>,
    /// Picks a random schedule. With neither, each thread runs until it blocks.
    pub seed: Option<i64>,
    /// Whether the explanation tells more than a hang.
    pub explains: bool,
    /// Whether the program's output is passed on as it comes.
    pub echoes: bool,
    /// The most steps.
    pub steps: u64,
}

/// Asks for a search.
#[derive(Serialize)]
pub struct Explore<'a> {
    /// The most executions.
    pub executions: u64,
    /// The most steps, in all executions together.
    pub steps: u64,
    /// The search ends once the program has printed just these lines.
    pub output: Option<Vec<&'a str>>,
}

/// An outcome.
#[derive(Debug, Default, Deserialize)]
pub struct Found {
    /// All that was printed.
    pub stdout: String,
    /// What reached the handler of last resort.
    pub uncaught: Vec<String>,
    /// 0 if main returned, 1 if it threw, and 3 if it never finishes.
    pub exit: u8,
    /// One way to it.
    pub schedule: String,
}

/// Why an execution did not reach its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[expect(missing_docs, reason = "the others are named after their limits")]
pub enum Limit {
    /// The schedule does not fit the program.
    Abandoned,
    Steps,
    Time,
    Memory,
    Output,
}

/// The result of a [`Run`].
#[derive(Deserialize)]
pub struct Ran {
    /// What it showed, even if it was stopped.
    pub outcome: Found,
    /// Why it was stopped, if it was.
    pub limit: Option<Limit>,
    /// As `jobtree.command.Explanation` has it, or null if the JVM had to be killed.
    pub explanation: Value,
}

/// The result of an [`Explore`].
#[derive(Deserialize)]
pub struct Searched {
    /// Why it is only a sample, if it is.
    pub doubt: Option<String>,
    /// How many executions it began, or 0 if the JVM had to be killed.
    pub executions: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Stdout(String),
    Stderr(String),
    Found(Found),
    Ran(Ran),
    Searched(Searched),
    /// The program does what cannot be simulated, and the JVM has ended.
    Refused(String),
}

/// A JVM, which is killed when this is dropped or the command ends.
pub struct Session {
    jvm: Child,
    lines: Receiver<String>,
    errors: Option<JoinHandle<String>>,
}

impl Session {
    pub(super) fn start(mut java: Command) -> Result<Session> {
        java.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut jvm = Child::spawn(java).context("cannot start the JVM")?;
        let (output, mut stderr) =
            jvm.stdout.take().zip(jvm.stderr.take()).expect("they are piped");
        let (sender, lines) = mpsc::sync_channel(16);
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        let errors = thread::spawn(move || {
            let mut start = Vec::new();
            drop(stderr.by_ref().take(MAX_ERRORS).read_to_end(&mut start));
            drop(std::io::copy(&mut stderr, &mut std::io::sink()));
            String::from_utf8_lossy(&start).into_owned()
        });
        Ok(Session { jvm, lines, errors: Some(errors) })
    }

    /// Runs the program once, for at most `time`.
    pub fn run(&mut self, request: &Run, time: Duration) -> Result<Ran> {
        let (deadline, mut echoed_errors) = (self.ask("run", request, time), 0);
        let limit = loop {
            match self.receive(deadline)? {
                Some(Message::Stdout(text)) => Stream::Out.print(text),
                Some(Message::Stderr(_)) if echoed_errors > MAX_ECHOED_ERRORS => {
                    break Limit::Output;
                }
                Some(Message::Stderr(text)) => {
                    echoed_errors += text.len();
                    Stream::Err.print(text);
                }
                Some(Message::Ran(ran)) => return Ok(ran),
                Some(_) => bail!("the JVM answered another question"),
                None => break Limit::Time,
            }
        };
        self.kill();
        Ok(Ran { outcome: Found::default(), limit: Some(limit), explanation: Value::Null })
    }

    /// Searches the program for at most `time`, and gives each new outcome to `keep`. That may stop the
    /// search, with a reason, and the session is then over.
    pub fn explore(
        &mut self,
        request: &Explore,
        time: Duration,
        mut keep: impl FnMut(Found) -> Result<(), String>,
    ) -> Result<Searched> {
        let deadline = self.ask("explore", request, time);
        let doubt = loop {
            match self.receive(deadline)? {
                Some(Message::Found(found)) => match keep(found) {
                    Ok(()) => {}
                    Err(reason) => break reason,
                },
                Some(Message::Stderr(text)) => Stream::Err.print(text),
                Some(Message::Searched(searched)) => return Ok(searched),
                Some(_) => bail!("the JVM answered another question"),
                None => break "the search reached its limit of time".to_owned(),
            }
        };
        self.kill();
        Ok(Searched { doubt: Some(doubt), executions: 0 })
    }

    /// Whether the JVM can take another request.
    pub fn is_open(&self) -> bool {
        self.jvm.stdin.is_some()
    }

    fn kill(&mut self) {
        self.jvm.stdin = None;
        drop(self.jvm.kill());
    }

    /// Gives the time by which the answer must have come, if it is not too far off to tell.
    fn ask(&mut self, kind: &str, request: &impl Serialize, time: Duration) -> Option<Instant> {
        let mut request = json!(request);
        request["millis"] = i64::try_from(time.as_millis()).unwrap_or(i64::MAX).into();
        // If the JVM has ended, `receive` says why.
        drop(self.jvm.stdin.as_mut().map(|input| writeln!(input, "{}", json!({ kind: request }))));
        Instant::now().checked_add(time.saturating_add(GRACE))
    }

    /// Gives nothing at the deadline.
    fn receive(&mut self, deadline: Option<Instant>) -> Result<Option<Message>> {
        let left =
            deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        let line = match self.lines.recv_timeout(left) {
            Ok(line) if !left.is_zero() => line,
            Ok(_) | Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(RecvTimeoutError::Disconnected) => return Err(self.why_it_ended()),
        };
        match serde_json::from_str(&line).context("the program wrote past `System.out`")? {
            Message::Refused(reason) => bail!(reason),
            message => Ok(Some(message)),
        }
    }

    fn why_it_ended(&mut self) -> anyhow::Error {
        self.kill();
        let errors = self.errors.take().and_then(|reader| reader.join().ok());
        anyhow!("the JVM ended with no answer\n{}", errors.unwrap_or_default().trim_end())
    }
}
