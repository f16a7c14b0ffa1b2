//! Parts of a state whose types the state does not name, so that a new primitive need not edit it.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

/// `Eq` and `Hash` for trait objects.
pub(crate) trait DynEq: Any + Debug {
    fn as_any(&self) -> &dyn Any;
    fn dyn_eq(&self, other: &dyn Any) -> bool;
    fn dyn_hash(&self, state: &mut dyn Hasher);
}

impl<T: Any + Debug + Eq + Hash> DynEq for T {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn dyn_eq(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn dyn_hash(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

/// A shared trait object. Two are equal if they have the same type and equal contents.
#[derive(Debug)]
pub(crate) struct Erased<T: ?Sized>(pub Rc<T>);

impl<T: DynEq + ?Sized> Erased<T> {
    pub fn downcast<U: Any>(&self) -> Option<&U> {
        T::as_any(self).downcast_ref()
    }
}

impl<T: ?Sized> Clone for Erased<T> {
    fn clone(&self) -> Self {
        Erased(self.0.clone())
    }
}

impl<T: ?Sized> Deref for Erased<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: DynEq + ?Sized> PartialEq for Erased<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || T::dyn_eq(self, T::as_any(other))
    }
}

impl<T: DynEq + ?Sized> Eq for Erased<T> {}

impl<T: DynEq + ?Sized> Hash for Erased<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::dyn_hash(self, state);
    }
}
