//! Small programs for the real scheduler.

use std::fmt;

/// How a task is submitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Cpu,
    Fair,
    Blocking,
}

/// What a thread or a task does. A task that is dropped still does its acts, but skips each `Await`.
#[derive(Clone, Debug)]
pub(super) enum Act {
    Submit(Kind, Vec<Act>),
    /// Counts the latch with this number down.
    Arrive(usize),
    /// Blocks the thread until every `Arrive` at that latch has been done.
    Await(usize),
    /// Shuts down, and waits for the workers unless the caller is a worker.
    Shutdown,
    /// Shuts down, and does not wait.
    Close,
    /// Runs each list on a thread of its own, outside the pool.
    Race(Vec<Vec<Act>>),
}

/// A pool, and what the main thread does with it. That thread then waits for every task to end, so a
/// task that is left queued shows as a deadlock.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub core: usize,
    pub max: usize,
    /// Whether spare workers time out.
    pub keep_alive: bool,
    /// Which attempts to start a thread fail, lowest bit first.
    pub refusals: u32,
    pub main: Vec<Act>,
}

impl Program {
    pub fn new((core, max): (usize, usize), main: Vec<Act>) -> Self {
        Self { core, max, keep_alive: false, refusals: 0, main }
    }

    /// Whether racing submitters meet workers that must all run at once.
    pub fn is_crowded(&self) -> bool {
        self.count(|act| matches!(act, Act::Race(_))) > 0
            && self.count(|act| matches!(act, Act::Await(_))) > 1
    }

    /// How many of its acts are `wanted`, at any depth.
    pub fn count(&self, wanted: impl Fn(&Act) -> bool) -> usize {
        let (mut open, mut count): (Vec<_>, _) = (self.main.iter().collect(), 0);
        while let Some(act) = open.pop() {
            count += usize::from(wanted(act));
            match act {
                Act::Submit(_, body) => open.extend(body),
                Act::Race(threads) => open.extend(threads.iter().flatten()),
                _ => {}
            }
        }
        count
    }
}

fn list(acts: &[Act]) -> String {
    acts.iter().map(Act::to_string).collect::<Vec<_>>().join("; ")
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Act::Submit(kind, body) => {
                write!(f, "{} {{{}}}", format!("{kind:?}").to_lowercase(), list(body))
            }
            Act::Arrive(latch) => write!(f, "arrive {latch}"),
            Act::Await(latch) => write!(f, "await {latch}"),
            Act::Shutdown => write!(f, "shutdown"),
            Act::Close => write!(f, "close"),
            Act::Race(threads) => {
                let threads: Vec<_> = threads.iter().map(|acts| list(acts)).collect();
                write!(f, "({})", threads.join(" || "))
            }
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "core {}, max {}", self.core, self.max)?;
        if self.keep_alive {
            write!(f, ", keep-alive")?;
        }
        for spawn in (0..u32::BITS).filter(|spawn| self.refusals >> spawn & 1 == 1) {
            write!(f, ", thread {} refused", spawn + 1)?;
        }
        write!(f, ": {}", list(&self.main))
    }
}
