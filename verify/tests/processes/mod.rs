//! For the tests that no process outlives a command.

use std::process::{Child, Command};
use std::time::Duration;

/// Signals whose default is to end a process: from a terminal, a user, a timer or a resource limit.
const TERMINATING: &str = "HUP INT QUIT ABRT KILL USR1 USR2 ALRM TERM XCPU XFSZ VTALRM PROF";

/// Those of them that this process does not ignore, as it would under `nohup`.
pub fn terminating_signals() -> Vec<&'static str> {
    let ends_a_shell = |signal: &&str| {
        let script = format!("ulimit -c 0; kill -s {signal} $$");
        !Command::new("sh").args(["-c", &script]).status().unwrap().success()
    };
    let signals: Vec<_> = TERMINATING.split(' ').filter(ends_a_shell).collect();
    assert!(signals.len() >= 10, "{signals:?}");
    signals
}

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let waited = (0..3_000).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(waited, "{what}");
}

/// A zombie has ended.
pub fn has_ended(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

pub fn send(signal: &str, target: &str) {
    assert!(Command::new("kill").args(["-s", signal, "--", target]).status().unwrap().success());
}

/// The children of a process, their children, and so on.
fn descendants(pid: &str) -> Vec<String> {
    let found = Command::new("pgrep").args(["-P", pid]).output().unwrap().stdout;
    let children = String::from_utf8(found).unwrap();
    children
        .lines()
        .flat_map(|child| [vec![child.to_owned()], descendants(child)])
        .flatten()
        .collect()
}

/// Sends `signal` to the command alone, and requires all that it has started to end.
pub fn assert_nothing_outlives(mut command: Child, signal: &str) {
    let pid = command.id().to_string();
    let started = descendants(&pid);
    assert!(!started.is_empty(), "it has started nothing");
    send(signal, &pid);
    command.wait().unwrap();
    let what = format!("one of {started:?} outlives SIG{signal}");
    wait_until(&what, || started.iter().all(|pid| has_ended(pid)));
}
