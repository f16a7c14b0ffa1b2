//! What is in scope at one place in the code: locals, receivers, and the targets of jumps.

use std::collections::HashMap;
use std::rc::Rc;

use jobtree_eval::tree::{Label, Variable};
use jobtree_eval::{Position, Value};

use super::catalogue::Callable;
use super::native::Known;
use super::types::{Bindings, Name, Type};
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
    /// The `object` that the binding's type names. In its own member it is also that function's `this`,
    /// but a lambda there may run on another thread, and must then wait for the object's initialiser.
    Singleton {
        own: Option<(Variable, u32)>,
    },
}

#[derive(Clone)]
pub struct Binding<'a> {
    pub storage: Storage,
    pub ty: Type<'a>,
}

impl<'a> Binding<'a> {
    pub fn statics(class: Name<'a>) -> Binding<'a> {
        Binding { storage: Storage::Constant(Value::Unit), ty: Type::Static(class) }
    }

    pub fn singleton(class: Name<'a>) -> Binding<'a> {
        Binding { storage: Storage::Singleton { own: None }, ty: class.raw() }
    }

    /// Whether a plain `this` can mean this implicit receiver.
    pub fn is_this(&self) -> bool {
        !matches!(self.storage, Storage::Singleton { own: None })
            && !matches!(self.ty, Type::Static(_))
    }
}

#[derive(Clone)]
pub enum Local<'a> {
    Value(Binding<'a>),
    Function(Rc<Callable<'a>>),
    /// The lambda given to an inline parameter, by its index in [`Scope::inlined`].
    Inlined(usize),
    /// The `field` of the property with this index.
    Field(usize),
    Class(Name<'a>),
    /// The names in the subject of a `when`, if that is a variable or property.
    Path(Vec<&'a str>),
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
    pub place: Place,
    /// Whether a jump to it leaves a closure.
    pub is_escaped_to: bool,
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
    /// The same, not counting the lambdas given to the program's inline functions. A jump can leave those.
    pub home: u32,
    pub may_suspend: bool,
}

impl Place {
    pub fn new(frame: u32) -> Place {
        Place { frame, home: frame, may_suspend: false }
    }
}

#[derive(Default)]
pub struct Scope<'a> {
    pub place: Place,
    /// In the prelude: the call in the program that all this code stands for.
    pub site: Option<Position>,
    pub in_prelude: bool,
    /// The enclosing classes, outermost first.
    pub classes: Vec<Name<'a>>,
    pub generics: Bindings<'a>,
    /// Those of the type parameters that are `reified`.
    pub reified: Vec<&'a str>,
    /// Implicit receivers with their labels, outermost first.
    pub receivers: Vec<(Option<&'a str>, Binding<'a>)>,
    pub targets: Vec<Target<'a>>,
    /// Smart casts in force.
    pub narrowed: Vec<(Variable, Type<'a>)>,
    /// Tests of a `var` or property that hold here. Each is tried if a member is not found without it.
    pub hints: Vec<(Vec<&'a str>, Type<'a>)>,
    /// In an expansion of the prelude, what the call knows of each operand.
    pub known: Vec<(Variable, Known)>,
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
pub struct Mark([usize; 4]);

impl<'a> Scope<'a> {
    pub fn top_level(in_prelude: bool) -> Scope<'a> {
        Scope { in_prelude, site: in_prelude.then_some(Position::LIBRARY), ..Scope::default() }
    }

    /// What the members of a class that is declared here can see.
    pub fn snapshot(&self) -> Scope<'a> {
        Scope {
            classes: self.classes.clone(),
            generics: self.generics.clone(),
            reified: self.reified.clone(),
            receivers: self.receivers.clone(),
            narrowed: self.narrowed.clone(),
            hints: self.hints.clone(),
            possible_casts: self.possible_casts.clone(),
            locals: self.locals.clone(),
            nesting: self.nesting,
            site: self.site,
            ..Scope::top_level(self.in_prelude)
        }
    }

    /// About how much work a snapshot takes.
    pub fn size(&self) -> usize {
        self.locals.len()
            + self.locals.values().map(Vec::len).sum::<usize>()
            + self.possible_casts.len()
    }

    /// Drops the tests of what has just been assigned to.
    pub fn forget_hints(&mut self, path: &[&'a str]) {
        self.hints
            .iter_mut()
            .filter(|(own, _)| own.starts_with(path))
            .for_each(|(own, _)| own.clear());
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

    /// The innermost local of this name that can be read without a call.
    pub fn variable(&self, name: &str) -> Option<&Local<'a>> {
        self.locals(name).find(|local| match local {
            Local::Function(function) => function.is_property && function.receiver.is_none(),
            other => matches!(other, Local::Value(_) | Local::Field(_)),
        })
    }

    pub fn value(&self, name: &str) -> Option<&Binding<'a>> {
        if let Local::Value(binding) = self.variable(name)? { Some(binding) } else { None }
    }

    /// Opens a block, which [`Scope::restore`] closes.
    pub fn mark(&mut self) -> Mark {
        self.nesting += 1;
        Mark([self.declared.len(), self.receivers.len(), self.narrowed.len(), self.hints.len()])
    }

    pub fn restore(&mut self, Mark([declared, receivers, narrowed, hints]): Mark) {
        while self.declared.len() > declared {
            self.forget_last();
        }
        self.nesting -= 1;
        self.receivers.truncate(receivers);
        self.narrowed.truncate(narrowed);
        self.hints.truncate(hints);
    }
}
