//! A program as a machine runs it: flat instructions over a stack of values.
//!
//! A frame's slot 0 holds the closure that is running. Its arguments follow, then its locals and
//! operands in the order of their making. A local is popped when its block ends, so a machine's
//! state holds nothing that is out of scope.

use super::tree::{Operation, Primitive};
use super::{Classes, Closure, Method, Position, Trouble, Value};

/// A program that is ready to run. It never changes, and all its machines share it.
#[derive(Debug)]
pub struct Program {
    pub(super) code: Vec<Instruction>,
    pub(super) functions: Vec<Signature>,
    pub(super) main: u32,
    pub(super) classes: Classes,
    pub(super) memory: Option<MemoryLimit>,
}

/// See [`Program::within_memory`].
pub(super) struct MemoryLimit(Box<dyn Fn(usize) -> Result<(), String> + Send + Sync>);

impl std::fmt::Debug for MemoryLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("MemoryLimit")
    }
}

impl Program {
    /// Has each allocation first call `reserve` with its rough size in bytes. An error stops the
    /// program with that message. One instruction can take hundreds of megabytes, so a check
    /// afterwards would come too late.
    pub fn within_memory(
        self,
        reserve: impl Fn(usize) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { memory: Some(MemoryLimit(Box::new(reserve))), ..self }
    }

    /// Asks for memory, as [`within_memory`](Self::within_memory) says.
    pub fn reserve(&self, bytes: usize) -> Result<(), Trouble> {
        self.memory.as_ref().map_or(Ok(()), |limit| limit.0(bytes).map_err(Trouble::OutOfMemory))
    }

    /// Its classes.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// Where this lambda's code starts.
    pub fn position_of(&self, closure: &Closure) -> Position {
        let at = self.code[self.functions[closure.function as usize].entry as usize].at;
        at.in_program().unwrap_or(Position::START)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Signature {
    pub entry: u32,
    pub parameters: u32,
}

#[derive(Debug)]
pub(super) struct Instruction {
    pub action: Action,
    pub at: Position,
    /// Where an exception goes, if this function catches it.
    pub handler: Option<Handler>,
}

/// Cuts the frame to `height` slots, pushes the exception and goes to `target`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Handler {
    pub target: u32,
    pub height: u32,
}

#[derive(Debug)]
pub(super) enum Action {
    Push(Value),
    Pop,
    Load(u32),
    LoadCapture(u32),
    /// Moves the top value into a slot, and leaves `Unit`.
    Store(u32),
    /// Moves the top value onto the list in a slot, and leaves `Unit`.
    Append(u32),
    /// Cuts the frame to this many slots, then puts the top value back.
    Slide(u32),
    Jump(u32),
    JumpUnless(u32),
    /// Pushes the next address, and jumps to a `finally` block.
    EnterFinally(u32),
    /// Pops an address and jumps there.
    LeaveFinally,
    Close {
        function: u32,
        captures: u32,
    },
    Invoke {
        arguments: u32,
    },
    Call {
        function: u32,
    },
    Dispatch {
        method: Method,
        arguments: u32,
    },
    Return,
    Throw,
    Text {
        pieces: u32,
    },
    Primitive(Primitive, u32),
    Ask(Operation, u32),
}
