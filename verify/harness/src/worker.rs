//! A process that runs scenarios: a line of JSON in, a line of JSON out.
//!
//! Workers are processes for two reasons. Searches map and unmap stacks all the time, and threads of
//! one process would queue for that. And a fault that corrupts real memory ends only its own process.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::{env, thread};

use anyhow::{Context, Result};
use jobtree_io::child::Child;

use crate::check::Check;
use crate::runner::{Answer, Request, Runner};

/// Makes this process a worker, which exits when its standard input ends, even in mid-search.
pub fn serve(checks: &[Check]) -> Result<()> {
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        process::exit(0)
    });
    let mut runner = Runner::new(checks);
    for line in requests {
        let answer = runner.run(&serde_json::from_str(&line)?);
        writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)?;
    }
    Ok(())
}

/// The parent's handle on a worker. Dropping it ends the process.
pub struct Worker(Child);

impl Worker {
    /// Each answer goes to `answers` with `id`, and then `None` when the process has ended.
    pub fn start(
        arguments: &[&str],
        id: usize,
        answers: Sender<(usize, Option<Answer>)>,
    ) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = Child::spawn(command).context("cannot start a worker; try --in-process")?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        thread::spawn(move || {
            let parsed = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
            parsed.map(Some).chain([None]).for_each(|answer| _ = answers.send((id, answer)));
        });
        Ok(Self(child))
    }

    pub fn send(&mut self, request: &Request) {
        let line = serde_json::to_string(request).expect("a request is plain data") + "\n";
        // This fails only if the process has ended, which the thread that reads its answers reports.
        let _ = self.0.stdin.as_mut().expect("it is piped").write_all(line.as_bytes());
    }

    /// How the process ended.
    pub fn end(&mut self) -> io::Result<ExitStatus> {
        // A process that crashed already had its status when its output closed, so this kill hides
        // no earlier cause.
        self.0.kill()?;
        self.0.wait()
    }
}
