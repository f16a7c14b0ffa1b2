//! The statements on locks and channels, and `select`.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use jobtree::channel::{Builder, Closed, Overflow, Receiver, Sender, TryRecvError, TrySendError};
use jobtree::sync::Semaphore;
use jobtree::{Deferred, Exception, Job, Result, Scope};
use jobtree_spec::protocol::{Sight, Status};
use jobtree_spec::scenario::{Action, Channel, Clause, DropPolicy, Hook, Id, Statement, Thrown};
use serde_json::{Value, json};

use crate::exception::hook_failed;
use crate::handle::Handle;

/// What a statement has made.
#[derive(Clone)]
pub enum Queue {
    /// Or a mutex. The library's own unlocks only as its guard is dropped, and that is a foreign wake,
    /// which runs no Unconfined waiter in place (`LOCK-2`).
    Semaphore(Arc<Semaphore>),
    /// With both ends kept, only a statement closes it.
    Channel(Sender<Id>, Receiver<Id>),
}

/// What a clause of a `select` borrows.
enum Operands {
    Send(Sender<Id>, Option<Id>),
    Receive { receiver: Receiver<Id>, catches: bool },
    Join(Job),
    Await(Deferred<u16>),
    Timeout(u32),
}

const DONE: Sight = Sight::Status(Status::Done);
const FAILED: Sight = Sight::Status(Status::Failed);
const CLOSED: Sight = Sight::Status(Status::Closed);

/// Runs these statements, given what they need of the rest of the interpreter.
pub trait OnQueues: Clone + Send + Sync + 'static {
    fn saw(&self, at: Id, sight: Sight);
    fn returned(&self, at: Id, value: Value);
    fn handle(&self, id: &Id) -> Handle;
    fn thrown(&self, id: Id, thrown: Thrown) -> Exception;
    fn queue(&self, id: &Id) -> Queue;
    fn keep_queue(&self, id: Id, queue: Queue);
    fn block<'a>(
        &'a self,
        body: &'a [Statement],
        scope: &'a Scope,
    ) -> Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

    /// The statements that may wait.
    async fn wait_on_queue(&self, id: Id, action: &Action, scope: &Scope) -> Result<()> {
        let sight = match action {
            Action::Acquire(call) => {
                self.semaphore(&call.lock).acquire().await?.forget();
                Ok(DONE)
            }
            Action::WithLock { lock, body } => {
                self.semaphore(lock).acquire().await?.forget();
                self.saw(id, DONE);
                let result = self.block(body, scope).await;
                self.saw(id, self.release(lock));
                return result;
            }
            Action::Send { channel } => {
                self.ends(channel).0.send_from(&mut Some(id)).await.map(|()| DONE)
            }
            Action::Receive { channel } => {
                self.ends(channel).1.recv().await.map(|it| it.map_or(CLOSED, Sight::Received))
            }
            // Only a clause tells the channel's cause from the caller's cancellation.
            Action::ReceiveCatching { channel } => {
                let received = jobtree::select([self.ends(channel).1.on_recv()]).await?;
                Ok(received.ok().flatten().map_or(CLOSED, Sight::Received))
            }
            Action::Select { clauses } => self.select(id, clauses).await,
            _ => unreachable!("`execute` does the rest"),
        };
        self.saw(id, sight.or_else(|it| if it.is::<Closed>() { Ok(CLOSED) } else { Err(it) })?);
        Ok(())
    }

    /// The statements that never wait.
    fn call_on_queue(&self, id: Id, action: &Action) {
        let keep = |queue| self.keep_queue(id, queue);
        match action {
            &Action::NewSemaphore { permits } => {
                keep(Queue::Semaphore(
                    Semaphore::with_limit(permits.into(), permits.into()).into(),
                ));
            }
            Action::NewMutex => self.call_on_queue(id, &Action::NewSemaphore { permits: 1 }),
            Action::NewChannel(channel) => keep(self.new_channel(id, *channel)),
            Action::TryAcquire(call) => {
                let taken = self.semaphore(&call.lock).try_acquire().map(|it| it.forget());
                self.saw(id, taken.map_or(FAILED, |()| DONE));
            }
            Action::Release(call) => self.saw(id, self.release(&call.lock)),
            Action::TrySend { channel } => {
                let sight = match self.ends(channel).0.try_send(id) {
                    Ok(()) => DONE,
                    Err(TrySendError::Full(_)) => FAILED,
                    Err(TrySendError::Closed(_)) => CLOSED,
                };
                self.saw(id, sight);
            }
            Action::TryReceive { channel } => {
                let sight = match self.ends(channel).1.try_recv() {
                    Ok(element) => Sight::Received(element),
                    Err(TryRecvError::Empty) => FAILED,
                    Err(TryRecvError::Closed(_)) => CLOSED,
                };
                self.saw(id, sight);
            }
            Action::Close { channel, cause } => {
                let (sender, cause) = (self.ends(channel).0, cause.map(|it| self.thrown(id, it)));
                let was_first = cause.map_or_else(|| sender.close(), |it| sender.close_with(it));
                self.returned(id, json!(was_first));
            }
            Action::CancelChannel { channel } => {
                self.ends(channel).1.cancel_with(self.thrown(id, Thrown::Cancellation));
            }
            _ => unreachable!("`execute` does the rest"),
        }
    }

    fn semaphore(&self, id: &Id) -> Arc<Semaphore> {
        let Queue::Semaphore(semaphore) = self.queue(id) else {
            unreachable!("a valid scenario names a lock here")
        };
        semaphore
    }

    fn ends(&self, id: &Id) -> (Sender<Id>, Receiver<Id>) {
        let Queue::Channel(sender, receiver) = self.queue(id) else {
            unreachable!("a valid scenario names a channel here")
        };
        (sender, receiver)
    }

    fn release(&self, semaphore: &Id) -> Sight {
        self.semaphore(semaphore).release().map_or(Sight::Status(Status::Refused), |()| DONE)
    }

    fn new_channel(&self, id: Id, Channel { capacity, drops, hook }: Channel) -> Queue {
        let overflow = match drops {
            None => Overflow::Wait,
            Some(DropPolicy::Oldest) => Overflow::DropOldest,
            Some(DropPolicy::Latest) => Overflow::DropLatest,
        };
        let mut builder = Builder::new(capacity.map_or(usize::MAX, usize::from)).overflow(overflow);
        if let Some(hook) = hook {
            let program = self.clone();
            builder = builder.on_undelivered(move |element| {
                program.saw(id, Sight::Undelivered(element));
                if hook == Hook::Throw {
                    hook_failed(element, program.thrown(id, Thrown::Failure)).raise();
                }
            });
        }
        let (sender, receiver) = builder.build();
        Queue::Channel(sender, receiver)
    }

    async fn select(&self, id: Id, clauses: &[Clause]) -> Result<Sight> {
        let receive =
            |channel, catches| Operands::Receive { receiver: self.ends(channel).1, catches };
        let mut operands = Vec::from_iter(clauses.iter().map(|clause| match clause {
            Clause::Send(channel) => Operands::Send(self.ends(channel).0, Some(id)),
            Clause::Receive(channel) => receive(channel, false),
            Clause::ReceiveCatching(channel) => receive(channel, true),
            Clause::Join(job) => Operands::Join(self.handle(job).job().clone()),
            Clause::Await(job) => Operands::Await(self.handle(job).deferred()),
            Clause::Timeout(millis) => Operands::Timeout(*millis),
            _ => unimplemented!("the clause {clause:?}"),
        }));
        let clauses = operands.iter_mut().enumerate().map(|(clause, operands)| {
            let selected = move |value| Ok::<_, Exception>(Sight::Selected { clause, value });
            match operands {
                Operands::Send(sender, source) => {
                    sender.on_send(source).map(move |sent| sent.and(selected(None)))
                }
                Operands::Receive { receiver, catches: true } => {
                    receiver.on_recv().map(move |received| selected(received.ok().flatten()))
                }
                Operands::Receive { receiver, .. } => receiver
                    .on_recv()
                    .map(move |received| received?.map_or(Ok(CLOSED), |it| selected(Some(it)))),
                Operands::Join(job) => job.on_join().map(move |()| selected(None)),
                Operands::Await(job) => job.on_await().map(move |it| selected(Some(Id(it?)))),
                Operands::Timeout(millis) => {
                    jobtree::on_timeout(Duration::from_millis((*millis).into()))
                        .map(move |()| selected(None))
                }
            }
        });
        jobtree::select(Vec::from_iter(clauses)).await?
    }
}
