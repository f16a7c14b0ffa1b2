//! Which ids a statement may use, and for what.

use std::collections::BTreeSet;

use super::{Action, Coroutine, Id, Invalid, JobKind, Parent, Receiver, Statement, blocks};

/// What an id in sight stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Binding {
    /// A coroutine or scope, seen from inside.
    Enclosing,
    Launch,
    Async,
    Bodiless(JobKind),
    Handler,
    Semaphore,
    Mutex,
    Channel,
}

/// What a statement needs an id to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Job,
    Deferred,
    Completable,
    Handler,
    Scope,
    Lock,
    Mutex,
    Channel,
}

impl Need {
    pub(super) fn met_by(self, binding: Binding) -> bool {
        match self {
            Need::Job => matches!(
                binding,
                Binding::Enclosing | Binding::Launch | Binding::Async | Binding::Bodiless(_)
            ),
            Need::Deferred => {
                matches!(binding, Binding::Async | Binding::Bodiless(JobKind::CompletableDeferred))
            }
            Need::Completable => matches!(binding, Binding::Bodiless(_)),
            Need::Handler => binding == Binding::Handler,
            Need::Scope => binding == Binding::Enclosing,
            Need::Lock => matches!(binding, Binding::Semaphore | Binding::Mutex),
            Need::Mutex => binding == Binding::Mutex,
            Need::Channel => binding == Binding::Channel,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Need::Job => "job",
            Need::Deferred => "deferred",
            Need::Completable => "bodiless job",
            Need::Handler => "handler",
            Need::Scope => "enclosing scope",
            Need::Lock => "semaphore or mutex",
            Need::Mutex => "mutex",
            Need::Channel => "channel",
        }
    }
}

/// What the statement's id stands for in the rest of its block.
pub(super) fn declares(action: &Action) -> Option<Binding> {
    match action {
        Action::Launch(_) => Some(Binding::Launch),
        Action::Async(_) => Some(Binding::Async),
        Action::NewJob { kind, .. } => Some(Binding::Bodiless(*kind)),
        Action::OnCompletion { .. } => Some(Binding::Handler),
        Action::NewSemaphore { .. } => Some(Binding::Semaphore),
        Action::NewMutex => Some(Binding::Mutex),
        Action::NewChannel(_) => Some(Binding::Channel),
        _ => None,
    }
}

/// The ids that the statement itself uses, not counting its blocks.
pub(super) fn uses(action: &Action) -> impl Iterator<Item = (Id, Need)> {
    let one = std::slice::from_ref;
    let (ids, need): (&[Id], _) = match action {
        Action::Inspect { job }
        | Action::NewJob { parent: Some(job), .. }
        | Action::Start { job }
        | Action::Cancel { job, .. }
        | Action::CancelChildren { job }
        | Action::CancelAndJoin { job }
        | Action::Join { job }
        | Action::OnCompletion { job, .. } => (one(job), Need::Job),
        Action::JoinAll { jobs } => (jobs, Need::Job),
        Action::Await { job } => (one(job), Need::Deferred),
        Action::AwaitAll { jobs } => (jobs, Need::Deferred),
        Action::Complete { job } | Action::CompleteExceptionally { job, .. } => {
            (one(job), Need::Completable)
        }
        Action::Dispose { handler } => (one(handler), Need::Handler),
        Action::Launch(Coroutine { on: Receiver::Enclosing(scope), .. })
        | Action::Async(Coroutine { on: Receiver::Enclosing(scope), .. }) => {
            (one(scope), Need::Scope)
        }
        Action::Acquire(call) | Action::TryAcquire(call) | Action::Release(call) => {
            (one(&call.lock), if call.owner.is_some() { Need::Mutex } else { Need::Lock })
        }
        Action::WithLock { lock, .. } => (one(lock), Need::Lock),
        Action::Send { channel }
        | Action::TrySend { channel }
        | Action::Receive { channel }
        | Action::ReceiveCatching { channel }
        | Action::TryReceive { channel }
        | Action::Close { channel, .. }
        | Action::CancelChannel { channel } => (one(channel), Need::Channel),
        _ => (&[], Need::Job),
    };
    let clauses = if let Action::Select { clauses } = action { &clauses[..] } else { &[] };
    let parent = match action.context().and_then(|context| context.parent) {
        Some(Parent::Job(parent)) => Some((parent, Need::Job)),
        _ => None,
    };
    ids.iter()
        .map(move |&id| (id, need))
        .chain(parent)
        .chain(clauses.iter().filter_map(|it| it.target()))
}

/// Whether any statement of the block, at any depth, needs `id` to be this.
pub(super) fn is_used(block: &[Statement], id: Id, need: Need) -> bool {
    blocks::any(block, &|action| uses(action).any(|used| used == (id, need)))
}

pub(super) fn check(body: &[Statement]) -> Result<(), Invalid> {
    let mut taken = BTreeSet::from([Id::ROOT]);
    if let Some(repeat) =
        blocks::flatten(body).into_iter().find(|statement| !taken.insert(statement.id))
    {
        return Err(Invalid(format!("statement {}: that id is taken", repeat.id)));
    }
    check_block(body, &mut vec![(Id::ROOT, Binding::Enclosing)], true)
}

fn fault_in_arguments(action: &Action) -> Option<String> {
    match action {
        Action::NewSemaphore { permits: 0 } => Some("a semaphore needs a permit".into()),
        Action::Select { clauses } if clauses.is_empty() => Some("a select needs a clause".into()),
        Action::Select { .. } => {
            let mut targets = BTreeSet::new();
            let (repeat, _) = uses(action).find(|(target, _)| !targets.insert(*target))?;
            Some(format!("two clauses wait for {repeat}"))
        }
        _ => None,
    }
}

fn check_block(
    block: &[Statement],
    in_sight: &mut Vec<(Id, Binding)>,
    may_suspend: bool,
) -> Result<(), Invalid> {
    let outside = in_sight.len();
    for Statement { id, action } in block {
        if action.suspends() && !may_suspend {
            return Err(Invalid(format!("statement {id}: a completion handler cannot suspend")));
        }
        if let Some(fault) = fault_in_arguments(action) {
            return Err(Invalid(format!("statement {id}: {fault}")));
        }
        for (used, need) in uses(action) {
            if !in_sight.iter().any(|&(name, binding)| name == used && need.met_by(binding)) {
                return Err(Invalid(format!(
                    "statement {id}: no {} with id {used} is in sight",
                    need.noun()
                )));
            }
        }
        match action {
            Action::Launch(Coroutine { body, .. })
            | Action::Async(Coroutine { body, .. })
            | Action::Scope { body, .. } => {
                in_sight.push((*id, Binding::Enclosing));
                check_block(body, in_sight, true)?;
                in_sight.pop();
            }
            Action::OnCompletion { body, .. } => check_block(body, in_sight, false)?,
            _ => action
                .each_block()
                .try_for_each(|block| check_block(block, in_sight, may_suspend))?,
        }
        in_sight.extend(declares(action).map(|binding| (*id, binding)));
    }
    in_sight.truncate(outside);
    Ok(())
}
