//! Random statements on locks and channels, and `select`, for a [`Profile`](super::Profile) with `queues`.

use super::generate::{Generator, Maker};
use super::names::{self, Binding, Need};
use super::{
    Action, Channel, Clause, Coroutine, Dispatcher, DropPolicy, Hook, Id, LockCall, Owner,
    Statement,
};

/// Most waits stand in coroutines of their own, so that several meet in one queue.
pub(super) const QUEUE_ACTIONS: &[(u8, Maker)] = &[
    (12, |g, id| g.waiter(id)),
    (10, |g, id| g.weighted(CALLS)(g, id)),
    (3, |g, _| g.guarded(|g, id| g.weighted(WAITS)(g, id))),
    (4, |g, _| (!g.in_handler).then_some(Action::Yield)),
    (3, |g, _| g.cancel_of_a_coroutine()),
    (3, |g, _| g.call_and_cancel()),
];

const CALLS: &[(u8, Maker)] = &[
    (2, |g, _| Some(Action::TryAcquire(g.lock_call()?))),
    (6, |g, _| Some(Action::Release(g.lock_call()?))),
    (7, |g, _| Some(Action::TrySend { channel: g.pick(Need::Channel)? })),
    (6, |g, _| Some(Action::TryReceive { channel: g.pick(Need::Channel)? })),
    (2, |g, _| {
        let cause = g.chance(40).then(|| g.thrown());
        Some(Action::Close { channel: g.pick(Need::Channel)?, cause })
    }),
    (1, |g, _| Some(Action::CancelChannel { channel: g.pick(Need::Channel)? })),
];

const WAITS: &[(u8, Maker)] = &[
    (4, |g, _| Some(Action::Acquire(g.lock_call()?))),
    (4, |g, _| g.with_lock()),
    (7, |g, _| Some(Action::Send { channel: g.pick(Need::Channel)? })),
    (5, |g, _| Some(Action::Receive { channel: g.pick(Need::Channel)? })),
    (2, |g, _| Some(Action::ReceiveCatching { channel: g.pick(Need::Channel)? })),
    (6, |g, _| g.select()),
];

type MakeClause = fn(&mut Generator<'_, '_>) -> Option<Clause>;

const CLAUSES: &[(u8, MakeClause)] = &[
    (5, |g| g.pick(Need::Channel).map(Clause::Send)),
    (4, |g| g.pick(Need::Channel).map(Clause::Receive)),
    (2, |g| g.pick(Need::Channel).map(Clause::ReceiveCatching)),
    (2, |g| g.pick(Need::Job).map(Clause::Join)),
    (2, |g| g.pick(Need::Deferred).map(Clause::Await)),
    (2, |g| Some(Clause::Timeout(g.millis()))),
];

impl Generator<'_, '_> {
    /// The locks and channels that the whole scenario shares. They are few, so that they are contended.
    pub fn queues(&mut self) -> Vec<Statement> {
        let mut made = Vec::new();
        for _ in 0..=self.below(3) {
            let action = match self.below(6) {
                0 => Action::NewSemaphore { permits: self.weighted(&[(2, 1), (1, 2)]) },
                1 => Action::NewMutex,
                _ => Action::NewChannel(self.channel()),
            };
            let id = self.fresh_id();
            self.in_sight.extend(names::declares(&action).map(|binding| (id, binding)));
            made.push(Statement { id, action });
        }
        made
    }

    fn channel(&mut self) -> Channel {
        let (oldest, latest) = (Some(DropPolicy::Oldest), Some(DropPolicy::Latest));
        Channel {
            capacity: self.weighted(&[(5, Some(0)), (4, Some(1)), (2, Some(2)), (1, None)]),
            drops: self.weighted(&[(8, None), (1, oldest), (1, latest)]),
            hook: self.weighted(&[(3, None), (5, Some(Hook::Return)), (2, Some(Hook::Throw))]),
        }
    }

    fn lock_call(&mut self) -> Option<LockCall> {
        let lock = self.pick(Need::Lock)?;
        let owner = self.weighted(&[(2, None), (1, Some(Owner::First)), (1, Some(Owner::Second))]);
        let is_mutex = self.in_sight.contains(&(lock, Binding::Mutex));
        Some(LockCall { lock, owner: owner.filter(|_| is_mutex) })
    }

    /// The lock is out of sight in the body, since only Kotlin says what taking it again does (`LOCK-3`).
    fn with_lock(&mut self) -> Option<Action> {
        let lock = self.pick(Need::Lock).filter(|_| !self.in_handler)?;
        let place = self.in_sight.iter().position(|(id, _)| *id == lock)?;
        let hidden = self.in_sight.remove(place);
        let hold = self.weighted(&[(1, None), (2, Some(100))]);
        let hold = hold.map_or(Action::Yield, |millis| Action::Delay { millis });
        let mut body = vec![self.statement(hold)];
        body.extend(self.nested(|g| g.block(1)).unwrap_or_default());
        self.in_sight.insert(place, hidden);
        Some(Action::WithLock { lock, body })
    }

    fn select(&mut self) -> Option<Action> {
        let target = |clause: &Clause| clause.target().map(|(id, _)| id);
        let mut clauses = Vec::new();
        for _ in 0..2 + self.below(3) {
            let clause = self.weighted(CLAUSES)(self);
            let is_new = |new: &Clause| clauses.iter().all(|old| target(old) != target(new));
            clauses.extend(clause.filter(is_new));
        }
        (!clauses.is_empty()).then_some(Action::Select { clauses })
    }

    /// A coroutine that begins with a wait.
    fn waiter(&mut self, id: Id) -> Option<Action> {
        let in_handler = std::mem::replace(&mut self.in_handler, false);
        let wait = (0..4).find_map(|_| self.guarded(|g, id| g.weighted(WAITS)(g, id)));
        self.in_handler = in_handler;
        let mut coroutine = Coroutine { body: vec![self.statement(wait?)], ..Coroutine::default() };
        coroutine.context.dispatcher = self.chance(20).then_some(Dispatcher::Unconfined);
        coroutine.body.extend(self.nested(|g| g.body(id, 1))?);
        Some(Action::Launch(coroutine))
    }

    fn cancel_of_a_coroutine(&mut self) -> Option<Action> {
        let job = self.pick(Need::Job).filter(|&it| self.in_sight.contains(&(it, Binding::Launch)));
        Some(Action::Cancel { job: job?, named: false })
    }

    /// Lets the waiters queue, and then cancels one that may just have been served (`CHAN-5`, `LOCK-2`).
    fn call_and_cancel(&mut self) -> Option<Action> {
        let cancel = self.cancel_of_a_coroutine().filter(|_| !self.in_handler)?;
        let call = (0..4).find_map(|_| self.weighted(CALLS)(self, Id::ROOT))?;
        let body = [Action::Yield, call, cancel].map(|action| self.statement(action));
        Some(self.guard(body.into()))
    }
}
