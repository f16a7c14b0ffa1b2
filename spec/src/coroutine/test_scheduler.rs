//! `runTest`.
//!
//! The test's dispatcher uses the main thread's queue, and so does `Dispatchers.Main`. Their timers
//! are on a clock of their own, which jumps to the next one whenever that queue is empty, and never
//! waits for another thread. All other dispatchers, and the test's time limit, keep the real clock.

use super::names::{MadeDispatcher, Maker};
use super::state::{Lateness, Test, Timer, TimerAction, Work};
use super::timers::NEVER;
use super::transition::{Transition, call};
use super::{Event, Model, QueueId, World};
use crate::Law;
use crate::job::{Exception, JobId, Op};
use jobtree_eval::{Class, Dispatcher, Entry, wording};

/// Whether the main thread has a step to take when its queue is empty.
pub(super) fn can_go_on(world: &World) -> bool {
    let test = world.dispatchers.test.as_ref().expect("a test is running");
    !test.timers.is_empty() || world.tree[test.root].phase.is_final()
}

impl Model<'_> {
    pub(super) fn is_test_dispatcher(&self, dispatcher: Dispatcher) -> bool {
        matches!(dispatcher, Dispatcher::Made(made) if matches!(self.names.made(made), MadeDispatcher::Test(_)))
    }

    /// Whether the delays and timeouts of this job are on a test's clock.
    pub(crate) fn is_on_test_clock(&self, world: &World, job: JobId) -> bool {
        self.origin(job).dispatcher().is_some_and(|dispatcher| match dispatcher {
            Dispatcher::Main => world.dispatchers.test.is_some(),
            other => self.is_test_dispatcher(other),
        })
    }

    /// Whether the job's dispatcher is that of a test which has ended. Nothing runs there again.
    pub(super) fn has_outlived_test(&self, world: &World, job: JobId) -> bool {
        let dispatcher = self.origin(job).dispatcher();
        dispatcher.is_some_and(|it| self.is_test_dispatcher(it))
            && dispatcher != world.dispatchers.event_loop
    }
}

impl Transition<'_, '_> {
    fn test(&mut self) -> &mut Test {
        self.world.dispatchers.edit().test.as_mut().expect("a test is running")
    }

    /// Starts the test's clock, and gives the work that sets its time limit.
    pub fn begin_test(&mut self, root: JobId, timeout: i64) -> Option<Work> {
        let dispatchers = self.world.dispatchers.edit();
        dispatchers.test = Some(Box::new(Test::new(root, timeout)));
        dispatchers.test_time = 0;
        (timeout < NEVER).then_some(Work::SetTimer(timeout, TimerAction::TestTimeout(root)))
    }

    /// Timers that are due at the same instant keep the order in which they were set.
    pub fn set_on_test_clock(&mut self, job: JobId, timer: Timer) {
        if !self.model.has_outlived_test(self.world, job) {
            let timers = &mut self.test().timers;
            timers.insert(timers.partition_point(|other| other.left <= timer.left), timer);
        }
    }

    /// The test goes on until its job is final and its dispatcher has no task or timer left.
    pub fn run_test(&mut self, root: JobId, entry: Entry, task: usize) {
        let task = self.take_task(QueueId::Main, task);
        if task.is_none() {
            let Some(next) = self.test().timers.front().copied() else { return self.end_test() };
            self.skip(next.left);
        }
        self.do_next(task.into_iter().chain([Work::Block { root, entry, closed: false }]));
    }

    /// Moves the test's clock, and queues the timers that are then due.
    fn skip(&mut self, time: i64) {
        self.emit(Law::Disp2, |_| Event::TestTick(time));
        if self.model.keeps_test_time {
            let now = &mut self.world.dispatchers.edit().test_time;
            *now = now.saturating_add(time);
        }
        self.test().timers.iter_mut().for_each(|timer| timer.left -= time);
        while let Some(due) = self.test().timers.pop_front_if(|timer| timer.left == 0) {
            self.enqueue(QueueId::Main, Work::FireTimer(due.action, Lateness::default()));
        }
    }

    /// The test's real time is up. It is cancelled, and will fail once it has cleaned up.
    pub fn time_out_test(&mut self, root: JobId) {
        let tree = &self.world.tree;
        if tree[root].phase.is_final() {
            return;
        }
        let active = tree[root].children().filter(|&child| tree[child].phase.is_active());
        let active: Vec<_> = active.map(|child| self.describe_job(child)).collect();
        let has_ended = tree[root].ended;
        let message = wording::unfinished_test(self.test().timeout, has_ended, &active);
        let maker = Maker::Timer(root);
        let error = self.library_exception(maker, Class::UNCOMPLETED_COROUTINES, &message, None);
        let cancellation =
            self.library_exception(maker, Class::CANCELLATION, wording::TEST_TIMED_OUT, None);
        self.test().timed_out = Some((error, cancellation));
        self.emit(None, |_| Event::TimedOut(root, cancellation));
        self.do_next([call(Op::Cancel(root, cancellation))]);
    }

    /// A test that is running keeps what would reach the last resort. Gives whether one is running.
    pub fn keep_for_test(&mut self, exception: Exception) -> bool {
        let Some(test) = &self.world.dispatchers.test else { return false };
        if !test.kept.contains(&exception) {
            self.test().kept.push(exception);
        }
        true
    }

    fn end_test(&mut self) {
        let dispatchers = self.world.dispatchers.edit();
        dispatchers.event_loop = None;
        let Test { root, kept, timed_out, .. } = *dispatchers.test.take().expect("it is running");
        self.cancel_timer(TimerAction::TestTimeout(root));
        let answer = self.result_of(root);
        let own = self.with_identity(&answer).err();
        let own = own.filter(|&own| timed_out.is_none_or(|(_, cancellation)| own != cancellation));
        let mut failures = timed_out.map(|(error, _)| error).into_iter().chain(own).chain(kept);
        self.emit(None, |_| Event::Fetched(root));
        let Some(first) = failures.next() else { return self.answer(answer) };
        failures
            .filter(|&later| later != first)
            .for_each(|later| self.suppress(first, later, None));
        self.throw(first);
    }
}
