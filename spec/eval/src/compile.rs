//! Flattens a tree into instructions.

use super::code::{Action, Handler, Instruction, Signature};
use super::tree::{Function, Kind, Label, Operation, Term, Tree, Variable};
use super::{Position, Program, Value};
use rustc_hash::FxHashMap;
use std::collections::HashSet;

impl Program {
    /// Flattens a tree. This recurses on the tree's depth, which the reader must bound.
    ///
    /// # Panics
    /// If the tree breaks to a label, or writes an unshared variable, of another function.
    pub fn new(tree: Tree) -> Program {
        let Tree { functions, main, shared, classes } = tree;
        let count = functions.len();
        let mut compiler = Compiler {
            code: Vec::new(),
            functions: vec![Signature::default(); count + 1],
            addresses: Vec::new(),
            shared,
            frame: Frame::default(),
        };
        let main = Function { itself: None, parameters: Vec::new(), body: main };
        for (index, function) in functions.into_iter().chain([main]).enumerate() {
            let captures = compiler.function(index, function);
            assert!(
                captures.is_empty(),
                "a top-level function uses a variable that it does not declare"
            );
        }
        compiler.resolve_marks();
        Program {
            code: compiler.code,
            functions: compiler.functions,
            main: count as u32,
            classes,
            memory: None,
        }
    }
}

/// Stands for an address until [`Compiler::resolve_marks`].
type Mark = u32;

struct Compiler {
    code: Vec<Instruction>,
    functions: Vec<Signature>,
    addresses: Vec<u32>,
    shared: HashSet<Variable>,
    frame: Frame,
}

/// What is known of the function being compiled, at the next instruction.
#[derive(Default)]
struct Frame {
    height: u32,
    slots: FxHashMap<Variable, u32>,
    captures: Vec<Variable>,
    handler: Option<Handler>,
    enclosing: Vec<Enclosing>,
}

/// A construct that a break may leave.
#[derive(Clone, Copy)]
struct Enclosing {
    /// `None` for a `finally`.
    label: Option<Label>,
    target: Mark,
    height: u32,
}

impl Compiler {
    /// Compiles a function where the code now ends, and returns what it captures.
    fn function(&mut self, index: usize, function: Function) -> Vec<Variable> {
        let parameters = function.parameters.len() as u32;
        let slots = function
            .parameters
            .into_iter()
            .zip(1..)
            .chain(function.itself.map(|itself| (itself, 0)))
            .collect();
        let outer = std::mem::replace(
            &mut self.frame,
            Frame { height: parameters + 1, slots, ..Frame::default() },
        );
        self.functions[index] = Signature { entry: self.code.len() as u32, parameters };
        let at = function.body.at;
        self.term(function.body);
        self.emit(at, Action::Return);
        std::mem::replace(&mut self.frame, outer).captures
    }

    /// Emits code that leaves the term's value on top of the stack.
    fn term(&mut self, Term { at, kind }: Term) {
        let height = self.frame.height;
        match kind {
            Kind::Constant(value) => self.emit(at, Action::Push(value)),
            Kind::Get(variable) => {
                self.load(at, variable);
                if self.shared.contains(&variable) {
                    self.emit(at, Action::Ask(Operation::Read, 1));
                }
            }
            Kind::Set(variable, value) if self.shared.contains(&variable) => {
                self.load(at, variable);
                self.term(*value);
                self.emit(at, Action::Ask(Operation::Write, 2));
            }
            Kind::Set(variable, value) => {
                self.apply(at, [*value], Action::Store(self.frame.slots[&variable]))
            }
            Kind::Append(variable, value) => {
                self.apply(at, [*value], Action::Append(self.frame.slots[&variable]))
            }
            Kind::Block(statements, last) => self.block(at, statements, *last),
            Kind::If(parts) => self.branch(at, *parts),
            Kind::Loop(body) => {
                let start = self.mark();
                self.place(start);
                self.apply(at, [*body], Action::Pop);
                self.emit(at, Action::Jump(start));
            }
            Kind::Labelled(label, body) => {
                let target = self.mark();
                self.frame.enclosing.push(Enclosing { label: Some(label), target, height });
                self.term(*body);
                self.frame.enclosing.pop();
                self.place(target);
            }
            Kind::Break(label, value) => self.leave(at, label, *value),
            Kind::Catch(body, variable, handler) => self.catch(at, *body, variable, *handler),
            Kind::Finally(body, cleanup) => self.finally(at, *body, *cleanup),
            Kind::Throw(exception) => self.apply(at, [*exception], Action::Throw),
            Kind::Lambda(function) => self.lambda(at, *function),
            Kind::Invoke(terms) => {
                let arguments = terms.len() as u32 - 1;
                self.apply(at, terms, Action::Invoke { arguments });
            }
            Kind::Call(function, arguments) => {
                self.term(Term { at, kind: Kind::Constant(Value::Unit) });
                self.apply(at, arguments, Action::Call { function });
            }
            Kind::Dispatch(method, terms) => {
                let arguments = terms.len() as u32;
                self.term(Term { at, kind: Kind::Constant(Value::Unit) });
                self.apply(at, terms, Action::Dispatch { method, arguments });
            }
            Kind::Text(terms) => self.text(at, terms),
            Kind::Primitive(primitive, terms) => {
                let count = terms.len() as u32;
                self.apply(at, terms, Action::Primitive(primitive, count));
            }
            Kind::Ask(operation, terms) => {
                let count = terms.len() as u32;
                self.apply(at, terms, Action::Ask(operation, count));
            }
        }
        self.frame.height = height + 1;
    }

    fn apply(&mut self, at: Position, operands: impl IntoIterator<Item = Term>, action: Action) {
        operands.into_iter().for_each(|operand| self.term(operand));
        self.emit(at, action);
    }

    /// Pushes what the variable's slot holds: for a shared one, its cell.
    fn load(&mut self, at: Position, variable: Variable) {
        let Frame { slots, captures, .. } = &mut self.frame;
        let action = slots.get(&variable).map(|&slot| Action::Load(slot)).unwrap_or_else(|| {
            let index =
                captures.iter().position(|&captured| captured == variable).unwrap_or_else(|| {
                    captures.push(variable);
                    captures.len() - 1
                });
            Action::LoadCapture(index as u32)
        });
        self.emit(at, action);
        self.frame.height += 1;
    }

    fn block(&mut self, at: Position, statements: Vec<(Option<Variable>, Term)>, last: Term) {
        let height = self.frame.height;
        for (variable, statement) in statements {
            let (at, slot) = (statement.at, self.frame.height);
            self.term(statement);
            let Some(variable) = variable else {
                self.emit(at, Action::Pop);
                self.frame.height = slot;
                continue;
            };
            if self.shared.contains(&variable) {
                self.emit(at, Action::Ask(Operation::NewCell, 1));
            }
            self.frame.slots.insert(variable, slot);
        }
        self.term(last);
        if self.frame.height > height + 1 {
            self.emit(at, Action::Slide(height));
        }
    }

    /// A string template. Each piece becomes text at once, since the next may change a job or list in it.
    fn text(&mut self, at: Position, terms: Vec<Term>) {
        let varies = |term: &Term| !matches!(term.kind, Kind::Constant(_));
        let (pieces, last) = (terms.len() as u32, terms.iter().rposition(varies));
        for (index, term) in terms.into_iter().enumerate() {
            if varies(&term) && Some(index) != last {
                self.apply(at, [term], Action::Text { pieces: 1 });
            } else {
                self.term(term);
            }
        }
        self.emit(at, Action::Text { pieces });
    }

    fn branch(&mut self, at: Position, [condition, then, otherwise]: [Term; 3]) {
        let (height, second, end) = (self.frame.height, self.mark(), self.mark());
        self.apply(condition.at, [condition], Action::JumpUnless(second));
        self.frame.height = height;
        self.apply(at, [then], Action::Jump(end));
        self.place(second);
        self.frame.height = height;
        self.term(otherwise);
        self.place(end);
    }

    fn leave(&mut self, at: Position, label: Label, value: Term) {
        self.term(value);
        let index =
            self.frame.enclosing.iter().rposition(|enclosing| enclosing.label == Some(label));
        let index = index.expect("a break leaves a label of its own function");
        let Enclosing { target, height, .. } = self.frame.enclosing[index];
        for crossed in (index..self.frame.enclosing.len()).rev() {
            if let Enclosing { label: None, target, height } = self.frame.enclosing[crossed] {
                self.emit(at, Action::Slide(height));
                self.emit(at, Action::EnterFinally(target));
            }
        }
        self.emit(at, Action::Slide(height));
        self.emit(at, Action::Jump(target));
    }

    /// Emits `body` so that what it throws goes to the returned mark.
    fn guarded(&mut self, body: Term) -> Mark {
        let handler = Handler { target: self.mark(), height: self.frame.height };
        let outer = self.frame.handler.replace(handler);
        self.term(body);
        self.frame.handler = outer;
        handler.target
    }

    fn catch(&mut self, at: Position, body: Term, variable: Variable, handler: Term) {
        let (height, end) = (self.frame.height, self.mark());
        let thrown = self.guarded(body);
        self.emit(at, Action::Jump(end));
        self.place(thrown);
        self.frame.slots.insert(variable, height);
        self.apply(at, [handler], Action::Slide(height));
        self.place(end);
    }

    /// The cleanup is a subroutine, entered with the pending value or exception on the stack.
    /// Copying it to each exit instead would take space exponential in the nesting.
    fn finally(&mut self, at: Position, body: Term, cleanup: Term) {
        let (height, subroutine, end) = (self.frame.height, self.mark(), self.mark());
        self.frame.enclosing.push(Enclosing { label: None, target: subroutine, height });
        let thrown = self.guarded(body);
        self.frame.enclosing.pop();
        self.emit(at, Action::EnterFinally(subroutine));
        self.emit(at, Action::Jump(end));
        self.place(thrown);
        self.emit(at, Action::EnterFinally(subroutine));
        self.emit(at, Action::Throw);
        self.place(subroutine);
        self.frame.height = height + 2;
        self.apply(at, [cleanup], Action::Pop);
        self.emit(at, Action::LeaveFinally);
        self.place(end);
    }

    fn lambda(&mut self, at: Position, function: Function) {
        let (after, index) = (self.mark(), self.functions.len());
        self.functions.push(Signature::default());
        self.emit(at, Action::Jump(after));
        let captures = self.function(index, function);
        self.place(after);
        captures.iter().for_each(|&variable| self.load(at, variable));
        self.emit(at, Action::Close { function: index as u32, captures: captures.len() as u32 });
    }

    fn emit(&mut self, at: Position, action: Action) {
        self.code.push(Instruction { action, at, handler: self.frame.handler });
    }

    fn mark(&mut self) -> Mark {
        self.addresses.push(0);
        self.addresses.len() as Mark - 1
    }

    fn place(&mut self, mark: Mark) {
        self.addresses[mark as usize] = self.code.len() as u32;
    }

    fn resolve_marks(&mut self) {
        for Instruction { action, handler, .. } in &mut self.code {
            if let Action::Jump(mark) | Action::JumpUnless(mark) | Action::EnterFinally(mark) =
                action
            {
                *mark = self.addresses[*mark as usize];
            }
            if let Some(Handler { target, .. }) = handler {
                *target = self.addresses[*target as usize];
            }
        }
    }
}
