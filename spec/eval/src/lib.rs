//! Programs, and the one evaluator of their values and control flow.
//!
//! A reader builds a [`tree::Tree`], which [`Program::new`] flattens. A [`Machine`] then runs one
//! body of the program until it needs its *host*: the spec, or the real runtime. No coroutine rule
//! lives here. Everything that two coroutines could both see belongs to the host, and is reached
//! by a [`Request`], so the machines of one program share nothing mutable.
//!
//! A host's loop is:
//!
//! ```text
//! let mut machine = Machine::main(&program);
//! loop {
//!     match machine.run(&program, &mut fuel)? {            // Err: a located Fault, status 2
//!         Step::Request(request) => machine.resume(serve(request)),
//!         Step::Done(answer) => break answer,              // the value, or what was thrown
//!     }
//! }
//! ```
//!
//! Some requests carry a [`Closure`]: a coroutine's body, a scope's block or a handler. The host
//! runs each in a machine of its own, from [`Machine::call`]. The table in `operation.rs` says what
//! each is given and what the host must answer.

#![forbid(unsafe_code)]

pub mod address;
mod class;
mod code;
mod compile;
mod context;
mod equality;
mod format;
mod list;
mod machine;
mod number;
mod object;
mod operands;
mod operation;
mod primitive;
mod queue;
mod request;
mod sequence;
mod string;
mod text;
pub mod tree;
mod type_test;
mod update;
mod value;
pub mod wording;

pub use class::{Class, Classes, Declaration, Method};
pub use code::Program;
pub use context::{Context, Dispatcher, Element, Key, Own};
pub use list::{Closure, List, MAX_VALUE_DEPTH, Shape};
pub use machine::{Landing, Machine, Step, Throw};
pub use object::Object;
pub use operation::{Access, Blocking, Immediate, Request, Suspending};
pub use queue::{Clause, Ending, QueueCall, Throws};
pub use request::{
    Answer, Builder, Entry, Flag, NewJob, Scope, Scoped, Start, Subject, WALL_CLOCK_START,
};
pub use update::Update;
pub use value::{Cell, Details, Exception, Job, JobKind, Registration, Value};

use std::fmt;

/// A place in the source. Both numbers start at 1, and a column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl Position {
    /// The first character of a file.
    pub const START: Position = Position { line: 1, column: 1 };
    /// Stands for any place in the library's own code. A machine reports the program's call instead.
    pub const LIBRARY: Position = Position { line: 0, column: 0 };

    fn in_program(self) -> Option<Position> {
        (self != Position::LIBRARY).then_some(self)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Why a program is refused or stopped. Unlike an exception, the program cannot catch it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// What sort of trouble it is.
    pub kind: FaultKind,
    /// Where it is.
    pub at: Position,
    /// The construct, value or limit, by name.
    pub message: String,
    /// What else the reader found missing in the same file, in the order of their places.
    pub others: Vec<Fault>,
}

/// The sorts of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// It is not Kotlin, is outside the subset, or has a value of the wrong kind.
    Refused,
    /// It passed a stated limit on size or depth.
    Limit,
    /// The fuel given to [`Machine::run`] ran out. The machine can go on with more.
    OutOfFuel,
    /// The memory that [`Program::within_memory`] allows ran out.
    OutOfMemory,
}

impl Fault {
    fn new(kind: FaultKind, at: Position, message: impl Into<String>) -> Fault {
        Fault { kind, at, message: message.into(), others: Vec::new() }
    }

    /// A [`FaultKind::Refused`].
    pub fn refused(at: Position, message: impl Into<String>) -> Fault {
        Fault::new(FaultKind::Refused, at, message)
    }

    /// A [`FaultKind::Limit`].
    pub fn limit(at: Position, message: impl Into<String>) -> Fault {
        Fault::new(FaultKind::Limit, at, message)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.at, self.message)
    }
}

impl std::error::Error for Fault {}

/// Why one instruction gave no value. The machine adds the position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Trouble {
    /// It becomes a [`FaultKind::Refused`].
    Refused(String),
    /// It becomes a [`FaultKind::Limit`].
    Limit(String),
    /// It becomes a [`FaultKind::OutOfMemory`].
    OutOfMemory(String),
    /// The program gets an exception with this message.
    Throw(Class, Option<String>),
}
