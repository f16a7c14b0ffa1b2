//! The parts of the scenario language that a runtime may lack.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::names::{self, Binding, Need};
use super::{
    Action, Channel, Clause, Context, Coroutine, Dispatcher, Id, JobKind, Parent, Receiver,
    Scenario, ScopeKind, Start, Statement, Thrown,
};

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Something that a scenario may need. Every runtime has `launch`, `coroutine_scope`, `delay`,
        /// `print`, `try`, and `throw` of a failure.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            /// Every feature of version 1 of the protocol.
            pub const ALL: &[Feature] = &[$(Feature::$name,)*];
        }
    };
}

features! {
    /// `yield`.
    Yield,
    /// `await_cancellation`.
    AwaitCancellation,
    /// `ensure_active`.
    EnsureActive,
    /// `cancel`.
    Cancel,
    /// `cancel_children`.
    CancelChildren,
    /// `join` and `join_all`, and with `Cancel`, `cancel_and_join`.
    Join,
    /// `async` and `await`.
    Async,
    /// `await_all`.
    AwaitAll,
    /// `inspect`.
    Inspect,
    /// `on_completion` and `dispose`.
    OnCompletion,
    /// Naming the job of a coroutine or scope from inside it.
    OwnJob,
    /// Cancellations that the scenario makes, to throw them or to cancel with them.
    OwnCancellations,
    /// `with_timeout` and `with_timeout_or_null`.
    Timeouts,
    /// `supervisor_scope`.
    SupervisorScope,
    /// `with_context`.
    WithContext,
    /// `with_context` with the parent `non_cancellable`.
    NonCancellable,
    /// Bare jobs, with or without a parent, and completing them.
    Job,
    /// The same for bare supervisors.
    SupervisorJob,
    /// Completable deferreds, and completing them.
    CompletableDeferred,
    /// Any other parent, in a context or for a completable deferred.
    Parent,
    /// The start mode `lazy`, and `start`.
    Lazy,
    /// The start mode `atomic`.
    Atomic,
    /// The start mode `undispatched`.
    Undispatched,
    /// The dispatcher `unconfined`.
    Unconfined,
    /// The dispatchers `default` and `io`.
    Pools,
    /// The dispatcher `serial`.
    Serial,
    /// Exception handlers in contexts.
    ExceptionHandler,
    /// Names in contexts, and `print_name`.
    Name,
    /// `print_context`.
    PrintContext,
    /// Builders on an enclosing scope.
    Enclosing,
    /// Builders on the global scope.
    Global,
    /// The exceptions that the library makes have Kotlin's messages.
    Messages,
    /// Races of Job operations on real threads.
    Races,
    /// `on_cancelling`, in races.
    OnCancelling,
    /// Semaphores, with `with_lock`, `acquire`, `try_acquire` and `release`.
    Semaphore,
    /// Mutexes, with `with_lock`.
    Mutex,
    /// `acquire`, `try_acquire` and `release` of a mutex, by any coroutine, with or without an owner.
    MutexOwners,
    /// Channels with a buffer, with `send`, `receive` and their tries.
    Channel,
    /// Channels with a capacity of zero.
    Rendezvous,
    /// Channels with a drop policy.
    DropPolicies,
    /// Channels with a hook.
    ChannelHook,
    /// `close` with no cause.
    Close,
    /// `close` with a cause, and `receive_catching`.
    CloseCause,
    /// `cancel_channel`.
    CancelChannel,
    /// `select`.
    Select,
    /// The dispatcher `main`.
    Main,
}

/// A set of features.
pub type Features = BTreeSet<Feature>;

impl Scenario {
    /// The features that it needs.
    pub fn features(&self) -> Features {
        let mut needed = Features::new();
        walk(
            &mut self.body.clone(),
            &mut vec![(Id::ROOT, Binding::Enclosing)],
            &mut |it, visible| {
                needed.extend(needs(it, visible));
                true
            },
        );
        needed
    }

    /// The scenario cut down for a runtime with only these features. A builder loses the arguments that
    /// need other features. Any other such statement is removed, and so are the statements that use it.
    #[doc(hidden)]
    #[must_use]
    pub fn restricted(mut self, features: &Features) -> Scenario {
        walk(&mut self.body, &mut vec![(Id::ROOT, Binding::Enclosing)], &mut |action, visible| {
            simplify(action, features);
            let is_in_sight = |(used, need): (Id, Need)| {
                visible.iter().any(|&(id, binding)| id == used && need.met_by(binding))
            };
            names::uses(action).all(is_in_sight)
                && needs(action, visible).iter().all(|feature| features.contains(feature))
        });
        self
    }
}

/// The ids that a statement may use.
type Visible = [(Id, Binding)];

/// Calls `keeps` with each action and the ids in sight of it, and removes the action if that returns false.
fn walk(
    block: &mut Vec<Statement>,
    visible: &mut Vec<(Id, Binding)>,
    keeps: &mut impl FnMut(&mut Action, &Visible) -> bool,
) {
    let outside = visible.len();
    block.retain_mut(|Statement { id, action }| {
        if !keeps(action, visible) {
            return false;
        }
        let before = visible.len();
        if matches!(action, Action::Launch(_) | Action::Async(_) | Action::Scope { .. }) {
            visible.push((*id, Binding::Enclosing));
        }
        action.blocks_mut().into_iter().for_each(|inner| walk(inner, visible, keeps));
        visible.truncate(before);
        visible.extend(names::declares(action).map(|binding| (*id, binding)));
        true
    });
    visible.truncate(outside);
}

/// What the action itself needs, not counting its blocks.
fn needs(action: &Action, visible: &Visible) -> Vec<Feature> {
    let mut needed = match action {
        Action::Print | Action::Delay { .. } | Action::Try { .. } | Action::Complete { .. } => {
            vec![]
        }
        Action::PrintName => vec![Feature::Name],
        Action::PrintContext => vec![Feature::PrintContext],
        Action::Inspect { .. } => vec![Feature::Inspect],
        Action::Launch(coroutine) => coroutine.needs(),
        Action::Async(coroutine) => [vec![Feature::Async], coroutine.needs()].concat(),
        Action::Scope { kind, .. } => kind.needs(),
        Action::NewJob { kind: JobKind::CompletableDeferred, parent: Some(_) } => {
            vec![Feature::CompletableDeferred, Feature::Parent]
        }
        Action::NewJob { kind, .. } => vec![kind.feature()],
        Action::Yield => vec![Feature::Yield],
        Action::AwaitCancellation => vec![Feature::AwaitCancellation],
        Action::EnsureActive => vec![Feature::EnsureActive],
        Action::Start { .. } => vec![Feature::Lazy],
        Action::Cancel { named: false, .. } => vec![Feature::Cancel],
        Action::Cancel { named: true, .. } => vec![Feature::Cancel, Feature::OwnCancellations],
        Action::CancelChildren { .. } => vec![Feature::CancelChildren],
        Action::CancelAndJoin { .. } => vec![Feature::Cancel, Feature::Join],
        Action::Join { .. } | Action::JoinAll { .. } => vec![Feature::Join],
        Action::Await { .. } => vec![Feature::Async],
        Action::AwaitAll { .. } => vec![Feature::AwaitAll],
        Action::OnCompletion { .. } | Action::Dispose { .. } => vec![Feature::OnCompletion],
        Action::Throw { exception } | Action::CompleteExceptionally { exception, .. } => {
            Vec::from_iter(
                (*exception == Thrown::Cancellation).then_some(Feature::OwnCancellations),
            )
        }
        Action::NewSemaphore { .. } => vec![Feature::Semaphore],
        Action::NewMutex => vec![Feature::Mutex],
        Action::Acquire(call) | Action::TryAcquire(call) | Action::Release(call) => {
            let is_mutex = visible.contains(&(call.lock, Binding::Mutex));
            Vec::from_iter(is_mutex.then_some(Feature::MutexOwners))
        }
        Action::NewChannel(channel) => channel.needs(),
        Action::WithLock { .. }
        | Action::Send { .. }
        | Action::TrySend { .. }
        | Action::Receive { .. }
        | Action::TryReceive { .. } => vec![],
        Action::ReceiveCatching { .. } => vec![Feature::CloseCause],
        Action::Close { cause, .. } => {
            let is_cancellation = *cause == Some(Thrown::Cancellation);
            let more = [
                cause.map(|_| Feature::CloseCause),
                is_cancellation.then_some(Feature::OwnCancellations),
            ];
            more.into_iter().flatten().chain([Feature::Close]).collect()
        }
        Action::CancelChannel { .. } => vec![Feature::CancelChannel],
        Action::Select { clauses } => {
            let catches = clauses.iter().any(|it| matches!(it, Clause::ReceiveCatching(_)));
            catches.then_some(Feature::CloseCause).into_iter().chain([Feature::Select]).collect()
        }
    };
    let is_own_job =
        |(id, need): (Id, Need)| need != Need::Scope && visible.contains(&(id, Binding::Enclosing));
    needed.extend(names::uses(action).any(is_own_job).then_some(Feature::OwnJob));
    needed
}

impl Coroutine {
    fn needs(&self) -> Vec<Feature> {
        let goes_to_default = self.on == Receiver::Global && self.context.dispatcher.is_none();
        let own = [
            self.on.feature(),
            self.start.feature(),
            self.context.parent.map(|_| Feature::Parent),
            goes_to_default.then_some(Feature::Pools),
        ];
        own.into_iter().chain(self.context.features()).flatten().collect()
    }
}

impl Channel {
    fn needs(self) -> Vec<Feature> {
        let more = [
            (self.capacity == Some(0)).then_some(Feature::Rendezvous),
            self.drops.map(|_| Feature::DropPolicies),
            self.hook.map(|_| Feature::ChannelHook),
        ];
        more.into_iter().flatten().chain([Feature::Channel]).collect()
    }
}

impl ScopeKind {
    fn needs(self) -> Vec<Feature> {
        match self {
            ScopeKind::CoroutineScope => vec![],
            ScopeKind::SupervisorScope => vec![Feature::SupervisorScope],
            ScopeKind::WithTimeout(_) | ScopeKind::WithTimeoutOrNull(_) => vec![Feature::Timeouts],
            ScopeKind::WithContext(context) => {
                let mut needed: Vec<_> = context.features().into_iter().flatten().collect();
                if !needed.is_empty() || context.parent != Some(Parent::NonCancellable) {
                    needed.push(Feature::WithContext);
                }
                needed.extend(context.parent.map(|parent| match parent {
                    Parent::Job(_) => Feature::Parent,
                    Parent::NonCancellable => Feature::NonCancellable,
                }));
                needed
            }
        }
    }
}

impl Context {
    /// The feature of each element but the parent, whose feature depends on the builder.
    fn features(self) -> [Option<Feature>; 3] {
        [
            self.dispatcher.map(Dispatcher::feature),
            self.handler.map(|_| Feature::ExceptionHandler),
            self.named.then_some(Feature::Name),
        ]
    }

    fn restrict(&mut self, features: &Features) {
        self.dispatcher.take_if(|dispatcher| !features.contains(&dispatcher.feature()));
        self.handler.take_if(|_| !features.contains(&Feature::ExceptionHandler));
        self.named &= features.contains(&Feature::Name);
    }
}

impl Dispatcher {
    fn feature(self) -> Feature {
        match self {
            Dispatcher::Unconfined => Feature::Unconfined,
            Dispatcher::Default | Dispatcher::Io => Feature::Pools,
            Dispatcher::Serial => Feature::Serial,
            Dispatcher::Main => Feature::Main,
        }
    }
}

impl Receiver {
    fn feature(self) -> Option<Feature> {
        match self {
            Receiver::Current => None,
            Receiver::Enclosing(_) => Some(Feature::Enclosing),
            Receiver::Global => Some(Feature::Global),
        }
    }
}

impl Start {
    fn feature(self) -> Option<Feature> {
        match self {
            Start::Default => None,
            Start::Lazy => Some(Feature::Lazy),
            Start::Atomic => Some(Feature::Atomic),
            Start::Undispatched => Some(Feature::Undispatched),
        }
    }
}

impl JobKind {
    fn feature(self) -> Feature {
        match self {
            JobKind::Job => Feature::Job,
            JobKind::SupervisorJob => Feature::SupervisorJob,
            JobKind::CompletableDeferred => Feature::CompletableDeferred,
        }
    }
}

/// Takes out of an action the arguments that need more than these features.
fn simplify(action: &mut Action, features: &Features) {
    let lacks = |feature| !features.contains(&feature);
    match action {
        Action::Async(coroutine) if lacks(Feature::Async) => {
            *action = Action::Launch(std::mem::take(coroutine));
            simplify(action, features);
        }
        Action::Launch(coroutine) | Action::Async(coroutine) => {
            coroutine.context.restrict(features);
            coroutine.context.parent.take_if(|_| lacks(Feature::Parent));
            if coroutine.start.feature().is_some_and(lacks) {
                coroutine.start = Start::Default;
            }
            if coroutine.needs().into_iter().any(lacks) {
                coroutine.on = Receiver::Current;
            }
        }
        Action::Scope { kind, .. } => {
            if let ScopeKind::WithContext(context) = kind {
                context.restrict(features);
                if lacks(Feature::WithContext) {
                    *context = Context { parent: context.parent, ..Context::default() };
                }
            }
            if kind.needs().into_iter().any(lacks) {
                *kind = ScopeKind::CoroutineScope;
            }
        }
        Action::Cancel { named, .. } => *named &= !lacks(Feature::OwnCancellations),
        Action::NewChannel(channel) => {
            channel.capacity = channel.capacity.map(|it| it.max(lacks(Feature::Rendezvous).into()));
            channel.drops.take_if(|_| lacks(Feature::DropPolicies));
            channel.hook.take_if(|_| lacks(Feature::ChannelHook));
        }
        Action::Close { cause, .. } if lacks(Feature::CloseCause) => *cause = None,
        _ => {}
    }
}
