//! Text in which the JVM puts the address of an object, such as `JobImpl{Active}@5e91993f`.
//!
//! No two runs of Kotlin agree on an address, so output leaves it out. Inside a program a mark holds
//! its place, and a question about the text is refused if the answer could depend on what is there.
//! The marks are two of the code points that Unicode reserves for a program's internal use.

use std::borrow::Cow;

use super::Trouble;

/// Stands for `@` and an identity hash.
pub(super) const HASH: char = '\u{fdd0}';
/// Stands for the end of a message, which names internal objects of the library by their hashes.
pub(super) const OBJECTS: char = '\u{fdd1}';
/// No string of a program's own may have these.
pub const MARKS: [char; 2] = [HASH, OBJECTS];

/// The most digits in a hash.
const HASH_DIGITS: usize = 8;

/// The text as output shows it.
pub fn shown(text: &str) -> Cow<'_, str> {
    if is_marked(text) { text.replace(MARKS, "").into() } else { text.into() }
}

fn is_marked(text: &str) -> bool {
    // A search for one character is far faster than one for either.
    MARKS.iter().any(|&mark| text.contains(mark))
}

/// What comes before the first mark, if there is one.
fn known_start(text: &str) -> Option<&str> {
    is_marked(text).then(|| text.split(MARKS).next())?
}

fn unknown<T>() -> Result<T, Trouble> {
    let why = "this depends on a part of a text that the JVM makes from an address, which is not supported";
    Err(Trouble::Refused(why.to_owned()))
}

/// For a question that needs all of the text.
pub(super) fn known(text: &str) -> Result<&str, Trouble> {
    if is_marked(text) { unknown() } else { Ok(text) }
}

pub(super) fn equal(left: &str, right: &str) -> Result<bool, Trouble> {
    let may_be_equal = match (known_start(left), known_start(right)) {
        (None, None) => return Ok(left == right),
        (Some(start), None) => right.len() > start.len() && right.starts_with(start),
        (None, Some(_)) => return equal(right, left),
        (Some(left), Some(right)) => left.starts_with(right) || right.starts_with(left),
    };
    if may_be_equal { unknown() } else { Ok(false) }
}

pub(super) fn starts_with(text: &str, prefix: &str) -> Result<bool, Trouble> {
    match (known_start(text), known(prefix)?) {
        (Some(start), prefix) if prefix.len() > start.len() && prefix.starts_with(start) => {
            unknown()
        }
        _ => Ok(text.starts_with(prefix)),
    }
}

pub(super) fn ends_with(text: &str, suffix: &str) -> Result<bool, Trouble> {
    match (text.rsplit_once(MARKS), known(suffix)?) {
        (Some((_, end)), suffix) if suffix.len() > end.len() && suffix.ends_with(end) => unknown(),
        _ => Ok(text.ends_with(suffix)),
    }
}

pub(super) fn contains(text: &str, part: &str) -> Result<bool, Trouble> {
    let is_found = text.contains(known(part)?);
    if is_found || !is_marked(text) {
        return Ok(is_found);
    }
    // A part that overlaps a hash takes in its `@`, or else begins among its digits.
    let digits = part.bytes().take(HASH_DIGITS).take_while(u8::is_ascii_hexdigit).count();
    let follows_hash = |rest| text.split(HASH).skip(1).any(|after| after.starts_with(rest));
    let may_begin_in_hash = (1..=digits).any(|overlap| follows_hash(&part[overlap..]));
    if part.contains('@') || may_begin_in_hash || text.contains(OBJECTS) {
        unknown()
    } else {
        Ok(false)
    }
}
