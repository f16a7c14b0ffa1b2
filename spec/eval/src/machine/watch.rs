//! Watching a machine's exceptions, for explanations.

use super::{Machine, Mode};
use crate::code::Action;
use crate::tree::Operation;
use crate::{Exception, Position, Program, Value};

/// One throw within a machine. A `catch` that does not match, and the end of a `finally`, throw again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Throw {
    /// What is thrown.
    pub exception: Exception,
    /// Where.
    pub at: Position,
    /// Where it comes down.
    pub landing: Landing,
}

/// Where a [`Throw`] comes down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    /// At the `catch` clauses of this `try`.
    Catch(Position),
    /// At the `finally` block of this `try`.
    Finally(Position),
    /// Outside the machine, which ends.
    Outside,
}

impl Machine {
    /// The throws that [`run`](Machine::run) would make with this much fuel.
    pub fn coming_throws(&self, program: &Program, mut fuel: u64) -> Vec<Throw> {
        let (mut machine, mut throws) = (self.clone(), Vec::new());
        loop {
            let (thrown, at) = (machine.about_to_throw(program), machine.position(program));
            let step = match machine.mode {
                Mode::Running if fuel == 0 => return throws,
                Mode::Running => {
                    fuel -= 1;
                    machine.execute(program, &mut fuel)
                }
                _ => machine.advance(program, &mut 0),
            };
            let goes_on = matches!(step, Ok(None));
            if let Some(exception) = thrown {
                let landing = if goes_on { machine.landing(program) } else { Landing::Outside };
                throws.push(Throw { exception, at, landing });
            }
            if !goes_on {
                return throws;
            }
        }
    }

    fn about_to_throw(&self, program: &Program) -> Option<Exception> {
        match (&self.mode, &program.code[self.frame.address as usize].action, self.stack.last()) {
            (Mode::Throwing(exception), ..)
            | (Mode::Running, Action::Throw, Some(Value::Exception(exception))) => {
                Some(exception.clone())
            }
            _ => None,
        }
    }

    fn landing(&self, program: &Program) -> Landing {
        match program.code[self.frame.address as usize].action {
            Action::EnterFinally(_) => Landing::Finally(self.position(program)),
            _ => Landing::Catch(self.position(program)),
        }
    }
}

impl Program {
    /// Whether any of its code makes this call.
    pub fn asks(&self, operation: Operation) -> bool {
        self.code.iter().any(|code| matches!(code.action, Action::Ask(it, _) if it == operation))
    }
}
