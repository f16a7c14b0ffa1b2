//! Short ways to write the statements on locks and channels, and `select`.

use jobtree_spec::scenario::{Action, Channel, Clause, Id, LockCall, Thrown};
pub use jobtree_spec::scenario::{DropPolicy, Hook, Owner};

use super::build::{Line, block, line, statements};

fn call(lock: u16) -> LockCall {
    LockCall { lock: Id(lock), owner: None }
}

statements! {
    semaphore(permits: u8) = Action::NewSemaphore { permits };
    mutex() = Action::NewMutex;
    acquire(lock: u16) = Action::Acquire(call(lock));
    try_acquire(lock: u16) = Action::TryAcquire(call(lock));
    release(lock: u16) = Action::Release(call(lock));
    channel(capacity: u8) = Action::NewChannel(Channel { capacity: Some(capacity), ..Channel::default() });
    unlimited() = Action::NewChannel(Channel::default());
    send(channel: u16) = Action::Send { channel: Id(channel) };
    try_send(channel: u16) = Action::TrySend { channel: Id(channel) };
    receive(channel: u16) = Action::Receive { channel: Id(channel) };
    receive_catching(channel: u16) = Action::ReceiveCatching { channel: Id(channel) };
    try_receive(channel: u16) = Action::TryReceive { channel: Id(channel) };
    close(channel: u16) = Action::Close { channel: Id(channel), cause: None };
    close_with_failure(channel: u16) = Action::Close { channel: Id(channel), cause: Some(Thrown::Failure) };
    cancel_channel(channel: u16) = Action::CancelChannel { channel: Id(channel) };
}

pub fn with_lock<const N: usize>(lock: u16, body: [Line; N]) -> Line {
    line(Action::WithLock { lock: Id(lock), body: block(body) })
}

pub fn select<const N: usize>(clauses: [Clause; N]) -> Line {
    line(Action::Select { clauses: clauses.into() })
}

/// `on(Clause::Send, 1)` is the clause that sends to the channel 1.
pub fn on(clause: fn(Id) -> Clause, target: u16) -> Clause {
    clause(Id(target))
}

/// What can be added to those statements.
pub trait QueueOptions {
    fn owned_by(self, owner: Owner) -> Line;
    fn dropping(self, policy: DropPolicy) -> Line;
    fn hooked(self, hook: Hook) -> Line;
}

impl QueueOptions for Line {
    fn owned_by(mut self, owner: Owner) -> Line {
        match &mut self.0.action {
            Action::Acquire(call) | Action::TryAcquire(call) | Action::Release(call) => {
                call.owner = Some(owner);
            }
            _ => unreachable!("it is no call on a lock"),
        }
        self
    }

    fn dropping(self, policy: DropPolicy) -> Line {
        with_channel(self, |it| it.drops = Some(policy))
    }

    fn hooked(self, hook: Hook) -> Line {
        with_channel(self, |it| it.hook = Some(hook))
    }
}

fn with_channel(mut line: Line, change: impl FnOnce(&mut Channel)) -> Line {
    let Action::NewChannel(channel) = &mut line.0.action else {
        unreachable!("it makes no channel")
    };
    change(channel);
    line
}
