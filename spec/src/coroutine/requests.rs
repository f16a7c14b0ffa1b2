//! The spec as a host: the work that each of the evaluator's requests consists of.

use std::ops::Bound;

use super::names::{HandlerRole, number};
use super::state::{Then, TimerAction, Work};
use super::transition::{Transition, call};
use super::{CodeId, Event, World, builders};
use crate::Law;
use crate::job::{Call, HandlerId, JobId, Op, Query, Trigger};
use jobtree_eval::{
    self as eval, Access, Blocking, Cell, Class, Fault, Flag, Immediate, Registration, Request,
    Suspending, Value,
};

/// The most values of a random number that a search tries.
const MAX_CHOICES: i64 = 256;

const UNIT: Work = Work::Answer(Ok(Value::Unit));

fn id(job: eval::Job) -> JobId {
    JobId(job.id)
}

fn ask(op: Op) -> Work {
    Work::Call(Call::new(op), Then::Reply)
}

impl Transition<'_, '_> {
    /// Turns a request into work. Nothing that another thread can see happens yet.
    pub fn serve(&mut self, request: Request) -> Result<(), Fault> {
        match (request, self.code().id()) {
            (Request::Access(Access::Choose(bound)), _) if bound > MAX_CHOICES => {
                let why = format!(
                    "this random number has more values than the limit of {MAX_CHOICES} that a \
                     search tries: narrow its range, give `Random` a seed, or use `run --seed`"
                );
                return Err(Fault::limit(self.position(), why));
            }
            (Request::Access(access), _) => self.do_next([Work::Access(Box::new(access))]),
            (Request::Immediate(request), _) => self.serve_immediate(request)?,
            (Request::Blocking(request), code_id) => self.serve_blocking(code_id, request)?,
            (Request::Suspending(request), CodeId::Body(job)) => {
                self.serve_suspending(job, request)
            }
            (Request::Suspending(_), _) => return self.refuse("this needs to be in a coroutine"),
        }
        Ok(())
    }

    fn refuse(&mut self, why: &str) -> Result<(), Fault> {
        Err(Fault::refused(self.position(), why))
    }

    fn serve_blocking(&mut self, code_id: CodeId, request: Blocking) -> Result<(), Fault> {
        match request {
            Blocking::Sleep(0) => self.do_next([UNIT]),
            Blocking::Sleep(time) => {
                let wake = TimerAction::Wake(self.id.expect("a thread asks"));
                self.do_next([Work::SetTimer(time, wake), Work::Asleep]);
            }
            // The search never interleaves a coroutine's own code, so this needs a step of its own.
            Blocking::Enter(entry, context, body) if self.is_in_suspend_main() => {
                self.do_next([Work::EnterRoot(Box::new((entry, context, body)))]);
            }
            Blocking::Enter(eval::Entry::Blocking, context, body) if matches!(code_id, CodeId::Body(job) if self.may_share_loop(job, &context)) =>
            {
                self.do_next([Work::EnterNested(Box::new((context, body)))]);
            }
            Blocking::Enter(..) if code_id != CodeId::Main => {
                return self.refuse(eval::wording::NO_SHARED_LOOP);
            }
            Blocking::Enter(entry, context, body) => self.enter_root(entry, context, body),
        }
        Ok(())
    }

    fn serve_immediate(&mut self, request: Immediate) -> Result<(), Fault> {
        let identity = |exception: eval::Exception| self.model.names.identity(&exception);
        match request {
            Immediate::PrintError(_) => self.do_next([UNIT]),
            Immediate::ThisThread => self.answer(Ok(Value::text(&format!("{:?}", self.id)))),
            Immediate::NewCell(value) => {
                let cell = self.new_object(value);
                self.answer(Ok(Value::Cell(Cell(cell))));
            }
            Immediate::NewException(details, cause) => {
                let cause = cause.map(identity);
                let exception = self.new_exception(details, cause);
                self.answer(Ok(Value::Exception(exception)));
            }
            Immediate::Cause(exception) => {
                let cause = self.model.names.throwable(&exception).cause;
                let cause = cause.map(|cause| self.object_of(cause));
                self.answer(Ok(Value::from(cause)));
            }

            Immediate::ContextOf(job) => self.answer(Ok(self.model.context_of(id(job)).into())),
            Immediate::Plus(left, right) => {
                self.apply(Law::Ctx1);
                self.apply(Law::Ctx2);
                self.answer(Ok(builders::plus(&left, &right).into()));
            }
            Immediate::NewScope(context) => self.new_scope(context),
            Immediate::LimitedParallelism(base, _) if self.model.is_test_dispatcher(base) => {
                return self.refuse(eval::wording::NO_VIEW_OF_TEST);
            }
            Immediate::LimitedParallelism(base, limit) => self.limit_parallelism(base, limit),
            Immediate::Launch(builder, scope, context, start, body) => {
                self.launch(builder, scope, &context, start, body);
            }

            Immediate::NewJob(kind, parent) => self.new_job(kind, parent),
            Immediate::Start(job) => self.do_next([ask(Op::Start(id(job)))]),
            Immediate::Cancel(job, cause) => {
                let cancel = self.cancel(id(job), cause.map(identity));
                self.do_next([cancel, UNIT]);
            }
            Immediate::CancelChildren(job, cause) => {
                let cause = cause.map(identity);
                self.do_next([UNIT]);
                self.list_children_to_cancel(id(job), cause, Bound::Unbounded);
            }
            Immediate::Complete(job, Ok(value)) => {
                let end = Call::new(Op::End(id(job), None));
                self.do_next([Work::Call(end, Then::Complete(id(job), value))]);
            }
            Immediate::Complete(job, Err(exception)) => {
                self.do_next([ask(Op::End(id(job), Some(identity(exception))))]);
            }
            Immediate::Flag(job, flag) => {
                let query = match flag {
                    Flag::Active => Query::IsActive,
                    Flag::Completed => Query::IsCompleted,
                    Flag::Cancelled => Query::IsCancelled,
                };
                self.do_next([ask(Op::Read(id(job), query))]);
            }
            Immediate::EnsureActive(job) => self.do_next([Work::EnsureActive(id(job)), UNIT]),
            Immediate::Children(job) => self.do_next([ask(Op::Read(id(job), Query::Children))]),
            Immediate::OnCompletion(job, closure) => {
                self.add_handler(id(job), closure, Trigger::Completion)
            }
            Immediate::OnCancelling(job, closure) => {
                self.add_handler(id(job), closure, Trigger::Cancelling)
            }
            Immediate::DefaultCancellation(job) => {
                let cancellation = self.was_cancelled(id(job), None);
                let cancellation = self.object_of(cancellation);
                self.answer(Ok(Value::Exception(cancellation)));
            }
            Immediate::NewLatch => self.new_latch(),
            Immediate::OpenLatch(latch) => self.do_next([Work::OpenLatch(latch)]),
            Immediate::RunTask(task) => self.do_next([Work::RunTask(JobId(task as u32)), UNIT]),
            Immediate::NewSemaphore(is_mutex, free, limit) => {
                self.new_semaphore(free, limit, is_mutex)
            }
            Immediate::NewChannel(capacity, overflow, hook) => {
                self.new_channel(capacity, overflow, hook)
            }
            Immediate::Dispose(Registration(handler)) => {
                let &HandlerRole::Program(_, job, _) = self.model.names.role_of(HandlerId(handler))
                else {
                    unreachable!("the program holds only its own handlers")
                };
                self.do_next([call(Op::Dispose(job, HandlerId(handler))), UNIT]);
            }
        }
        Ok(())
    }

    fn add_handler(&mut self, job: JobId, closure: eval::Closure, trigger: Trigger) {
        let role = HandlerRole::Program(self.fresh_site(), job, closure);
        let handler = number(&mut self.model.names.handlers, role);
        self.do_next([
            call(Op::Register(job, HandlerId(handler), trigger)),
            Work::Answer(Ok(Value::Registration(Registration(handler)))),
        ]);
    }

    fn serve_suspending(&mut self, job: JobId, request: Suspending) {
        match request {
            Suspending::CurrentContext => self.answer(Ok(self.model.context_of(job).into())),
            Suspending::Scoped(scoped, block) => self.scope(job, scoped, block),
            Suspending::Yield => self.do_next([Work::EnsureActive(job), Work::Yield(job)]),
            Suspending::AwaitCancellation => self.await_cancellation(job),
            Suspending::AwaitLatch(latch, is_prompt) => self.await_latch(job, latch, is_prompt),
            Suspending::Delay(time) => self.delay(job, time),
            Suspending::Join(target) => self.join(job, [id(target)].into_iter()),
            Suspending::JoinAll(targets) => {
                self.apply(Law::Can11);
                self.join(job, targets.into_iter().map(id));
            }
            Suspending::Queued(call) => self.select(job, [call].into(), false),
            Suspending::Select(clauses) => self.select(job, clauses.into(), true),
            Suspending::Await(target) => self.await_one(job, id(target)),
            Suspending::AwaitAll(inputs) => {
                self.await_all(job, inputs.into_iter().map(id).collect())
            }
        }
    }

    fn record_access(&mut self, cell: u32, writes: bool) {
        self.record(None, |this| Event::Accessed {
            cell,
            // If the event held on to a list, each later change of the list would have to copy it.
            value: Some(this.world.object::<Value>(cell))
                .filter(|it| !matches!(it, Value::List(_) | Value::Text(_)))
                .map_or_else(Value::opaque, Value::clone),
            writes,
        });
    }

    /// Reads or writes one thing that threads share. Memory is sequentially consistent.
    /// `way` is which of the step's choices the search has taken.
    pub fn access(&mut self, request: Access, way: usize) {
        let answer = match request {
            Access::Print(text) => {
                self.emit(None, |_| Event::Printed(text.clone()));
                self.log.printed.push(text);
                Value::Unit
            }
            Access::Now => {
                Value::Long(eval::WALL_CLOCK_START.saturating_add(self.world.dispatchers.now))
            }
            Access::TestTime => Value::Long(self.world.dispatchers.test_time),
            Access::Define(global, value) => {
                self.world.memory.edit().globals.insert(global, value);
                Value::Unit
            }
            Access::Read(Cell(cell)) => {
                self.record_access(cell, false);
                self.world.object::<Value>(cell).clone()
            }
            Access::Global(_) | Access::ReadFinal(..) => {
                self.world.read(request).expect("it is a read")
            }
            Access::OnQueue(queue, call, operand) => {
                return self.call_on_queue(queue, call, operand);
            }
            Access::Choose(_) => Value::Long(way as i64),
            Access::Update(Cell(cell), update) => {
                let held = self.world.object_mut::<Value>(cell);
                let answer = update.apply(held, self.model.program);
                self.record_access(cell, true);
                answer
            }
            Access::Suppressed(exception) => self.suppressed(&exception),
            Access::AddSuppressed(exception, suppressed) => {
                let names = &self.model.names;
                self.suppress(names.identity(&exception), names.identity(&suppressed), None);
                Value::Unit
            }
            Access::Describe(subject) => Value::text(&self.describe(subject)),
            Access::Completed(job) if !self.world.tree[id(job)].phase.is_final() => {
                return self.raise(Class::ILLEGAL_STATE, "This job has not completed yet");
            }
            Access::Completed(job) => {
                self.emit(None, |_| Event::Fetched(id(job)));
                let result = self.result_of(id(job));
                return self.answer(result);
            }
        };
        self.answer(Ok(answer));
    }
}

impl World {
    /// The answer to a request, if that only reads a variable.
    pub(super) fn read(&self, request: Access) -> Option<Value> {
        Some(match request {
            Access::Global(global) => {
                self.memory.globals.get(&global).cloned().unwrap_or(Value::Unset)
            }
            Access::ReadFinal(cell, default) if !self.is_set(cell) => default,
            Access::Read(Cell(cell)) | Access::ReadFinal(Cell(cell), _) => {
                self.object::<Value>(cell).clone()
            }
            _ => return None,
        })
    }

    /// Whether a cell that is written only once has been written.
    pub(crate) fn is_set(&self, Cell(cell): Cell) -> bool {
        *self.object::<Value>(cell) != Value::Unset
    }
}
