//! Channels: `CHAN-1` to `CHAN-4`, `CHAN-7`, `CHAN-8` and `RUST-15`.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use jobtree::channel::*;
use jobtree::{
    Dispatcher, Exception, Result, Scope, Start, VirtualTime, await_cancellation, coroutine_scope,
    delay, non_cancellable, run_blocking, supervisor_scope, with_timeout_or_none, yield_now,
};

use crate::support::*;

fn logged(capacity: usize, overflow: Overflow, log: &Log) -> (Sender<u32>, Receiver<u32>) {
    let log = log.clone();
    Builder::new(capacity).overflow(overflow).on_undelivered(move |it| log.add(it)).build()
}

fn drain<T: Send + 'static>(receiver: &Receiver<T>) -> Vec<T> {
    std::iter::from_fn(|| receiver.try_recv().ok()).collect()
}

/// A future that has been polled once, and waits.
fn waiting<F: Future>(future: F) -> std::pin::Pin<Box<F>> {
    let mut future = Box::pin(future);
    assert!((&mut future).now_or_never().is_none());
    future
}

#[test]
fn each_kind_holds_what_it_should_and_gives_the_rest_to_the_hook() {
    let kinds = [
        (0, Overflow::Wait, vec![], vec![]),
        (2, Overflow::Wait, vec![1, 2], vec![]),
        (usize::MAX, Overflow::Wait, vec![1, 2, 3], vec![]),
        (0, Overflow::DropOldest, vec![3], vec!["1", "2"]),
        (2, Overflow::DropLatest, vec![1, 2], vec!["3"]),
    ];
    for (capacity, overflow, held, dropped) in kinds {
        let log = Log::default();
        let (sender, receiver) = logged(capacity, overflow, &log);
        let refused = (1..=3).filter_map(|it| sender.try_send(it).err()).count();
        assert_eq!((receiver.len(), held.len() + dropped.len() + refused), (held.len(), 3));
        assert_eq!(
            (drain(&receiver), log.take()),
            (held, dropped.into_iter().map(String::from).collect())
        );
    }
}

#[test]
fn a_close_leaves_the_buffer_and_the_waiting_senders_to_be_received() {
    let (sender, receiver) = buffered(1);
    sender.try_send(1).unwrap();
    let second = waiting(sender.send(2));
    assert!(receiver.close() && !sender.close() && sender.is_closed());
    let refused = sender.send(3).now_or_never().unwrap().unwrap_err();
    assert!(refused.element == 3 && refused.reason.is::<Closed>());
    assert_eq!(drain(&receiver), [1, 2]);
    assert_eq!(second.now_or_never(), Some(Ok(())));
    assert!(receiver.is_drained());
    assert_eq!(receiver.recv().now_or_never(), Some(Ok(None)));
}

#[test]
fn only_the_last_sender_closes_and_only_the_last_receiver_cancels() {
    let log = Log::default();
    let (sender, receiver) = logged(2, Overflow::Wait, &log);
    drop((sender.clone(), receiver.clone()));
    (1..=2).for_each(|it| sender.try_send(it).unwrap());
    let third = waiting(sender.send(3));
    drop(receiver);
    assert_eq!(third.now_or_never().unwrap().unwrap_err().element, 3);
    assert_eq!(log.take(), ["1", "2"]);

    let (sender, receiver) = rendezvous::<u8>();
    let next = waiting(receiver.recv());
    drop(sender);
    assert_eq!(next.now_or_never(), Some(Ok(None)));
}

#[test]
fn receivers_that_are_dropped_after_they_were_served_leave_the_elements_in_order() {
    for capacity in [0, 1, 5] {
        let (sender, receiver) = buffered(capacity);
        let served = [(); 2].map(|()| waiting(receiver.recv()));
        (1..=2).for_each(|it| sender.try_send(it).unwrap());
        let mut third = Box::pin(sender.send(3));
        (&mut third).now_or_never();
        drop(served);
        assert_eq!(drain(&receiver), [1, 2, 3], "at a capacity of {capacity}");
    }
}

#[test]
fn a_closed_channel_keeps_other_receivers_until_a_served_one_has_its_element() {
    let (sender, receiver) = rendezvous();
    let [served, mut other] = [(); 2].map(|()| waiting(receiver.recv()));
    sender.try_send(1).unwrap();
    drop(sender);
    assert!((&mut other).now_or_never().is_none());
    drop(served);
    assert_eq!(other.now_or_never(), Some(Ok(Some(1))));
}

#[test]
fn a_send_that_does_not_happen_keeps_its_element() {
    let log = Log::default();
    let (sender, receiver) = logged(0, Overflow::Wait, &log);
    let timed_out = VirtualTime::new().run(async |_| {
        let send = async |_| Ok(sender.send(1).await.unwrap_err());
        with_timeout_or_none(ms(5), send).await
    });
    let error = timed_out.unwrap().unwrap();
    assert!(error.element == 1 && error.reason.is_cancellation());
    let thrown = Exception::from(error);
    assert!(
        thrown.is_cancellation() && thrown.downcast_ref::<SendError<u32>>().unwrap().element == 1
    );

    let mut source = Some(2);
    drop(waiting(sender.send_from(&mut source)));
    assert_eq!(source, Some(2));

    drop((waiting(sender.send(3)), sender.send(4)));
    assert_eq!((log.take(), drain(&receiver)), (vec!["3".into(), "4".into()], vec![]));
}

#[test]
fn waiters_that_are_cancelled_after_they_were_served_succeed() {
    let results = VirtualTime::new().run(async |scope| {
        let ((out, taken), (given, into)) = (rendezvous(), rendezvous());
        let sending = scope.spawn(async move |_| Ok(out.send(1).await.is_ok()));
        let receiving = scope.spawn(async move |_| into.recv().await);
        yield_now().await?;
        assert_eq!((taken.try_recv(), given.try_send(2)), (Ok(1), Ok(())));
        scope.job().unwrap().cancel_children();
        Ok((sending.await?, receiving.await?))
    });
    assert_eq!(results, Ok((true, Some(2))));
}

#[test]
fn a_pipeline_that_is_cancelled_ends_without_a_failure() {
    let (result, reports) = run_reporting(async |scope| {
        let pipeline = scope.launch(async |scope| {
            let (sender, receiver) = unlimited();
            scope.launch(async move |_| receiver.recv().await.map(drop));
            scope.launch(async move |_| {
                let _ = await_cancellation::<()>().await;
                Ok(sender.send(1).await?)
            });
            Ok(())
        });
        delay(ms(1)).await?;
        pipeline.cancel_and_join().await
    });
    assert_eq!((result, reports), (Ok(()), vec![]));
}

#[test]
fn a_pipeline_that_times_out_gives_no_partial_result() {
    let sum = VirtualTime::new().run(|_| {
        with_timeout_or_none(ms(1), async |scope| {
            let (sender, receiver) = buffered(1);
            scope.launch(async move |_| {
                for number in 1..=100 {
                    sender.send(number).await?;
                }
                Ok(())
            });
            let mut sum = 0;
            while let Some(number) = receiver.recv().await? {
                non_cancellable(|_| delay(ms(2))).await?;
                sum += number;
            }
            Ok(sum)
        })
    });
    assert_eq!(sum, Ok(None));
}

#[test]
fn a_stream_ends_after_it_has_given_its_callers_cancellation() {
    for keeps_sender in [true, false] {
        let (sender, receiver) = unlimited();
        sender.try_send(1).unwrap();
        let _sender = keeps_sender.then_some(sender);
        let items = VirtualTime::new().run(async |scope| {
            scope.cancel();
            Ok(receiver
                .take(9)
                .map(|it| it.map_err(|it| it.is_cancellation()))
                .collect::<Vec<_>>()
                .await)
        });
        assert_eq!(items.unwrap(), [Ok(1), Err(true)]);
    }
}

#[test]
fn a_blocking_send_whose_pipeline_is_cancelled_gives_a_cancellation() {
    let (result, reports) = run_reporting(async |scope| {
        let pipeline = scope.launch(async |scope| {
            let (sender, receiver) = rendezvous();
            scope.with(Dispatcher::io()).launch(async move |_| Ok(sender.blocking_send(1)?));
            delay(ms(1)).await?;
            scope.cancel();
            drop(receiver);
            Ok(())
        });
        pipeline.join().await
    });
    assert_eq!((result, reports), (Ok(()), vec![]));
}

#[test]
fn a_lazy_producer_is_started() {
    let first = VirtualTime::new().run(async |scope| {
        let numbers =
            Builder::new(0).produce(scope.start(Start::Lazy), async |_, it| Ok(it.send(1).await?));
        numbers.recv().await
    });
    assert_eq!(first, Ok(Some(1)));
}

#[test]
fn a_cause_is_delivered_or_reported() {
    let reports = |is_received| {
        let (result, reports) = run_reporting(async |_| {
            let (sender, receiver) = unlimited::<u8>();
            assert!(
                sender.close_with(Exception::msg("first"))
                    && !sender.close_with(Exception::msg("late"))
            );
            Ok(if is_received { message(receiver.recv().await) } else { String::new() })
        });
        (result.unwrap(), reports)
    };
    assert_eq!(reports(true), ("first".into(), vec!["late".into()]));
    assert_eq!(reports(false), (String::new(), vec!["late".into(), "first".into()]));
}

#[test]
fn a_hook_that_panics_is_reported_and_the_rest_are_still_discarded() {
    let (result, reports) = run_reporting(async |_| {
        let (sender, receiver) =
            Builder::new(2).on_undelivered(|it: u8| panic!("hook {it}")).build();
        (1..=2).for_each(|it| sender.try_send(it).unwrap());
        receiver.cancel();
        Ok(receiver.recv().await.unwrap_err().is_cancellation())
    });
    assert_eq!((result, reports), (Ok(true), vec!["hook 1".into(), "hook 2".into()]));
}

#[test]
fn a_producer_closes_its_channel_after_its_children_with_its_failure() {
    let run = |is_read: bool| {
        run_reporting(|_| {
            supervisor_scope(async move |scope| {
                let numbers = Builder::new(9).produce(&scope, async |scope, sender| {
                    sender.send(1).await?;
                    scope.launch(async move |_| {
                        delay(ms(1)).await?;
                        sender.send(2).await?;
                        drop(sender);
                        fail("broken")
                    });
                    Ok(())
                });
                delay(ms(2)).await?;
                let read = numbers.take(if is_read { 9 } else { 2 });
                Ok(read
                    .map(|it| format!("{:?}", it.map_err(|it| it.to_string())))
                    .collect::<Vec<_>>()
                    .await
                    .join(" "))
            })
        })
    };
    assert_eq!(run(true), (Ok(r#"Ok(1) Ok(2) Err("broken")"#.into()), vec![]));
    assert_eq!(run(false), (Ok("Ok(1) Ok(2)".into()), vec!["broken".into()]));
}

#[test]
fn a_stream_that_is_no_longer_polled_holds_nothing_up() {
    let result = VirtualTime::new().run(async |scope| {
        let (sender, mut stream) = rendezvous();
        let other = stream.clone();
        assert_eq!(
            with_timeout_or_none(ms(1), async |_| stream.next().await.transpose()).await,
            Ok(None)
        );
        assert_eq!(stream.next().now_or_never(), None);
        let received = scope.spawn(async move |_| other.recv().await);
        yield_now().await?;
        sender.send(1).await?;
        assert_eq!(received.await?, Some(1));
        // The timeout of the first wait is no part of this one.
        scope.launch(async move |_| Ok(sender.send(2).await?));
        Ok(stream.collect::<Vec<_>>().await)
    });
    assert_eq!(result.unwrap(), [Ok(2)]);
}

/// Every receiver gives up all the time, each in its own way, and each sees each sender's numbers in order.
#[test]
fn no_element_is_lost_among_coroutines_tokio_tasks_and_threads() {
    const EACH: usize = 4_000;
    const SOON: Duration = Duration::from_micros(20);
    type Number = (usize, usize);

    async fn send(sender: Sender<Number>, from: usize) -> Result<()> {
        for number in 0..EACH {
            let mut source = Some((from, number));
            while source.is_some() {
                if number % 2 == 0 {
                    sender.send_from(&mut source).now_or_never();
                    yield_now().await?;
                } else {
                    with_timeout_or_none(SOON, |_| sender.send_from(&mut source)).await?;
                }
            }
        }
        Ok(())
    }
    async fn receive(receiver: Arc<Receiver<Number>>, on_tokio: bool) -> Result<Vec<Number>> {
        let mut received = Vec::new();
        loop {
            let next = match on_tokio {
                true => {
                    ::tokio::select! { it = receiver.recv() => Some(it?), () = ::tokio::task::yield_now() => None }
                }
                false => with_timeout_or_none(SOON, |_| receiver.recv()).await?,
            };
            match next {
                Some(None) => return Ok(received),
                next => received.extend(next.flatten()),
            }
        }
    }
    let run = |capacity| {
        let runtime = ::tokio::runtime::Builder::new_multi_thread().build().unwrap();
        let (sender, receiver) = buffered(capacity);
        let (receiver, plain_sender) = (Arc::new(receiver), sender.clone());
        let plain_receiver = Receiver::clone(&receiver);
        thread::spawn(move || {
            (0..EACH).for_each(|it| plain_sender.blocking_send((0, it)).unwrap())
        });
        let plain = thread::spawn(move || {
            Vec::from_iter(std::iter::from_fn(|| plain_receiver.blocking_recv().unwrap()))
        });
        runtime.spawn(send(sender.clone(), 1));
        let task = runtime.spawn(receive(receiver.clone(), true));
        let ours = run_blocking(|_| {
            coroutine_scope(async |scope: Scope| {
                scope.with(Dispatcher::default()).launch(|_| send(sender, 2));
                scope.with(Dispatcher::default()).spawn(|_| receive(receiver, false)).await
            })
        });
        [ours.unwrap(), runtime.block_on(task).unwrap().unwrap(), plain.join().unwrap()]
    };
    for capacity in [0, 1, 7] {
        let seen = with_watchdog(move || run(capacity));
        let is_in_order =
            |it: &Vec<Number>| (0..3).all(|from| it.iter().filter(|it| it.0 == from).is_sorted());
        assert!(seen.iter().all(is_in_order));
        let mut all = seen.concat();
        all.sort_unstable();
        assert!(all.into_iter().eq((0..3).flat_map(|from| (0..EACH).map(move |it| (from, it)))));
    }
}
