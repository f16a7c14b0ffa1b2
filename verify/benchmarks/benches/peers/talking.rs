//! The workloads of locks and channels. Each Rust peer runs this same code on its own primitives.

use std::ops::DerefMut;
use std::sync::Arc;
use std::time::Instant;

use crate::workload::{BUFFER, LOCKERS, MESSAGES, Run, SENDERS, Workload};

/// What these workloads need of a runtime.
pub trait Spawner: Clone + Send + Sync + 'static {
    /// Starts a task, and gives what waits for it.
    fn start<F>(&self, task: F) -> impl Future<Output = ()> + Send + use<Self, F>
    where
        F: Future<Output = ()> + Send + 'static;

    fn yield_now() -> impl Future<Output = ()> + Send;
}

pub trait Lock: Default + Send + Sync + 'static {
    fn lock(&self) -> impl Future<Output = impl DerefMut<Target = u64> + Send> + Send;
}

pub trait Channel {
    type Sender: Clone + Send + Sync + 'static;
    type Receiver: Send + 'static;

    fn new(capacity: usize) -> (Self::Sender, Self::Receiver);

    fn send(sender: &Self::Sender, number: u64) -> impl Future<Output = ()> + Send;

    fn receive(receiver: &mut Self::Receiver) -> impl Future<Output = Option<u64>> + Send;
}

/// `None` unless the workload is one of locks.
pub fn locking<R: Spawner, L: Lock>(
    runtime: R,
    workload: Workload,
) -> Option<impl Future<Output = Run> + Send + use<R, L>> {
    let is_held_across_yield = match workload {
        Workload::Mutex => false,
        Workload::MutexHeld => true,
        _ => return None,
    };
    let add = move |total: Arc<L>| async move {
        for _ in 0..MESSAGES / LOCKERS {
            let mut total = total.lock().await;
            if is_held_across_yield {
                R::yield_now().await;
            }
            *total += 1;
        }
    };
    Some(async move {
        let (total, start) = (Arc::new(L::default()), Instant::now());
        for task in Vec::from_iter((0..LOCKERS).map(|_| runtime.start(add(total.clone())))) {
            task.await;
        }
        Run::since(start, *total.lock().await)
    })
}

/// `None` unless the workload is one of channels.
pub fn sending<R: Spawner, C: Channel>(
    runtime: R,
    workload: Workload,
) -> Option<impl Future<Output = Run> + Send + use<R, C>> {
    let (capacity, senders) = match workload {
        Workload::Rendezvous => (0, 1),
        Workload::RendezvousMany => (0, SENDERS),
        Workload::Buffered => (BUFFER, 1),
        Workload::BufferedMany => (BUFFER, SENDERS),
        _ => return None,
    };
    Some(async move {
        let ((sender, mut receiver), start) = (C::new(capacity), Instant::now());
        let send = |sender| {
            runtime.start(async move {
                for _ in 0..MESSAGES / senders {
                    C::send(&sender, 1).await;
                }
            })
        };
        let _tasks = Vec::from_iter(std::iter::repeat_n(sender, senders as usize).map(send));
        let (report, reported) = std::sync::mpsc::channel();
        let receive = runtime.start(async move {
            let mut sum = 0;
            while let Some(number) = C::receive(&mut receiver).await {
                sum += number;
            }
            report.send(sum).unwrap();
        });
        receive.await;
        Run::since(start, reported.recv().unwrap())
    })
}

macro_rules! lock {
    ($mutex:ty, |$locked:ident| $guard:expr) => {
        impl Lock for $mutex {
            async fn lock(&self) -> impl DerefMut<Target = u64> + Send {
                let $locked = <$mutex>::lock(self).await;
                $guard
            }
        }
    };
}

lock!(jobtree::sync::Mutex<u64>, |locked| locked.unwrap());
lock!(tokio::sync::Mutex<u64>, |guard| guard);
lock!(smol::lock::Mutex<u64>, |guard| guard);

macro_rules! channel {
    ($name:ident, $($module:ident)::+, $new:expr, $send:ident, $receive:ident $(. $unwrap:ident())?) => {
        pub struct $name;

        impl Channel for $name {
            type Sender = $($module)::+::Sender<u64>;
            type Receiver = $($module)::+::Receiver<u64>;

            fn new(capacity: usize) -> (Self::Sender, Self::Receiver) {
                $new(capacity)
            }

            async fn send(sender: &Self::Sender, number: u64) {
                assert!(sender.$send(number).await.is_ok());
            }

            async fn receive(receiver: &mut Self::Receiver) -> Option<u64> {
                receiver.$receive().await$(.$unwrap())?
            }
        }
    };
}

channel!(OurChannel, jobtree::channel, jobtree::channel::buffered, send, recv.unwrap());
channel!(Flume, flume, flume::bounded, send_async, recv_async.ok());
// These two have no rendezvous, and the nearest is a capacity of one.
channel!(
    TokioChannel,
    tokio::sync::mpsc,
    |it: usize| tokio::sync::mpsc::channel(it.max(1)),
    send,
    recv
);
channel!(
    AsyncChannel,
    smol::channel,
    |it: usize| smol::channel::bounded(it.max(1)),
    send,
    recv.ok()
);
