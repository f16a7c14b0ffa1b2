//! A view with limited parallelism, over an executor that the racing threads drain.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jobtree_checked::sys::AtomicUsize;
use jobtree_checked::{Dispatcher, Job, Runnable, Start, yield_now};
use jobtree_spec::Law;

use crate::coroutine::fixtures::{
    Executor, Notes, OnDispatch, Untracked, at_once, end_shared_threads, ending, root, wait_for,
    with_own_io,
};
use crate::coroutine::scenario::{Scenario, Size};

struct View {
    base: Executor,
    view: Dispatcher,
    limit: usize,
    running: Arc<AtomicUsize>,
    most_running: Untracked<usize>,
    /// Kept only at limit 1, where each task must happen after the one before it.
    order: Notes,
    jobs: RefCell<Vec<Job>>,
}

impl View {
    /// A view that has one task queued for each letter of `queued`.
    fn new(limit: usize, queued: &str) -> Self {
        let base = Executor::new();
        let view = base.dispatcher().limited_parallelism(limit);
        let running = Arc::new(AtomicUsize::new(0));
        let (most_running, order, jobs) = Default::default();
        let it = Self { base, view, limit, running, most_running, order, jobs };
        it.submit(queued);
        it
    }

    fn submit(&self, letters: &str) {
        for letter in letters.chars() {
            let (running, most_running) = (self.running.clone(), self.most_running.clone());
            let order = (self.limit == 1).then(|| self.order.clone());
            let body = async move |_| {
                let now = running.fetch_add(1, Relaxed) + 1;
                let most = now.max(*most_running.get());
                *most_running.get() = most;
                order.inspect(|order| order.add(letter));
                running.fetch_sub(1, Relaxed);
                Ok(())
            };
            // A lazy start gives a handle even if the base then panics.
            let job = root(&self.view, Start::Lazy).spawn(body);
            let handle = Job::clone(&job);
            self.jobs.borrow_mut().push(handle);
            job.start();
        }
    }

    fn submit_and_drain(&self, letters: &str) {
        self.submit(letters);
        self.base.drain();
    }

    /// Runs no more tasks: each thread that queued one has drained the base, so one that is left was lost.
    fn outcome(&self) -> String {
        let mut endings: Vec<_> = self.jobs.borrow().iter().map(ending).collect();
        endings.sort_unstable();
        endings.dedup();
        let shown = match *self.most_running.get() {
            0 => "none ran".to_owned(),
            1 if self.limit == 1 => String::new(),
            most => format!("{most} at once"),
        };
        format!("{}: {shown}{}", endings.join(" and "), self.order.text())
    }
}

pub fn scenarios() -> Vec<Scenario> {
    let two_submit = |limit, queued: &'static str, letters: [&'static str; 2], shown: &[&str]| {
        let name = format!("limit {limit}, {queued:?} queued; threads add {letters:?} and drain");
        let allowed: Vec<_> = shown.iter().map(|shown| format!("completed: {shown}")).collect();
        Scenario::listed(name, Law::Disp8, &allowed, move || {
            let it = View::new(limit, queued);
            at_once([&|| it.submit_and_drain(letters[0]), &|| it.submit_and_drain(letters[1])]);
            it.outcome()
        })
    };
    let up_to_two = &["1 at once", "2 at once"];
    let mut scenarios = vec![
        two_submit(1, "a", ["", "b"], &["a, b"]),
        two_submit(1, "", ["a", "b"], &["a, b", "b, a"]),
        two_submit(1, "ab", ["", "c"], &["a, b, c"]),
        two_submit(1, "", ["ab", "c"], &["a, b, c", "a, c, b", "c, a, b"]),
        two_submit(2, "", ["a", "b"], up_to_two),
        two_submit(2, "ab", ["", "c"], up_to_two),
        Scenario::listed(
            "limit 2, \"ab\" queued; three threads drain, and one adds \"c\" first",
            Law::Disp8,
            &up_to_two.map(|shown| format!("completed: {shown}")),
            || {
                let it = View::new(2, "ab");
                at_once([&|| it.base.drain(), &|| it.base.drain(), &|| it.submit_and_drain("c")]);
                it.outcome()
            },
        )
        .size(Size::Medium),
        Scenario::always(
            "limit 1; a thread that is adding a task holds up no other",
            Law::Disp8,
            "completed",
            || {
                let (it, own_ending) = (View::new(1, ""), Untracked::default());
                let add_and_drain = || {
                    let job = root(&it.view, Start::Default).launch(async |_| Ok(()));
                    it.base.drain();
                    own_ending.put(ending(&job));
                };
                at_once([&|| it.submit("a"), &add_and_drain]);
                it.base.drain();
                own_ending.take().to_owned()
            },
        ),
    ];
    scenarios.extend([few_drainers(), no_room_for_spare()]);
    scenarios.extend(failing_bases());
    scenarios
}

/// The running drainer takes each next turn itself, so those that the yields send only wait.
fn few_drainers() -> Scenario {
    let name = "limit 100; one coroutine keeps yielding";
    Scenario::always(name, Law::Disp8, "the base held at most 1", || {
        let it = View::new(100, "");
        root(&it.view, Start::Default).launch(async |_| {
            for _ in 0..6 {
                yield_now().await?;
            }
            Ok(())
        });
        let run = |task: Runnable| {
            task.run();
            it.base.queued()
        };
        let most = std::iter::from_fn(|| it.base.pop()).map(run).max().unwrap_or(0);
        format!("the base held at most {most}")
    })
}

/// The second drainer is sent while the first has yet to be counted, and is dropped after that.
fn no_room_for_spare() -> Scenario {
    let name = "limit 1; two threads add a task, and the base drops any second drainer";
    Scenario::listed(name, Law::Disp8, &["completed: a, b", "completed: b, a"], || {
        let it = View::new(1, "");
        at_once([&|| it.submit("a"), &|| it.submit("b")]);
        let first = it.base.pop();
        drop(it.base.pop());
        first.into_iter().for_each(Runnable::run);
        it.base.drain();
        it.outcome()
    })
}

/// When the base stops taking tasks, each task of the view must still end.
fn failing_bases() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for (answer, law, end) in [
        (OnDispatch::Drops, Law::Rust6, "cancellation"),
        (OnDispatch::Rejects, Law::Disp7, "cancellation"),
        (OnDispatch::Panics, Law::Disp6, "panic"),
    ] {
        let name = format!("limit 1, the base {answer:?}; two threads add a task");
        let two_submit = Scenario::listed(name, law, &[format!("{end}: none ran")], move || {
            let it = View::new(1, "");
            it.base.on_dispatch(answer);
            at_once([&|| with_own_io(|| it.submit("a")), &|| with_own_io(|| it.submit("b"))]);
            it.outcome()
        });
        // In the checked build, a worker of the view dispatches itself again after two tasks.
        let mut endings = [end, "completed"];
        endings.sort_unstable();
        let name =
            format!("limit 1, the base {answer:?} after one turn; a thread adds a third task");
        let allowed = [format!("{}: a, b", endings.join(" and "))];
        let redispatch = Scenario::listed(name, law, &allowed, move || {
            let it = View::new(1, "ab");
            it.base.on_dispatch(answer);
            at_once([&|| with_own_io(|| it.base.drain()), &|| with_own_io(|| it.submit("c"))]);
            it.outcome()
        });
        scenarios.extend([two_submit, redispatch]);
    }
    let name = "limit 1, the base Rejects; a task cleans up on the real IO";
    let on_real_io = Scenario::listed(name, Law::Disp7, &["cancellation: none ran"], || {
        let it = View::new(1, "");
        it.base.on_dispatch(OnDispatch::Rejects);
        it.submit("a");
        it.jobs.borrow().iter().for_each(wait_for);
        end_shared_threads();
        it.outcome()
    });
    scenarios.push(on_real_io.size(Size::Medium).sleeping());
    scenarios
}
