//! What each thread did, logged cheaply and put into words only after a failure.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::Ordering;

use crate::step::ObjectId;

/// A place in the source.
pub type Site = &'static Location<'static>;

/// `file:line`, naming `src/` itself and not the checked build's link to it.
pub(crate) fn file_and_line(site: &Location<'_>) -> String {
    let file = site.file();
    format!("{}:{}", file.strip_prefix("verify/checked/").unwrap_or(file), site.line())
}

/// One line of a trace, before it is put into words.
pub(crate) struct Logged {
    pub thread: usize,
    pub site: Option<Site>,
    pub action: Action,
}

/// What a thread did. The string is the name of the operation.
pub(crate) enum Action {
    Atomic {
        name: &'static str,
        object: ObjectId,
        order: Ordering,
        old: u64,
        new: Option<u64>,
    },
    Fence(Ordering),
    Object(&'static str, ObjectId),
    Address(&'static str, usize),
    Thread(&'static str, usize),
    Plain(&'static str),
    /// An index into the execution's records.
    Record(usize),
}

/// The interleaved steps and all records of one execution. It prints as a column per thread.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    lines: Vec<(usize, String)>,
}

impl Trace {
    pub(crate) fn of(log: &[Logged], records: &[impl fmt::Display]) -> Self {
        let mut names = AddressNames::default();
        let lines = log.iter().map(|line| {
            let text = match line.action {
                Action::Atomic { name, object, order, old, new } => {
                    let old = names.value(old);
                    let new = new.map_or(String::new(), |new| format!(" -> {}", names.value(new)));
                    format!("{name} #{object} {order:?}: {old}{new}")
                }
                Action::Fence(order) => format!("fence {order:?}"),
                Action::Object(name, object) => format!("{name} #{object}"),
                Action::Address(name, address) => format!("{name} {}", names.value(address as u64)),
                Action::Thread(name, thread) => format!("{name} thread {thread}"),
                Action::Plain(text) => text.to_owned(),
                Action::Record(index) => records[index].to_string(),
            };
            match line.site {
                Some(site) => (line.thread, format!("{} {text}", file_and_line(site))),
                None => (line.thread, text),
            }
        });
        Self { lines: lines.collect() }
    }

    /// Each line, with its thread.
    pub fn lines(&self) -> &[(usize, String)] {
        &self.lines
    }
}

impl FromIterator<(usize, String)> for Trace {
    fn from_iter<I: IntoIterator<Item = (usize, String)>>(lines: I) -> Self {
        Self { lines: lines.into_iter().collect() }
    }
}

/// Names addresses `p1`, `p2`…, so that a replay prints the same trace.
#[derive(Default)]
struct AddressNames(Vec<u64>);

impl AddressNames {
    /// Where 64-bit systems put heaps and stacks.
    const RANGE: std::ops::Range<u64> = 1 << 36..1 << 48;
    /// Allocations are aligned to 16 bytes, so a pointer can carry a tag in its four low bits.
    const TAG_BITS: u64 = 0b1111;

    fn value(&mut self, value: u64) -> String {
        if !Self::RANGE.contains(&value) {
            return if value < 10 { value.to_string() } else { format!("{value:#x}") };
        }
        let address = value & !Self::TAG_BITS;
        if !self.0.contains(&address) {
            self.0.push(address);
        }
        let number = 1 + self.0.iter().take_while(|&&known| known != address).count();
        match value & Self::TAG_BITS {
            0 => format!("p{number}"),
            tag => format!("p{number}|{tag}"),
        }
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A livelock's trace is thousands of lines, and its end repeats.
        const HEAD: usize = 300;
        const TAIL: usize = 30;
        // Longer lines run into the next column, which is empty on that line.
        const MAX_WIDTH: usize = 44;

        let Some(last) = self.lines.iter().map(|&(thread, _)| thread).max() else { return Ok(()) };
        let mut indents = vec![0];
        let mut header = String::new();
        for thread in 0..=last {
            let texts = self.lines.iter().filter(|line| line.0 == thread);
            let widest = texts.map(|line| line.1.chars().count()).max();
            let width = widest.map_or(0, |widest| widest.clamp(8, MAX_WIDTH) + 2);
            if width > 0 {
                header += &format!("{:width$}", format!("thread {thread}"));
            }
            indents.push(indents[thread] + width);
        }
        writeln!(f, "{}", header.trim_end())?;
        let skipped = HEAD..self.lines.len().saturating_sub(TAIL);
        for (index, (thread, text)) in self.lines.iter().enumerate() {
            if !skipped.contains(&index) {
                writeln!(f, "{:indent$}{text}", "", indent = indents[*thread])?;
            } else if index == skipped.start {
                writeln!(f, "({} lines left out)", skipped.len())?;
            }
        }
        Ok(())
    }
}
