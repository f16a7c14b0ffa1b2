//! For each law of the model, a small program in which it decides what happens.

use super::ops::*;
use super::world::World;
use super::{Broken, RUST_LAWS, Scenario};
use crate::Law;
use crate::job::Kind::{Async, CompletableDeferred, Job, Launch, Scope, SupervisorJob};
use crate::job::Query::{Exceptions, IsActive, IsCancelled, IsCompleted};
use crate::job::text::joined;
use crate::job::{Attach, Event, Op, Reply, Semantics};

/// A program for one thread. Handler 7 disposes j0's handler 1; handlers 8 and 9 throw.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The law that one of its steps must apply.
    pub law: Law,
    pub program: &'static [Op],
    /// Its callbacks, and the replies to its reads, starts and ends, in order.
    pub shows: &'static str,
}

const fn case(law: Law, program: &'static [Op], shows: &'static str) -> Case {
    Case { law, program, shows }
}

/// At least one for each of [`LAWS`](super::LAWS).
#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case(Law::Job1, &[root(0, Job), end(0), cancel(0), read(0, IsCancelled), read(0, IsCompleted)],
        "returns true; returns false; returns true"),
    case(Law::Job2, &[lazy(0, Launch), child(1, Job, 0), start(0)],
        "starts j0's body; returns false"),
    case(Law::Job2, &[lazy(0, Launch), cancel(0), read(0, IsCompleted), start(0)],
        "returns true; returns false"),
    case(Law::Job3, &[root(0, Job), child(1, Job, 0), end(0), read(0, IsActive), end(1), read(0, IsCompleted)],
        "returns true; returns true; returns true; returns true"),
    case(Law::Job4, &[root(0, Job), end(0), child(1, Job, 0), read(1, Exceptions)],
        "returns true; returns [Cancellation()]"),
    case(Law::Job5, &[root(0, Job), child(1, Launch, 0), cancel(0), child(2, Launch, 0), end(1), read(0, IsCompleted), read(2, IsCancelled)],
        "returns true; returns false; returns true"),
    case(Law::Job6, &[root(0, Job), on_completion(0, 7), on_completion(0, 1), on_completion(0, 2), dispose(0, 2), end(0), on_completion(0, 3)],
        "fires j0's h7(); fires j0's h1(); returns true; fires j0's h3()"),
    case(Law::Job6, &[root(0, Job), on_cancelling(0, 7), on_cancelling(0, 1), cancel(0)],
        "fires j0's h7(Cancellation0)"),
    case(Law::Job7, &[root(0, Job), on_completion(0, 0), child(1, Job, 0), child(2, Job, 0), end(0), on_completion(2, 1), end(1), on_completion(2, 2), end(2)],
        "returns true; returns true; fires j2's h1(); fires j0's h0(); fires j2's h2(); returns true"),
    case(Law::Job8, &[root(0, Launch), on_completion(0, 8), on_completion(0, 1), end(0), on_completion(0, 9)],
        "fires j0's h8(); fires j0's h1(); reports j0's Wrapper(Failure8); returns true; fires j0's h9(); throws Failure9"),
    case(Law::Job8, &[root(0, Job), child(1, Job, 0), child(2, Job, 0), on_completion(1, 8), on_completion(2, 9), cancel(0), read(0, IsCompleted)],
        "fires j1's h8(Cancellation0); fires j2's h9(Cancellation0); throws Wrapper(Wrapper(Failure8), Wrapper(Failure9)); returns false"),
    case(Law::Job8, &[root(0, Job), child(1, Job, 0), child(2, Job, 0), on_completion(2, 9), fail(1), read(1, IsCompleted)],
        "fires j2's h9(Cancellation(Failure1)); throws Wrapper(Wrapper(Failure9)); returns false"),
    case(Law::Job8, &[root(0, Job), child(1, Job, 0), child(2, Launch, 0), on_completion(1, 9), cancel(2), fail(2), read(2, IsCompleted)],
        "fires j1's h9(Cancellation(Failure2)); throws Wrapper(Wrapper(Failure9)); returns false"),
    case(Law::Job9, &[root(0, CompletableDeferred), child(1, Job, 0), end(0), fail(0), cancel(0), read(0, Exceptions)],
        "returns true; returns false; returns [Cancellation0]"),
    case(Law::Job10, &[root(0, Job), cancel(0), read(0, IsCompleted), root(1, Launch), cancel(1), read(1, IsCompleted)],
        "returns true; returns false"),
    case(Law::Can1, &[root(0, Launch), child(1, Launch, 0), on_cancelling(0, 0), child(2, Launch, 0), on_cancelling(2, 2), on_cancelling(1, 1), cancel(0), cancel(0)],
        "fires j1's h1(Cancellation0); fires j0's h0(Cancellation0); fires j2's h2(Cancellation0)"),
    case(Law::Can2, &[root(0, Job), child(1, Job, 0), fail(0), read(1, Exceptions)],
        "returns true; returns [Cancellation(Failure0)]"),
    case(Law::Can3, &[root(0, Job), child(1, Launch, 0), time_out(1), end(1), read(0, IsActive)],
        "returns true; returns true"),
    case(Law::Exc1, &[root(0, Async), cancel(0), fail(0), read(0, Exceptions)],
        "returns true; returns [Failure0]"),
    case(Law::Exc1, &[root(0, Job), child(1, Async, 0), time_out(0), cancel(1), time_out(1), end(1), read(1, Exceptions)],
        "returns true; returns [Timeout1]"),
    case(Law::Exc2, &[root(0, Async), child(1, Launch, 0), child(2, Launch, 0), fail(2), fail(1), fail(0), read(0, Exceptions)],
        "returns true; returns true; returns true; returns [Failure2, Failure1, Failure0]"),
    case(Law::Exc3, &[root(0, Job), child(1, Async, 0), child(2, Launch, 1), fail(1), read(0, IsCancelled), read(1, IsCompleted)],
        "returns true; returns true; returns false"),
    case(Law::Exc4, &[root(0, Launch), child(1, Job, 0), child(2, Launch, 1), fail(2), end(0)],
        "returns true; reports j0's Failure2; returns true"),
    case(Law::Exc5, &[root(0, SupervisorJob), child(1, Launch, 0), fail(1), read(0, IsActive)],
        "reports j1's Failure1; returns true; returns true"),
    case(Law::Exc6, &[root(0, Job), child(1, Launch, 0), on_completion(1, 1), fail(1)],
        "reports j1's Failure1; fires j1's h1(Failure1); returns true"),
    case(Law::Exc8, &[root(0, Launch), child(1, SupervisorJob, 0), child(2, Job, 1), child(3, Launch, 2), fail(3), read(0, IsActive)],
        "returns true; returns true"),
    case(Law::Disp3, &[root(0, Launch), child(1, Scope, 0), child(2, Launch, 1), end(1), fail(2), read(0, IsActive)],
        "returns true; resumes j1's caller; returns true; returns true"),
];

/// At least one for each of [`RUST_LAWS`]. They run under Rust's semantics.
#[rustfmt::skip]
pub const RUST_CASES: &[Case] = &[
    case(Law::Rust10, &[root(0, Async), fail(0), release(0)],
        "returns true; reports j0's Failure0"),
    case(Law::Rust10, &[root(0, Scope), release(0), fail(0)],
        "reports j0's Failure0; resumes j0's caller; returns true"),
    case(Law::Rust10, &[root(0, Async), fail(0), read(0, Exceptions), release(0)],
        "returns true; returns [Failure0]"),
    case(Law::Rust10, &[root(0, CompletableDeferred), cancel(0), fail(0)],
        "reports j0's Failure0; returns false"),
    case(Law::Rust10, &[root(0, Job), child(1, Launch, 0), fail(1), release(0)],
        "reports j1's Failure1; returns true"),
    case(Law::Rust10, &[root(0, Launch), child(1, SupervisorJob, 0), child(2, Job, 1), child(3, Launch, 2), fail(3), release(2)],
        "reports j3's Failure3; returns true"),
    case(Law::Rust11, &[root(0, Job), end(0), child(1, Launch, 0), end(1)],
        "returns true; reports j1's Refusal; returns true"),
    case(Law::Rust14, &[root(0, Job), child(1, Job, 0), child(2, Job, 0), on_completion(1, 8), on_completion(2, 9), cancel(0), read(0, IsCompleted)],
        "fires j1's h8(Cancellation0); reports j1's Wrapper(Failure8); fires j2's h9(Cancellation0); reports j2's Wrapper(Failure9); returns true"),
    case(Law::Rust14, &[root(0, Job), on_completion(0, 0), child(1, Job, 0), end(0), on_completion(1, 1), end(1)],
        "returns true; fires j1's h1(); fires j0's h0(); returns true"),
];

impl Case {
    pub fn scenario(&self) -> Scenario {
        let mut scenario =
            Scenario::new(self.program, &[]).reacting(7, &[dispose(0, 1)]).throwing(8).throwing(9);
        let used = |handler| {
            self.program.iter().any(|op| matches!(*op, Op::Register(_, used, _) if used == handler))
        };
        scenario.reactions.retain(|reaction| used(reaction.handler));
        if RUST_LAWS.contains(&self.law) {
            scenario.semantics = Semantics::Rust;
        }
        scenario
    }

    /// Runs it on the spec.
    pub fn check(&self, attach: Attach) -> Result<(), Broken> {
        let scenario = self.scenario();
        let mut world = World::new(&scenario, attach);
        let (mut fired, mut events) = (false, Vec::new());
        while !world.ready().is_empty() {
            let (step, event) = world.advance(&scenario, 0);
            fired |= step.is_some_and(|step| step.law == self.law);
            events.extend(event);
        }
        events.retain(|event| {
            !matches!(event, Event::Call(_) | Event::Throw(_) | Event::Return(Reply::Unit))
        });
        let shown = joined(events, "; ");
        if shown != self.shows {
            return Err(Broken::new(
                self.law,
                format!("the spec shows `{shown}`, not `{}`", self.shows),
            ));
        }
        if fired { Ok(()) } else { Err(Broken::new(self.law, "no step applies the law")) }
    }
}
