//! Thread-locals and globals, which each execution makes afresh and drops at its end.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::clock::View;
use crate::driver::Point;
use crate::execution::{Execution, step, with};
use crate::step::{Access, ObjectId};
use crate::threads::Wait;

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
        $vis static $name: $crate::sync::LocalKey<$type> = $crate::sync::LocalKey::new(|| $value);
        $($crate::checked_thread_local! { $($rest)* })?
    };
}

/// Declares a static that each execution makes on first use.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_lazy_global {
    ($(#[$attribute:meta])* static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])*
        static $name: $crate::sync::LazyGlobal<$type> = $crate::sync::LazyGlobal::new(|| $value);
    };
}

/// Declares a static that acts as if it were made before each execution. Making it takes no step.
#[doc(hidden)]
#[macro_export]
macro_rules! checked_global {
    ($(#[$attribute:meta])* static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])*
        static $name: $crate::sync::LazyGlobal<$type> = $crate::sync::LazyGlobal::ready(|| $value);
    };
}

fn address<T>(key: &T) -> usize {
    std::ptr::from_ref(key).addr()
}

pub(crate) struct Local {
    key: usize,
    /// `None` once it is being dropped.
    value: Option<Rc<dyn Any>>,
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
        let value = find_local(key).unwrap_or_else(|| {
            let value: Rc<dyn Any> = Rc::new(self.0());
            with(|execution| execution.me().locals.push(Local { key, value: Some(value.clone()) }));
            Some(value)
        });
        Ok(act(value.ok_or(AccessError(()))?.downcast_ref().expect("a key has one type")))
    }
}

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

/// Drops this thread's locals.
pub(crate) fn drop_locals() {
    let next = |execution: &mut Execution| {
        execution.me().locals.iter_mut().rev().find_map(|local| local.value.take())
    };
    while with(next).is_some() {}
}

/// Drops the globals and the last thread's locals, which may need each other.
pub(crate) fn drop_all() {
    let drop_globals = || while with(|execution| execution.globals.pop()).is_some() {};
    drop_globals();
    drop_locals();
    drop_globals();
}

pub(crate) struct Global {
    key: usize,
    object: ObjectId,
    state: Making,
}

enum Making {
    NotStarted,
    Started,
    Done { value: Box<dyn Any>, maker: View },
}

/// As [`std::sync::LazyLock`]: whoever comes while another thread makes the value blocks.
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

    /// The value, if a thread has begun to make it. For a harness whose other threads are idle.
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
        // SAFETY: it is boxed, and is dropped only when all threads have finished.
        unsafe { &*value }.downcast_ref().expect("a global has one type")
    }
}

fn plain_global(key: usize, make: &dyn Fn() -> Box<dyn Any>) -> *const dyn Any {
    loop {
        let found = with(|execution| {
            let index = execution.find_global(key);
            match &execution.globals[index].state {
                Making::Done { value, .. } => Ok(std::ptr::from_ref(&**value)),
                _ => Err((index, execution.memory.objects.len())),
            }
        });
        let (index, first_object) = match found {
            Ok(value) => return value,
            Err(unmade) => unmade,
        };
        let value = make();
        with(|execution| {
            execution.memory.backdate(first_object);
            execution.globals[index].state = Making::Done { value, maker: View::default() };
        });
    }
}

fn lazy_global(key: usize, make: &dyn Fn() -> Box<dyn Any>) -> *const dyn Any {
    let (index, object, known) = with(|execution| {
        let index = execution.find_global(key);
        let happened = execution.me().view.happened;
        let Global { object, state, .. } = &execution.globals[index];
        let known = matches!(state, Making::Done { maker, .. } if maker.happened.ahead_of(&happened).is_none());
        (index, *object, known)
    });
    // A use that is ordered after the making cannot race with it, and so needs no step.
    if !known {
        if step(Point::Touch(object), |execution| execution.claim_global(index)) {
            let value = make();
            step(Point::Touch(object), |execution| execution.finish_global(index, value));
        } else {
            step(Point::Local, |_| ());
        }
    }
    with(|execution| {
        let Making::Done { value, maker } = &execution.globals[index].state else {
            unreachable!("it is made")
        };
        execution.threads[execution.current].view.join(maker);
        std::ptr::from_ref(&**value)
    })
}

impl Execution {
    fn find_global(&mut self, key: usize) -> usize {
        self.globals.iter().position(|global| global.key == key).unwrap_or_else(|| {
            let object = self.memory.add_internal();
            self.globals.push(Global { key, object, state: Making::NotStarted });
            self.globals.len() - 1
        })
    }

    /// Returns whether this thread is to make the value.
    fn claim_global(&mut self, index: usize) -> bool {
        let object = self.globals[index].object;
        self.touch(object, Access::Read);
        match self.globals[index].state {
            Making::NotStarted => {
                self.globals[index].state = Making::Started;
                self.touch(object, Access::Write);
                return true;
            }
            Making::Started => self.block(Wait::Global(object)),
            Making::Done { .. } => {}
        }
        false
    }

    fn finish_global(&mut self, index: usize, value: Box<dyn Any>) {
        let object = self.globals[index].object;
        self.globals[index].state = Making::Done { value, maker: self.release() };
        self.touch(object, Access::Write);
        for thread in 0..self.threads.len() {
            if self.threads[thread].waiting == Some(Wait::Global(object)) {
                self.wake(thread);
            }
        }
    }
}
