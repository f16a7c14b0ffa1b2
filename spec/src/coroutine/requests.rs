//! What each call of the library consists of.

use super::names::{Purpose, number};
use super::state::{Alarm, Then, Work};
use super::turn::{Turn, call};
use super::{Author, Event, Waiting, builders};
use crate::Law;
use crate::job::{Call, HandlerId, JobId, Op, Query, Trigger};
use jobtree_eval::{self as eval, Cell, Class, Fault, Flag, Registration, Request, Value};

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
        let author = self.code().site.author;
        if request.needs_coroutine() {
            let Author::Body(job) = author else {
                return Err(Fault::refused(self.position(), "this needs to be in a coroutine"));
            };
            self.serve_coroutine(job, request);
            return Ok(());
        }
        let identity = |exception: eval::Exception| self.model.names.identity(&exception);
        match request {
            Request::PrintError(_) | Request::Sleep(0) => self.next([UNIT]),
            Request::Sleep(time) => {
                let wake = Alarm::Wake(self.id.expect("a thread asks"));
                self.next([Work::Set(time, wake), Work::Asleep]);
            }
            Request::NewCell(value) => {
                let site = self.fresh_site();
                let cell = number(&mut self.model.names.cells, site);
                self.world.memory.edit().cells.insert(cell, value);
                self.answer(Ok(Value::Cell(Cell(cell))));
            }
            Request::NewException(details, cause) => {
                let cause = cause.map(identity);
                let exception = self.new_exception(details, cause);
                self.answer(Ok(Value::Exception(exception)));
            }
            Request::Cause(exception) => {
                let cause = self.model.names.throwable(&exception).cause;
                let cause = cause.map(|cause| self.held(cause));
                self.answer(Ok(Value::from(cause)));
            }

            Request::ContextOf(job) => self.answer(Ok(self.model.context_of(id(job)).into())),
            Request::Plus(left, right) => {
                self.apply(Law::Ctx1);
                self.apply(Law::Ctx2);
                self.answer(Ok(builders::plus(&left, &right).into()));
            }
            Request::NewScope(context) => self.new_scope(context),
            Request::LimitedParallelism(base, _) if self.model.is_test_dispatcher(base) => {
                return Err(Fault::refused(self.position(), eval::wording::NO_VIEW_OF_TEST));
            }
            Request::LimitedParallelism(base, limit) => self.limit_parallelism(base, limit),
            // A coroutine's own code is never interleaved, so this needs a step of its own.
            Request::Enter(..) if self.is_in_suspend_main() => {
                self.next([Work::Access(Box::new(request))]);
            }
            Request::Enter(..) if author != Author::Main => {
                return Err(Fault::refused(
                    self.position(),
                    "a nested `runBlocking` is not supported",
                ));
            }
            Request::Enter(entry, context, body) => self.enter_root(entry, context, body),
            Request::Launch { builder, scope, context, start, body } => {
                self.launch(builder, scope, &context, start, body);
            }

            Request::NewJob(kind, parent) => self.new_job(kind, parent),
            Request::Start(job) => self.next([ask(Op::Start(id(job)))]),
            Request::Cancel(job, cause) => {
                let cancel = self.cancel(id(job), cause.map(identity));
                self.next([cancel, UNIT]);
            }
            Request::CancelChildren(job, cause) => {
                let list = Call::new(Op::Read(id(job), Query::Children));
                self.next([Work::Call(list, Then::CancelEach(cause.map(identity))), UNIT]);
            }
            Request::Complete(job, Ok(value)) => {
                let end = Call::new(Op::End(id(job), None));
                self.next([Work::Call(end, Then::Complete(id(job), value))]);
            }
            Request::Complete(job, Err(exception)) => {
                self.next([ask(Op::End(id(job), Some(identity(exception))))]);
            }
            Request::Flag(job, flag) => {
                let query = match flag {
                    Flag::Active => Query::IsActive,
                    Flag::Completed => Query::IsCompleted,
                    Flag::Cancelled => Query::IsCancelled,
                };
                self.next([ask(Op::Read(id(job), query))]);
            }
            Request::EnsureActive(job) => self.next([Work::EnsureActive(id(job)), UNIT]),
            Request::Children(job) => self.next([ask(Op::Read(id(job), Query::Children))]),
            Request::OnCompletion(job, closure) => {
                let purpose = Purpose::Program(self.fresh_site(), id(job), closure);
                let handler = number(&mut self.model.names.handlers, purpose);
                self.next([
                    call(Op::Register(id(job), HandlerId(handler), Trigger::Completion)),
                    Work::Answer(Ok(Value::Registration(Registration(handler)))),
                ]);
            }
            Request::Dispose(Registration(handler)) => {
                let &Purpose::Program(_, job, _) = self.model.names.purpose(HandlerId(handler))
                else {
                    unreachable!("the program holds only its own handlers")
                };
                self.next([call(Op::Dispose(job, HandlerId(handler))), UNIT]);
            }
            shared => self.next([Work::Access(Box::new(shared))]),
        }
        Ok(())
    }

    /// The suspending calls, and `coroutineContext`.
    fn serve_coroutine(&mut self, job: JobId, request: Request) {
        match request {
            Request::CurrentContext => self.answer(Ok(self.model.context_of(job).into())),
            Request::Scoped(scoped, block) => self.scope(job, scoped, block),
            Request::Yield => self.next([Work::EnsureActive(job), Work::Yield(job)]),
            // `CAN-6`: these return even to a cancelled caller.
            Request::Delay(..=0) => {
                self.apply_if_cancelled(job, Law::Can6);
                self.next([UNIT]);
            }
            Request::AwaitAll(inputs) if inputs.is_empty() => self.answer(Ok(Value::list([]))),
            Request::AwaitCancellation => self.begin(job, Waiting::Cancellation),
            Request::Delay(time) if time >= super::timers::NEVER => {
                self.begin(job, Waiting::Cancellation);
            }
            Request::Delay(time) => self.begin(job, Waiting::Delay(time)),
            Request::Join(target) => self.next([Work::Look(job, Waiting::Join(id(target))), UNIT]),
            // `CAN-11`: one after another.
            Request::JoinAll(targets) => {
                self.apply(Law::Can11);
                let join = |target| Work::Look(job, Waiting::Join(id(target)));
                self.next(targets.into_iter().map(join).chain([UNIT]));
            }
            Request::Await(target) => self.next([Work::Look(job, Waiting::Await(id(target)))]),
            Request::AwaitAll(inputs) => {
                self.begin(job, Waiting::AwaitAll(inputs.into_iter().map(id).collect()));
            }
            _ => unreachable!("it needs no coroutine"),
        }
    }

    fn tell_access(&mut self, cell: u32, writes: bool) {
        self.record(None, |turn| Event::Accessed {
            cell,
            // An event that shared a list would have each change to it make a copy.
            value: Some(&turn.world.memory.cells[&cell])
                .filter(|it| !matches!(it, Value::List(_) | Value::Text(_)))
                .map_or_else(Value::opaque, Value::clone),
            writes,
        });
    }

    /// Reads or writes one thing that threads share. Memory is sequentially consistent.
    pub fn access(&mut self, request: Request) {
        let answer = match request {
            Request::Print(text) => {
                self.tell(None, |_| Event::Printed(text.clone()));
                self.log.printed.push(text);
                Value::Unit
            }
            Request::Now => {
                Value::Long(eval::WALL_CLOCK_START.saturating_add(self.world.dispatchers.now))
            }
            Request::TestTime => Value::Long(self.world.dispatchers.test_time),
            Request::Enter(entry, context, body) => return self.enter_root(entry, context, body),
            Request::Define(global, value) => {
                self.world.memory.edit().globals.insert(global, value);
                Value::Unit
            }
            Request::Global(global) => {
                self.world.memory.globals.get(&global).cloned().unwrap_or(Value::Unset)
            }
            Request::Read(Cell(cell)) => {
                self.tell_access(cell, false);
                self.world.memory.cells[&cell].clone()
            }
            Request::Update(Cell(cell), update) => {
                let held = self.world.memory.edit().cells.get_mut(&cell).expect("it was made");
                let answer = update.apply(held, self.model.program);
                self.tell_access(cell, true);
                answer
            }
            Request::Suppressed(exception) => self.suppressed(&exception),
            Request::AddSuppressed(exception, suppressed) => {
                let names = &self.model.names;
                self.suppress(names.identity(&exception), names.identity(&suppressed), None);
                Value::Unit
            }
            Request::Describe(subject) => Value::text(&self.describe(subject)),
            Request::Completed(job) if !self.world.tree[id(job)].phase.is_final() => {
                return self.raise(Class::ILLEGAL_STATE, "This job has not completed yet");
            }
            Request::Completed(job) => {
                self.tell(None, |_| Event::Fetched(id(job)));
                let result = self.result_of(id(job));
                return self.answer(result);
            }
            _ => unreachable!("it has work of its own"),
        };
        self.answer(Ok(answer));
    }
}
