//! Starts an adapter as a process, and speaks the conformance protocol to it.
//!
//! The adapter may crash, hang, flood its output or write nonsense. Each of those becomes a fault
//! of the one scenario, and the next scenario gets a new process.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jobtree_conform::Problem;
use jobtree_conform::internal::{Fault, Subject, printable};
use jobtree_io::child::Child;
use jobtree_io::terminal::Stream;
use jobtree_spec::protocol::{Answer, Hello, Request, Task, VERSION};
use serde::Deserialize;
use wait_timeout::ChildExt;

/// The most bytes in a line.
const MAX_LINE: usize = 4 << 20;
/// How many bytes of standard error are kept to be shown with a fault.
const KEPT: usize = 1_500;
/// How many bytes of standard error are passed on to the user while the adapter first starts.
const PASSED_ON: usize = 1 << 20;
/// The wait for a greeting, in multiples of the time limit: since the adapter last wrote to standard
/// error, and in all. An adapter may have to build itself first.
const QUIET_START: u32 = 6;
const LONGEST_START: u32 = 120;
/// How often a wait looks for Ctrl-C.
const TICK: Duration = Duration::from_millis(50);
/// How long a process has to exit by itself once it is done.
const GRACE: Duration = Duration::from_millis(500);

/// An adapter that has greeted.
pub struct Adapter<'a> {
    launcher: Launcher<'a>,
    hello: Hello,
    /// A fault ends the process, and the next request starts another.
    process: Option<Process>,
    last_id: u64,
}

/// How to start an adapter, and how long to wait for it.
pub struct Launcher<'a> {
    /// The program and its arguments.
    pub command: &'a [OsString],
    /// The time limit for each answer.
    pub limit: Duration,
    /// Once this is set, every wait ends at once.
    pub interrupted: &'a AtomicBool,
}

impl<'a> Adapter<'a> {
    /// Starts the adapter and reads its greeting.
    ///
    /// # Errors
    /// If no valid greeting comes.
    pub fn start(launcher: Launcher<'a>) -> Result<Adapter<'a>> {
        let name = launcher.command[0].display();
        let unusable = |fault: Fault| anyhow!("`{name}` is no usable adapter: {}", fault.message);
        let (process, hello) = launcher.launch(true).map_err(unusable)?;
        Ok(Adapter { launcher, hello, process: Some(process), last_id: 0 })
    }
}

impl Subject for Adapter<'_> {
    fn hello(&self) -> &Hello {
        &self.hello
    }

    fn ask(&mut self, task: &Task) -> Result<Answer, Fault> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.launcher.launch(false)?.0,
        };
        self.last_id += 1;
        let request = Request::new(self.last_id, task.clone());
        let answer =
            process.exchange(&request, &self.launcher).map_err(|it| process.explain(it))?;
        self.process = Some(process);
        Ok(answer)
    }

    fn discard(&mut self) {
        self.process = None;
    }

    fn is_interrupted(&self) -> bool {
        self.launcher.interrupted.load(Relaxed)
    }
}

impl Drop for Adapter<'_> {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            process.input = None;
            drop(process.child.wait_timeout(GRACE));
        }
    }
}

impl Launcher<'_> {
    fn launch(&self, is_first: bool) -> Result<(Process, Hello), Fault> {
        let mut process = Process::spawn(self.command, is_first).map_err(|error| {
            Fault::new(Problem::Crash, format!("it cannot be started: {error}"))
        })?;
        let (began, errors) = (Instant::now(), Arc::clone(&process.errors));
        let deadline = || {
            let quiet = lock(&errors).last_written + self.limit * QUIET_START;
            quiet.min(began + self.limit * LONGEST_START)
        };
        let hello =
            process.receive("greeting", deadline, self.interrupted).and_then(|it| greeting(&it));
        let hello = hello.map_err(|it| if is_first { it } else { process.explain(it) })?;
        lock(&errors).to_pass_on = 0;
        Ok((process, hello))
    }
}

fn greeting(line: &str) -> Result<Hello, Fault> {
    #[derive(Deserialize)]
    struct Versioned {
        protocol: u32,
    }

    let line = line.trim_start_matches('\u{feff}');
    let Versioned { protocol } = parse("greeting", line)?;
    if protocol != VERSION {
        let message = format!("it speaks version {protocol} of the protocol, not {VERSION}");
        return Err(Fault::new(Problem::Nonsense, message));
    }
    parse("greeting", line)
}

fn parse<'a, T: Deserialize<'a>>(what: &str, line: &'a str) -> Result<T, Fault> {
    serde_json::from_str(line).map_err(|error| {
        let shown: String = line.trim_end().chars().take(200).collect();
        let message =
            format!("its {what} is not of the protocol: {error}\nThe line begins: {shown}");
        Fault::new(Problem::Nonsense, message)
    })
}

/// A running adapter. Threads do all the reading and writing, so that no pipe can hold up the kit.
/// Dropping this ends the adapter, and every process that the adapter has started.
struct Process {
    child: Child,
    input: Option<Sender<String>>,
    output: Receiver<Vec<u8>>,
    errors: Arc<Mutex<Errors>>,
}

/// What the adapter has written to standard error.
struct Errors {
    tail: VecDeque<u8>,
    last_written: Instant,
    to_pass_on: usize,
    has_ended: bool,
}

fn lock(errors: &Mutex<Errors>) -> MutexGuard<'_, Errors> {
    errors.lock().expect("nothing panics under it")
}

impl Process {
    fn spawn(words: &[OsString], passes_on: bool) -> io::Result<Process> {
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = Child::spawn(command)?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };

        let (input, requests) = mpsc::channel::<String>();
        thread::spawn(move || requests.iter().try_for_each(|it| stdin.write_all(it.as_bytes())));
        let (lines, output) = mpsc::sync_channel(0);
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            loop {
                let mut line = Vec::new();
                let read = (&mut stdout).take(MAX_LINE as u64 + 1).read_until(b'\n', &mut line);
                if !matches!(read, Ok(1..)) || lines.send(line).is_err() {
                    break;
                }
            }
        });
        let errors = Arc::new(Mutex::new(Errors {
            tail: VecDeque::new(),
            last_written: Instant::now(),
            to_pass_on: if passes_on { PASSED_ON } else { 0 },
            has_ended: false,
        }));
        let kept = Arc::clone(&errors);
        thread::spawn(move || keep_errors(stderr, &kept));
        Ok(Process { child, input: Some(input), output, errors })
    }

    fn exchange(&mut self, request: &Request, launcher: &Launcher) -> Result<Answer, Fault> {
        let line = serde_json::to_string(request).expect("a request is plain data") + "\n";
        // If the adapter has stopped reading, the wait for its answer finds out why.
        drop(self.input.as_ref().map(|input| input.send(line)));
        let deadline = Instant::now() + launcher.limit;
        let line = self.receive("answer", || deadline, launcher.interrupted)?;
        let answer: Answer = parse("answer", &line)?;
        let (got, asked) = (answer.id, request.id);
        if got == asked {
            return Ok(answer);
        }
        let problem = if got < asked { Problem::Flood } else { Problem::Nonsense };
        Err(Fault::new(problem, format!("it answered request {got} when asked request {asked}")))
    }

    fn receive(
        &mut self,
        what: &str,
        deadline: impl Fn() -> Instant,
        interrupted: &AtomicBool,
    ) -> Result<String, Fault> {
        let began = Instant::now();
        let (problem, message) = loop {
            match self.output.recv_timeout(TICK) {
                Ok(line) if line.len() > MAX_LINE => {
                    break (Problem::Flood, format!("its {what} has more than {MAX_LINE} bytes"));
                }
                Ok(line) => return Ok(String::from_utf8_lossy(&line).into_owned()),
                Err(RecvTimeoutError::Timeout) if !self.has_failed() => {}
                Err(_) => break (Problem::Crash, format!("{} before its {what}", self.ending())),
            }
            if interrupted.load(Relaxed) || Instant::now() > deadline() {
                let waited = began.elapsed().as_secs_f64();
                break (Problem::Hang, format!("it gave no {what} in {waited:.1} s"));
            }
        };
        Err(Fault::new(problem, message))
    }

    /// Whether the adapter has failed. Its output need not close then, as a child of it may hold the pipe.
    fn has_failed(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(Some(status)) if !status.success())
    }

    fn ending(&mut self) -> String {
        let status = self.child.wait_timeout(GRACE);
        // The end of its standard error may still be in the pipe.
        let deadline = Instant::now() + GRACE;
        while !lock(&self.errors).has_ended && Instant::now() < deadline {
            thread::sleep(TICK / 10);
        }
        match status {
            Ok(Some(status)) => format!("it ended ({status})"),
            _ => "it closed its output".to_owned(),
        }
    }

    /// Adds the end of the adapter's standard error to a fault.
    fn explain(&self, mut fault: Fault) -> Fault {
        let tail = Vec::from(lock(&self.errors).tail.clone());
        let tail = String::from_utf8_lossy(&tail);
        if !tail.trim().is_empty() {
            let lines: Vec<_> = tail.trim().lines().map(printable).collect();
            fault.message += &format!("\nIts standard error ends:\n{}", lines.join("\n"));
        }
        fault
    }
}

fn keep_errors(mut stderr: impl Read, errors: &Mutex<Errors>) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = stderr.read(&mut buffer) {
        let mut errors = lock(errors);
        errors.last_written = Instant::now();
        let passed = count.min(errors.to_pass_on);
        errors.to_pass_on -= passed;
        drop(Stream::Err.write_all(&buffer[..passed]));
        errors.tail.extend(&buffer[passed..count]);
        let excess = errors.tail.len().saturating_sub(KEPT);
        errors.tail.drain(..excess);
    }
    lock(errors).has_ended = true;
}
