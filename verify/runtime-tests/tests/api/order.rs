//! `SCHED-2` to `SCHED-4`: the order of tasks on a pool with one worker.

use std::sync::mpsc;

use crate::support::*;
use jobtree::*;

fn one_worker() -> Dispatcher {
    ThreadPool::builder().core_size(1).build().dispatcher()
}

fn note(scope: &Scope, log: &Log, name: impl ToString) -> Job {
    let (log, name) = (log.clone(), name.to_string());
    scope.launch(async move |_| {
        log.add(name);
        Ok(())
    })
}

#[test]
fn children_run_newest_first_and_a_resumed_parent_goes_next() {
    for (joined, order) in [(0, ["2", "1", "0", "parent"]), (2, ["2", "parent", "1", "0"])] {
        let log = Log::default();
        let shared = log.clone();
        let parent = async move |scope: Scope| {
            let children = [0, 1, 2].map(|name| note(&scope, &shared, name));
            children[joined].join().await.map(|()| shared.add("parent"))
        };
        with_watchdog(|| run_blocking_with(one_worker(), parent)).unwrap();
        assert_eq!(log.take(), order);
    }
}

#[test]
fn a_view_with_a_limit_of_one_runs_children_oldest_first() {
    let log = Log::default();
    let shared = log.clone();
    let parent =
        async move |scope: Scope| join_all([0, 1, 2].map(|it| note(&scope, &shared, it))).await;
    with_watchdog(|| run_blocking_with(one_worker().limited_parallelism(1), parent)).unwrap();
    assert_eq!(log.take(), ["0", "1", "2"]);
}

#[test]
fn a_flood_does_not_hold_up_a_task_from_outside() {
    with_watchdog(|| {
        let (log, scope) = (Log::default(), Scope::new(one_worker()));
        let ((flooded, has_flooded), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel());
        let shared = log.clone();
        let flood = scope.launch(async move |scope| {
            (0..10_000).for_each(|_| drop(note(&scope, &shared, "flood")));
            flooded.send(())?;
            Ok(may_go_on.recv()?)
        });
        has_flooded.recv().unwrap();
        note(&scope, &log, "outside");
        go_on.send(()).unwrap();
        run_blocking(async |_| flood.join().await).unwrap();
        assert!(log.take()[..8].contains(&"outside".to_owned()));
    });
}

#[test]
fn an_executor_is_told_of_a_yield_and_not_of_a_join() {
    struct Telling(Log, mpsc::Sender<Runnable>);

    impl Dispatch for Telling {
        fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
            self.1.send(task).map_err(|refused| refused.0)
        }

        fn dispatch_yield(&self, task: Runnable) -> Result<(), Runnable> {
            self.0.add("yield");
            self.dispatch(task)
        }
    }

    let (log, (sender, tasks)) = (Log::default(), mpsc::channel());
    let shared = log.clone();
    Scope::new(Dispatcher::new("telling", Telling(log.clone(), sender))).launch(
        async move |scope| {
            ["elder", "younger"].map(|name| note(&scope, &shared, name))[0].join().await?;
            shared.add("parent");
            yield_now().await
        },
    );
    tasks.try_iter().for_each(Runnable::run);
    assert_eq!(log.take(), ["elder", "younger", "parent", "yield"]);
}
