//! The spec as a host: the work that each of the evaluator's requests consists of.

use super::names::{Purpose, number};
use super::state::{Alarm, Then, Work};
use super::turn::{Turn, call};
use super::{Author, Event, Waiting, builders};
use crate::Law;
use crate::job::{Call, HandlerId, JobId, Op, Query, Trigger};
use jobtree_eval::{
    self as eval, Access, Blocking, Cell, Class, Fault, Flag, Immediate, Registration, Request,
    Suspending, Value,
};

const UNIT: Work = Work::Answer(Ok(Value::Unit));

fn id(job: eval::Job) -> JobId {
    JobId(job.id)
}

fn ask(op: Op) -> Work {
    Work::Call(Call::new(op), Then::Reply)
}

impl Turn<'_, '_> {
    /// Turns a request into work. Nothing that another thread can see happens yet.
    pub fn serve(&mut self, request: Request) -> Result<(), Fault> {
        match (request, self.code().site.author) {
            (Request::Access(access), _) => self.next([Work::Access(Box::new(access))]),
            (Request::Immediate(request), _) => self.serve_immediate(request)?,
            (Request::Blocking(request), author) => self.serve_blocking(author, request)?,
            (Request::Suspending(request), Author::Body(job)) => {
                self.serve_suspending(job, request)
            }
            (Request::Suspending(_), _) => return self.refuse("this needs to be in a coroutine"),
        }
        Ok(())
    }

    fn refuse(&mut self, why: &str) -> Result<(), Fault> {
        Err(Fault::refused(self.position(), why))
    }

    fn serve_blocking(&mut self, author: Author, request: Blocking) -> Result<(), Fault> {
        match request {
            Blocking::Sleep(0) => self.next([UNIT]),
            Blocking::Sleep(time) => {
                let wake = Alarm::Wake(self.id.expect("a thread asks"));
                self.next([Work::Set(time, wake), Work::Asleep]);
            }
            // The search never interleaves a coroutine's own code, so this needs a step of its own.
            Blocking::Enter(entry, context, body) if self.is_in_suspend_main() => {
                self.next([Work::EnterRoot(Box::new((entry, context, body)))]);
            }
            Blocking::Enter(..) if author != Author::Main => {
                return self.refuse("a nested `runBlocking` is not supported");
            }
            Blocking::Enter(entry, context, body) => self.enter_root(entry, context, body),
        }
        Ok(())
    }

    fn serve_immediate(&mut self, request: Immediate) -> Result<(), Fault> {
        let identity = |exception: eval::Exception| self.model.names.identity(&exception);
        match request {
            Immediate::PrintError(_) => self.next([UNIT]),
            Immediate::NewCell(value) => {
                let site = self.fresh_site();
                let cell = number(&mut self.model.names.cells, site);
                self.world.memory.edit().cells.insert(cell, value);
                self.answer(Ok(Value::Cell(Cell(cell))));
            }
            Immediate::NewException(details, cause) => {
                let cause = cause.map(identity);
                let exception = self.new_exception(details, cause);
                self.answer(Ok(Value::Exception(exception)));
            }
            Immediate::Cause(exception) => {
                let cause = self.model.names.throwable(&exception).cause;
                let cause = cause.map(|cause| self.held(cause));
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
            Immediate::Start(job) => self.next([ask(Op::Start(id(job)))]),
            Immediate::Cancel(job, cause) => {
                let cancel = self.cancel(id(job), cause.map(identity));
                self.next([cancel, UNIT]);
            }
            Immediate::CancelChildren(job, cause) => {
                let list = Call::new(Op::Read(id(job), Query::Children));
                self.next([Work::Call(list, Then::CancelEach(cause.map(identity))), UNIT]);
            }
            Immediate::Complete(job, Ok(value)) => {
                let end = Call::new(Op::End(id(job), None));
                self.next([Work::Call(end, Then::Complete(id(job), value))]);
            }
            Immediate::Complete(job, Err(exception)) => {
                self.next([ask(Op::End(id(job), Some(identity(exception))))]);
            }
            Immediate::Flag(job, flag) => {
                let query = match flag {
                    Flag::Active => Query::IsActive,
                    Flag::Completed => Query::IsCompleted,
                    Flag::Cancelled => Query::IsCancelled,
                };
                self.next([ask(Op::Read(id(job), query))]);
            }
            Immediate::EnsureActive(job) => self.next([Work::EnsureActive(id(job)), UNIT]),
            Immediate::Children(job) => self.next([ask(Op::Read(id(job), Query::Children))]),
            Immediate::OnCompletion(job, closure) => {
                let purpose = Purpose::Program(self.fresh_site(), id(job), closure);
                let handler = number(&mut self.model.names.handlers, purpose);
                self.next([
                    call(Op::Register(id(job), HandlerId(handler), Trigger::Completion)),
                    Work::Answer(Ok(Value::Registration(Registration(handler)))),
                ]);
            }
            Immediate::Dispose(Registration(handler)) => {
                let &Purpose::Program(_, job, _) = self.model.names.purpose(HandlerId(handler))
                else {
                    unreachable!("the program holds only its own handlers")
                };
                self.next([call(Op::Dispose(job, HandlerId(handler))), UNIT]);
            }
        }
        Ok(())
    }

    fn serve_suspending(&mut self, job: JobId, request: Suspending) {
        match request {
            Suspending::CurrentContext => self.answer(Ok(self.model.context_of(job).into())),
            Suspending::Scoped(scoped, block) => self.scope(job, scoped, block),
            Suspending::Yield => self.next([Work::EnsureActive(job), Work::Yield(job)]),
            // `CAN-6`: these return even to a cancelled caller.
            Suspending::Delay(..=0) => {
                self.apply_if_cancelled(job, Law::Can6);
                self.next([UNIT]);
            }
            Suspending::AwaitAll(inputs) if inputs.is_empty() => self.answer(Ok(Value::list([]))),
            Suspending::AwaitCancellation => self.begin(job, Waiting::Cancellation),
            Suspending::Delay(time) if time >= super::timers::NEVER => {
                self.begin(job, Waiting::Cancellation);
            }
            Suspending::Delay(time) => self.begin(job, Waiting::Delay(time)),
            Suspending::Join(target) => {
                self.next([Work::Look(job, Waiting::Join(id(target))), UNIT])
            }
            // `CAN-11`: one after another.
            Suspending::JoinAll(targets) => {
                self.apply(Law::Can11);
                let join = |target| Work::Look(job, Waiting::Join(id(target)));
                self.next(targets.into_iter().map(join).chain([UNIT]));
            }
            Suspending::Await(target) => self.next([Work::Look(job, Waiting::Await(id(target)))]),
            Suspending::AwaitAll(inputs) => {
                self.begin(job, Waiting::AwaitAll(inputs.into_iter().map(id).collect()));
            }
        }
    }

    fn tell_access(&mut self, cell: u32, writes: bool) {
        self.record(None, |turn| Event::Accessed {
            cell,
            // If the event held on to a list, each later change of the list would have to copy it.
            value: Some(&turn.world.memory.cells[&cell])
                .filter(|it| !matches!(it, Value::List(_) | Value::Text(_)))
                .map_or_else(Value::opaque, Value::clone),
            writes,
        });
    }

    /// Reads or writes one thing that threads share. Memory is sequentially consistent.
    pub fn access(&mut self, request: Access) {
        let answer = match request {
            Access::Print(text) => {
                self.tell(None, |_| Event::Printed(text.clone()));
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
            Access::Global(global) => {
                self.world.memory.globals.get(&global).cloned().unwrap_or(Value::Unset)
            }
            Access::Read(Cell(cell)) => {
                self.tell_access(cell, false);
                self.world.memory.cells[&cell].clone()
            }
            Access::Update(Cell(cell), update) => {
                let held = self.world.memory.edit().cells.get_mut(&cell).expect("it was made");
                let answer = update.apply(held, self.model.program);
                self.tell_access(cell, true);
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
                self.tell(None, |_| Event::Fetched(id(job)));
                let result = self.result_of(id(job));
                return self.answer(result);
            }
        };
        self.answer(Ok(answer));
    }
}
