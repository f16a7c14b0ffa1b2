//! The scheduler on real threads. A test that fails by hanging is ended by `PATIENCE`.

use std::collections::HashSet;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};
use std::sync::{Arc, Barrier, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::{Config, Scheduler, Task};

const PATIENCE: Duration = Duration::from_secs(120);

type Work = Box<Box<dyn FnOnce() + Send>>;
type Pool = Arc<Scheduler<Work>>;

impl Task for Work {
    fn run(self) {
        self();
    }
}

fn work(body: impl FnOnce() + Send + 'static) -> Work {
    Box::new(Box::new(body))
}

/// A task that calls `on_end`, with whether it was run.
fn watched(on_end: impl FnOnce(bool) + Send + 'static) -> Work {
    struct Watch<F: FnOnce(bool)>(Option<F>, bool);
    impl<F: FnOnce(bool)> Drop for Watch<F> {
        fn drop(&mut self) {
            self.0.take().expect("it is dropped once")(self.1);
        }
    }
    let watch = Watch(Some(on_end), false);
    work(move || {
        let mut watch = watch;
        watch.1 = true;
        drop(watch);
    })
}

fn pool(core_size: usize, max_size: usize) -> Pool {
    Arc::new(Scheduler::new(Config { max_size, ..Config::new(core_size) }))
}

fn submit_any(pool: &Pool, kind: usize, task: Work) {
    match kind % 16 {
        0 => pool.submit_blocking(task),
        1..=5 => pool.submit_fair(task),
        _ => pool.submit(task),
    }
}

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_micros(200));
    }
}

#[track_caller]
fn receive<T>(receiver: &mpsc::Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).expect("a task sends this")
}

/// Submits itself for as long as `stop` is not set.
fn repeat(pool: Pool, submit: fn(&Scheduler<Work>, Work), stop: Arc<AtomicBool>) {
    if !stop.load(SeqCst) {
        submit(&pool.clone(), work(move || repeat(pool, submit, stop)));
    }
}

#[test]
fn sixteen_workers_run_every_task_once() {
    /// Task `id` is the parent of tasks `300 * id + 1` on, more than a ring holds.
    fn grow(pool: Pool, runs: Arc<[AtomicU8]>, id: usize) {
        for child in (300 * id + 1..runs.len()).take(300) {
            let (handle, runs) = (pool.clone(), runs.clone());
            submit_any(&pool, child, work(move || grow(handle, runs, child)));
        }
        runs[id].fetch_add(1, SeqCst);
    }
    let pool = pool(16, 24);
    let runs: Arc<[AtomicU8]> = (0..300_000).map(|_| AtomicU8::new(0)).collect();
    grow(pool.clone(), runs.clone(), 0);
    eventually(|| runs.iter().all(|count| count.load(SeqCst) > 0));
    pool.shutdown_and_wait();
    assert!(runs.iter().all(|count| count.load(SeqCst) == 1));
    assert_eq!((Arc::strong_count(&runs), pool.workers()), (1, 0));
}

#[test]
fn no_more_cpu_tasks_run_than_there_are_permits() {
    let pool = pool(3, 16);
    let [running, most, ended] = [(); 3].map(|()| Arc::new(AtomicUsize::new(0)));
    for _ in 0..500 {
        let (running, most, ended) = (running.clone(), most.clone(), ended.clone());
        pool.submit_blocking(work(thread::yield_now));
        pool.submit(work(move || {
            most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
            thread::sleep(Duration::from_micros(20));
            running.fetch_sub(1, SeqCst);
            ended.fetch_add(1, SeqCst);
        }));
    }
    eventually(|| ended.load(SeqCst) == 500);
    assert!(most.load(SeqCst) <= 3);
}

#[test]
fn every_permit_and_every_blocking_task_gets_a_thread() {
    let pool = pool(3, 64);
    let (barrier, (sender, met)) = (Arc::new(Barrier::new(3 + 20)), mpsc::channel());
    for index in 0..3 + 20 {
        let (barrier, sender) = (barrier.clone(), sender.clone());
        let task = work(move || {
            barrier.wait();
            sender.send(thread::current().name().map(str::to_owned)).unwrap();
        });
        if index % 8 == 0 { pool.submit(task) } else { pool.submit_blocking(task) }
    }
    let names: HashSet<_> = (0..23).map(|_| receive(&met).unwrap()).collect();
    assert_eq!(names, (1..=23).map(|number| format!("jobtree-worker-{number}")).collect());
}

#[test]
fn a_worker_hands_its_permit_back_to_block() {
    for _ in 0..200 {
        let (pool, (sender, done)) = (pool(1, 2), mpsc::channel());
        let handle = pool.clone();
        pool.submit(work(move || {
            let ((release, released), inner) = (mpsc::channel(), handle.clone());
            handle.submit_blocking(work(move || {
                inner.submit(work(move || release.send(()).unwrap()));
                sender.send(released.recv()).unwrap();
            }));
        }));
        assert_eq!(receive(&done), Ok(()));
    }
}

/// `SCHED-2`.
#[test]
fn a_worker_runs_its_newest_task_first_and_fair_ones_last() {
    let (pool, (sender, order)) = (pool(1, 1), mpsc::channel());
    let handle = pool.clone();
    pool.submit(work(move || {
        let task = |id| {
            let sender = sender.clone();
            work(move || sender.send(id).unwrap())
        };
        (0..4).for_each(|id| handle.submit(task(id)));
        handle.submit_fair(task(4));
    }));
    assert_eq!([(); 5].map(|()| receive(&order)), [3, 2, 1, 0, 4]);
}

/// `SCHED-5`.
#[test]
fn the_newest_task_does_not_wait_for_a_busy_worker() {
    for other_worker_is_busy in [false, true] {
        let (pool, (sender, done)) = (pool(2, 2), mpsc::channel());
        let (handle, stop) = (pool.clone(), Arc::new(AtomicBool::new(!other_worker_is_busy)));
        repeat(pool.clone(), Scheduler::submit, stop.clone());
        pool.submit(work(move || {
            let (release, released) = mpsc::channel();
            handle.submit(work(move || release.send(()).unwrap()));
            sender.send(released.recv()).unwrap();
        }));
        assert_eq!(receive(&done), Ok(()));
        stop.store(true, SeqCst);
    }
}

/// `SCHED-3`, `SCHED-4`.
#[test]
fn no_endless_stream_of_tasks_starves_another_kind() {
    let kinds = [Scheduler::submit, Scheduler::submit_fair, Scheduler::submit_blocking];
    for (stream, single) in kinds.into_iter().flat_map(|a| kinds.map(|b| (a, b))) {
        let (pool, (sender, done)) = (pool(1, 1), mpsc::channel());
        let (handle, stop) = (pool.clone(), Arc::new(AtomicBool::new(false)));
        let (inside, stopped) = (sender.clone(), stop.clone());
        pool.submit(work(move || {
            single(&handle, work(move || inside.send("inside").unwrap()));
            repeat(handle, stream, stopped);
        }));
        assert_eq!(receive(&done), "inside");
        single(&pool, work(move || sender.send("outside").unwrap()));
        assert_eq!(receive(&done), "outside");
        stop.store(true, SeqCst);
    }
}

#[test]
fn workers_come_on_demand_and_retire_down_to_the_core_size() {
    let config = Config { keep_alive: Duration::from_millis(2), ..Config::new(2) };
    let pool = Scheduler::new(config);
    assert_eq!(pool.workers(), 0);
    for _ in 0..5 {
        let barrier = Arc::new(Barrier::new(9));
        for barrier in std::iter::repeat_n(barrier.clone(), 8) {
            pool.submit_blocking(work(move || _ = barrier.wait()));
        }
        assert!((8..=10).contains(&pool.workers()));
        barrier.wait();
        eventually(|| pool.workers() == 2);
    }
}

#[test]
fn a_task_that_races_with_retirement_is_run() {
    let pool = Scheduler::new(Config { keep_alive: Duration::ZERO, ..Config::new(1) });
    let (sender, done) = mpsc::channel();
    for round in 0..500 {
        for sender in std::iter::repeat_n(sender.clone(), 3) {
            pool.submit_blocking(work(move || sender.send(round).unwrap()));
        }
        assert_eq!([(); 3].map(|()| receive(&done)), [round; 3]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_worker_sleeps_and_is_not_woken() {
    let (pool, (sender, paths)) = (pool(1, 1), mpsc::channel());
    pool.submit(work(move || sender.send(std::fs::canonicalize("/proc/thread-self")).unwrap()));
    let path = receive(&paths).unwrap().join("status");
    let status = || {
        let status = std::fs::read_to_string(&path).unwrap();
        let wanted = |line: &&str| line.starts_with("State") || line.contains("ctxt_switches");
        status.lines().filter(wanted).collect::<String>()
    };
    eventually(|| {
        let before = status();
        thread::sleep(Duration::from_millis(200));
        before.contains("sleeping") && status() == before
    });
}

#[test]
fn each_task_that_races_with_shutdown_is_run_or_dropped() {
    for round in 0..50 {
        let (pool, ended) = (pool(4, 8), Arc::new(AtomicUsize::new(0)));
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    for (kind, ended) in std::iter::repeat_n(ended.clone(), 500).enumerate() {
                        submit_any(&pool, kind, watched(move |_| _ = ended.fetch_add(1, SeqCst)));
                    }
                });
            }
            eventually(|| ended.load(SeqCst) >= round * 10);
            pool.shutdown();
        });
        pool.shutdown_and_wait();
        assert_eq!((ended.load(SeqCst), pool.workers()), (1000, 0));
    }
}

#[test]
fn a_worker_can_shut_its_own_scheduler_down() {
    let (pool, (sender, ends)) = (pool(1, 1), mpsc::channel());
    let handle = pool.clone();
    pool.submit(work(move || {
        let task = |sender: mpsc::Sender<bool>| watched(move |ran| sender.send(ran).unwrap());
        handle.submit(task(sender.clone()));
        handle.shutdown_and_wait();
        handle.submit(task(sender));
    }));
    assert_eq!([receive(&ends), receive(&ends)], [false, false]);
    eventually(|| pool.workers() == 0);
}

#[test]
fn drops_that_submit_to_stopped_schedulers_take_constant_stack() {
    fn chain(pools: [Pool; 2], left: Arc<AtomicUsize>) {
        let count = left.fetch_sub(1, SeqCst);
        if count > 1 {
            submit_any(&pools[count % 2].clone(), count / 2, watched(move |_| chain(pools, left)));
        }
    }
    let (pools, left) = ([pool(1, 1), pool(1, 1)], Arc::new(AtomicUsize::new(200_000)));
    pools.iter().for_each(|pool| pool.shutdown());
    chain(pools, left.clone());
    assert_eq!(left.load(SeqCst), 0);
}

#[cfg(target_pointer_width = "64")]
#[test]
fn tasks_are_dropped_if_no_thread_can_be_started() {
    let pool = Arc::new(Scheduler::new(Config { stack_size: Some(1 << 60), ..Config::new(2) }));
    let (sender, ends) = mpsc::channel();
    for (kind, sender) in std::iter::repeat_n(sender, 8).enumerate() {
        submit_any(&pool, kind, watched(move |ran| sender.send(ran).unwrap()));
        assert_eq!((ends.try_recv(), pool.workers()), (Ok(false), 0));
    }
}

#[test]
#[should_panic = "the maximum size must be from the core size, 4, to 2097151, but is 3"]
fn a_maximum_below_the_core_size_is_refused() {
    pool(4, 3);
}

#[test]
#[should_panic = "the core size must be from 1 to 4096, but is 0"]
fn a_pool_without_permits_is_refused() {
    pool(0, 1);
}

#[test]
fn a_yield_never_overtakes_the_task_that_was_just_submitted() {
    /// After a chain of `links` tasks, each the next of the one before, submits and then yields.
    fn chain(pool: Pool, links: usize, ran: mpsc::Sender<&'static str>) {
        let handle = pool.clone();
        if links > 0 {
            return pool.submit(work(move || chain(handle, links - 1, ran)));
        }
        let ran_too = ran.clone();
        pool.submit(work(move || ran.send("child").unwrap()));
        pool.submit_fair(work(move || ran_too.send("yielder").unwrap()));
    }
    for links in 1..=10 {
        let (sender, ran) = mpsc::channel();
        let pool = pool(1, 1);
        chain(pool.clone(), links, sender);
        assert_eq!([receive(&ran), receive(&ran)], ["child", "yielder"], "after {links}");
    }
}
