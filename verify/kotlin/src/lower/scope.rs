//! What is in scope at one place in the code: locals, receivers, and the targets of jumps.

use std::collections::HashMap;
use std::rc::Rc;

use jobtree_eval::tree::{Label, Variable};
use jobtree_eval::{Position, Value};

use super::catalogue::Callable;
use super::types::{Bindings, Type};
use crate::syntax::Jump;

/// Where a name's value is.
#[derive(Clone)]
pub enum Storage {
    Constant(Value),
    Fixed(Variable),
    /// A `var` of the function with this number.
    Mutable {
        variable: Variable,
        frame: u32,
        late: bool,
    },
}

#[derive(Clone)]
pub struct Binding<'a> {
    pub storage: Storage,
    pub ty: Type<'a>,
}

#[derive(Clone)]
pub enum Local<'a> {
    Value(Binding<'a>),
    Function(Rc<Callable<'a>>),
    /// The lambda given to an inline parameter, by its index in [`Scope::inlined`].
    Inlined(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Function,
    Lambda,
    Loop(Jump),
}

/// Something that `return`, `break` or `continue` can leave.
pub struct Target<'a> {
    pub exit: Exit,
    pub name: Option<&'a str>,
    pub label: Label,
    pub frame: u32,
    pub expected: Type<'a>,
    /// What the jumps to it give, once there is one.
    pub given: Option<Type<'a>>,
    /// Whether a `return` gives it no value.
    pub has_bare_return: bool,
}

/// Facts about the running code, which an inlined body takes from its caller.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The number of the enclosing function or closure.
    pub frame: u32,
    /// The enclosing top-level function.
    pub owner: Option<usize>,
    pub may_suspend: bool,
    pub in_coroutine: bool,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub place: Place,
    /// In the prelude: the call in the program that all this code stands for.
    pub site: Option<Position>,
    pub in_prelude: bool,
    pub generics: Bindings<'a>,
    /// Those of the type parameters that are `reified`.
    pub reified: Vec<&'a str>,
    /// Implicit receivers with their labels, outermost first.
    pub receivers: Vec<(Option<&'a str>, Binding<'a>)>,
    pub targets: Vec<Target<'a>>,
    /// Smart casts in force.
    pub narrowed: Vec<(Variable, Type<'a>)>,
    /// The smart casts that Kotlin may have made so far in this function, each from a type to a type.
    pub possible_casts: Vec<(Type<'a>, Type<'a>)>,
    pub inlined: Vec<Option<super::lambda::Lowered<'a>>>,
    /// How many blocks are open.
    nesting: usize,
    /// Each with the nesting of its block.
    locals: HashMap<&'a str, Vec<(usize, Local<'a>)>>,
    declared: Vec<&'a str>,
}

/// How much was in scope before a block.
pub struct Mark([usize; 3]);

impl<'a> Scope<'a> {
    pub fn new(place: Place) -> Scope<'a> {
        Scope { place, ..Scope::default() }
    }

    pub fn of_prelude(place: Place, site: Option<Position>, generics: Bindings<'a>) -> Scope<'a> {
        Scope { place, site, generics, in_prelude: true, ..Scope::default() }
    }

    pub fn declare(&mut self, name: &'a str, local: Local<'a>) {
        self.locals.entry(name).or_default().push((self.nesting, local));
        self.declared.push(name);
    }

    /// Undoes the latest [`Scope::declare`].
    pub fn forget_last(&mut self) {
        let name = self.declared.pop().expect("something is declared");
        self.locals.entry(name).or_default().pop();
    }

    /// The locals of this name, innermost first.
    pub fn locals(&self, name: &str) -> impl Iterator<Item = &Local<'a>> {
        self.nested_locals(name).map(|(_, local)| local)
    }

    /// The same, each with how many blocks are around it.
    pub fn nested_locals(&self, name: &str) -> impl Iterator<Item = &(usize, Local<'a>)> {
        self.locals.get(name).into_iter().flatten().rev()
    }

    pub fn value(&self, name: &str) -> Option<&Binding<'a>> {
        self.locals(name)
            .find_map(|local| if let Local::Value(it) = local { Some(it) } else { None })
    }

    /// Opens a block, which [`Scope::restore`] closes.
    pub fn mark(&mut self) -> Mark {
        self.nesting += 1;
        Mark([self.declared.len(), self.receivers.len(), self.narrowed.len()])
    }

    pub fn restore(&mut self, Mark([declared, receivers, narrowed]): Mark) {
        while self.declared.len() > declared {
            self.forget_last();
        }
        self.nesting -= 1;
        self.receivers.truncate(receivers);
        self.narrowed.truncate(narrowed);
    }
}
