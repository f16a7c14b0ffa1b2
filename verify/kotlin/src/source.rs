//! A program's file, and messages that point into it.

use std::borrow::Cow;
use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use jobtree_eval::{Fault, Position, Program};

use super::{MAX_FILE_SIZE, too_large};

/// The text of a program, with the name to call it by.
pub struct Source {
    /// The path, or `<stdin>`.
    pub name: String,
    /// Without a byte-order mark, and with every line ending in `\n` alone.
    pub text: String,
    /// Why the bytes cannot be a program, if they cannot.
    unreadable: Option<Fault>,
}

pub(super) fn normalise(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

impl Source {
    /// Takes bytes that should be UTF-8. If they are not, [`Source::read`] says where.
    pub fn new(name: String, bytes: &[u8]) -> Source {
        let invalid = bytes.utf8_chunks().next().and_then(|chunk| {
            let (byte, before) = (chunk.invalid().first()?, normalise(chunk.valid()));
            let column = before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1;
            let at = Position { line: before.matches('\n').count() as u32 + 1, column };
            Some(Fault::refused(
                at,
                format!("byte 0x{byte:02X} is not UTF-8: save the file as UTF-8"),
            ))
        });
        let unreadable = if bytes.len() > MAX_FILE_SIZE { Some(too_large()) } else { invalid };
        Source { name, text: normalise(&String::from_utf8_lossy(bytes)).into_owned(), unreadable }
    }

    /// Why the bytes are no text of a program, if they are not.
    pub fn unreadable(&self) -> Option<&Fault> {
        self.unreadable.as_ref()
    }

    /// Reads the program.
    pub fn read(&self) -> Result<Program, Fault> {
        self.read_with_notes().map(|(program, _)| program)
    }

    /// Also gives what its author should know of how it is run.
    pub fn read_with_notes(&self) -> Result<(Program, Vec<String>), Fault> {
        self.unreadable.clone().map_or_else(|| super::read_with_notes(&self.text), Err)
    }

    /// The text of a line, counted from 1.
    pub fn line(&self, line: u32) -> &str {
        self.text.split('\n').nth(line as usize - 1).unwrap_or_default()
    }

    /// The fault as a compiler would show it, for standard error. The others that it lists follow, a line each.
    pub fn render(&self, fault: &Fault) -> String {
        let line = self.line(fault.at.line);
        let start = line
            .char_indices()
            .nth(fault.at.column as usize - 1)
            .map_or(line.len(), |(index, _)| index);
        let rest = &line[start..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let end = start + word.max(rest.chars().next().map_or(0, char::len_utf8));
        let snippet = Snippet::source(line).path(&self.name).line_start(fault.at.line as usize);
        let report = Level::ERROR
            .primary_title(&fault.message)
            .element(snippet.annotation(AnnotationKind::Primary.span(start..end)));
        let coloured = std::io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
        let first = if coloured { Renderer::styled() } else { Renderer::plain() }.render(&[report]);
        fault.others.iter().fold(first, |text, other| format!("{text}\nand at {other}"))
    }
}
