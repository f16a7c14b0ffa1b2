//! An output, or a whole outcome, to look for.

use super::Outcome;
use super::graph::Ending;

/// What a run is to print, and perhaps how it is to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expected {
    /// Every line, each with its newline.
    text: String,
    ending: Option<Ending>,
}

impl Expected {
    /// Exactly these lines, however the program then ends.
    pub fn output(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Expected {
        let text = lines.into_iter().fold(String::new(), |text, line| text + line.as_ref() + "\n");
        Expected { text, ending: None }
    }

    /// Exactly this outcome.
    pub fn outcome(outcome: &Outcome) -> Expected {
        let ending = Ending { uncaught: outcome.uncaught.clone(), exit: outcome.exit };
        Expected { ending: Some(ending), ..Expected::output(&outcome.stdout) }
    }

    /// How many bytes match once `piece` follows the first `matched`. If `piece` departs from the text,
    /// the error is how many bytes match up to there.
    pub(super) fn after(&self, matched: usize, piece: &str) -> Result<usize, usize> {
        let rest = &self.text.as_bytes()[matched..];
        let common = rest.iter().zip(piece.bytes()).take_while(|&(&a, b)| a == b).count();
        if common == piece.len() { Ok(matched + common) } else { Err(matched + common) }
    }

    /// Whether the first `matched` bytes are the whole text. The last line needs no newline, unless it is empty.
    pub(super) fn is_all(&self, matched: usize) -> bool {
        let (printed, rest) = self.text.as_bytes().split_at(matched);
        rest.is_empty() || (rest == b"\n" && printed.last().is_some_and(|&last| last != b'\n'))
    }

    pub(super) fn ends(&self, matched: usize, ending: &Ending) -> bool {
        self.is_all(matched) && self.ending.as_ref().is_none_or(|expected| expected == ending)
    }

    /// The whole lines among the first `matched` bytes.
    pub(super) fn whole_lines(&self, matched: usize) -> &str {
        let newline = self.text.as_bytes()[..matched].iter().rposition(|&byte| byte == b'\n');
        &self.text[..newline.map_or(0, |index| index + 1)]
    }

    /// The line that `piece` makes, if it follows the first `matched` bytes and differs at `differs`.
    pub(super) fn rival_line(&self, matched: usize, piece: &str, differs: usize) -> String {
        let start = self.whole_lines(differs).len();
        let printed =
            [&self.text[start.min(matched)..matched], &piece[start.saturating_sub(matched)..]];
        printed.concat().split('\n').next().unwrap_or_default().to_owned()
    }
}
