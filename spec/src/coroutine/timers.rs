//! The clock (`DISP-2`).

use std::collections::VecDeque;

use super::dispatch::Route;
use super::names::Maker;
use super::state::{Lateness, Queue, Resume, Timer, TimerAction, Work};
use super::transition::{Transition, call};

use super::{Entry, Event, Model, QueueId, ThreadId};
use crate::Law;
use crate::job::{JobId, Op};
use jobtree_eval::{Class, Dispatcher, Position, Value};

/// Kotlin sets no timer for this many milliseconds or more, about 146 years.
pub(super) const NEVER: i64 = i64::MAX / 2 / 1_000_000;

impl TimerAction {
    /// The job whose dispatcher keeps this timer.
    pub(crate) fn job(self) -> Option<JobId> {
        match self {
            TimerAction::Signal(ticket) => Some(ticket.waiter),
            TimerAction::Timeout(scope) => Some(scope),
            TimerAction::TestTimeout(_) | TimerAction::Wake(_) | TimerAction::Handover => None,
        }
    }
}

impl Queue {
    /// `DISP-2`: a loop looks for due timers as it takes a task or queues one.
    pub(super) fn notice_timers(&mut self) {
        for task in self.tasks.iter_mut().rev() {
            match task {
                Work::FireTimer(_, late) if !late.is_noticed => late.is_noticed = true,
                _ => break,
            }
        }
    }

    fn outlast_timers(&mut self) {
        for task in &mut self.tasks {
            if let Work::FireTimer(_, late) = task {
                late.is_overdue = true;
            }
        }
    }
}

impl Model<'_> {
    /// Whether this timer keeps its place among those that are due at the same instant.
    pub(crate) fn keeps_order(&self, action: TimerAction) -> bool {
        !self.freedom.any_timing
            && action.job().is_some_and(|job| self.route_of(job) != Route::Pool)
    }
}

impl Transition<'_, '_> {
    /// Sets a timer on the clock of the job that it is for, unless its wait is already over.
    pub fn set_timer(&mut self, time: i64, action: TimerAction) {
        if matches!(action, TimerAction::Signal(ticket) if self.world.open_wait(ticket).is_none()) {
            return;
        }
        let model = &*self.model;
        if let Some(job) = action.job().filter(|&job| model.is_on_test_clock(self.world, job)) {
            return self.set_on_test_clock(job, Timer { left: time, action });
        }
        let left = if model.freedom.any_timing && !model.keeps_time { 0 } else { time };
        // Where the order of setting cannot be observed, timers are sorted, so that equivalent
        // states are equal.
        let rank = |timer: &Timer| {
            (timer.left, (!model.keeps_order(timer.action)).then_some(timer.action))
        };
        let (timers, new) = (&mut self.world.dispatchers.edit().timers, Timer { left, action });
        timers.insert(timers.partition_point(|timer| rank(timer) <= rank(&new)), new);
    }

    /// Removes a timer. Gives false if it has gone off, or was never set.
    pub fn cancel_timer(&mut self, action: TimerAction) -> bool {
        let find =
            |timers: &VecDeque<Timer>| timers.iter().position(|timer| timer.action == action);
        if let Some(index) = self.world.dispatchers.test.as_ref().and_then(|it| find(&it.timers)) {
            let test = self.world.dispatchers.edit().test.as_mut();
            return test.and_then(|test| test.timers.remove(index)).is_some();
        }
        let index = find(&self.world.dispatchers.timers);
        index.and_then(|index| self.world.dispatchers.edit().timers.remove(index)).is_some()
    }

    /// For an event loop that ends: takes out of the main thread's queue the timers that Kotlin may
    /// not have moved there yet, and sets them again.
    pub fn hold_back_timers(&mut self) {
        let tasks = self.edit_queue(QueueId::Main, |queue| std::mem::take(&mut queue.tasks));
        for task in tasks {
            match task {
                Work::FireTimer(action, late) if !(late.is_noticed && late.is_overdue) => {
                    self.set_timer(0, action)
                }
                task => self.enqueue(QueueId::Main, task),
            }
        }
    }

    /// `DISP-9`: a task of a loop that has ended goes to the timer thread, as a timer that is due would.
    pub fn leave_over(&mut self, resume: Resume) {
        self.apply(Law::Disp9);
        if self.world.dispatchers.leftovers.is_empty() {
            self.set_timer(0, TimerAction::Handover);
        }
        self.world.dispatchers.edit().leftovers.push(resume);
    }

    fn hand_over(&mut self) {
        for resume in std::mem::take(&mut self.world.dispatchers.edit().leftovers) {
            self.enqueue(QueueId::Timers, Work::Resume(resume));
        }
    }

    /// The clock moves by `time`, but not past a timer. All that are then due go off, in the order
    /// of their setting.
    pub fn tick(&mut self, time: i64) {
        self.advance(
            self.world.dispatchers.timers.front().map_or(time, |next| next.left.min(time)),
        );
        let timers = &mut self.world.dispatchers.edit().timers;
        let due: Vec<_> = timers.drain(..timers.partition_point(|timer| timer.left == 0)).collect();
        let mut places: Vec<_> = due.iter().filter_map(|timer| self.place(timer.action)).collect();
        if places.len() > 1 {
            places.sort_unstable();
            places.dedup();
            self.emit(None, |_| Event::Tie(places.clone()));
            self.log.ties.push(places);
        }
        let main_is_free = matches!(
            self.world.thread(ThreadId::Main).next(),
            Work::Block { .. } | Work::ShareLoop(_)
        );
        due.into_iter().for_each(|timer| self.go_off(timer.action, main_is_free));
    }

    /// Under `any_timing`: computation has taken as long as this timer had left, so the timer goes off.
    pub fn go_off_early(&mut self, index: usize) {
        let timer = self.world.dispatchers.edit().timers.remove(index).expect("it is set");
        self.advance(timer.left);
        self.go_off(timer.action, false);
    }

    fn advance(&mut self, time: i64) {
        let dispatchers = self.world.dispatchers.edit();
        dispatchers.timers.iter_mut().for_each(|timer| timer.left = (timer.left - time).max(0));
        if time > 0 && dispatchers.test.is_none() {
            dispatchers.queues.get_mut(&QueueId::Main).into_iter().for_each(Queue::outlast_timers);
        }
        if self.model.keeps_time {
            dispatchers.now = dispatchers.now.saturating_add(time);
        }
        match self.log.entries.as_mut().and_then(|entries| entries.last_mut()) {
            Some(Entry { event: Event::Tick(earlier), .. }) => *earlier += time,
            _ if time > 0 => self.emit(None, |_| Event::Tick(time)),
            _ => {}
        }
    }

    /// Hands a due timer to the thread that is to fire it. While computation takes no time, a main thread
    /// that is free stands in for the timer thread, so that a program on one thread has one order.
    fn go_off(&mut self, action: TimerAction, main_stands_in: bool) {
        self.apply(Law::Disp2);
        let job = match action {
            TimerAction::Signal(ticket) => ticket.waiter,
            TimerAction::Timeout(scope) | TimerAction::TestTimeout(scope) => scope,
            TimerAction::Wake(thread) => return self.wake(thread),
            TimerAction::Handover => return self.hand_over(),
        };
        // Under `any_timing` the clock moves unseen.
        let is_overdue = self.model.freedom.any_timing && self.world.dispatchers.test.is_none();
        let work = Work::FireTimer(action, Lateness { is_overdue, is_noticed: false });
        let on_main = self.model.origin(job).dispatcher() == Some(Dispatcher::Main);
        let queue_id = match (self.model.route_of(job), action) {
            _ if self.model.is_abandoned(self.world, job) => QueueId::Timers,
            (Route::Pool, _) => return self.spawned.push((ThreadId::Pool(job, 0), work)),
            (Route::Queue(QueueId::View(_)), _) => QueueId::Timers,
            (Route::Queue(_), TimerAction::Signal(ticket))
                if !self.world.is_for_timeout(ticket) =>
            {
                QueueId::Main
            }
            _ if on_main || main_stands_in => QueueId::Main,
            _ => QueueId::Timers,
        };
        self.enqueue(queue_id, work);
    }

    fn wake(&mut self, id: ThreadId) {
        let index = self.world.thread_index(id).expect("a sleeping thread has work");
        let stack = &mut self.world.threads[index].1.edit().stack;
        stack.pop();
        match stack.last_mut() {
            Some(Work::Evaluate(code)) => code.edit().machine.resume(Ok(Value::Unit)),
            _ => unreachable!("only the program's code sleeps"),
        }
    }

    /// Does what a timer was set for. `CAN-9`: a timeout cancels its scope.
    pub fn fire_timer(&mut self, action: TimerAction) {
        self.apply(Law::Disp10);
        match action {
            TimerAction::Signal(ticket) => self.signal(ticket, None),
            TimerAction::Timeout(scope) => {
                let message = self.timeout_message(scope);
                let timeout = self.library_exception(
                    Maker::Timer(scope),
                    Class::TIMEOUT_CANCELLATION,
                    &message,
                    None,
                );
                self.emit(Law::Can9, |_| Event::TimedOut(scope, timeout));
                self.do_next(self.has_safeguards().then_some(Work::SpreadTimeout(scope, timeout)));
                self.do_next([call(Op::Cancel(scope, timeout))]);
            }
            TimerAction::TestTimeout(root) => self.time_out_test(root),
            TimerAction::Wake(_) | TimerAction::Handover => unreachable!("it needs no thread"),
        }
    }

    /// Where a timer was set.
    fn place(&self, action: TimerAction) -> Option<Position> {
        match action {
            TimerAction::Signal(ticket) => self.model.position(self.world, ticket.waiter),
            TimerAction::Timeout(scope) | TimerAction::TestTimeout(scope) => {
                Some(self.model.origin(scope).at)
            }
            TimerAction::Wake(id) => {
                Some(self.world.thread(id).code()?.machine.position(self.model.program))
            }
            TimerAction::Handover => None,
        }
    }
}
