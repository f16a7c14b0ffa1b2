//! Thread-locals and globals, which each execution makes afresh and drops at its end.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::clock::View;
use crate::execution::{Execution, Intent, step, step_on, with};
use crate::model::statics::{Global, Initialisation, Local};
use crate::model::threads::Wait;
use crate::rewind::tidily;
use crate::step::Access;

/// Leaves a function as it is, since atomics cannot be made in a constant here.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_const_if_shipped {
    ($function:item) => {
        $function
    };
}

/// As [`std::thread_local!`].
#[doc(hidden)]
#[macro_export]
macro_rules! checked_thread_local {
    () => {};
    ($(#[$attribute:meta])* $vis:vis static $name:ident: $type:ty = const $value:block $(; $($rest:tt)*)?) => {
        $crate::checked_thread_local! {
            $(#[$attribute])* $vis static $name: $type = $value $(; $($rest)*)?
        }
    };
    ($(#[$attribute:meta])* $vis:vis static $name:ident: $type:ty = $value:expr $(; $($rest:tt)*)?) => {
        $(#[$attribute])*
        $vis static $name: $crate::sys::LocalKey<$type> = $crate::sys::LocalKey::new(|| $value);
        $($crate::checked_thread_local! { $($rest)* })?
    };
}

/// Declares a static that each execution makes on first use.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_lazy_global {
    ($(#[$attribute:meta])* static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])*
        static $name: $crate::sys::LazyGlobal<$type> = $crate::sys::LazyGlobal::new(|| $value);
    };
}

/// Declares a static that acts as if it were made before each execution. Making it takes no step.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_global {
    ($(#[$attribute:meta])* static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])*
        static $name: $crate::sys::LazyGlobal<$type> = $crate::sys::LazyGlobal::ready(|| $value);
    };
}

fn address<T>(key: &T) -> usize {
    std::ptr::from_ref(key).addr()
}

/// As [`std::thread::LocalKey`].
pub struct LocalKey<T>(fn() -> T);

/// As [`std::thread::AccessError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessError(());

#[allow(missing_docs)]
impl<T: 'static> LocalKey<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self(make)
    }

    pub fn with<R>(&'static self, act: impl FnOnce(&T) -> R) -> R {
        self.try_with(act).expect("the thread-local has been dropped")
    }

    pub fn try_with<R>(&'static self, act: impl FnOnce(&T) -> R) -> Result<R, AccessError> {
        let key = address(self);
        let value = tidily(|| find_local(key)).unwrap_or_else(|| {
            let value: Rc<dyn Any> = Rc::new(self.0());
            with(|execution| execution.me().locals.push(Local { key, value: Some(value.clone()) }));
            Some(value)
        });
        Ok(act(value.ok_or(AccessError(()))?.downcast_ref().expect("a key has one type")))
    }
}

/// `None` if this thread has not made the value, and `Some(None)` if it has dropped it.
fn find_local(key: usize) -> Option<Option<Rc<dyn Any>>> {
    with(|execution| {
        Some(execution.me().locals.iter().find(|local| local.key == key)?.value.clone())
    })
}

#[allow(missing_docs)]
impl<T: 'static> LocalKey<Cell<T>> {
    pub fn get(&'static self) -> T
    where
        T: Copy,
    {
        self.with(Cell::get)
    }

    pub fn set(&'static self, value: T) {
        self.with(|cell| cell.set(value));
    }

    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(Cell::take)
    }
}

#[allow(missing_docs)]
impl<T: 'static> LocalKey<RefCell<T>> {
    pub fn with_borrow<R>(&'static self, act: impl FnOnce(&T) -> R) -> R {
        self.with(|cell| act(&cell.borrow()))
    }

    pub fn with_borrow_mut<R>(&'static self, act: impl FnOnce(&mut T) -> R) -> R {
        self.with(|cell| act(&mut cell.borrow_mut()))
    }

    pub fn set(&'static self, value: T) {
        self.replace(value);
    }

    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(RefCell::take)
    }
}

/// As [`std::sync::LazyLock`]: a thread blocks while another is making the value.
///
/// A reference to the value must not outlive the execution.
pub struct LazyGlobal<T> {
    make: fn() -> T,
    is_lazy: bool,
}

impl<T: 'static> LazyGlobal<T> {
    #[allow(missing_docs)]
    pub const fn new(make: fn() -> T) -> Self {
        Self { make, is_lazy: true }
    }

    /// Stands for a plain static: nobody waits for it, or synchronises with its first user.
    pub const fn ready(make: fn() -> T) -> Self {
        Self { make, is_lazy: false }
    }

    /// The value, or `None` if no thread has used it yet. Call it only while other threads are idle.
    pub fn get(this: &Self) -> Option<&T> {
        let key = address(this);
        with(|execution| execution.globals.iter().any(|global| global.key == key)).then(|| &**this)
    }
}

impl<T: 'static> std::ops::Deref for LazyGlobal<T> {
    type Target = T;

    fn deref(&self) -> &T {
        let find = if self.is_lazy { lazy_global } else { plain_global };
        let value = find(address(self), &|| Box::new((self.make)()));
        // SAFETY: the value is boxed, and is dropped only when all threads have finished.
        unsafe { &*value }.downcast_ref().expect("a global has one type")
    }
}

type Make<'a> = &'a dyn Fn() -> Box<dyn Any>;

fn plain_global(key: usize, make: Make<'_>) -> *const dyn Any {
    let index = with(|execution| find_global(execution, key));
    with(|execution| value_of(execution, index)).unwrap_or_else(|| {
        let first_object = with(|execution| execution.memory.next_id(execution.threads.current));
        let value = make();
        with(|execution| {
            execution.memory.backdate(first_object);
            execution.globals[index].state =
                Initialisation::Done { value, released: View::default() };
            value_of(execution, index).expect("it was just made")
        })
    })
}

fn lazy_global(key: usize, make: Make<'_>) -> *const dyn Any {
    let (index, object, is_known) = with(|execution| {
        let (index, now) = (find_global(execution, key), execution.view().happened);
        let Global { object, state, .. } = &execution.globals[index];
        let is_known = matches!(state, Initialisation::Done { released, .. } if released.happened.ahead_of(&now).is_none());
        (index, *object, is_known)
    });
    // A use that is ordered after the initialisation cannot race with it, and so needs no step.
    if !is_known {
        if step_on(object, Access::Read, |execution| claim_initialisation(execution, index)) {
            let value = make();
            step_on(object, Access::Write, |execution| {
                let released = execution.release();
                execution.globals[index].state = Initialisation::Done { value, released };
                execution.wake(execution.threads.waiting(|wait| wait == Wait::Global(object)));
            });
        } else {
            // If the claim blocked this thread, the step is held back until the value is there.
            step(Intent::Other, |_| ());
        }
    }
    with(|execution| value_of(execution, index)).expect("a thread has initialised it")
}

/// The index of the global with this key, which is added if it is new.
fn find_global(execution: &mut Execution, key: usize) -> usize {
    execution.globals.iter().position(|global| global.key == key).unwrap_or_else(|| {
        let object = execution.memory.create_internal(execution.threads.current);
        execution.globals.push(Global { key, object, state: Initialisation::NotStarted });
        execution.globals.len() - 1
    })
}

/// Returns whether the current thread is to make the value. It blocks if another is doing that.
fn claim_initialisation(execution: &mut Execution, index: usize) -> bool {
    let Global { object, ref mut state, .. } = execution.globals[index];
    match state {
        Initialisation::NotStarted => {
            *state = Initialisation::Started;
            execution.set_footprint(object, Access::Write);
            return true;
        }
        Initialisation::Started => execution.block(Wait::Global(object)),
        Initialisation::Done { .. } => {}
    }
    false
}

/// A global's value, if it has one yet. The current thread acquires what its maker released.
fn value_of(execution: &mut Execution, index: usize) -> Option<*const dyn Any> {
    let Initialisation::Done { value, released } = &execution.globals[index].state else {
        return None;
    };
    if !released.visible.is_zero() {
        execution.memory.view(execution.threads.current).join(released);
    }
    Some(std::ptr::from_ref(&**value))
}
