//! Where and when a coroutine runs.

use std::collections::VecDeque;

use super::names::{MadeDispatcher, number};
use super::state::{Check, Code, Queue, Resume, Work};
use super::transition::Transition;
use super::{Awaited, CodeId, Event, Model, QueueId, ThreadId, World};
use crate::Law;
use crate::job::JobId;
use jobtree_eval::{Class, Dispatcher, Element, Key, Machine, Value};

/// How many tasks a view's worker runs before it lets others go first (`DISP-8`).
const TASKS_IN_A_ROW: u8 = 16;

/// What a dispatcher does with a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// Gives it a thread of its own.
    Pool,
    Queue(QueueId),
    Unconfined,
    /// There is no dispatcher.
    InPlace,
    /// Gives it to the program's code.
    Own,
}

impl Model<'_> {
    pub(crate) fn route_of(&self, job: JobId) -> Route {
        self.origin(job).dispatcher().map_or(Route::InPlace, |dispatcher| self.route(dispatcher))
    }

    fn route(&self, dispatcher: Dispatcher) -> Route {
        match dispatcher {
            Dispatcher::Default | Dispatcher::Io => Route::Pool,
            Dispatcher::Unconfined => Route::Unconfined,
            Dispatcher::Own(_) => Route::Own,
            Dispatcher::Main => Route::Queue(QueueId::Main),
            Dispatcher::Made(made) => match self.names.made(made) {
                MadeDispatcher::EventLoop(_) | MadeDispatcher::Test(_) => {
                    Route::Queue(QueueId::Main)
                }
                MadeDispatcher::View { .. } => Route::Queue(QueueId::View(made)),
            },
        }
    }

    /// Whether the job's dispatcher is the event loop of a `runBlocking` that is done.
    pub(super) fn is_abandoned(&self, world: &World, job: JobId) -> bool {
        let dispatcher = self.origin(job).dispatcher();
        let is_loop = |made| matches!(self.names.made(made), MadeDispatcher::EventLoop(_));
        matches!(dispatcher, Some(Dispatcher::Made(made)) if is_loop(made))
            && dispatcher != world.dispatchers.event_loop
    }

    /// The places in a queue of the tasks that may be taken next.
    pub(super) fn next_tasks(
        &self,
        world: &World,
        queue_id: QueueId,
    ) -> impl Iterator<Item = usize> {
        let tasks = world.dispatchers.queues.get(&queue_id).into_iter().flat_map(|it| &it.tasks);
        let any_order = self.freedom.any_order;
        let is_in_order = !any_order && !world.tree.has_safeguards();
        let overtakes =
            |task: &Work| matches!(task, Work::Resume(it) if world.coroutine(it.job).may_overtake);
        let candidates = tasks.take(if is_in_order { 1 } else { usize::MAX }).enumerate();
        candidates.filter(move |&(at, task)| at == 0 || any_order || overtakes(task)).map(|it| it.0)
    }

    /// How many workers a queue may have. If its workers are tasks of another queue, and not threads,
    /// also that queue.
    fn worker_limit(&self, queue_id: QueueId) -> (u32, Option<QueueId>) {
        match queue_id {
            QueueId::Main => (0, None),
            QueueId::Timers => (1, None),
            QueueId::View(view) => match self.names.made(view) {
                MadeDispatcher::View { limit, base, .. } => match self.route(base) {
                    Route::Queue(below) => (limit, Some(below)),
                    _ => (limit, None),
                },
                MadeDispatcher::EventLoop(_) | MadeDispatcher::Test(_) => {
                    unreachable!("an event loop uses the main thread's queue")
                }
            },
        }
    }
}

impl Resume {
    pub(super) fn start(job: JobId, check: Check) -> Resume {
        Resume { job, answer: None, check }
    }
}

impl Transition<'_, '_> {
    /// `DISP-1`: a coroutine goes on under its own dispatcher.
    pub fn dispatch(&mut self, resume: Resume, unqueued: Check) {
        if self.came_too_late(&resume) {
            return self.resume(resume);
        }
        match self.model.route_of(resume.job) {
            Route::Pool => {
                self.apply(Law::Disp1);
                self.spawned.push((ThreadId::Pool(resume.job, 0), Work::Resume(resume)));
            }
            Route::Queue(_) if self.model.is_abandoned(self.world, resume.job) => {
                self.leave_over(resume)
            }
            Route::Queue(_) if self.model.has_outlived_test(self.world, resume.job) => {}
            Route::Queue(queue_id) => {
                let on_main = self.model.origin(resume.job).dispatcher() == Some(Dispatcher::Main);
                self.apply(if on_main { Law::Disp6 } else { Law::Disp1 });
                if resume.answer.is_some() && self.may_have_extra_turn(resume.job) {
                    self.world.edit(resume.job).may_overtake = true;
                }
                self.enqueue(queue_id, Work::Resume(resume));
            }
            // `DISP-4`: the coroutine runs in place, or is queued if this thread has an Unconfined
            // loop open.
            Route::Unconfined => {
                self.apply(Law::Disp4);
                if let Some(queue) = &mut self.thread.unconfined {
                    return queue.push_back(resume);
                }
                self.thread.unconfined = Some(VecDeque::new());
                self.do_next([Work::Resume(Resume { check: unqueued, ..resume }), Work::Loop]);
            }
            Route::InPlace => {
                self.do_next([Work::Resume(Resume { check: Check::Nothing, ..resume })])
            }
            Route::Own => self.give_to_program(resume),
        }
    }

    /// `CONT-5`: the program's own dispatcher gets each turn as a task, and runs it when it likes.
    fn give_to_program(&mut self, resume: Resume) {
        self.apply(Law::Cont5);
        let job = resume.job;
        let Some(Element::Own(own)) = self.model.origin(job).context.get(Key::Dispatcher) else {
            unreachable!("the route is that of the program's dispatcher")
        };
        let (_, dispatch) = own.as_dispatcher().expect("it has a dispatcher's key");
        let task = Value::Int(job.0 as i32);
        let machine = Machine::call(self.model.program, dispatch.clone(), [task]);
        let coroutine = self.world.edit(job);
        coroutine.task = Some(Box::new(resume));
        coroutine.dispatches += 1;
        let id = CodeId::Dispatch(job, coroutine.dispatches);
        self.do_next([Work::Evaluate(Code::new(machine, id))]);
    }

    pub fn run_task(&mut self, job: JobId) {
        let resume = self.world.edit(job).task.take().expect("the prelude runs a task once");
        self.do_next([Work::Resume(*resume)]);
    }

    /// `CAN-4`: a cancellation replaces a value that was on its way. `START-1`: or the whole body.
    /// `CAN-5`: it does not replace an exception, except as `EXC-8` c says.
    pub fn resume(&mut self, Resume { job, answer, check }: Resume) {
        let coroutine = self.world.edit(job);
        coroutine.may_overtake = false;
        let parked = std::mem::take(&mut coroutine.parked);
        let is_replaced = !self.world.tree[job].phase.is_active()
            && match check {
                Check::Nothing => false,
                Check::Value => !matches!(answer, Some(Err(_))),
                Check::Anything => true,
            };
        let cancellation = is_replaced.then(|| self.cancellation_of(job));
        let cancellation = cancellation.map(|cancellation| self.object_of(cancellation));
        let mut replaced = None;
        let answer = match (answer, cancellation) {
            (None, Some(cancellation)) => {
                self.emit(Law::Start1, |_| Event::Skipped(job));
                return self.body_ended(job, Err(cancellation));
            }
            (Some(lost), Some(cancellation)) => {
                let law = if lost.is_ok() { Law::Can4 } else { Law::Exc8 };
                self.emit(law, |this| Event::Replaced(job, this.with_identity(&lost)));
                replaced = lost.ok();
                Some(Err(cancellation))
            }
            (Some(Err(exception)), None) if self.model.names.identity(&exception).is_failure() => {
                self.apply_if_cancelled(job, Law::Can5);
                Some(Err(exception))
            }
            (answer, None) => answer,
        };
        self.thread.stack.extend(parked);
        match answer {
            None => self.emit(None, |_| Event::Began(job)),
            Some(answer) => self.end_wait(job, answer, replaced),
        }
    }

    /// `DISP-4`: the call that opened the loop empties its queue.
    pub fn unconfined_loop(&mut self) {
        match self.thread.unconfined.as_mut().and_then(VecDeque::pop_front) {
            Some(resume) => self.do_next([Work::Resume(resume), Work::Loop]),
            None => self.thread.unconfined = None,
        }
    }

    /// `DISP-1`: `yield` dispatches. `DISP-5`: on Unconfined, only if others are queued.
    pub fn yield_now(&mut self, job: JobId) {
        let route = self.model.route_of(job);
        if route == Route::Unconfined {
            self.apply(Law::Disp5);
        }
        let alone = self.thread.unconfined.as_ref().is_none_or(VecDeque::is_empty);
        if route == Route::InPlace || (route == Route::Unconfined && alone) {
            return self.answer(Ok(Value::Unit));
        }
        self.emit(None, |_| Event::Waits(job, vec![Awaited::plain("yield")]));
        self.park(job);
        let resume = Resume { job, answer: Some(Ok(Value::Unit)), check: Check::Value };
        self.do_next([Work::Dispatch(resume, Check::Value)]);
    }
}

/// Queues.
impl Transition<'_, '_> {
    /// `DISP-8`: a queue gets another worker while it has fewer than its limit.
    pub fn enqueue(&mut self, queue_id: QueueId, task: Work) {
        // `DISP-10`: any task may take so long that a new timer thread goes on with the rest.
        if queue_id == QueueId::Timers && self.has_safeguards() && self.model.freedom.any_timing {
            return self.spawned.push((ThreadId::Worker(queue_id, 0), task));
        }
        let (limit, _) = self.model.worker_limit(queue_id);
        let queue = self.world.dispatchers.edit().queues.entry(queue_id).or_default();
        if queue_id == QueueId::Main && !matches!(task, Work::FireTimer(..)) {
            queue.notice_timers();
        }
        queue.tasks.push_back(task);
        if queue.workers < limit {
            queue.workers += 1;
            self.start_worker(queue_id);
        }
    }

    pub fn start_worker(&mut self, queue_id: QueueId) {
        match self.model.worker_limit(queue_id) {
            (_, Some(below)) => self.enqueue(below, Work::Drain(queue_id, 0)),
            (_, None) => {
                self.spawned.push((ThreadId::Worker(queue_id, 0), Work::Drain(queue_id, 0)))
            }
        }
    }

    /// `DISP-8`: a worker runs tasks until there are none. After [`TASKS_IN_A_ROW`] it lets others go
    /// first, which can be observed only if the worker is itself a task of a queue.
    pub fn drain(&mut self, queue_id: QueueId, run: u8, task: usize) {
        if let QueueId::View(_) = queue_id {
            self.apply(Law::Disp8);
        }
        let Some(task) = self.take_task(queue_id, task) else {
            self.edit_queue(queue_id, |queue| queue.workers -= 1);
            return;
        };
        let then = match self.model.worker_limit(queue_id) {
            (_, None) => Work::Drain(queue_id, 0),
            _ if run + 1 < TASKS_IN_A_ROW => Work::Drain(queue_id, run + 1),
            _ => Work::Redispatch(queue_id),
        };
        self.do_next([task, then]);
    }

    /// Takes the one at `choice` among the queue's [next tasks](Model::next_tasks).
    pub fn take_task(&mut self, queue_id: QueueId, choice: usize) -> Option<Work> {
        let index = self.model.next_tasks(self.world, queue_id).nth(choice)?;
        self.edit_queue(queue_id, |queue| {
            if queue_id == QueueId::Main {
                queue.notice_timers();
            }
            queue.tasks.remove(index)
        })
    }

    /// Changes a queue, and removes it if it has fallen out of use, so that equivalent states are equal.
    pub fn edit_queue<T>(&mut self, queue_id: QueueId, change: impl FnOnce(&mut Queue) -> T) -> T {
        let queues = &mut self.world.dispatchers.edit().queues;
        let queue = queues.entry(queue_id).or_default();
        let result = change(queue);
        if queue.tasks.is_empty() && queue.workers == 0 {
            queues.remove(&queue_id);
        }
        result
    }

    /// `DISP-8`: `limitedParallelism` makes a view, or gives back a dispatcher that is within the
    /// limit already.
    pub fn limit_parallelism(&mut self, base: Dispatcher, limit: i32) {
        self.apply(Law::Disp8);
        let view = match (self.model.route(base), u32::try_from(limit)) {
            (Route::Unconfined, _) => {
                let message = "limitedParallelism is not supported for Dispatchers.Unconfined";
                return self.raise(Class::UNSUPPORTED_OPERATION, message);
            }
            (_, Ok(0) | Err(_)) => {
                let message = format!("Expected positive parallelism level, but got {limit}");
                return self.raise(Class::ILLEGAL_ARGUMENT, &message);
            }
            (Route::Queue(queue_id), Ok(limit)) if limit >= self.model.worker_limit(queue_id).0 => {
                base
            }
            (_, Ok(limit)) => {
                let view = MadeDispatcher::View { site: self.fresh_site(), base, limit };
                Dispatcher::Made(number(&mut self.model.names.dispatchers, view))
            }
        };
        self.answer(Ok(Element::Dispatcher(view).into()));
    }
}
