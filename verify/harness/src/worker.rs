//! A process that runs scenarios: a line of JSON in, a line of JSON out.
//!
//! Searches map and unmap stacks all the time, which threads of one process would queue for. And a
//! fault that corrupts real memory takes only its own process down.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::{env, thread};

use anyhow::{Context, Result};

use super::Check;
use super::bench::{Answer, Bench, Request};
use jobtree_io::child::Child;

/// The worker's side. It ends, even in mid-search, when its input does.
pub fn serve(checks: &[Check]) -> Result<()> {
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        process::exit(0)
    });
    let mut bench = Bench::new(checks);
    for line in requests {
        let answer = bench.run(&serde_json::from_str(&line)?);
        writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)?;
    }
    Ok(())
}

/// The parent's side. Dropping it ends the process.
pub struct Worker(Child);

impl Worker {
    /// Each answer goes to `answers` with `id`, and then `None` when the process has ended.
    pub fn start(id: usize, answers: Sender<(usize, Option<Answer>)>) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["verify", "--worker"]).stdin(Stdio::piped()).stdout(Stdio::piped());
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
        // This fails only if the process has ended, which its reader reports.
        let _ = self.0.stdin.as_mut().expect("it is piped").write_all(line.as_bytes());
    }

    /// How the process ended.
    pub fn end(&mut self) -> io::Result<ExitStatus> {
        // Its output closes when its status is already fixed, so this hides no earlier cause.
        self.0.kill()?;
        self.0.wait()
    }
}
