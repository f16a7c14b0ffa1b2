//! The program's contexts as the library's, and back.

use std::sync::Arc;

use jobtree_spec::program::{Class, Closure, Context, Dispatcher, Element, Value};

use super::runtime::{self, ExceptionHandler, JobKind, Name};
use super::{Halt, Host, Served, lock};
use crate::run::Clock;

/// Looking a handler up is a linear search.
const MAX_HANDLERS: usize = 10_000;

impl Host {
    pub(super) fn library_context(self: &Arc<Self>, context: &Context) -> Served<runtime::Context> {
        context.elements().iter().try_fold(runtime::Context::new(), |sum, element| {
            Ok(match element {
                Element::Job(job) => sum.plus(&self.jobs.get(job.id)?.job),
                Element::NonCancellable => sum.plus(runtime::NonCancellable),
                Element::Name(name) => sum.plus(Name::new(&**name)),
                Element::Handler(closure) => {
                    sum.plus(ExceptionHandler::clone(&*self.handler(closure)?))
                }
                Element::Dispatcher(dispatcher) => sum.plus(self.library_dispatcher(*dispatcher)?),
            })
        })
    }

    pub(super) fn program_context(&self, context: &runtime::Context) -> Served<Value> {
        let mut elements = Vec::new();
        for element in context.iter() {
            if let Some(job) = element.downcast_ref::<runtime::Job>() {
                if job.kind() == JobKind::NonCancellable {
                    elements.push(Element::NonCancellable);
                } else if !self.is_hidden_root(job) {
                    elements.push(Element::Job(self.program_job(job)?));
                }
            } else if let Some(dispatcher) =
                element.downcast_ref().filter(|it| !self.is_no_dispatcher(it))
            {
                elements.push(Element::Dispatcher(self.program_dispatcher(dispatcher)?));
            } else if let Some(name) = element.downcast_ref::<Name>() {
                elements.push(Element::Name(name.as_str().into()));
            } else if let Some(handler) = element.downcast_ref::<ExceptionHandler>() {
                let closure = lock(&self.handlers)
                    .iter()
                    .find(|(_, it)| **it == *handler)
                    .map(|(it, _)| it.clone());
                elements.push(Element::Handler(closure.ok_or(Halt::Stopped)?));
            }
        }
        Ok(Context::from_iter(elements).into())
    }

    fn handler(self: &Arc<Self>, closure: &Closure) -> Served<Arc<ExceptionHandler>> {
        let known = |handlers: &[(Closure, Arc<ExceptionHandler>)]| {
            handlers.iter().find(|(it, _)| it == closure).map(|(_, handler)| handler.clone())
        };
        if let Some(handler) = known(&lock(&self.handlers)) {
            return Ok(handler);
        }
        let (host, body) = (self.clone(), closure.clone());
        let made = Arc::new(ExceptionHandler::new(move |context, exception| {
            host.call_handler(&body, || {
                Ok(vec![
                    host.program_context(context)?,
                    Value::Exception(host.program_exception(&exception)?),
                ])
            });
        }));
        let mut handlers = lock(&self.handlers);
        if self.is_stopped() {
            return Err(Halt::Stopped);
        } else if handlers.len() == MAX_HANDLERS {
            return Err(Halt::Refused(format!(
                "the program makes more exception handlers than the limit of {MAX_HANDLERS}"
            )));
        }
        Ok(known(&handlers)
            .unwrap_or_else(|| handlers.push_mut((closure.clone(), made.clone())).1.clone()))
    }

    pub(super) fn library_dispatcher(&self, dispatcher: Dispatcher) -> Served<runtime::Dispatcher> {
        let library = match dispatcher {
            Dispatcher::Default => runtime::Dispatcher::default(),
            Dispatcher::Io => runtime::Dispatcher::io(),
            Dispatcher::Unconfined => runtime::Dispatcher::unconfined(),
            Dispatcher::Main => runtime::Dispatcher::clone(&*self.main_dispatcher()?),
            Dispatcher::Made(number) => runtime::Dispatcher::clone(&*self.dispatchers.get(number)?),
        };
        Ok(library)
    }

    /// Main is the main thread: a view of its event loop. While it runs none, a stand-in serves.
    fn main_dispatcher(&self) -> Served<Arc<runtime::Dispatcher>> {
        if let Some(main) = &*lock(&self.main_dispatcher) {
            return Ok(main.clone());
        }
        let event_loop = lock(&self.event_loop).clone();
        let made = Arc::new(match event_loop {
            Some(event_loop) => event_loop.limited_parallelism(1),
            None if self.clock != Clock::Real => runtime::Dispatcher::main(),
            None => runtime::Dispatcher::single_thread("Dispatchers.Main")
                .map_err(|error| Halt::Refused(format!("cannot start a thread: {error}")))?,
        });
        let main = lock(&self.main_dispatcher).get_or_insert_with(|| made.clone()).clone();
        Ok(main)
    }

    /// The standard ones are known by name, since to ask for Default would start its threads.
    pub(super) fn program_dispatcher(
        &self,
        dispatcher: &runtime::Dispatcher,
    ) -> Served<Dispatcher> {
        let main = lock(&self.main_dispatcher).clone();
        Ok(match &*format!("{dispatcher:?}") {
            _ if main.is_some_and(|main| *main == *dispatcher) => Dispatcher::Main,
            "Dispatchers.Default" => Dispatcher::Default,
            "Dispatchers.IO" => Dispatcher::Io,
            "Dispatchers.Main" => Dispatcher::Main,
            "Dispatchers.Unconfined" => Dispatcher::Unconfined,
            _ => {
                Dispatcher::Made(self.dispatchers.intern(dispatcher, || Ok(dispatcher.clone()))?.0)
            }
        })
    }

    /// Where the library panics, Kotlin throws.
    pub(super) fn limited_parallelism(&self, base: Dispatcher, limit: i32) -> Served<Value> {
        if base == Dispatcher::Unconfined {
            return self.throw(
                Class::UNSUPPORTED_OPERATION,
                "limitedParallelism is not supported for Dispatchers.Unconfined",
            );
        } else if limit < 1 {
            return self.throw(
                Class::ILLEGAL_ARGUMENT,
                &format!("Expected positive parallelism level, but got {limit}"),
            );
        }
        let view = self.library_dispatcher(base)?.limited_parallelism(limit as usize);
        Ok(Element::Dispatcher(self.program_dispatcher(&view)?).into())
    }
}
