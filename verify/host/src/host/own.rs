//! The program's own context elements and dispatchers, as the library's.

use std::sync::{Arc, Mutex, Weak};

use jobtree_eval::{Closure, Element, Own, Value};

use super::runtime::{self, AnyElement, Dispatch, Runnable};
use super::{Halt, Host, Served, lock, take};

/// How a program's dispatcher prints in the library.
const OWN_DISPATCHER: &str = "the program's dispatcher";

/// An element under the program's `N`th key. The library's keys are types, so each needs its own.
#[derive(Debug, PartialEq)]
struct Keyed<const N: usize>(Own);

impl<const N: usize> runtime::Element for Keyed<N> {}

/// Turns an element into a context, and back.
type Conversions = (fn(Own) -> runtime::Context, fn(AnyElement) -> Option<Own>);

macro_rules! conversions {
    ($($key:literal)*) => {
        &[$((
            |own| Keyed::<$key>(own).into(),
            |element| element.downcast_ref::<Keyed<$key>>().map(|it| it.0.clone()),
        )),*]
    };
}

const KEYS: &[Conversions] = conversions!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// The program's element, if this is one and is no dispatcher.
pub fn own_element(element: AnyElement) -> Option<Own> {
    KEYS.iter().find_map(|(_, from_library)| from_library(element))
}

struct ToProgram {
    host: Weak<Host>,
    dispatch: Closure,
}

impl Dispatch for ToProgram {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        match self.host.upgrade().filter(|host| !host.is_stopped()) {
            Some(host) => host.call_handler(&self.dispatch, || {
                Ok(vec![Value::Int(host.tasks.add(Mutex::new(Some(task)))? as i32)])
            }),
            // The body runs none of the program's code now, and only ends.
            None => task.run(),
        }
        Ok(())
    }
}

impl Host {
    pub(super) fn library_element(self: &Arc<Self>, own: &Own) -> Served<runtime::Context> {
        if let Some((name, dispatch)) = own.as_dispatcher() {
            let row = self.own_dispatchers.share(&name, || {
                let dispatch = ToProgram { host: Arc::downgrade(self), dispatch: dispatch.clone() };
                Ok((own.clone(), runtime::Dispatcher::new(OWN_DISPATCHER, dispatch)))
            })?;
            return Ok(row.1.clone().into());
        }
        let key = Element::Own(own.clone()).program_key();
        let index = {
            let mut keys = lock(&self.own_keys);
            keys.iter().position(|it| *it == key).unwrap_or_else(|| {
                keys.push(key);
                keys.len() - 1
            })
        };
        let limit = KEYS.len();
        let why = || format!("the program makes more context keys than the limit of {limit}");
        let (to_library, _) = KEYS.get(index).ok_or_else(|| Halt::Refused(why()))?;
        Ok(to_library(own.clone()))
    }

    pub(super) fn own_dispatcher(&self, dispatcher: &runtime::Dispatcher) -> Option<Own> {
        self.own_dispatchers.find_last(|(_, it)| it == dispatcher).map(|row| row.0.clone())
    }

    pub(super) fn run_task(&self, task: i32) -> Served<Value> {
        self.shared_step();
        take(&*self.tasks.get(task as u32)?).expect("the prelude runs a task once").run();
        Ok(Value::Unit)
    }
}
