//! The terms for locks, channels and `select`.
//!
//! A channel's variable holds a list of the host's channel, and the hook that a `select` calls itself.
//! The host answers a call on a channel with a list, which [`Ending::of_clause`] describes.

use jobtree_eval::tree::{Kind, Primitive, Term, Variable};
use jobtree_eval::{Builder, Class, Ending, Flag, Key, QueueCall, Start, Throws, Value};

use super::term::*;
use super::{Lowering, flag, global_scope, number, print};
use crate::scenario::{Action, Channel, Clause, DropPolicy, Hook, Id, LockCall, Thrown};

const DONE: &str = "status done";
const FAILED: &str = "status failed";
const CLOSED: &str = "status closed";
const REFUSED: &str = "status refused";

impl Lowering {
    pub(super) fn queue_statement(&self, scope: Id, id: Id, action: &Action) -> Term {
        let report = |event| ask!(Print, text![format!("{id} "), self.or_closed(event), "\n"]);
        let wait = |undo, event| match self.is_portable() {
            true => report(self.wait_loosely(scope, undo, self.or_closed(event))),
            false => report(event),
        };
        match *action {
            Action::NewSemaphore { permits } => {
                ask!(NewSemaphore(false), Value::Int(permits.into()), Value::Int(permits.into()))
            }
            Action::NewMutex => ask!(NewSemaphore(true), Value::Int(1), Value::Int(1)),
            Action::Acquire(call) => {
                let acquire = sequence(terms![ask!(Acquire, call.lock, owner(call)), DONE]);
                wait(release(call), choose(is_held_by_owner(call), REFUSED, acquire))
            }
            Action::TryAcquire(call) => {
                let is_taken = ask!(OnQueue(QueueCall::TryAcquire), call.lock, owner(call));
                report(choose(is_taken, DONE, choose(is_held_by_owner(call), REFUSED, FAILED)))
            }
            Action::Release(call) => report(release(call)),
            Action::WithLock { lock, ref body } => {
                let [acquire, release] = [Action::Acquire, Action::Release].map(|call| {
                    self.queue_statement(scope, id, &call(LockCall { lock, owner: None }))
                });
                sequence([acquire, finally(self.block(scope, body), release)])
            }
            Action::NewChannel(channel) => self.new_channel(id, channel),
            Action::Send { channel } => {
                wait(UNIT.term(), sequence(terms![ask!(Send, queue(channel), number(id)), DONE]))
            }
            Action::Receive { channel } => {
                let answer = ask!(Receive(Throws::WhenClosed), queue(channel));
                wait(UNIT.term(), self.bind.with(answer, |it| unless_closed(it, received(it))))
            }
            Action::ReceiveCatching { channel } => {
                let answer = ask!(Receive(Throws::Never), queue(channel));
                wait(UNIT.term(), self.event_of(answer, received))
            }
            Action::TrySend { channel } => {
                report(self.event_of(try_send(channel, id), |_| DONE.term()))
            }
            Action::TryReceive { channel } => report(self.event_of(try_receive(channel), received)),
            Action::Close { channel, cause } => {
                let cause = cause.map_or(Value::Null.term(), |cause| self.thrown(id, cause));
                print(id, "returned", ask!(OnQueue(QueueCall::Close), queue(channel), cause))
            }
            Action::CancelChannel { channel } => {
                let close = ask!(OnQueue(QueueCall::Close), queue(channel), Value::Null);
                let may_close = self.is_portable().then(|| when(self.coin(), close));
                let cause = self.thrown(id, Thrown::Cancellation);
                let cancel = ask!(OnQueue(QueueCall::Cancel), queue(channel), cause);
                sequence(may_close.into_iter().chain([cancel]))
            }
            Action::Select { ref clauses } => wait(UNIT.term(), self.select(id, clauses)),
            _ => unreachable!("`statement` lowers the rest"),
        }
    }

    fn or_closed(&self, event: Term) -> Term {
        self.bind.catch(event, Class::CLOSED_SEND, |_| CLOSED.term())
    }

    fn event_of(&self, answer: Term, on_success: fn(Variable) -> Term) -> Term {
        self.bind.with(answer, |it| {
            choose(is_closed(it), CLOSED, choose(has_failed(it), FAILED, on_success(it)))
        })
    }

    fn new_channel(&self, id: Id, Channel { capacity, drops, hook }: Channel) -> Term {
        let hook = hook.map_or(Value::Null.term(), |hook| {
            self.bind.lambda(|[element]| {
                let message = text!["Exception in undelivered element handler for ", element];
                let parts = list([message, self.thrown(id, Thrown::Failure)]);
                let wrapper = ask!(NewException(Class::UNDELIVERED_ELEMENT), parts);
                let then = (hook == Hook::Throw).then(|| throw(wrapper));
                sequence([print(id, "undelivered", element.term())].into_iter().chain(then))
            })
        });
        let capacity = Value::Int(capacity.map_or(i32::MAX, i32::from));
        let overflow = Value::Int(match drops {
            None => 0,
            Some(DropPolicy::Oldest) => 1,
            Some(DropPolicy::Latest) => 2,
        });
        self.bind.with(hook, |hook| {
            // With a drop policy an `onSend` never loses, and a closed channel refuses it in silence (`CHAN-6`).
            let hook_of_select = if drops.is_some() { Value::Null.term() } else { hook.term() };
            list([ask!(NewChannel, capacity, overflow, hook), hook_of_select])
        })
    }

    /// Tries each clause in a step of its own, and waits for them all if none is ready (`SEL-1`).
    fn select(&self, id: Id, clauses: &[Clause]) -> Term {
        let requests = list(clauses.iter().map(|&clause| request(id, clause)));
        let wait = self.bind.with(ask!(Select, requests), |answer| {
            clauses.iter().enumerate().fold(UNIT.term(), |other, (index, &clause)| {
                let has_won = compute!(Equal, part(answer, 0), Value::Int(index as i32));
                choose(has_won, selected(index, clause, answer), other)
            })
        });
        clauses.iter().enumerate().rfold(wait, |later, (index, &clause)| {
            self.bind.with(attempt(id, clause), |answer| {
                let own = when(is_closed(answer), self.forfeit(id, clause));
                let losers = sequence(clauses[..index].iter().map(|&it| self.forfeit(id, it)));
                let won = sequence([own, losers, selected(index, clause, answer)]);
                choose(has_failed(answer), later, won)
            })
        })
    }

    /// An `onSend` that sends nothing gives its element to the hook, and reports a throw (`SEL-2`, `CHAN-7`).
    fn forfeit(&self, id: Id, clause: Clause) -> Term {
        let Clause::Send(channel) = clause else { return UNIT.term() };
        let call = Kind::Invoke(terms![part(channel, 1), number(id)]).term();
        let reported = self.bind.catch(call, Class::THROWABLE, |thrown| {
            let context = compute!(MinusKey, ask!(CurrentContext), Value::Key(Key::Job));
            let (start, body) =
                (Value::Start(Start::Undispatched), self.bind.lambda(|[_]| throw(thrown)));
            ask!(Launch(Builder::Launch), global_scope(), context, start, body)
        });
        when(not(is_null(part(channel, 1))), reported)
    }
}

fn owner(call: LockCall) -> Value {
    call.owner.map_or(Value::Null, |owner| Value::Int(owner as i32))
}

fn is_held_by_owner(call: LockCall) -> Term {
    if call.owner.is_none() {
        return Value::Bool(false).term();
    }
    compute!(Contains, ask!(OnQueue(QueueCall::Owners), call.lock, Value::Null), owner(call))
}

fn release(call: LockCall) -> Term {
    let release = choose(ask!(OnQueue(QueueCall::Release), call.lock, Value::Null), DONE, REFUSED);
    if call.owner.is_none() {
        return release;
    }
    let free = ask!(OnQueue(QueueCall::Permits), call.lock, Value::Null);
    choose(and(compute!(Equal, free, Value::Int(0)), not(is_held_by_owner(call))), REFUSED, release)
}

fn part(list: impl Operand, index: i32) -> Term {
    compute!(At, list, Value::Int(index))
}

fn queue(channel: Id) -> Term {
    part(channel, 0)
}

fn has_failed(answer: Variable) -> Term {
    compute!(Equal, part(answer, 1), Value::Int(1))
}

fn is_closed(answer: Variable) -> Term {
    compute!(Equal, part(answer, 1), Value::Int(2))
}

/// The element, or else what the channel was closed with.
fn content(answer: Variable) -> Term {
    part(answer, 2)
}

fn received(answer: Variable) -> Term {
    text!["received ", content(answer)]
}

fn unless_closed(answer: Variable, event: Term) -> Term {
    let closed = choose(is_null(content(answer)), CLOSED, throw(content(answer)));
    choose(is_closed(answer), closed, event)
}

fn try_send(channel: Id, element: Id) -> Term {
    ask!(OnQueue(QueueCall::TrySend), queue(channel), number(element))
}

fn try_receive(channel: Id) -> Term {
    ask!(OnQueue(QueueCall::TryReceive), queue(channel), Value::Null)
}

/// Makes the clause if it is ready (`SEL-3`).
fn attempt(id: Id, clause: Clause) -> Term {
    let ready_if =
        |is_ready| choose(is_ready, Value::from(Ending::Done(UNIT)), Value::from(Ending::Failed));
    match clause {
        Clause::Send(channel) => try_send(channel, id),
        Clause::Receive(channel) | Clause::ReceiveCatching(channel) => try_receive(channel),
        Clause::Join(job) | Clause::Await(job) => {
            sequence([ask!(Start, job), ready_if(flag(job, Flag::Completed))])
        }
        Clause::Timeout(millis) => ready_if(Value::Bool(millis == 0).term()),
    }
}

/// The clause as the host takes it: its kind, its target and its element.
fn request(id: Id, clause: Clause) -> Term {
    let (kind, target, element) = match clause {
        Clause::Send(channel) => (0, queue(channel), number(id)),
        Clause::Receive(channel) | Clause::ReceiveCatching(channel) => {
            (1, queue(channel), Value::Null)
        }
        Clause::Join(job) | Clause::Await(job) => (2, job.term(), Value::Null),
        Clause::Timeout(millis) => (3, Value::Long(millis.into()).term(), Value::Null),
    };
    list(terms![Value::Int(kind), target, element])
}

/// The event of the clause that has won.
fn selected(index: usize, clause: Clause, answer: Variable) -> Term {
    let event = |value: Term| text![format!("selected {index} "), value];
    match clause {
        Clause::Send(_) => unless_closed(answer, event(Value::Null.term())),
        Clause::Receive(_) => unless_closed(answer, event(content(answer))),
        Clause::ReceiveCatching(_) => {
            event(choose(is_closed(answer), Value::Null, content(answer)))
        }
        Clause::Await(job) => event(ask!(Completed, job)),
        Clause::Join(_) | Clause::Timeout(_) => event(Value::Null.term()),
    }
}
