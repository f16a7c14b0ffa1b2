//! The names that a program gives to the things that it makes.

use jobtree_eval::Position;
use jobtree_kotlin::Source;
use jobtree_spec::coroutine::Landmark;

/// The text of a line before a position, and from there on.
pub(crate) fn split_at<'a>(lines: &[&'a str], at: Position) -> (&'a str, &'a str) {
    let line = lines.get(at.line as usize - 1).copied().unwrap_or_default();
    let index = line.char_indices().nth(at.column as usize - 1).map(|(index, _)| index);
    line.split_at(index.unwrap_or(line.len()))
}

/// The `name` in a text that ends with `val name = `, perhaps with a type, and perhaps a receiver after that.
pub(crate) fn variable(before: &str) -> Option<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let declaration =
        before.trim_end_matches(|c| is_word(c) || c == '.').trim_end().strip_suffix('=')?;
    let start =
        ["val ", "var "].into_iter().filter_map(|keyword| declaration.rfind(keyword)).max()?;
    let (name, written_type) =
        declaration[start + 4..].split_once(':').unwrap_or((&declaration[start + 4..], ""));
    let is_declaration =
        !declaration[..start].ends_with(is_word) && !written_type.contains(['=', ';', '{']);
    Some(name.trim()).filter(|name| is_declaration && !name.is_empty() && name.chars().all(is_word))
}

/// Such as ``Mutex `lock` ``, or else the line that made it.
pub(crate) fn name_of(source: &Source, Landmark { kind, at }: Landmark) -> String {
    /// The most characters of a name that a sentence quotes.
    const LONGEST: usize = 100;
    let lines = Vec::from_iter(source.text.split('\n').take(at.line as usize));
    match variable(split_at(&lines, at).0) {
        Some(name) => format!("{kind} `{}`", name.chars().take(LONGEST).collect::<String>()),
        None => format!("the {kind} of line {}", at.line),
    }
}
