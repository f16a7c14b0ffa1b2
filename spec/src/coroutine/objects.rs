//! The objects that a program makes and that threads share, such as captured variables.
//!
//! An object's state has a type of its own choosing. The program holds only the object's number.

use std::any::Any;
use std::rc::Rc;

use super::World;
use super::erased::{DynEq, Erased};
use super::names::number;
use super::transition::Transition;

const MADE: &str = "an object of this type was made";

impl World {
    pub(super) fn object<T: DynEq>(&self, id: u32) -> &T {
        let object: &dyn Any = &*self.memory.objects[&id].0;
        object.downcast_ref().expect(MADE)
    }

    /// Every object of this type.
    pub(super) fn objects<T: DynEq>(&self) -> impl Iterator<Item = &T> {
        self.memory.objects.values().filter_map(Erased::downcast)
    }

    /// Copies the object first if another world shares it.
    pub(super) fn object_mut<T: DynEq + Clone>(&mut self, id: u32) -> &mut T {
        let Erased(object) = self.memory.edit().objects.get_mut(&id).expect(MADE);
        if Rc::strong_count(object) > 1 {
            let shared: &dyn Any = &**object;
            *object = Rc::new(shared.downcast_ref::<T>().expect(MADE).clone());
        }
        let object: &mut dyn Any = Rc::get_mut(object).expect("no other world has it");
        object.downcast_mut().expect(MADE)
    }
}

impl Transition<'_, '_> {
    /// Makes an object for the code on top of the stack, and gives its number.
    pub fn new_object(&mut self, state: impl DynEq) -> u32 {
        let site = self.fresh_site();
        let id = number(&mut self.model.names.objects, site);
        self.world.memory.edit().objects.insert(id, Erased(Rc::new(state)));
        id
    }
}
