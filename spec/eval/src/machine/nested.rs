//! Nested bodies: calls that can be set aside as a value, and go on later in any machine.
//!
//! The prelude builds `sequence { }` on them, and the coroutines that have no job and no dispatcher.
//! [`Primitive::Continue`] runs a body. It gives what the body returns or, if the body is set aside
//! first, a library object of the body's rest and the operand of [`Primitive::SetAside`].
//!
//! A body has an *owner*, which is its one argument. A request to suspend would suspend the code
//! below too, so it sets the body aside with null, and is made again when the body goes on. A body
//! whose owner is null has the machine to itself, and suspends as any code does.

use super::{Frame, MAX_CALL_DEPTH, Machine, too_many_calls};
use crate::code::Action;
use crate::list::SLOT;
use crate::primitive::Primitive;
use crate::{List, Program, Shape, Trouble, Value};

/// The innermost nested body.
#[derive(Clone, Copy)]
pub(super) struct Nested {
    /// The index among the callers of the frame that runs it.
    runner: usize,
    /// The index in the stack of its first slot.
    base: usize,
}

fn bundle(parts: Vec<Value>) -> Result<Value, Trouble> {
    List::new(Shape::Opaque, parts).map(Value::List)
}

impl Machine {
    /// The innermost nested body, if it has an owner.
    pub(super) fn nested(&mut self, program: &Program, fuel: &mut u64) -> Option<Nested> {
        if !self.may_be_nested {
            return None;
        }
        let runs_body = |frame: &Frame| {
            matches!(
                program.code[frame.address as usize].action,
                Action::Primitive(Primitive::Continue, _)
            )
        };
        let runner = self.callers.iter().rposition(runs_body);
        *fuel = fuel.saturating_sub((self.callers.len() - runner.unwrap_or(0)) as u64 / 4);
        self.may_be_nested = runner.is_some();
        let base = self.callers.get(runner? + 1).unwrap_or(&self.frame).base as usize;
        self.stack[base + 1].non_null().and(Some(Nested { runner: runner?, base }))
    }

    /// Executes one of the primitives that act on nested bodies.
    pub(super) fn on_nested(
        &mut self,
        primitive: Primitive,
        program: &Program,
        fuel: &mut u64,
    ) -> Result<(), Trouble> {
        match (primitive, self.nested(program, fuel)) {
            (Primitive::Continue, _) => self.go_on(program, fuel)?,
            (Primitive::Owner, None) => self.finish(Value::Null),
            (Primitive::Owner, Some(body)) => self.finish(self.stack[body.base + 1].clone()),
            (Primitive::CallDepth, Some(body)) => {
                self.finish(Value::Int((self.callers.len() - body.runner - 1) as i32))
            }
            (Primitive::SetAside, Some(body)) => {
                let note = self.pop();
                self.finish(Value::Unit);
                self.set_aside(body, note, program, fuel)?;
            }
            _ => return Err(Trouble::Refused("this needs to be inside its builder".into())),
        }
        Ok(())
    }

    pub(super) fn set_aside(
        &mut self,
        Nested { runner, base }: Nested,
        note: Value,
        program: &Program,
        fuel: &mut u64,
    ) -> Result<(), Trouble> {
        let size = self.stack.len() - base + 2 * (self.callers.len() - runner);
        program.reserve(SLOT * (size + 12))?;
        *fuel = fuel.saturating_sub(size as u64);
        let frames = self.callers.drain(runner + 1..).chain([self.frame]);
        let numbers = frames.flat_map(|frame| [frame.address, frame.base - base as u32]);
        let frames = bundle(numbers.map(|number| Value::Int(number as i32)).collect())?;
        let rest = bundle(vec![frames, bundle(self.stack.split_off(base))?])?;
        self.frame = self.callers.pop().expect("the runner is a caller");
        self.finish(bundle(vec![rest, note])?);
        Ok(())
    }

    fn go_on(&mut self, program: &Program, fuel: &mut u64) -> Result<(), Trouble> {
        self.may_be_nested = true;
        let base = self.below(2);
        let rest = match &self.stack[base] {
            Value::Closure(body) => return self.enter(program, body.function),
            rest => rest.as_list()?.clone(),
        };
        let [Value::List(frames), Value::List(slots)] = rest.items() else {
            unreachable!("the prelude continues only what was set aside")
        };
        if self.callers.len() + frames.items().len() / 2 > MAX_CALL_DEPTH {
            return Err(too_many_calls());
        }
        program.reserve(SLOT * slots.items().len())?;
        *fuel = fuel.saturating_sub(slots.items().len() as u64);
        let owner = self.pop();
        self.stack.truncate(base);
        self.stack.extend_from_slice(slots.items());
        self.stack[base + 1] = owner;
        for frame in frames.items().chunks(2) {
            let (address, offset) = (frame[0].as_int()? as u32, frame[1].as_int()? as u32);
            self.callers.push(self.frame);
            self.frame = Frame { address, base: base as u32 + offset };
        }
        Ok(())
    }
}
