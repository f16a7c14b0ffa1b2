//! `RUST-12`: a timeout bounds the time.

use std::future::pending;

use jobtree::*;
use jobtree_library_tests::*;

async fn stuck(log: Log) -> Result<()> {
    let _local = log.on_drop("dropped");
    pending().await
}

#[test]
fn whatever_waits_only_on_foreign_futures_beneath_a_timeout_is_dropped() {
    for place in ["block", "child", "inner scope", "other dispatcher", "after clean-up"] {
        let (time, log) = (VirtualTime::new(), Log::default());
        let stuck = stuck(log.clone());
        let block = async |scope: Scope| match place {
            "block" => stuck.await,
            "child" => scope.launch(|_| stuck).join().await,
            "inner scope" => coroutine_scope(|_| stuck).await,
            "other dispatcher" => with_context(Dispatcher::io(), |_| stuck).await,
            _ => {
                drop(await_cancellation::<()>().await);
                stuck.await
            }
        };
        let result = time.run(|_| with_timeout_or_none(ms(50), block));
        assert_eq!(
            (result, time.elapsed(), log.take()),
            (Ok(None), ms(50), vec!["dropped".into()]),
            "{place}"
        );
    }
}

#[test]
fn a_block_that_waits_on_the_library_is_told_and_can_clean_up() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let block =
        async |_| delay(ms(100)).await.inspect_err(|thrown| log.add(thrown.is_cancellation()));
    assert!(time.run(|_| with_timeout(ms(50), block)).unwrap_err().is_timeout());
    assert_eq!(log.take(), ["true"]);
}

#[test]
fn non_cancellable_shields_a_foreign_wait() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let (sender, reply) = ::tokio::sync::oneshot::channel();
    Scope::global().launch(async |_| delay(ms(80)).await.map(|()| sender.send("flushed").unwrap()));
    let block = async |_| {
        log.add(non_cancellable(async |_| Ok(reply.await?)).await?);
        stuck(log.clone()).await
    };
    assert_eq!(time.run(|_| with_timeout_or_none(ms(50), block)), Ok(None));
    assert_eq!((time.elapsed(), log.take()), (ms(80), vec!["flushed".into(), "dropped".into()]));
}

#[test]
fn a_real_timeout_ends_a_foreign_wait_on_any_executor() {
    watched(|| {
        let timed = || with_timeout_or_none(ms(5), |_| stuck(Log::default()));
        assert_eq!(run_blocking(|_| timed()), Ok(None));
        assert_eq!(run_blocking_with(Dispatcher::default(), move |_| timed()), Ok(None));
        let tokio = ::tokio::runtime::Builder::new_current_thread().build().unwrap();
        assert_eq!(tokio.block_on(timed()), Ok(None));
    });
}
