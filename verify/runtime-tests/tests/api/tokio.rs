//! Side by side with real Tokio.

use crate::support::*;
use ::tokio::io::AsyncReadExt;
use ::tokio::net::{TcpListener, TcpStream};
use ::tokio::runtime::{self, Runtime};
use jobtree::*;

fn runtime() -> Runtime {
    let mut builder = runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("tokio").enable_io().build().unwrap()
}

fn dispatcher(runtime: &Runtime) -> Dispatcher {
    let handle = runtime.handle().clone();
    Dispatcher::from_executor("tokio", move |task| {
        handle.spawn(async { task.run() });
        Ok(())
    })
}

#[test]
fn cancelling_a_coroutine_ends_its_tcp_read_and_closes_the_socket() {
    with_watchdog(|| {
        let runtime = runtime();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (mut socket, _): (TcpStream, _) = runtime.block_on(listener.accept()).unwrap();

        let first = CompletableDeferred::new();
        let read = first.clone();
        let reader = Scope::global().launch(async move |_| {
            loop {
                read.complete(cancellable(socket.read_u8()).await??);
            }
        });
        std::io::Write::write_all(&mut client, &[7]).unwrap();
        assert_eq!(run_blocking(async |_| first.await), Ok(7));
        eventually("it waits", || reader.dump().entries()[0].activity == Some(Activity::Suspended));

        run_blocking(async |_| reader.cancel_and_join().await).unwrap();
        assert!(reader.exception().unwrap().is_cancellation());
        assert_eq!(std::io::Read::read(&mut client, &mut [0]).unwrap(), 0);
    });
}

#[test]
fn a_tokio_task_awaits_a_deferred_and_opens_a_scope() {
    with_watchdog(|| {
        let runtime = runtime();
        let lazy =
            Scope::global().start(Start::Lazy).spawn(async |_| delay(ms(5)).await.map(|()| 1));
        let task = runtime.spawn(async {
            let scoped = coroutine_scope(async |scope| scope.spawn(async |_| Ok(20)).await).await?;
            let elsewhere = with_context(Dispatcher::io(), async |_| Ok(300)).await?;
            let timed = with_timeout_or_none(ms(1), async |_| await_cancellation::<()>().await);
            yield_now().await?;
            Result::<_>::Ok((lazy.await? + scoped + elsewhere, timed.await?))
        });
        assert_eq!(runtime.block_on(task).unwrap(), Ok((321, None)));
    });
}

#[test]
fn aborting_a_tokio_task_cancels_the_scope_that_it_holds() {
    with_watchdog(|| {
        let (runtime, started) = (runtime(), CompletableDeferred::new());
        let sender = started.clone();
        let task = runtime.spawn(coroutine_scope(async move |scope| {
            Ok(sender.complete(scope.launch(async |_| await_cancellation().await)))
        }));
        let child = runtime.block_on(started.into_future()).unwrap();
        task.abort();
        runtime.block_on(child.join()).unwrap();
        assert_eq!(message(child.ensure_active()), "The scope's future was dropped");
    });
}

#[test]
fn a_tokio_handle_is_a_dispatcher_until_it_shuts_down() {
    with_watchdog(|| {
        let runtime = runtime();
        let on_tokio = dispatcher(&runtime);
        let visit = async |_| {
            delay(ms(1)).await?;
            // This would panic outside Tokio's context.
            let answer = ::tokio::spawn(async { 7 }).await?;
            Ok((answer, std::thread::current().name().map(str::to_owned)))
        };
        assert_eq!(run_blocking_with(&on_tokio, visit), Ok((7, Some("tokio".to_owned()))));
        drop(runtime);
        assert_eq!(message(run_blocking_with(&on_tokio, visit)), "The task was dropped unrun");
    });
}
