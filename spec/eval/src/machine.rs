//! The evaluator: a resumable machine with an explicit stack.

mod nested;
mod uncaught;
mod watch;

pub use watch::{Landing, Throw};

use super::code::Action;
use super::list::SLOT;
use super::operands::Operands;
use super::primitive::Primitive;
use super::text::Writer;
use super::{
    Access, Answer, Closure, Details, Exception, Fault, FaultKind, Immediate, Position, Program,
    Request, Shape, Trouble, Value,
};
use std::sync::Arc;

/// The most calls that one machine may have open.
const MAX_CALL_DEPTH: usize = 10_000;
/// About how many bytes a host allocates for a request, apart from the text in it.
const REQUEST_SIZE: usize = 256;

/// One running body: main, a coroutine, a scope's block or a handler.
///
/// Equal machines behave alike, given equal answers. A machine counts no steps and keeps no
/// variable past its block, so a loop that changes nothing comes back to an equal machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    stack: Vec<Value>,
    callers: Vec<Frame>,
    frame: Frame,
    mode: Mode,
    /// False only if no nested body is open. It spares most machines the search for one.
    may_be_nested: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Frame {
    /// The instruction that is running. It moves on only when that has finished.
    address: u32,
    /// The index in the stack of slot 0.
    base: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Mode {
    Running,
    /// About to check that the host's arguments fit the closure.
    Starting,
    Throwing(Exception),
    /// A request is open, as in the next three. The host's answer is the instruction's value.
    Asking,
    /// The answer is a new exception, to be thrown.
    Raising,
    /// The answer is what a mutable list holds. It replaces the operand at this index.
    Reading(u32),
    /// The answer is the next piece of this text.
    Writing(Box<Writer>),
    /// The host's answer stops the program.
    Stopping(Arc<Trouble>),
}

/// Why [`Machine::run`] returned.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// It waits for [`Machine::resume`]. [`Machine::position`] says where.
    Request(Request),
    /// It returned or threw, and must not run again.
    Done(Answer),
}

impl Machine {
    /// The machine of the main thread. It is not a coroutine.
    pub fn main(program: &Program) -> Machine {
        Machine::start(program, program.main, vec![Value::Unit], Mode::Running)
    }

    /// A machine that calls a closure which a request gave to the host.
    pub fn call(
        program: &Program,
        closure: Closure,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Machine {
        let function = closure.function;
        let mut stack = Vec::with_capacity(6);
        stack.push(Value::Closure(closure));
        stack.extend(arguments);
        Machine::start(program, function, stack, Mode::Starting)
    }

    fn start(program: &Program, function: u32, stack: Vec<Value>, mode: Mode) -> Machine {
        let frame = Frame { address: program.functions[function as usize].entry, base: 0 };
        Machine { stack, callers: Vec::new(), frame, mode, may_be_nested: false }
    }

    /// Where the machine is in the program: after a request, the call that made it.
    pub fn position(&self, program: &Program) -> Position {
        let at = |frame: Frame| program.code[frame.address as usize].at;
        self.innermost_of_program(program).map_or(Position::START, at)
    }

    /// The innermost frame that is not running the library's own code.
    fn innermost_of_program(&self, program: &Program) -> Option<Frame> {
        let mut frames = [&self.frame].into_iter().chain(self.callers.iter().rev()).copied();
        frames.find(|frame| program.code[frame.address as usize].at != Position::LIBRARY)
    }

    /// Answers the last request.
    ///
    /// # Panics
    /// If no request is waiting for an answer.
    pub fn resume(&mut self, answer: Answer) {
        match (std::mem::replace(&mut self.mode, Mode::Running), answer) {
            (Mode::Running | Mode::Starting | Mode::Throwing(_) | Mode::Stopping(_), _) => {
                panic!("nothing was requested")
            }
            (_, Err(exception)) | (Mode::Raising, Ok(Value::Exception(exception))) => {
                self.mode = Mode::Throwing(exception);
            }
            (Mode::Raising, Ok(_)) => panic!("the answer to `NewException` is not an exception"),
            (_, Ok(Value::Unset)) => {
                let why = Trouble::Refused("this is used before it is initialised".to_owned());
                self.mode = Mode::Stopping(why.into());
            }
            (_, Ok(Value::Stop(why))) => self.mode = Mode::Stopping(why),
            // A host makes lists too, such as that of `awaitAll`.
            (_, Ok(Value::List(list))) if let Err(why) = list.items.check() => {
                self.mode = Mode::Stopping(why.into());
            }
            (Mode::Asking, Ok(value)) => self.finish(value),
            (Mode::Reading(index), Ok(value)) => self.stack[index as usize] = value,
            (Mode::Writing(mut writer), Ok(value)) => {
                writer.insert(value);
                self.mode = Mode::Writing(writer);
            }
        }
    }

    /// Runs to the next request or to the end. Each instruction takes one unit of `fuel`, and one
    /// that handles a long string or list takes more.
    ///
    /// # Panics
    /// If a request is waiting for an answer.
    pub fn run(&mut self, program: &Program, fuel: &mut u64) -> Result<Step, Fault> {
        let trouble = match self.advance(program, fuel) {
            Ok(Some(step)) => return Ok(step),
            Ok(None) => {
                let message = "the program ran past its limit of steps";
                return Err(Fault::new(FaultKind::OutOfFuel, self.position(program), message));
            }
            Err(trouble) => trouble,
        };
        match trouble {
            Trouble::Refused(message) => Err(Fault::refused(self.position(program), message)),
            Trouble::Limit(message) => Err(Fault::limit(self.position(program), message)),
            Trouble::OutOfMemory(message) => {
                Err(Fault::new(FaultKind::OutOfMemory, self.position(program), message))
            }
            Trouble::Throw(class, message) => {
                self.mode = Mode::Raising;
                let details = Details::new(class, message.as_deref());
                Ok(Step::Request(Request::Immediate(Immediate::NewException(details, None))))
            }
        }
    }

    fn advance(&mut self, program: &Program, fuel: &mut u64) -> Result<Option<Step>, Trouble> {
        let step = match std::mem::replace(&mut self.mode, Mode::Running) {
            Mode::Running => None,
            Mode::Starting => check_arguments(program, &self.stack[0], self.stack.len() as u32 - 1)
                .map(|_| None)?,
            Mode::Throwing(exception) => self.throw(program, Value::Exception(exception))?,
            Mode::Writing(writer) => self.write(program, *writer, fuel)?,
            Mode::Stopping(why) => return Err(Arc::unwrap_or_clone(why)),
            Mode::Asking | Mode::Raising | Mode::Reading(_) => {
                panic!("the last request has no answer")
            }
        };
        while step.is_none() && *fuel > 0 {
            *fuel -= 1;
            // Not `?`, which would copy the large result of each instruction, and triple its cost.
            match self.execute(program, fuel) {
                Ok(None) => {}
                stop => return stop,
            }
        }
        Ok(step)
    }

    #[inline]
    fn execute(&mut self, program: &Program, fuel: &mut u64) -> Result<Option<Step>, Trouble> {
        let base = self.frame.base as usize;
        match program.code[self.frame.address as usize].action {
            Action::Push(ref value) => self.finish(value.clone()),
            Action::Pop => {
                self.pop();
                self.frame.address += 1;
            }
            Action::Load(slot) => self.finish(self.stack[base + slot as usize].clone()),
            Action::LoadCapture(index) => {
                self.finish(self.stack[base].as_closure()?.captures.values[index as usize].clone())
            }
            Action::Store(slot) => {
                self.stack[base + slot as usize] = self.pop();
                self.finish(Value::Unit);
            }
            Action::Append(slot) => self.append(program, base + slot as usize)?,
            Action::Slide(height) => self.slide(base + height as usize),
            Action::Jump(target) => self.frame.address = target,
            Action::JumpUnless(target) => {
                self.frame.address =
                    if self.pop().as_bool()? { self.frame.address + 1 } else { target };
            }
            Action::EnterFinally(target) => {
                self.stack.push(Value::Int(self.frame.address as i32 + 1));
                self.frame.address = target;
            }
            Action::LeaveFinally => self.frame.address = self.pop().as_int()? as u32,
            Action::Close { function, captures } => {
                program.reserve(SLOT * (captures as usize + 3))?;
                let captures = self.stack.split_off(self.below(captures));
                self.finish(Value::Closure(Closure::new(function, captures)?));
            }
            Action::Invoke { arguments } => {
                let function =
                    check_arguments(program, &self.stack[self.below(arguments + 1)], arguments)?;
                self.enter(program, function)?;
            }
            Action::Call { function } => self.enter(program, function)?,
            Action::Dispatch { method, arguments } => {
                let receiver = &self.stack[self.below(arguments)];
                let function = program.classes.function(receiver.class(), method);
                let lacks = || receiver.is_not("an object that has this member");
                self.enter(program, function.ok_or_else(lacks)?)?;
            }
            Action::Return => {
                let Some(caller) = self.callers.pop() else {
                    return Ok(Some(Step::Done(Ok(self.pop()))));
                };
                self.frame = caller;
                self.slide(base);
            }
            Action::Throw => {
                let thrown = self.pop();
                return self.throw(program, thrown);
            }
            Action::Text { pieces } => {
                let writer = Writer::new(self.stack.split_off(self.below(pieces)));
                return self.write(program, writer, fuel);
            }
            Action::Primitive(
                primitive @ (Primitive::Continue
                | Primitive::SetAside
                | Primitive::Owner
                | Primitive::CallDepth),
                _,
            ) => self.on_nested(primitive, program, fuel)?,
            Action::Primitive(primitive, count) => {
                let first = self.below(count);
                if let Some(read) = self.read_mutable_list(first, primitive) {
                    return Ok(Some(read));
                }
                let value = primitive.apply(&self.stack[first..], program, fuel)?;
                self.stack.truncate(first);
                self.finish(value);
            }
            Action::Ask(operation, count) => {
                let first = self.below(count);
                program.reserve(REQUEST_SIZE + copied_text(&self.stack[first..]))?;
                let operands = &self.stack[first..];
                if let Some(value) = operation.answer_without_host(operands) {
                    self.stack.truncate(first);
                    self.finish(value);
                    return Ok(None);
                }
                let request = operation.request(Operands::new(operands, &program.classes))?;
                if let Request::Suspending(_) = request
                    && let Some(body) = self.nested(program, fuel)
                {
                    return self.set_aside(body, Value::Null, program, fuel).map(|()| None);
                }
                self.stack.truncate(first);
                self.mode = Mode::Asking;
                return Ok(Some(Step::Request(request)));
            }
        }
        Ok(None)
    }

    /// Ends the instruction with this value.
    fn finish(&mut self, value: Value) {
        self.stack.push(value);
        self.frame.address += 1;
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().expect("the compiler balances the stack")
    }

    /// The index of the first of the top `count` values.
    fn below(&self, count: u32) -> usize {
        self.stack.len() - count as usize
    }

    fn slide(&mut self, length: usize) {
        let top = self.pop();
        self.stack.truncate(length);
        self.finish(top);
    }

    fn append(&mut self, program: &Program, index: usize) -> Result<(), Trouble> {
        let item = self.pop();
        let Value::List(list) = &mut self.stack[index] else {
            return Err(self.stack[index].is_not("a List"));
        };
        list.extend(&[item], program)?;
        self.finish(Value::Unit);
        Ok(())
    }

    fn enter(&mut self, program: &Program, function: u32) -> Result<(), Trouble> {
        if self.callers.len() >= MAX_CALL_DEPTH {
            return Err(too_many_calls());
        }
        let signature = program.functions[function as usize];
        if self.callers.len() == self.callers.capacity() {
            // The stack grows about as its list of frames does.
            program.reserve(SLOT * self.stack.len())?;
        }
        self.callers.push(self.frame);
        self.frame =
            Frame { address: signature.entry, base: self.below(signature.parameters + 1) as u32 };
        Ok(())
    }

    fn throw(&mut self, program: &Program, thrown: Value) -> Result<Option<Step>, Trouble> {
        if !matches!(&thrown, Value::List(list) if list.shape == Shape::Escape) {
            thrown.as_exception()?;
        }
        let thrower = self.innermost_of_program(program).unwrap_or(self.frame);
        loop {
            if let Some(handler) = program.code[self.frame.address as usize].handler {
                self.stack.truncate((self.frame.base + handler.height) as usize);
                self.stack.push(thrown);
                self.frame.address = handler.target;
                return Ok(None);
            }
            let Some(caller) = self.callers.pop() else {
                self.frame = thrower;
                return Ok(Some(Step::Done(Err(thrown.as_exception()?.clone()))));
            };
            self.frame = caller;
        }
    }

    fn write(
        &mut self,
        program: &Program,
        mut writer: Writer,
        fuel: &mut u64,
    ) -> Result<Option<Step>, Trouble> {
        let Some(request) = writer.write(program, fuel)? else {
            self.finish(writer.into_value());
            return Ok(None);
        };
        self.mode = Mode::Writing(Box::new(writer));
        Ok(Some(Step::Request(Request::Access(request))))
    }

    /// Asks for the contents of the first mutable list among the operands. The instruction then runs again.
    fn read_mutable_list(&mut self, first: usize, primitive: Primitive) -> Option<Step> {
        (first..self.stack.len()).find_map(|index| {
            let cell = primitive.looks_into(&self.stack[index], index - first)?;
            self.mode = Mode::Reading(index as u32);
            Some(Step::Request(Request::Access(Access::Read(cell))))
        })
    }
}

fn too_many_calls() -> Trouble {
    Trouble::Limit(format!("calls nest deeper than the limit of {MAX_CALL_DEPTH}"))
}

/// The bytes of text among a request's operands, which the host may copy.
fn copied_text(operands: &[Value]) -> usize {
    let size = |operand: &Value| match operand {
        // The parts of a new exception, of which the first is its message.
        Value::List(parts) => parts.items().first().map_or(0, Value::text_size),
        other => other.text_size(),
    };
    operands.iter().map(size).sum()
}

/// The function that `callee` runs, if it takes this many arguments.
fn check_arguments(program: &Program, callee: &Value, arguments: u32) -> Result<u32, Trouble> {
    let function = callee.as_closure()?.function;
    let parameters = program.functions[function as usize].parameters;
    if parameters != arguments {
        return Err(Trouble::Refused(format!(
            "a lambda that takes {parameters} values is given {arguments}"
        )));
    }
    Ok(function)
}
