//! The program's channels, and `select`.

use std::sync::Arc;

use jobtree_eval::{Cell, Class, Clause, Closure, Ending, Position, QueueCall, Throws, Value};
use jobtree_spec::coroutine::{Landmark, Stuck};

use super::machine::duration;
use super::runtime::channel::{
    Builder, Closed, Overflow, Receiver, Sender, TryRecvError, TrySendError,
};
use super::runtime::{self, CompletableJob};
use super::test_scheduler::Event;
use super::tracked_arc::TrackedArc;
use super::{Host, Served};

/// Kotlin's channel is both ends, and is closed only by a call.
pub struct Channel {
    sender: Sender<Value>,
    receiver: Receiver<Value>,
    landmark: Landmark,
}

/// What a clause borrows.
enum Prepared {
    Send(TrackedArc<Channel>, Option<Value>),
    Receive(TrackedArc<Channel>),
    Join(runtime::Job),
    Timeout(i64),
}

/// What a clause gives.
enum Made {
    Sent(runtime::Result<()>),
    Received(runtime::Result<Option<Value>>),
}

impl Host {
    pub(super) fn new_channel(
        self: &Arc<Self>,
        (capacity, overflow): (i32, i32),
        hook: Option<Closure>,
        at: Position,
    ) -> Served<Value> {
        let overflow =
            [Overflow::Wait, Overflow::DropOldest, Overflow::DropLatest][overflow as usize];
        let mut builder = Builder::new(capacity as usize).overflow(overflow);
        if let Some(hook) = hook {
            let host = self.clone();
            builder = builder
                .on_undelivered(move |element| host.call_handler(&hook, || Ok(vec![element])));
        }
        let (sender, receiver) = builder.build();
        let channel = Channel { sender, receiver, landmark: Landmark { kind: "Channel", at } };
        Ok(Value::Cell(Cell(self.channels.add(channel)?)))
    }

    pub(super) fn call_on_queue(&self, id: Cell, call: QueueCall, operand: Value) -> Served<Value> {
        let channel = || self.channels.get(id.0);
        let cause = |operand: &Value| match operand {
            Value::Exception(cause) => self.library_exception(cause).map(Some),
            _ => Ok(None),
        };
        Ok(match call {
            QueueCall::TryAcquire => Value::Bool(self.try_acquire(id, operand)?),
            QueueCall::Release => Value::Bool(self.release_permit(id)?),
            QueueCall::Permits => Value::Int(self.free_permits(id)? as i32),
            QueueCall::Owners => self.owners(id)?,
            QueueCall::TrySend => match channel()?.sender.try_send(operand) {
                Ok(()) => Ending::Done(Value::Unit).into(),
                Err(TrySendError::Full(_)) => Ending::Failed.into(),
                Err(TrySendError::Closed(error)) => {
                    self.ending(Made::Sent(Err(error.reason)))?.into()
                }
            },
            QueueCall::TryReceive => match channel()?.receiver.try_recv() {
                Ok(element) => Ending::Done(element).into(),
                Err(TryRecvError::Empty) => Ending::Failed.into(),
                Err(TryRecvError::Closed(cause)) => {
                    self.ending(Made::Received(cause.map_or(Ok(None), Err)))?.into()
                }
            },
            QueueCall::Close => {
                let sender = &channel()?.sender;
                Value::Bool(
                    cause(&operand)?
                        .map_or_else(|| sender.close(), |cause| sender.close_with(cause)),
                )
            }
            QueueCall::Cancel => Value::Bool(
                channel()?.receiver.cancel_with(cause(&operand)?.expect("the prelude gives one")),
            ),
            QueueCall::IsClosedForSend => Value::Bool(channel()?.sender.is_closed()),
            QueueCall::IsClosedForReceive => Value::Bool(channel()?.receiver.is_drained()),
            QueueCall::IsEmpty => Value::Bool(channel()?.receiver.would_wait()),
        })
    }

    /// Whether the call will change nothing, and so may be part of a loop that only waits.
    pub(super) fn only_polls(&self, id: Cell, call: QueueCall) -> bool {
        match call {
            QueueCall::TryAcquire => self.free_permits(id).is_ok_and(|free| free == 0),
            QueueCall::TryReceive => {
                self.channels.get(id.0).is_ok_and(|it| it.receiver.would_wait())
            }
            QueueCall::TrySend => self.channels.get(id.0).is_ok_and(|it| it.sender.would_wait()),
            QueueCall::Release | QueueCall::Close | QueueCall::Cancel => false,
            _ => true,
        }
    }

    /// Kotlin has one class for a refused send, whoever is cancelled.
    fn refusal(&self, reason: runtime::Exception) -> runtime::Exception {
        if reason.is::<Closed>() {
            self.exception(Class::CLOSED_SEND, "Channel was closed")
        } else {
            reason
        }
    }

    fn ending(&self, made: Made) -> Served<Ending> {
        let closed = |cause| Ok(Ending::Closed(Value::Exception(self.program_exception(&cause)?)));
        match made {
            Made::Sent(Ok(())) => Ok(Ending::Done(Value::Unit)),
            Made::Sent(Err(reason)) => closed(self.refusal(reason)),
            Made::Received(Ok(Some(element))) => Ok(Ending::Done(element)),
            Made::Received(Ok(None)) => Ok(Ending::Closed(Value::Null)),
            Made::Received(Err(cause)) => closed(cause),
        }
    }

    /// A call that is no part of a `select`.
    pub(super) async fn perform(&self, call: Clause) -> Served<Value> {
        match call {
            Clause::Acquire(id, owner) => self.acquire(id, owner).await,
            Clause::Send(id, element) => {
                let sent = self.channels.get(id.0)?.sender.send_from(&mut Some(element)).await;
                sent.map_err(|reason| self.refusal(reason))?;
                Ok(Ending::Done(Value::Unit).into())
            }
            // A clause's result is a value even if the channel is closed, as that of `receiveCatching` is.
            Clause::Receive(_, Throws::Never) | Clause::Join(_) | Clause::Timeout(_) => {
                self.select(&[call]).await
            }
            Clause::Receive(id, throws) => {
                let receiver = &self.channels.get(id.0)?.receiver;
                let gives_way = throws == Throws::OnlyCause
                    && self.semantics == runtime::Semantics::Kotlin
                    && receiver.would_wait();
                let element = receiver.recv().await?;
                if gives_way && element.is_none() {
                    runtime::ensure_active()?;
                }
                Ok(self.ending(Made::Received(Ok(element)))?.into())
            }
        }
    }

    pub(super) async fn select(&self, clauses: &[Clause]) -> Served<Value> {
        let (test, mut timers) = (self.test_here(), Vec::new());
        let prepare = |clause: &Clause| {
            Ok(match (clause, &test) {
                (Clause::Send(id, element), _) => {
                    Prepared::Send(self.channels.get(id.0)?, Some(element.clone()))
                }
                (Clause::Receive(id, _), _) => Prepared::Receive(self.channels.get(id.0)?),
                (Clause::Join(job), _) => Prepared::Join(self.library_job(*job)?),
                // The library does not know a test's clock, so that completes a job.
                (&Clause::Timeout(time), Some(test)) if time < super::test::FOREVER => {
                    let job = CompletableJob::new();
                    let timer = runtime::Job::clone(&job);
                    timers.push(
                        test.scheduler
                            .add(time, Event::Timeout(Box::new(move || _ = job.complete()))),
                    );
                    Prepared::Join(timer)
                }
                (&Clause::Timeout(time), _) => Prepared::Timeout(time),
                (Clause::Acquire(..), _) => unreachable!("the prelude has no such clause"),
            })
        };
        let mut prepared = clauses.iter().map(prepare).collect::<Served<Vec<_>>>()?;
        let done = |()| Made::Sent(Ok(()));
        let chosen = runtime::select(prepared.iter_mut().enumerate().map(|(index, it)| {
            let clause = match it {
                Prepared::Send(channel, source) => channel.sender.on_send(source).map(Made::Sent),
                Prepared::Receive(channel) => channel.receiver.on_recv().map(Made::Received),
                Prepared::Join(job) => job.on_join().map(done),
                Prepared::Timeout(time) => runtime::on_timeout(duration(*time)).map(done),
            };
            clause.map(move |made| (index, made))
        }));
        let chosen = chosen.await;
        test.inspect(|test| timers.into_iter().for_each(|timer| test.scheduler.remove(timer)));
        let (index, made) = chosen?;
        Ok(self.ending(made)?.of_clause(index))
    }

    /// What the report of a hang says of a body that waits in these clauses.
    pub(super) fn why_stuck(&self, clauses: &[Clause], is_select: bool) -> Stuck {
        // The table is closed only once the run has ended.
        let unknown = Landmark { kind: "Channel", at: Position::START };
        Stuck::in_clauses(clauses, is_select, |id| {
            self.channels.get(id.0).map_or(unknown, |it| it.landmark)
        })
    }
}
