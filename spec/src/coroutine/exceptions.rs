//! Exception objects, exception handlers and the last resort, and the text that the library makes.

use std::sync::Arc;

use super::names::{MadeDispatcher, Maker, Throwable};
use super::state::{Code, Work};
use super::transition::Transition;
use super::{CodeId, Event, Form, Model, World};
use crate::Law;
use crate::job::{Exception, Failure, JobId, Phase};
use jobtree_eval::{
    self as eval, Class, Details, Dispatcher, Element, Fault, Key, Machine, Position, Subject,
    Value, wording,
};

impl Model<'_> {
    /// The class and message of an exception in `world`.
    pub fn details(&self, world: &World, exception: Exception) -> Arc<Details> {
        self.throwable(world, exception).details
    }

    /// The cause of an exception in `world`.
    pub fn cause(&self, world: &World, exception: Exception) -> Option<Exception> {
        self.throwable(world, exception).cause
    }

    fn throwable(&self, world: &World, exception: Exception) -> Throwable {
        let (class, message) = match exception {
            Exception::Failure(Failure::Given(id))
            | Exception::Cancellation(id)
            | Exception::Timeout(id) => {
                let known = self.names.exceptions.get_index(id as usize);
                return known.expect("the table numbered it").0.clone();
            }
            Exception::Derived { phase, .. } => {
                (Class::JOB_CANCELLATION, format!("Parent job is {phase:?}"))
            }
            Exception::Failure(Failure::Refusal(_)) => {
                (Class::ILLEGAL_STATE, "came too late".to_owned())
            }
            Exception::Failure(Failure::Wrapper(..)) => {
                (Class::COMPLETION_HANDLER, wording::completion_handler_failed())
            }
        };
        let details = Details::new(class, Some(&message));
        Throwable { maker: Maker::Tree(exception), details, cause: world.tree.cause_of(exception) }
    }
}

/// Exception objects.
impl Transition<'_, '_> {
    fn intern(&mut self, throwable: Throwable) -> eval::Exception {
        let (details, classes) = (throwable.details.clone(), self.model.program.classes());
        let fresh = self.model.names.exceptions.len() as u32;
        let identity = match throwable.maker {
            Maker::Tree(identity) => identity,
            _ if details.class == Class::TIMEOUT_CANCELLATION => Exception::Timeout(fresh),
            _ if details.is_cancellation(classes) => Exception::Cancellation(fresh),
            _ => Exception::failure(fresh),
        };
        let entry = self.model.names.exceptions.entry(throwable);
        let id = entry.index() as u32;
        entry.or_insert(identity);
        eval::Exception { id, details }
    }

    /// The object that the program sees for an exception of the Job machine.
    pub fn object_of(&mut self, exception: Exception) -> eval::Exception {
        self.intern(self.model.throwable(self.world, exception))
    }

    pub fn new_exception(
        &mut self,
        details: Arc<Details>,
        cause: Option<Exception>,
    ) -> eval::Exception {
        let maker = Maker::Program(self.fresh_site());
        self.intern(Throwable { maker, details, cause })
    }

    /// Throws a new exception at the code on top.
    pub fn raise(&mut self, class: Class, message: &str) {
        let exception = self.new_exception(Details::new(class, Some(message)), None);
        self.answer(Err(exception));
    }

    /// An exception that the library makes. Kotlin may make several equal ones; no law tells them apart.
    pub fn library_exception(
        &mut self,
        maker: Maker,
        class: Class,
        message: &str,
        cause: Option<Exception>,
    ) -> Exception {
        let made =
            self.intern(Throwable { maker, details: Details::new(class, Some(message)), cause });
        self.model.names.identity(&made)
    }

    /// The exception that `cancel` makes if it is given no cause.
    pub fn was_cancelled(&mut self, job: JobId, cause: Option<Exception>) -> Exception {
        let name = match self.model.origin(job).form {
            Form::Bodiless(_) => "Job",
            _ => self.noun(job),
        };
        self.library_exception(
            Maker::Job(job),
            Class::JOB_CANCELLATION,
            &format!("{name} was cancelled"),
            cause,
        )
    }

    /// `CAN-2`: what a check or a suspension throws for a job that is not active.
    pub fn cancellation_of(&mut self, job: JobId) -> Exception {
        let (name, state) = (self.noun(job), &self.world.tree[job]);
        let cause = state.visible_cause();
        let (class, message) = match (state.phase, cause) {
            (_, Some(cancellation)) if !cancellation.is_failure() => return cancellation,
            (Phase::Cancelled, _) => return self.was_cancelled(job, cause),
            (Phase::Cancelling, _) => (Class::JOB_CANCELLATION, format!("{name} is cancelling")),
            (Phase::Completed, _) => {
                (Class::JOB_CANCELLATION, format!("{name} has completed normally"))
            }
            _ => (
                Class::ILLEGAL_STATE,
                wording::object(&format!("Job is still new or active: {name}{{New}}")),
            ),
        };
        self.library_exception(Maker::Job(job), class, &message, cause)
    }

    pub fn suppress(&mut self, exception: Exception, suppressed: Exception, law: Option<Law>) {
        self.emit(law, |_| Event::Suppressed(exception, suppressed));
        self.add_suppressed(exception, suppressed);
    }

    fn add_suppressed(&mut self, exception: Exception, suppressed: Exception) {
        let after = self.world.tree.suppressed_by(exception).len();
        self.world.memory.edit().suppressed.entry(exception).or_default().push((after, suppressed));
    }

    /// An exception's suppressed list: what the tree (`EXC-2`) and the program have added, in order
    /// of arrival.
    pub fn suppressed(&mut self, exception: &eval::Exception) -> Value {
        let exception = self.model.names.identity(exception);
        let mut all = self.world.tree.suppressed_by(exception).to_vec();
        for &(after, added) in
            self.world.memory.suppressed.get(&exception).into_iter().flatten().rev()
        {
            all.insert(after, added);
        }
        Value::list(all.into_iter().map(|suppressed| Value::Exception(self.object_of(suppressed))))
    }
}

/// Reports.
impl Transition<'_, '_> {
    /// `EXC-6`: a failure goes to the handler in the coroutine's own context. `EXC-7`: or else to
    /// the last resort.
    pub fn report(&mut self, job: JobId, exception: Exception) {
        let context = self.model.context_of(self.reporter_for(job));
        let Some(Element::Handler(handler)) = context.get(Key::Handler).cloned() else {
            return self.do_next([Work::LastResort(exception)]);
        };
        let program = self.model.program;
        self.emit(Law::Exc6, |_| Event::Handled(exception, program.position_of(&handler)));
        let arguments = [context.into(), Value::Exception(self.object_of(exception))];
        let machine = Machine::call(program, handler, arguments);
        self.do_next([Work::Evaluate(Code::new(
            machine,
            CodeId::ExceptionHandler(job, exception),
        ))]);
    }

    /// `EXC-7`: what a handler throws is wrapped, unless it is what the handler was given.
    pub fn handler_failed(&mut self, job: JobId, given: Exception, mut thrown: Exception) {
        if thrown != given {
            let message = "Exception while trying to handle coroutine exception";
            thrown = self.library_exception(Maker::Job(job), Class::RUNTIME, message, Some(thrown));
            self.suppress(thrown, given, Some(Law::Exc7));
        }
        self.do_next([Work::LastResort(thrown)]);
    }

    /// `EXC-7`: the program goes on. The exception gains a note on the context that it came from.
    pub fn last_resort(&mut self, exception: Exception) -> Result<(), Fault> {
        self.emit(Law::Exc7, |_| Event::LastResort(exception));
        if self.keep_for_test(exception) {
            return Ok(());
        }
        self.list_as_uncaught(exception)?;
        let (maker, details) =
            (Maker::LastResort(exception), Details::new(Class::DIAGNOSTIC, None));
        let diagnostic = self.intern(Throwable { maker, details, cause: None });
        self.add_suppressed(exception, self.model.names.identity(&diagnostic));
        Ok(())
    }

    pub fn list_as_uncaught(&mut self, exception: Exception) -> Result<(), Fault> {
        let object = self.object_of(exception);
        let text = self.model.program.uncaught_text(&object, |request| self.world.read(request));
        let text = text.map_err(|why| Fault::refused(Position::START, why))?;
        self.world.memory.edit().uncaught.push(text.into());
        Ok(())
    }
}

/// Text.
impl Transition<'_, '_> {
    pub fn describe(&self, subject: Subject) -> String {
        match subject {
            Subject::Job(job) => self.describe_job(JobId(job.id)),
            Subject::JobOf(exception) => match self.model.names.throwable(&exception).maker {
                Maker::Job(job) | Maker::Tree(Exception::Derived { from: job, .. }) => {
                    self.describe_job(job)
                }
                _ => "null".to_owned(),
            },
            Subject::Dispatcher(made) => self.describe_dispatcher(Dispatcher::Made(made)),
        }
    }

    pub fn describe_job(&self, job: JobId) -> String {
        let (form, phase) = (self.model.origin(job).form, self.world.tree[job].shown_phase());
        if let Form::Root(eval::Entry::Test { .. }) = form {
            let running = self.world.dispatchers.test.as_ref();
            return wording::test_scope(running.is_some_and(|test| test.root == job));
        }
        wording::object(&match self.limit_of(job) {
            Some(limit) => format!("{}(timeMillis={limit}){{{phase:?}}}", form.class_name()),
            None => format!("{}{{{phase:?}}}", form.class_name()),
        })
    }

    fn describe_dispatcher(&self, dispatcher: Dispatcher) -> String {
        match dispatcher {
            Dispatcher::Made(made) => match self.model.names.made(made) {
                MadeDispatcher::EventLoop(_) => wording::object("BlockingEventLoop"),
                MadeDispatcher::Test(_) => wording::test_dispatcher(),
                MadeDispatcher::View { base, limit, .. } => {
                    format!("{}.limitedParallelism({limit})", self.describe_dispatcher(base))
                }
            },
            Dispatcher::Io => "Dispatchers.IO".to_owned(),
            other => format!("Dispatchers.{other:?}"),
        }
    }

    /// `CAN-9`: the message of a scope's timeout.
    pub fn timeout_message(&self, scope: JobId) -> String {
        let limit = self.limit_of(scope).expect("it has a timer");
        let origin = self.model.origin(scope);
        if origin.dispatcher().is_some_and(|it| self.model.is_test_dispatcher(it)) {
            wording::virtual_timeout(limit, origin.name())
        } else {
            wording::timeout(limit, origin.name())
        }
    }

    fn limit_of(&self, job: JobId) -> Option<i64> {
        if let Form::Scope(form) = self.model.origin(job).form { form.limit() } else { None }
    }
}
