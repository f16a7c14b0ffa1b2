//! Small concurrent programs of Job operations.

use std::fmt::{Display, Formatter, Result};

use crate::job::text::joined;
use crate::job::{Exception, HandlerId, Op, Semantics};

/// Thread 0 runs `setup`; then each of `threads` runs on a thread of its own, numbered from 1; then
/// thread 0 runs `finish`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scenario {
    pub setup: Vec<Op>,
    pub threads: Vec<Vec<Op>>,
    pub finish: Vec<Op>,
    /// Handlers that are not listed do nothing.
    pub reactions: Vec<Reaction>,
    pub semantics: Semantics,
}

/// What a handler does when it fires.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reaction {
    pub handler: HandlerId,
    /// The calls that it makes. The handler catches whatever they throw.
    pub calls: Vec<Op>,
    /// What the handler then throws.
    pub throws: Option<Exception>,
}

impl Scenario {
    pub fn new(setup: &[Op], threads: &[&[Op]]) -> Self {
        let threads = threads.iter().map(|ops| ops.to_vec()).collect();
        Self { setup: setup.to_vec(), threads, ..Self::default() }
    }

    /// Has `handler` make these calls when it fires.
    pub fn reacting(mut self, handler: u32, calls: &[Op]) -> Self {
        let (handler, calls) = (HandlerId(handler), calls.to_vec());
        self.reactions.push(Reaction { handler, calls, throws: None });
        self
    }

    /// Has `handler` throw the failure with its own number.
    pub fn throwing(mut self, handler: u32) -> Self {
        let throws = Some(Exception::failure(handler));
        self.reactions.push(Reaction { handler: HandlerId(handler), calls: Vec::new(), throws });
        self
    }

    pub fn reaction(&self, handler: HandlerId) -> Option<&Reaction> {
        self.reactions.iter().find(|reaction| reaction.handler == handler)
    }

    /// Every operation that it can call.
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        let nested = self.reactions.iter().flat_map(|reaction| &reaction.calls);
        self.setup
            .iter()
            .chain(self.threads.iter().flatten())
            .chain(nested)
            .chain(&self.finish)
            .copied()
    }

    /// Adds a `finish` that reads every job, ends each one, oldest first, and reads them again. A parent
    /// that has lost track of a child then shows it by finishing early.
    pub fn finished(mut self) -> Self {
        use crate::job::Query::{Children, Exceptions, IsActive, IsCancelled, IsCompleted};
        let created = |op| if let Op::Create(job, _) = op { Some(job) } else { None };
        let sure_to_run = self.setup.iter().chain(self.threads.iter().flatten());
        let jobs: Vec<_> = sure_to_run.copied().filter_map(created).collect();
        let read = |queries: &'static [_]| {
            jobs.iter().flat_map(move |&job| queries.iter().map(move |&query| Op::Read(job, query)))
        };
        self.finish.extend(read(&[IsActive, IsCancelled, IsCompleted, Children]));
        for &job in &jobs {
            self.finish.extend([Op::Start(job), Op::End(job, None), Op::Read(job, IsCompleted)]);
        }
        if self.semantics == Semantics::Rust {
            // Jobs are released before their exceptions are read, since a read would count as a
            // delivery.
            let releases = jobs.iter().map(|&job| Op::Release(job));
            let due: Vec<_> =
                releases.filter(|&release| self.ops().all(|op| op != release)).collect();
            self.finish.extend(due);
        }
        self.finish.extend(read(&[IsCompleted, Exceptions]));
        self
    }
}

impl Display for Scenario {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}", joined(&self.setup, "; "))?;
        if !self.threads.is_empty() {
            let threads = self.threads.iter().map(|ops| joined(ops, "; "));
            write!(f, "; then {{ {} }}", joined(threads, " || "))?;
        }
        for Reaction { handler, calls, throws } in &self.reactions {
            let throws = throws.map(|exception| format!("throw {exception}"));
            let body = calls.iter().map(Op::to_string).chain(throws);
            write!(f, "; {handler} = {{ {} }}", joined(body, "; "))?;
        }
        if self.semantics == Semantics::Rust {
            write!(f, "; Rust's semantics")?;
        }
        Ok(())
    }
}

/// Short ways to write operations. An exception gets the number of the job that it is given to.
pub mod ops {
    use crate::job::{Exception, HandlerId, JobId, Kind, Op, Query, Recipe, Trigger};

    pub const fn root(job: u32, kind: Kind) -> Op {
        Op::Create(JobId(job), Recipe { kind, lazy: false, parent: None })
    }

    pub const fn child(job: u32, kind: Kind, parent: u32) -> Op {
        Op::Create(JobId(job), Recipe { kind, lazy: false, parent: Some(JobId(parent)) })
    }

    pub const fn lazy(job: u32, kind: Kind) -> Op {
        Op::Create(JobId(job), Recipe { kind, lazy: true, parent: None })
    }

    pub const fn start(job: u32) -> Op {
        Op::Start(JobId(job))
    }

    pub const fn cancel(job: u32) -> Op {
        Op::Cancel(JobId(job), Exception::Cancellation(job))
    }

    pub const fn time_out(job: u32) -> Op {
        Op::Cancel(JobId(job), Exception::Timeout(job))
    }

    pub const fn end(job: u32) -> Op {
        Op::End(JobId(job), None)
    }

    pub const fn fail(job: u32) -> Op {
        Op::End(JobId(job), Some(Exception::failure(job)))
    }

    pub const fn on_completion(job: u32, handler: u32) -> Op {
        Op::Register(JobId(job), HandlerId(handler), Trigger::Completion)
    }

    pub const fn on_cancelling(job: u32, handler: u32) -> Op {
        Op::Register(JobId(job), HandlerId(handler), Trigger::Cancelling)
    }

    pub const fn dispose(job: u32, handler: u32) -> Op {
        Op::Dispose(JobId(job), HandlerId(handler))
    }

    pub const fn release(job: u32) -> Op {
        Op::Release(JobId(job))
    }

    pub const fn read(job: u32, query: Query) -> Op {
        Op::Read(JobId(job), query)
    }
}
