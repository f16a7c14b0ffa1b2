//! What a coroutine inherits from the code that starts it, with the `tokio` and `tracing` features.

use crate::support::*;
use ::tokio::runtime::Runtime;
use jobtree::*;
use tracing::{Instrument, Span, info_span};

#[test]
fn descendants_of_a_tokio_task_can_use_its_timers_on_any_dispatcher() {
    let sleep = async |_| cancellable(::tokio::time::sleep(ms(1))).await;
    let work = coroutine_scope(async move |scope| {
        scope.launch(async move |child| child.with(Dispatcher::io()).launch(sleep).join().await);
        with_context(Dispatcher::io(), sleep).await
    });
    let result = with_watchdog(|| {
        let tokio = Runtime::new().unwrap();
        tokio.block_on(tokio.spawn(work)).unwrap()
    });
    assert_eq!(result, Ok(()));
}

#[test]
fn a_child_runs_in_the_span_in_which_it_was_started() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry()).unwrap();
    let name = async |_| {
        yield_now().await?;
        Ok(Span::current().metadata().map(|span| span.name()))
    };
    let names = run_blocking(async |scope| {
        let outside = scope.spawn(name);
        let inside = async {
            scope
                .with(Dispatcher::default())
                .spawn(async move |child| child.spawn(name).await)
                .await
        };
        Ok([inside.instrument(info_span!("request")).await?, outside.await?])
    });
    assert_eq!(names, Ok([Some("request"), None]));
}
