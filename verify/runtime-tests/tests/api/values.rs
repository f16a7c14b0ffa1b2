//! How results move and what blocks may borrow.

use std::cell::Cell;
use std::rc::Rc;

use crate::support::*;
use jobtree::*;

#[test]
fn a_sole_handle_moves_a_value_that_is_neither_clone_nor_sync() {
    struct Unique(Cell<u8>);
    let values = run_blocking(async |scope| {
        let spawn = |value| scope.spawn(async move |_| Ok(Unique(Cell::new(value))));
        let (one, rest) = (spawn(1).await?, await_all([spawn(2), spawn(3)]).await?);
        Ok([&one, &rest[0], &rest[1]].map(|unique| unique.0.get()))
    });
    assert_eq!(values, Ok([1, 2, 3]));
}

#[test]
fn every_clone_of_a_handle_gets_the_value() {
    let values = run_blocking(async |scope| {
        let first = scope.spawn(async |_| Ok("x".to_owned()));
        let second = first.clone();
        assert_eq!(first.result(), None);
        Ok([first.await?, (&second).await?, second.result().unwrap()?, second.await?].concat())
    });
    assert_eq!(values.unwrap(), "xxxx");
}

#[test]
fn only_the_first_complete_sets_the_value() {
    let (deferred, log) = (CompletableDeferred::new(), Log::default());
    let value = |line| std::sync::Arc::new(log.on_drop(line));
    assert!(deferred.complete(value("first")) && !deferred.complete(value("second")));
    assert_eq!(log.take(), ["second"]);
    drop(deferred);
    assert_eq!(log.take(), ["first"]);
}

#[test]
fn run_blocking_and_inline_scopes_borrow_and_need_not_be_send() {
    let mut visited = Vec::new();
    let result = VirtualTime::new().run(async |_| {
        let local = Rc::new(5);
        coroutine_scope(async |_| {
            visited.push(1);
            Ok(())
        })
        .await?;
        supervisor_scope(async |_| {
            visited.push(2);
            Ok(())
        })
        .await?;
        non_cancellable(async |_| {
            visited.push(3);
            Ok(())
        })
        .await?;
        with_timeout(ms(9), async |_| delay(ms(1)).await.map(|()| visited.push(4))).await?;
        Ok(local)
    });
    assert_eq!((visited, *result.unwrap()), (vec![1, 2, 3, 4], 5));
}

#[test]
fn handles_and_futures_can_cross_threads() {
    fn must_be_shareable<T: Send + Sync>() {}
    must_be_shareable::<(Job, Scope, Context, Exception, Dispatcher, Runnable, ThreadPool, Dump)>();
    must_be_shareable::<(Deferred<Cell<u8>>, Continuation<Cell<u8>>, DisposableHandle)>();
    let joined = run_blocking_with(Dispatcher::default(), async |scope| {
        let jobs: Vec<Job> = (0..3).map(|_| scope.launch(async |_| yield_now().await)).collect();
        join_all(&jobs).await?;
        Ok(jobs.iter().all(Job::is_completed))
    });
    assert_eq!(joined, Ok(true));
}
