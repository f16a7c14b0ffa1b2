//! Changes to shared variables, atomics and mutable lists. Every host makes them with this code.

use super::equality::position;
use super::{List, Program, Shape, Trouble, Value};
use std::sync::Arc;

/// An atomic change to a cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    /// Stores a value, and answers `Unit`.
    Write(Value),
    /// Stores a value, and answers the old one.
    Swap(Value),
    /// Adds to a number, and answers the old one.
    Add(i64),
    /// Stores the second value if the cell holds the first, and answers whether it did.
    CompareAndSet(Value, Value),
    /// Appends to a list, and answers `Unit`.
    Push(Value),
    /// Appends all these elements to a list, and answers `Unit`.
    Extend(List),
    /// Replaces a list's element, if it still has one at this index, and answers `Unit`.
    Put(usize, Value),
    /// Removes the first such element from a list, and answers whether there was one.
    Remove(Value),
    /// Puts an element at this index of a list, and answers `Unit`.
    Insert(usize, Value),
    /// Removes the element at this index of a list, and answers it.
    RemoveAt(usize),
    /// Empties a list, and answers `Unit`.
    Clear,
}

impl Update {
    /// Changes what a cell holds, and gives the answer.
    pub fn apply(self, held: &mut Value, program: &Program) -> Value {
        match (self, held) {
            (Update::Write(value), held) => {
                *held = value;
                Value::Unit
            }
            (Update::Swap(value), held) => std::mem::replace(held, value),
            (Update::Add(delta), Value::Int(held)) => {
                Value::Int(std::mem::replace(held, held.wrapping_add(delta as i32)))
            }
            (Update::Add(delta), Value::Long(held)) => {
                Value::Long(std::mem::replace(held, held.wrapping_add(delta)))
            }
            (Update::CompareAndSet(expected, value), held) => {
                let matches = *held == expected;
                if matches {
                    *held = value;
                }
                Value::Bool(matches)
            }
            (update, held) => {
                update.on_list(held, program).unwrap_or_else(|why| Value::Stop(Arc::new(why)))
            }
        }
    }

    fn on_list(self, held: &mut Value, program: &Program) -> Result<Value, Trouble> {
        let Value::List(list) = held else { return Err(held.is_not("a List")) };
        let (changes, mut answer) = (list.changes.wrapping_add(1), Value::Unit);
        match self {
            Update::Put(at, value) => return list.put(at, value, program).map(|()| Value::Unit),
            Update::Push(value) => list.extend(&[value], program)?,
            // As on the JVM, these two count as a change even if the list stays as it was.
            Update::Extend(more) => list.extend(more.items(), program)?,
            Update::Clear => *list = List::unchecked(Shape::List, Vec::new()),
            Update::Insert(at, value) if at <= list.items().len() => {
                list.insert(at, value, program)?
            }
            Update::RemoveAt(at) if at < list.items().len() => answer = list.remove(at, program)?,
            Update::Insert(..) | Update::RemoveAt(_) => {
                let why =
                    "a change at an index that another thread has just removed is not supported";
                return Err(Trouble::Refused(why.to_owned()));
            }
            Update::Remove(value) => {
                // The prelude has called `equals`, if that takes the program's code.
                let found = match value.is_plain() {
                    true => position(list.items(), &value, &mut 0)?,
                    false => list.items().iter().position(|item| *item == value),
                };
                let Some(at) = found else { return Ok(Value::Bool(false)) };
                list.remove(at, program)?;
                answer = Value::Bool(true);
            }
            _ => return Err(held.is_not("a number")),
        }
        list.changes = changes;
        Ok(answer)
    }
}
