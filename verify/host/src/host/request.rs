//! The requests that neither suspend nor block.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use jobtree_eval::{
    Access, Answer, Cell, Closure, Exception, Flag, Immediate, Job, Machine, Registration, Subject,
    Value, wording,
};

use super::job::{Handle, too_early};
use super::{Halt, Host, Served, lock, runtime};

impl Host {
    pub(super) fn shared_step(&self) {
        self.shared_step.fetch_add(1, SeqCst);
    }

    pub(super) fn access(&self, request: Access) -> Served<Value> {
        let exception = |exception: &Exception| self.library_exception(exception);
        Ok(match request {
            Access::Print(text) => {
                self.shared_step();
                self.monitor.print(&text).map(|()| Value::Unit).map_err(Halt::Refused)?
            }
            Access::Now => Value::Long(self.wall_clock_start.saturating_add(self.now())),
            Access::TestTime => Value::Long(self.latest_test().map_or(0, |it| it.scheduler.now())),

            Access::Define(index, value) => unit(|| {
                let mut globals = lock(&self.globals);
                let length = globals.len().max(index as usize + 1);
                globals.resize(length, Value::Unset);
                globals[index as usize] = value;
            }),
            Access::Global(index) => {
                lock(&self.globals).get(index as usize).cloned().unwrap_or(Value::Unset)
            }
            Access::Read(cell) => self.with_cell(cell, |held| held.clone())?,
            Access::ReadFinal(cell, default) => {
                self.with_cell(
                    cell,
                    |held| if *held == Value::Unset { default } else { held.clone() },
                )?
            }
            Access::OnQueue(queue, call, operand) => self.call_on_queue(queue, call, operand)?,
            Access::Choose(bound) => Value::Long(self.draw(bound)),
            Access::Update(cell, update) => {
                self.with_cell(cell, |held| update.apply(held, &self.program))?
            }

            Access::Suppressed(by) => {
                let suppressed = exception(&by)?.suppressed();
                list(suppressed.iter().map(|it| self.program_exception(it).map(Value::Exception)))?
            }
            Access::AddSuppressed(winner, loser) => {
                let (winner, loser) = (exception(&winner)?, exception(&loser)?);
                unit(|| winner.add_suppressed(loser))
            }
            Access::Describe(subject) => Value::text(&self.describe(subject)?),
            Access::Completed(job) => self
                .jobs
                .get(job.id)?
                .deferred()?
                .result()
                .expect("the prelude has seen it final")?,
        })
    }

    pub(super) fn serve(self: &Arc<Self>, request: Immediate, machine: &Machine) -> Served<Value> {
        let exception = |exception: &Exception| self.library_exception(exception);
        let at = machine.position(&self.program);
        let optional = |cause: Option<Exception>| cause.as_ref().map(exception).transpose();
        Ok(match request {
            Immediate::PrintError(text) => {
                self.monitor.print_error(&text).map(|()| Value::Unit).map_err(Halt::Refused)?
            }
            Immediate::ThisThread => Value::Long(self.thread_of(machine)? as i64),
            Immediate::NewCell(value) => Value::Cell(Cell(self.cells.add(Mutex::new(value))?)),
            Immediate::NewException(details, cause) => Value::Exception(
                self.program_exception(&self.new_exception(details, optional(cause)?, Some(at)))?,
            ),
            Immediate::Cause(of) => exception(&of)?
                .cause()
                .map(|cause| self.program_exception(cause))
                .transpose()?
                .into(),

            Immediate::ContextOf(job) => self.program_context(
                &self.jobs.get(job.id)?.scope.get().ok_or_else(too_early)?.context(),
            )?,
            Immediate::Plus(left, right) => self.program_context(
                &self.library_context(&left)?.plus(self.library_context(&right)?),
            )?,
            Immediate::NewScope(context) => Value::Scope(self.new_scope(&context, at)?),
            Immediate::LimitedParallelism(base, limit) => self.limited_parallelism(base, limit)?,
            Immediate::Launch(builder, scope, context, start, body) => {
                Value::Job(self.launch(builder, (scope, context, start), body, at)?)
            }
            Immediate::NewJob(kind, parent) => Value::Job(self.new_job(kind, parent, at)?),

            Immediate::Start(job) => Value::Bool(self.library_job(job)?.start()),
            Immediate::Cancel(job, cause) => {
                let (job, cause) = (self.library_job(job)?, optional(cause)?);
                unit(|| cause.map_or_else(|| job.cancel(), |cause| job.cancel_with(cause)))
            }
            Immediate::CancelChildren(job, cause) => {
                let (job, cause) = (self.library_job(job)?, optional(cause)?);
                unit(|| {
                    cause.map_or_else(
                        || job.cancel_children(),
                        |cause| job.cancel_children_with(cause),
                    )
                })
            }
            Immediate::Complete(job, answer) => Value::Bool(self.complete(job, answer)?),
            Immediate::Flag(job, Flag::Active) => Value::Bool(self.library_job(job)?.is_active()),
            Immediate::Flag(job, Flag::Completed) => {
                Value::Bool(self.library_job(job)?.is_completed())
            }
            Immediate::Flag(job, Flag::Cancelled) => {
                Value::Bool(self.library_job(job)?.is_cancelled())
            }
            Immediate::EnsureActive(job) => {
                self.library_job(job)?.ensure_active().map(|()| Value::Unit)?
            }
            Immediate::Children(job) => list(
                self.library_job(job)?
                    .children()
                    .iter()
                    .map(|it| self.program_job(it).map(Value::Job)),
            )?,
            Immediate::OnCompletion(job, handler) => self.register(
                self.library_job(job)?.invoke_on_completion(self.completion_handler(handler)),
            )?,
            Immediate::OnCancelling(job, handler) => self.register(
                self.library_job(job)?.invoke_on_cancelling(self.completion_handler(handler)),
            )?,
            Immediate::DefaultCancellation(job) => Value::Exception(
                self.program_exception(&self.library_job(job)?.cancellation_by_default())?,
            ),
            Immediate::NewLatch => Value::Cell(Cell(self.latches.add(Default::default())?)),
            Immediate::OpenLatch(latch) => self.open_latch(latch)?,
            Immediate::RunTask(task) => self.run_task(task)?,
            Immediate::NewSemaphore(is_mutex, free, limit) => {
                self.new_semaphore((free, limit), is_mutex, at)?
            }
            Immediate::NewChannel(capacity, overflow, hook) => {
                self.new_channel((capacity, overflow), hook, at)?
            }
            Immediate::Dispose(Registration(number)) => {
                self.registrations.get(number).map(|it| unit(|| it.dispose()))?
            }
        })
    }

    fn completion_handler(
        self: &Arc<Self>,
        handler: Closure,
    ) -> impl FnOnce(Option<&runtime::Exception>) + use<> {
        let host = self.clone();
        move |cause| {
            host.call_handler(&handler, || {
                Ok(vec![cause.map(|it| host.program_exception(it)).transpose()?.into()])
            });
        }
    }

    fn register(&self, handle: runtime::DisposableHandle) -> Served<Value> {
        Ok(Value::Registration(Registration(self.registrations.add(handle)?)))
    }

    /// The next number of a SplitMix64 sequence, scaled to lie below `bound`.
    fn draw(&self, bound: i64) -> i64 {
        let mix =
            |bits: u64, (shift, factor): (u32, u64)| (bits ^ bits >> shift).wrapping_mul(factor);
        let rounds = [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB), (31, 1)];
        let step = 0x9E37_79B9_7F4A_7C15;
        let bits =
            rounds.into_iter().fold(self.random.fetch_add(step, SeqCst).wrapping_add(step), mix);
        ((u128::from(bits) * bound as u128) >> 64) as i64
    }

    fn with_cell(
        &self,
        Cell(number): Cell,
        step: impl FnOnce(&mut Value) -> Value,
    ) -> Served<Value> {
        self.shared_step();
        Ok(step(&mut lock(&*self.cells.get(number)?)))
    }

    fn complete(&self, job: Job, answer: Answer) -> Served<bool> {
        let result = match answer {
            Ok(value) => Ok(value),
            Err(thrown) => Err(self.library_exception(&thrown)?),
        };
        Ok(match (self.jobs.get(job.id)?.handle.get(), result) {
            (Some(Handle::Completable(job)), Ok(_)) => job.complete(),
            (Some(Handle::Completable(job)), Err(thrown)) => job.complete_exceptionally(thrown),
            (Some(Handle::CompletableDeferred(deferred)), Ok(value)) => deferred.complete(value),
            (Some(Handle::CompletableDeferred(deferred)), Err(thrown)) => {
                deferred.complete_exceptionally(thrown)
            }
            _ => return Err(too_early()),
        })
    }

    fn describe(&self, subject: Subject) -> Served<String> {
        Ok(match subject {
            Subject::Job(job) => self.describe_job(&*self.jobs.get(job.id)?),
            Subject::JobOf(exception) => {
                let exception = self.library_exception(&exception)?;
                let named = self.jobs.find_last(|record| record.job.is_named_by(&exception));
                named.map_or("null".to_owned(), |record| self.describe_job(&record))
            }
            Subject::Dispatcher(number) => {
                match &*format!("{:?}", *self.dispatchers.get(number)?) {
                    "VirtualTime" | "BlockingEventLoop" => wording::object("BlockingEventLoop"),
                    other => other.to_owned(),
                }
            }
        })
    }
}

fn unit(action: impl FnOnce()) -> Value {
    action();
    Value::Unit
}

fn list(items: impl Iterator<Item = Served<Value>>) -> Served<Value> {
    Ok(Value::list(items.collect::<Served<Vec<_>>>()?))
}
