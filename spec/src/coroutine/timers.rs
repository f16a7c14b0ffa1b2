//! The clock (`DISP-2`).

use std::collections::VecDeque;

use super::dispatch::Route;
use super::names::Maker;
use super::state::{Alarm, Resume, Timer, Work};
use super::turn::{Turn, call};
use super::waiting::Resumption;
use super::{Entry, Event, Lane, Model, ThreadId};
use crate::Law;
use crate::job::{JobId, Op};
use jobtree_eval::{Class, Dispatcher, Position, Value};

/// Kotlin sets no timer for this many milliseconds or more, about 146 years.
pub(super) const NEVER: i64 = i64::MAX / 2 / 1_000_000;

impl Alarm {
    /// The job whose dispatcher keeps this timer.
    pub(crate) fn job(self) -> Option<JobId> {
        match self {
            Alarm::Delay(ticket) => Some(ticket.waiter),
            Alarm::Timeout(scope) => Some(scope),
            Alarm::TestTimeout(_) | Alarm::Wake(_) | Alarm::Handover => None,
        }
    }
}

impl Model<'_> {
    /// Whether this timer keeps its place among those that are due at the same instant.
    pub(crate) fn keeps_order(&self, alarm: Alarm) -> bool {
        !self.freedom.any_timing && alarm.job().is_some_and(|job| self.route_of(job) != Route::Pool)
    }
}

impl Turn<'_, '_> {
    pub fn set(&mut self, time: i64, alarm: Alarm) {
        if matches!(alarm, Alarm::Delay(ticket) if self.world.open_wait(ticket).is_none()) {
            return;
        }
        let model = &*self.model;
        if let Some(job) = alarm.job().filter(|&job| model.is_on_test_clock(self.world, job)) {
            return self.set_on_test_clock(job, Timer { left: time, alarm });
        }
        let left = if model.freedom.any_timing && !model.keeps_time { 0 } else { time };
        // Timers whose order means nothing are sorted, so that it does not tell states apart.
        let rank =
            |timer: &Timer| (timer.left, (!model.keeps_order(timer.alarm)).then_some(timer.alarm));
        let (timers, new) = (&mut self.world.dispatchers.edit().timers, Timer { left, alarm });
        timers.insert(timers.partition_point(|timer| rank(timer) <= rank(&new)), new);
    }

    /// Takes back a timer, unless it has gone off.
    pub fn withdraw(&mut self, alarm: Alarm) -> bool {
        let find = |timers: &VecDeque<Timer>| timers.iter().position(|timer| timer.alarm == alarm);
        if let Some(index) = self.world.dispatchers.test.as_ref().and_then(|it| find(&it.timers)) {
            let test = self.world.dispatchers.edit().test.as_mut();
            return test.and_then(|test| test.timers.remove(index)).is_some();
        }
        let index = find(&self.world.dispatchers.timers);
        index.and_then(|index| self.world.dispatchers.edit().timers.remove(index)).is_some()
    }

    /// Timers that wait in the main thread's queue are timers again.
    pub fn hold_back_timers(&mut self) {
        let tasks = self.edit_queue(Lane::Main, |queue| std::mem::take(&mut queue.tasks));
        for task in tasks {
            match task {
                Work::Ring(alarm) => self.set(0, alarm),
                task => self.enqueue(Lane::Main, task),
            }
        }
    }

    /// `DISP-9`: a task of a loop that has ended goes to the timer thread, as a timer that is due would.
    pub fn leave_over(&mut self, resume: Resume) {
        self.apply(Law::Disp9);
        if self.world.dispatchers.leftovers.is_empty() {
            self.set(0, Alarm::Handover);
        }
        self.world.dispatchers.edit().leftovers.push(resume);
    }

    fn hand_over(&mut self) {
        for resume in std::mem::take(&mut self.world.dispatchers.edit().leftovers) {
            self.enqueue(Lane::Timers, Work::Resume(resume));
        }
    }

    /// The clock moves by `time`, but not past a timer. All that are then due go off, in the order of their setting.
    pub fn tick(&mut self, time: i64) {
        self.advance(
            self.world.dispatchers.timers.front().map_or(time, |next| next.left.min(time)),
        );
        let timers = &mut self.world.dispatchers.edit().timers;
        let due: Vec<_> = timers.drain(..timers.partition_point(|timer| timer.left == 0)).collect();
        let mut places: Vec<_> = due.iter().filter_map(|timer| self.place(timer.alarm)).collect();
        if places.len() > 1 {
            places.sort_unstable();
            places.dedup();
            self.tell(None, |_| Event::Tie(places.clone()));
            self.log.ties.push(places);
        }
        let main_is_free = matches!(self.world.thread(ThreadId::Main).next(), Work::Block { .. });
        due.into_iter().for_each(|timer| self.go_off(timer.alarm, main_is_free));
    }

    /// Computation has taken as long as this timer had left.
    pub fn go_off_early(&mut self, index: usize) {
        let timer = self.world.dispatchers.edit().timers.remove(index).expect("it is set");
        self.advance(timer.left);
        self.go_off(timer.alarm, false);
    }

    fn advance(&mut self, time: i64) {
        let dispatchers = self.world.dispatchers.edit();
        dispatchers.timers.iter_mut().for_each(|timer| timer.left = (timer.left - time).max(0));
        if self.model.keeps_time {
            dispatchers.now = dispatchers.now.saturating_add(time);
        }
        match self.log.entries.as_mut().and_then(|entries| entries.last_mut()) {
            Some(Entry { event: Event::Tick(earlier), .. }) => *earlier += time,
            _ if time > 0 => self.tell(None, |_| Event::Tick(time)),
            _ => {}
        }
    }

    /// Hands a due timer to the thread that is to ring it. On the idealised clock, a main thread that
    /// is free stands in for the timer thread, so that a program on one thread has one order.
    fn go_off(&mut self, alarm: Alarm, main_stands_in: bool) {
        self.apply(Law::Disp2);
        let job = match alarm {
            Alarm::Delay(ticket) => ticket.waiter,
            Alarm::Timeout(scope) | Alarm::TestTimeout(scope) => scope,
            Alarm::Wake(thread) => return self.wake(thread),
            Alarm::Handover => return self.hand_over(),
        };
        let on_main = self.model.origin(job).dispatcher() == Some(Dispatcher::Main);
        let lane = match (self.model.route_of(job), alarm) {
            _ if self.model.is_abandoned(self.world, job) => Lane::Timers,
            (Route::Pool, _) => {
                return self.spawned.push((ThreadId::Pool(job, 0), Work::Ring(alarm)));
            }
            (Route::Queue(Lane::View(_)), _) => Lane::Timers,
            (Route::Queue(_), Alarm::Delay(_)) => Lane::Main,
            _ if on_main || main_stands_in => Lane::Main,
            _ => Lane::Timers,
        };
        self.enqueue(lane, Work::Ring(alarm));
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

    /// `DISP-2`: the main thread's own timers resume in place. `CAN-9`: a timeout cancels its scope.
    pub fn ring(&mut self, alarm: Alarm) {
        self.apply(Law::Disp10);
        match alarm {
            Alarm::Delay(ticket) if self.world.open_wait(ticket).is_none() => self.apply(Law::Can5),
            Alarm::Delay(ticket) => {
                let resumption = match self.model.route_of(ticket.waiter) {
                    Route::Queue(Lane::Main) => Resumption::InPlace,
                    _ => Resumption::Dispatched,
                };
                self.fill(ticket, Ok(Value::Unit), resumption);
            }
            Alarm::Timeout(scope) => {
                let message = self.timeout_message(scope);
                let timeout =
                    self.library(Maker::Timer(scope), Class::TIMEOUT_CANCELLATION, &message, None);
                self.tell(Law::Can9, |_| Event::TimedOut(scope, timeout));
                self.next(self.has_safeguards().then_some(Work::Sweep(scope, timeout)));
                self.next([call(Op::Cancel(scope, timeout))]);
            }
            Alarm::TestTimeout(root) => self.time_out_test(root),
            Alarm::Wake(_) | Alarm::Handover => unreachable!("it needs no thread"),
        }
    }

    /// Where a timer was set.
    fn place(&self, alarm: Alarm) -> Option<Position> {
        match alarm {
            Alarm::Delay(ticket) => self.model.position(self.world, ticket.waiter),
            Alarm::Timeout(scope) | Alarm::TestTimeout(scope) => Some(self.model.origin(scope).at),
            Alarm::Wake(id) => {
                Some(self.world.thread(id).code()?.machine.position(self.model.program))
            }
            Alarm::Handover => None,
        }
    }
}
