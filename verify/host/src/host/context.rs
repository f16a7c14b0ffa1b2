//! Converts contexts between the program's form and the library's.

use std::sync::Arc;

use jobtree_eval::{Class, Closure, Context, Dispatcher, Element, Value, wording};

use super::runtime::{self, ExceptionHandler, JobKind, Name};
use super::tracked_arc::TrackedArc;
use super::{Halt, Host, Served, lock};
use crate::Clock;

/// The most exception handlers in a run. It is low because they are looked up by a linear search.
pub(super) const MAX_HANDLERS: usize = 10_000;

impl Host {
    pub(super) fn library_context(self: &Arc<Self>, context: &Context) -> Served<runtime::Context> {
        context.elements().iter().try_fold(runtime::Context::new(), |sum, element| {
            Ok(match element {
                Element::Job(job) => sum.plus(&self.jobs.get(job.id)?.job),
                Element::NonCancellable => sum.plus(runtime::NonCancellable),
                Element::Name(name) => {
                    self.monitor.keep(name).map_err(Halt::Refused)?;
                    sum.plus(Name::new(&**name))
                }
                Element::Own(own) => sum.plus(self.library_element(own)?),
                Element::Handler(closure) => sum.plus(self.handler(closure)?),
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
                } else if !self.is_hidden(job) {
                    elements.push(Element::Job(self.program_job(job)?));
                }
            } else if let Some(dispatcher) =
                element.downcast_ref().filter(|it| !self.is_no_dispatcher(it))
            {
                elements.push(match self.own_dispatcher(dispatcher) {
                    Some(own) => Element::Own(own),
                    None => Element::Dispatcher(self.program_dispatcher(dispatcher)?),
                });
            } else if let Some(name) = element.downcast_ref::<Name>() {
                elements.push(Element::Name(name.as_str().into()));
            } else if let Some(handler) = element.downcast_ref::<ExceptionHandler>() {
                let row = self.handlers.find_last(|(_, it)| it == handler);
                elements.push(Element::Handler(row.ok_or(Halt::Stopped)?.0.clone()));
            } else {
                elements.extend(super::own::own_element(element).map(Element::Own));
            }
        }
        Ok(Context::from_iter(elements).into())
    }

    fn handler(self: &Arc<Self>, closure: &Closure) -> Served<ExceptionHandler> {
        let row = self.handlers.share(closure, || {
            let (host, body) = (self.clone(), closure.clone());
            let handler = ExceptionHandler::new(move |context, exception| {
                host.call_handler(&body, || {
                    Ok(vec![
                        host.program_context(context)?,
                        Value::Exception(host.program_exception(&exception)?),
                    ])
                });
            });
            Ok((closure.clone(), handler))
        })?;
        Ok(row.1.clone())
    }

    pub(super) fn library_dispatcher(&self, dispatcher: Dispatcher) -> Served<runtime::Dispatcher> {
        let library = match dispatcher {
            Dispatcher::Default => runtime::Dispatcher::default(),
            Dispatcher::Io => runtime::Dispatcher::io(),
            Dispatcher::Unconfined => runtime::Dispatcher::unconfined(),
            Dispatcher::Main => runtime::Dispatcher::clone(&*self.main_dispatcher()?),
            Dispatcher::Own(_) => unreachable!("a context holds it as an instance"),
            Dispatcher::Made(number) => runtime::Dispatcher::clone(&*self.dispatchers.get(number)?),
        };
        Ok(library)
    }

    /// `Dispatchers.Main`: a view of the main thread's event loop, or a thread of its own if there is none.
    fn main_dispatcher(&self) -> Served<TrackedArc<runtime::Dispatcher>> {
        let root = *lock(&self.root);
        self.main_dispatchers.share(&root, || {
            if let Some(test) = self.latest_test().filter(|test| test.is_running()) {
                return Ok(test.main.clone());
            }
            let event_loop = lock(&self.event_loop).clone();
            match event_loop {
                Some(event_loop) => Ok(event_loop.limited_parallelism(1)),
                None if self.clock != Clock::Real => Ok(runtime::Dispatcher::main()),
                None => runtime::Dispatcher::single_thread("Dispatchers.Main")
                    .map_err(|error| Halt::Refused(format!("cannot start a thread: {error}"))),
            }
        })
    }

    /// The standard dispatchers are recognised by name, since comparing with Default would start its threads.
    pub(super) fn program_dispatcher(
        &self,
        dispatcher: &runtime::Dispatcher,
    ) -> Served<Dispatcher> {
        let is_main = self.main_dispatchers.find_last(|main| main == dispatcher).is_some();
        Ok(match &*format!("{dispatcher:?}") {
            _ if is_main => Dispatcher::Main,
            "Dispatchers.Default" => Dispatcher::Default,
            "Dispatchers.IO" => Dispatcher::Io,
            "Dispatchers.Main" => Dispatcher::Main,
            "Dispatchers.Unconfined" => Dispatcher::Unconfined,
            _ => {
                Dispatcher::Made(self.dispatchers.intern(dispatcher, || Ok(dispatcher.clone()))?.0)
            }
        })
    }

    /// Checks the arguments first, since Kotlin throws for those at which the library panics.
    pub(super) fn limited_parallelism(&self, base: Dispatcher, limit: i32) -> Served<Value> {
        if matches!(base, Dispatcher::Made(_))
            && format!("{:?}", self.library_dispatcher(base)?) == wording::test_dispatcher()
        {
            return Err(Halt::Refused(wording::NO_VIEW_OF_TEST.to_owned()));
        } else if base == Dispatcher::Unconfined {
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
        // `DISP-8`: a dispatcher that is within the limit already is its own view, and `===` shows that.
        let is_narrow = match base {
            Dispatcher::Made(made) => lock(&self.limits).get(&made).is_none_or(|&own| own <= limit),
            _ => base == Dispatcher::Main,
        };
        if is_narrow {
            return Ok(Element::Dispatcher(base).into());
        }
        let view = self.library_dispatcher(base)?.limited_parallelism(limit as usize);
        let view = self.program_dispatcher(&view)?;
        if let Dispatcher::Made(made) = view {
            lock(&self.limits).insert(made, limit);
        }
        Ok(Element::Dispatcher(view).into())
    }
}
