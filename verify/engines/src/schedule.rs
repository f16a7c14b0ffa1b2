//! The name of one execution, as it appears in replay tokens.

use std::fmt;
use std::str::FromStr;

use crate::clock::MAX_THREADS;

pub(crate) const MISFIT: &str = "the schedule does not fit this scenario";

/// A strategy's decision before one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    /// The thread that takes the step.
    pub thread: usize,
    /// Whether the thread that took the last step is frozen first. If only `thread` can run, it is that one.
    pub freeze: bool,
    /// Under RC11, which write the step picks among those that it may, counting back from the newest.
    pub age: u16,
}

impl Choice {
    pub fn of(thread: usize) -> Self {
        Self { thread, freeze: false, age: 0 }
    }
}

/// Picks out one execution of a scenario.
///
/// Under shuttle it is written as runs of steps: `b3c12` is 3 steps of thread 1, then 12 of
/// thread 2, and a capital letter first freezes the thread of the run before. Under RC11, `b3_2`
/// says that the first of the 3 steps passes over the 2 newest writes that it could pick.
/// Under loom it is the execution's number.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    pub(crate) choices: Vec<Choice>,
    pub(crate) loom_execution: Option<u64>,
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.loom_execution {
            return write!(f, "{number}");
        }
        self.choices.chunk_by(|a, b| a.thread == b.thread && b.age == 0).try_for_each(|run| {
            let first = if run[0].freeze { b'A' } else { b'a' };
            write!(f, "{}{}", char::from(first + run[0].thread as u8), run.len())?;
            if run[0].age > 0 { write!(f, "_{}", run[0].age) } else { Ok(()) }
        })
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(number @ 1..) = text.parse() {
            return Ok(Self { choices: Vec::new(), loom_execution: Some(number) });
        }
        let malformed = || format!("`{text}` is not a schedule");
        let mut lengths = text.split(|c: char| c.is_ascii_alphabetic());
        if lengths.next() != Some("") {
            return Err(malformed());
        }
        let mut choices = Vec::new();
        for (letter, length) in text.bytes().filter(u8::is_ascii_alphabetic).zip(lengths) {
            let thread = usize::from(letter.to_ascii_lowercase() - b'a');
            let (length, age) = length.split_once('_').unwrap_or((length, "0"));
            let length = usize::from(length.parse::<u16>().map_err(|_| malformed())?);
            let age = age.parse().map_err(|_| malformed())?;
            if thread >= MAX_THREADS || length == 0 || choices.len() + length > u16::MAX.into() {
                return Err(malformed());
            }
            choices.push(Choice { thread, freeze: letter.is_ascii_uppercase(), age });
            choices.extend(std::iter::repeat_n(Choice::of(thread), length - 1));
        }
        Ok(Self { choices, loom_execution: None })
    }
}
