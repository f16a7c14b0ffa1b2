//! Small programs for the real scheduler.

use std::fmt;

/// How a task is submitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Cpu,
    Fair,
    /// As `Fair`, by returning it to the worker. It is the last act of a CPU task that nothing drops.
    Returned,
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
    /// Waits until no other thread can run. Only the main thread does this.
    Idle,
    /// Shuts down, and waits for the workers unless the caller is a worker.
    Shutdown,
    /// Shuts down, and does not wait.
    Close,
    /// Runs each list on a thread of its own, outside the pool.
    Race(Vec<Vec<Act>>),
}

/// A pool, and what the main thread does with it. That thread then waits until the pool is idle,
/// when every task must have ended, and shuts it down.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub core: usize,
    pub max: usize,
    /// Whether spare workers time out.
    pub keep_alive: bool,
    /// How often a worker spins and searches again before it sleeps.
    pub retries: usize,
    /// Which attempts to start a thread fail, lowest bit first.
    pub refusals: u32,
    pub main: Vec<Act>,
}

impl Program {
    pub fn new((core, max): (usize, usize), main: Vec<Act>) -> Self {
        Self { core, max, keep_alive: false, retries: 0, refusals: 0, main }
    }

    pub fn has_race(&self) -> bool {
        self.count(|act| matches!(act, Act::Race(_))) > 0
    }

    /// Whether spare workers retire, or several tasks can block on them. Each multiplies the states.
    pub fn may_be_large(&self) -> bool {
        let blocking = self.count(|act| matches!(act, Act::Submit(Kind::Blocking, _)));
        self.keep_alive || (self.max > self.core && blocking > 1)
    }

    pub fn shuts_down(&self) -> bool {
        self.count(|act| matches!(act, Act::Shutdown | Act::Close)) > 0
    }

    /// How many of its acts are `wanted`, at any depth.
    pub fn count(&self, wanted: impl Fn(&Act) -> bool) -> usize {
        self.acts().filter(|act| wanted(act)).count()
    }

    /// Its acts, at any depth.
    pub fn acts(&self) -> impl Iterator<Item = &Act> {
        let mut open: Vec<_> = self.main.iter().collect();
        std::iter::from_fn(move || {
            let act = open.pop()?;
            match act {
                Act::Submit(_, body) => open.extend(body),
                Act::Race(threads) => open.extend(threads.iter().flatten()),
                _ => {}
            }
            Some(act)
        })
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
            Act::Idle => write!(f, "idle"),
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
        if self.retries > 0 {
            write!(f, ", retries {}", self.retries)?;
        }
        for spawn in (0..u32::BITS).filter(|spawn| self.refusals >> spawn & 1 == 1) {
            write!(f, ", thread {} refused", spawn + 1)?;
        }
        write!(f, ": {}", list(&self.main))
    }
}
