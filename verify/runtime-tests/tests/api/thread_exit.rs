//! The library works in the destructor of a thread-local, whichever others have gone before it.

use std::cell::Cell;

use crate::support::*;
use jobtree::*;

fn use_everything() -> Result<u8> {
    let each_dispatcher = async |scope: Scope| {
        let single = Dispatcher::single_thread("single")?;
        let dispatchers =
            [Dispatcher::default(), Dispatcher::io(), Dispatcher::unconfined(), single];
        let one =
            async |_| with_timeout(ms(60_000), async |_| delay(ms(1)).await.map(|()| 1)).await;
        let counted = await_all::<u8>(dispatchers.map(|it| scope.with(it).spawn(one))).await?;
        scope.launch(async |_| await_cancellation().await).cancel_and_join().await?;
        run_blocking(async |_| Ok(counted.iter().sum::<u8>()))
    };
    let real = run_blocking(each_dispatcher)?;
    let time = VirtualTime::new();
    let simulated = time.run(each_dispatcher)?;
    time.run(async |_| delay(ms(3_600_000)).await)?;
    drop(time);
    let pool = ThreadPool::builder().build();
    pool.shutdown_and_wait();
    assert!(Scope::global().with(pool.dispatcher()).launch(async |_| Ok(())).is_cancelled());
    with_last_resort(drop, || Scope::new(Dispatcher::unconfined()).launch(async |_| Ok(())));
    Ok(real + simulated)
}

#[test]
fn before_and_after_the_librarys_own_thread_locals() {
    thread_local! {
        static AT_EXIT: Cell<Option<OnDrop>> = const { Cell::new(None) };
    }
    for (uses_before, uses_after) in [(false, false), (true, false), (false, true)] {
        let (sender, got) = std::sync::mpsc::channel();
        let at_exit = move || drop(sender.send(Exception::catch(use_everything).flatten()));
        with_watchdog(move || {
            assert!(!uses_before || use_everything().is_ok());
            AT_EXIT.set(Some(OnDrop(Some(Box::new(at_exit)))));
            assert!(!uses_after || use_everything().is_ok());
        });
        assert_eq!(got.recv(), Ok(Ok(8)));
    }
}

#[test]
fn virtual_time_can_be_kept_in_a_thread_local() {
    thread_local! {
        static TIME: VirtualTime = VirtualTime::new();
    }
    let sleeper = with_watchdog(|| {
        TIME.with(|time| {
            let sleeper = Scope::global().launch(async |_| delay(ms(1_000)).await);
            time.advance(ms(1));
            sleeper
        })
    });
    assert_eq!(sleeper.phase(), Phase::Cancelled);
}
