//! Makes the spec's calls on a real semaphore and real channels, through the public API.
//!
//! The fuzzer compiles this file too, against the shipped build. So all that differs between the builds
//! comes from the parent module.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures_core::Stream;
use jobtree_spec::job::Semantics;
use jobtree_spec::waiting::{
    Cause, ChannelId, Clause, HANDLES, Item, Objects, Op, Outcome, Overflow, Reply, Wait, WaiterId,
};

use super::runtime::channel::{self, Closed, Receiver, Sender, TryRecvError, TrySendError};
use super::runtime::sync::{Permit, Semaphore};
use super::runtime::{self, CompletableJob, Exception, Result, VirtualTime};
use super::{AtomicBool, Body, Parcel, record_call, record_hook};

const TIMEOUT: Duration = Duration::from_secs(1);

type Future = Pin<Box<dyn std::future::Future<Output = Reply>>>;

/// The handles at one end of a channel. Calls use the first, and each future keeps that borrowed.
type Handles<H> = [RefCell<Option<Rc<H>>>; HANDLES as usize];

/// What the calls of a scenario act on.
pub struct Driver {
    shared: Rc<Shared>,
    waiters: Vec<Waiter>,
    /// Only the thread that made it can set a timer on it.
    time: Option<VirtualTime>,
}

/// What the futures use.
struct Shared {
    semaphore: Option<Semaphore>,
    senders: Vec<Handles<Sender<Parcel>>>,
    receivers: Vec<Handles<Receiver<Parcel>>>,
    joined: Option<CompletableJob>,
    causes: Vec<(u8, Exception)>,
}

struct Waiter {
    body: Body,
    future: RefCell<Option<Future>>,
    /// What its future has left unsent as it ended.
    handed_back: Rc<RefCell<Vec<Item>>>,
    /// One for each poll. They are kept, as the checkers cannot see the count of std's `Arc`.
    wakers: RefCell<Vec<Arc<Flag>>>,
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Release);
    }
}

/// The elements that a future's clauses borrow, and who gets those that are left.
struct Sources(Vec<Option<Parcel>>, Rc<RefCell<Vec<Item>>>);

impl Drop for Sources {
    fn drop(&mut self) {
        let left = Vec::from_iter(self.0.drain(..).flatten().map(Parcel::open));
        self.1.borrow_mut().extend(left);
    }
}

fn handles<H: Clone>(first: H) -> Handles<H> {
    [first.clone(), first].map(|handle| RefCell::new(Some(Rc::new(handle))))
}

fn first<H>(ends: &[Handles<H>], id: ChannelId) -> Rc<H> {
    ends[usize::from(id)][0].borrow().clone().expect("the call is possible")
}

fn can_drop<H>(ends: &[Handles<H>], id: ChannelId, handle: u8) -> bool {
    let handle = ends[usize::from(id)][usize::from(handle)].borrow();
    handle.as_ref().is_some_and(|handle| Rc::strong_count(handle) == 1)
}

impl Driver {
    /// Makes only what `ops` need, since all else would add to each state of a search.
    pub fn new(objects: &Objects, waiters: usize, ops: &[&Op]) -> Self {
        let has = |clause| {
            ops.iter()
                .any(|op| matches!(op, Op::Start(_, wait) if wait.clauses().contains(&clause)))
        };
        let keeps_time = has(Clause::Timeout) || ops.contains(&&Op::Ring);
        // Under Rust's semantics a clock would also collect reports.
        let time = keeps_time.then(|| runtime::Semantics::Kotlin.apply(VirtualTime::new));
        let semantics = match objects.semantics {
            Semantics::Kotlin => runtime::Semantics::Kotlin,
            Semantics::Rust => runtime::Semantics::Rust,
        };
        semantics.apply(|| {
            let (senders, receivers) = objects.channels.iter().map(make_channel).unzip();
            let mut causes = Vec::from_iter(ops.iter().filter_map(|op| match **op {
                Op::Close(_, Some(cause)) | Op::CancelChannel(_, cause) => Some(cause),
                _ => None,
            }));
            causes.sort_unstable();
            causes.dedup();
            let shared = Rc::new(Shared {
                semaphore: (objects.limit > 0)
                    .then(|| Semaphore::with_limit(objects.permits, objects.limit)),
                senders,
                receivers,
                joined: (has(Clause::Join) || ops.contains(&&Op::EndJob)).then(CompletableJob::new),
                causes: causes.into_iter().map(|it| (it, Exception::cancellation(""))).collect(),
            });
            let waiter = |_| Waiter {
                body: Body::new(),
                future: RefCell::default(),
                handed_back: Rc::default(),
                wakers: RefCell::default(),
            };
            Self { shared, waiters: (0..waiters).map(waiter).collect(), time }
        })
    }

    fn waiter(&self, id: WaiterId) -> &Waiter {
        &self.waiters[usize::from(id)]
    }

    /// Makes the call and records it, unless it has no future or no handle to act on.
    pub fn call(&self, op: &Op) -> Option<Reply> {
        self.is_possible(op).then(|| record_call(op, || self.perform(op)))
    }

    fn is_possible(&self, op: &Op) -> bool {
        let Shared { senders, receivers, .. } = &*self.shared;
        let has_handles = |id: usize| {
            (!op.borrows(id as ChannelId, true) || senders[id][0].borrow().is_some())
                && (!op.borrows(id as ChannelId, false) || receivers[id][0].borrow().is_some())
        };
        let is_waiting = |id| self.waiter(id).future.borrow().is_some();
        (0..senders.len()).all(has_handles)
            && match *op {
                Op::Start(id, _) => !is_waiting(id),
                Op::Poll(id) | Op::Drop(id) | Op::IsWoken(id) => is_waiting(id),
                Op::Resume(id) => is_waiting(id) && self.waiter(id).is_woken(),
                Op::DropSender(id, handle) => can_drop(senders, id, handle),
                Op::DropReceiver(id, handle) => can_drop(receivers, id, handle),
                _ => true,
            }
    }

    fn perform(&self, op: &Op) -> Reply {
        use Outcome::{Answer, Count, Done, MustWait};
        let shared = &self.shared;
        let (sender, receiver) =
            (|id| first(&shared.senders, id), |id| first(&shared.receivers, id));
        Reply::from(match *op {
            Op::Start(id, ref wait) => {
                let waiter = self.waiter(id);
                let future = shared.clone().wait(wait.clone(), waiter.handed_back.clone());
                return waiter.poll(Box::pin(future));
            }
            Op::Poll(id) | Op::Resume(id) => return self.waiter(id).poll(self.waiter(id).take()),
            Op::Drop(id) => {
                let (waiter, future) = (self.waiter(id), self.waiter(id).take());
                waiter.body.run(move || drop(future));
                return Reply { handed_back: waiter.handed_back.take(), ..Done.into() };
            }
            Op::Cancel(id) => {
                self.waiter(id).body.cancel();
                Done
            }
            Op::IsWoken(id) => Answer(self.waiter(id).is_woken()),
            Op::Ring => {
                self.time.as_ref().expect("`new` made it").advance(TIMEOUT);
                Done
            }
            Op::EndJob => {
                shared.joined().complete();
                Done
            }
            Op::TryAcquire => {
                shared.semaphore().try_acquire().map(Permit::forget).map_or(MustWait, |()| Done)
            }
            Op::Release => Answer(shared.semaphore().release().is_ok()),
            Op::FreePermits => Count(shared.semaphore().available_permits()),
            Op::TrySend(id, item) => {
                let (outcome, parcel) = match sender(id).try_send(Parcel::new(item)) {
                    Ok(()) => return Done.into(),
                    Err(TrySendError::Full(parcel)) => (MustWait, parcel),
                    Err(TrySendError::Closed(it)) => (shared.thrown(&it.reason), it.element),
                };
                return Reply { handed_back: vec![parcel.open()], ..outcome.into() };
            }
            Op::TryReceive(id) => match receiver(id).try_recv() {
                Ok(parcel) => Outcome::Element(parcel.open()),
                Err(TryRecvError::Empty) => MustWait,
                Err(TryRecvError::Closed(cause)) => shared.received(cause.map_or(Ok(None), Err)),
            },
            Op::Close(id, None) => Answer(sender(id).close()),
            Op::Close(id, Some(cause)) => Answer(sender(id).close_with(shared.exception(cause))),
            Op::CancelChannel(id, cause) => {
                Answer(receiver(id).cancel_with(shared.exception(cause)))
            }
            Op::DropSender(id, it) => {
                drop(shared.senders[usize::from(id)][usize::from(it)].take());
                Done
            }
            Op::DropReceiver(id, it) => {
                drop(shared.receivers[usize::from(id)][usize::from(it)].take());
                Done
            }
            Op::IsClosed(id) => Answer(sender(id).is_closed()),
            Op::IsDrained(id) => Answer(receiver(id).is_drained()),
            Op::SendWouldWait(id) => Answer(sender(id).would_wait()),
            Op::ReceiveWouldWait(id) => Answer(receiver(id).would_wait()),
            Op::Len(id) => Count(receiver(id).len()),
        })
    }

    /// Shows the judge all that a race has left: who was woken, the order of each queue, and each element.
    /// The elements that this sends are numbered from `fresh`.
    pub fn finish(self, mut fresh: Item) {
        let (waiters, channels) = (0..self.waiters.len() as u8, 0..self.shared.senders.len() as u8);
        let for_each = |ids: &std::ops::Range<u8>, op: fn(u8) -> Op| {
            ids.clone().for_each(|id| _ = self.call(&op(id)));
        };
        let has_semaphore = self.shared.semaphore.is_some();
        // Before any call that would do what the race has left undone.
        for_each(&waiters, Op::IsWoken);
        for_each(&waiters, Op::Poll);
        for_each(&channels, Op::IsClosed);
        for_each(&channels, Op::Len);
        has_semaphore.then(|| self.call(&Op::FreePermits));
        // Each round serves the oldest waiter of each queue.
        for _ in 0..self.waiters.iter().filter(|it| it.future.borrow().is_some()).count() {
            has_semaphore.then(|| self.call(&Op::Release));
            for id in channels.clone() {
                self.call(&Op::TrySend(id, fresh));
                self.call(&Op::TryReceive(id));
                fresh += 1;
            }
            for_each(&waiters, Op::IsWoken);
            for_each(&waiters, Op::Resume);
        }
        for_each(&waiters, Op::Drop);
        for_each(&channels, Op::TryReceive);
        for_each(&channels, |id| Op::DropReceiver(id, 0));
        for_each(&channels, |id| Op::DropReceiver(id, 1));
    }
}

fn make_channel(
    &(capacity, overflow): &(usize, Overflow),
) -> (Handles<Sender<Parcel>>, Handles<Receiver<Parcel>>) {
    let builder = channel::Builder::new(capacity).overflow(match overflow {
        Overflow::Wait => channel::Overflow::Wait,
        Overflow::DropOldest => channel::Overflow::DropOldest,
        Overflow::DropLatest => channel::Overflow::DropLatest,
    });
    let (sender, receiver) = builder.on_undelivered(|it: Parcel| record_hook(it.open())).build();
    (handles(sender), handles(receiver))
}

impl Waiter {
    fn take(&self) -> Future {
        self.future.take().expect("the call is possible")
    }

    fn is_woken(&self) -> bool {
        let latest = self.wakers.borrow().last().cloned();
        latest.is_some_and(|flag| flag.0.load(Acquire))
    }

    fn poll(&self, mut future: Future) -> Reply {
        let flag = Arc::new(Flag(AtomicBool::new(false)));
        self.wakers.borrow_mut().push(flag.clone());
        let poll = move || match future.as_mut().poll(&mut Context::from_waker(&Waker::from(flag)))
        {
            Poll::Ready(reply) => (reply, None),
            Poll::Pending => (Outcome::Pending.into(), Some(future)),
        };
        let (reply, pending) = self.body.run(poll);
        self.future.replace(pending);
        Reply { handed_back: self.handed_back.take(), ..reply }
    }
}

impl Shared {
    fn semaphore(&self) -> &Semaphore {
        self.semaphore.as_ref().expect("its limit is not zero")
    }

    fn joined(&self) -> &CompletableJob {
        self.joined.as_ref().expect("`new` made it")
    }

    fn exception(&self, cause: u8) -> Exception {
        self.causes.iter().find(|it| it.0 == cause).expect("`new` made it").1.clone()
    }

    fn thrown(&self, exception: &Exception) -> Outcome {
        let cause: Cause = self.causes.iter().find(|it| it.1 == *exception).map(|it| it.0);
        match (exception.is::<Closed>(), exception.is_cancellation()) {
            _ if cause.is_some() => Outcome::Closed(cause),
            (true, false) => Outcome::Closed(None),
            (true, true) => Outcome::ClosedWhileCancelled,
            (false, true) => Outcome::Cancelled,
            (false, false) => Outcome::Misuse,
        }
    }

    fn ended(&self, result: Result<()>) -> Outcome {
        result.map_or_else(|thrown| self.thrown(&thrown), |()| Outcome::Done)
    }

    fn received(&self, result: Result<Option<Parcel>>) -> Outcome {
        match result {
            Ok(Some(parcel)) => Outcome::Element(parcel.open()),
            Ok(None) => Outcome::Closed(None),
            Err(thrown) => self.thrown(&thrown),
        }
    }

    async fn wait(self: Rc<Self>, wait: Wait, handed_back: Rc<RefCell<Vec<Item>>>) -> Reply {
        let parcels = wait.items().into_iter().map(|item| Some(Parcel::new(item)));
        let mut sources = Sources(parcels.collect(), handed_back);
        Reply::from(match wait {
            Wait::One(Clause::Send(id, _)) => {
                self.ended(first(&self.senders, id).send_from(&mut sources.0[0]).await)
            }
            Wait::OwningSend(id, _) => {
                let parcel = sources.0[0].take().expect("it has one");
                let sent = first(&self.senders, id).send(parcel).await;
                self.ended(sent.map_err(|error| {
                    sources.0[0] = Some(error.element);
                    error.reason
                }))
            }
            Wait::One(Clause::Receive(id)) => {
                self.received(first(&self.receivers, id).recv().await)
            }
            Wait::One(_) => self.ended(self.semaphore().acquire().await.map(Permit::forget)),
            Wait::Stream(id) => {
                let borrowed = first(&self.receivers, id);
                let mut stream = Receiver::clone(&borrowed);
                let next = poll_fn(|context| Pin::new(&mut stream).poll_next(context)).await;
                self.received(next.transpose())
            }
            Wait::Select(clauses) => return self.select(&clauses, &mut sources.0).await,
        })
    }

    async fn select(&self, clauses: &[Clause], sources: &mut [Option<Parcel>]) -> Reply {
        /// What a clause gives. It is made an outcome outside the `select`, whose clauses must be `Send`.
        enum Made {
            Ended(Result<()>),
            Received(Result<Option<Parcel>>),
        }
        let borrow = |clause: &Clause| match *clause {
            Clause::Send(id, _) => (Some(first(&self.senders, id)), None),
            Clause::Receive(id) => (None, Some(first(&self.receivers, id))),
            _ => (None, None),
        };
        let (handles, mut sources) =
            (Vec::from_iter(clauses.iter().map(borrow)), sources.iter_mut());
        let real = (0..).zip(clauses).zip(&handles).map(|((index, clause), handles)| {
            let real = match handles {
                (Some(sender), _) => {
                    sender.on_send(sources.next().expect("each has one")).map(Made::Ended)
                }
                (_, Some(receiver)) => receiver.on_recv().map(Made::Received),
                _ if *clause == Clause::Join => self.joined().on_join().map(Ok).map(Made::Ended),
                _ => runtime::on_timeout(TIMEOUT).map(Ok).map(Made::Ended),
            };
            real.map(move |made| (index, made))
        });
        let (winner, outcome) = match runtime::select(real).await {
            Ok((index, Made::Ended(result))) => (Some(index), self.ended(result)),
            Ok((index, Made::Received(result))) => (Some(index), self.received(result)),
            Err(thrown) => (None, self.thrown(&thrown)),
        };
        Reply { winner, ..outcome.into() }
    }
}
