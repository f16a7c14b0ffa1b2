//! The text of a `Double`, and `String.format`, as the JVM gives them in an English locale.

use super::list::check_length;
use super::{Program, Trouble, Value, address, string};

/// The greatest width or precision in a pattern.
const MAX_WIDTH: usize = 10_000;

/// The fewest decimal digits that tell a finite number from its neighbours, and the power of ten of
/// the first. The JVM always takes at least two.
fn shortest_digits(value: f64) -> (Vec<u8>, i32) {
    let text = Some(format!("{:e}", value.abs())).filter(|text| text.contains('.'));
    let text = text.unwrap_or_else(|| format!("{:.1e}", value.abs()));
    let (digits, power) = text.split_once('e').expect("it has an exponent");
    (digits.bytes().filter(u8::is_ascii_digit).collect(), power.parse().expect("it is a number"))
}

/// `Double.toString`
pub(super) fn double(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value.is_nan() {
        "NaN".to_owned()
    } else if value.is_infinite() {
        format!("{sign}Infinity")
    } else if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        format!("{value:?}")
    } else {
        let (digits, power) = shortest_digits(value);
        format!("{sign}{}.{}E{power}", digits[0] as char, String::from_utf8_lossy(&digits[1..]))
    }
}

/// A finite number with no sign, and so many places. The JVM rounds the shortest digits half up, and
/// not the exact value, so 1.005 becomes 1.01.
fn with_places(value: f64, places: usize) -> String {
    let (shortest, power) = shortest_digits(value);
    let zeros = power.min(0).unsigned_abs() as usize + 1;
    let mut digits = [vec![b'0'; zeros], shortest].concat();
    let point = power.max(0) as usize + 2;
    let rounds_up = digits.get(point + places).is_some_and(|next| *next >= b'5');
    digits.resize(point + places, b'0');
    if rounds_up {
        let last = digits.iter().rposition(|digit| *digit != b'9').expect("it starts with a zero");
        digits[last] += 1;
        digits[last + 1..].fill(b'0');
    }
    let text = String::from_utf8_lossy(&digits[usize::from(digits[0] == b'0')..]);
    let (whole, fraction) = text.split_at(text.len() - places);
    if places == 0 { whole.to_owned() } else { format!("{whole}.{fraction}") }
}

/// What stands between a `%` and its letter.
struct Layout<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
}

impl<'a> Layout<'a> {
    /// `None` for one that the JVM would throw at, or that is not known here.
    fn parse(text: &'a str) -> Option<Layout<'a>> {
        let numbers = text.trim_start_matches(['-', '0', ',', '+']);
        let flags = &text[..text.len() - numbers.len()];
        let number = |digits: &str| {
            digits.parse().ok().filter(|it| *it <= MAX_WIDTH && !digits.starts_with('+'))
        };
        let (width, precision) = match numbers.split_once('.') {
            Some((width, precision)) => (width, Some(number(precision)?)),
            None => (numbers, None),
        };
        let width = if width.is_empty() { 0 } else { number(width)? };
        let repeats = flags.chars().any(|flag| flags.matches(flag).count() > 1);
        let paddings = flags.matches(['-', '0']).count();
        (!repeats && paddings <= usize::from(width > 0)).then_some(Layout {
            flags,
            width,
            precision,
        })
    }

    fn convert(&self, letter: char, value: &Value) -> Option<String> {
        let is_text = self.flags.chars().all(|flag| flag == '-');
        let is_unsigned = !self.flags.contains([',', '+']);
        let text = match (letter, value, self.precision) {
            ('d', Value::Int(_) | Value::Long(_), None) => {
                let whole = value.as_long().ok()?;
                self.signed(whole < 0, &whole.unsigned_abs().to_string())
            }
            ('x' | 'X', Value::Int(whole), None) if is_unsigned => {
                self.signed(false, &format!("{whole:x}"))
            }
            ('x' | 'X', Value::Long(whole), None) if is_unsigned => {
                self.signed(false, &format!("{whole:x}"))
            }
            ('f', Value::Double(bits), places) => {
                let value = Some(f64::from_bits(*bits)).filter(|it| it.is_finite())?;
                self.signed(value.is_sign_negative(), &with_places(value, places.unwrap_or(6)))
            }
            _ if !is_text => return None,
            ('s' | 'S', Value::Text(text), Some(most)) => {
                let units = address::known(text).ok()?.encode_utf16().take(most);
                string::from_units(&Vec::from_iter(units)).ok()?
            }
            ('s' | 'S', Value::Text(text), None) => text.to_string(),
            ('s' | 'S', Value::Int(_) | Value::Long(_), None) => value.as_long().ok()?.to_string(),
            ('s' | 'S', Value::Double(bits), None) => double(f64::from_bits(*bits)),
            ('s' | 'S' | 'b' | 'B', Value::Bool(flag), None) => flag.to_string(),
            ('s' | 'S' | 'c' | 'C', Value::Char(unit), None) => {
                string::from_units(&[*unit]).ok()?
            }
            _ => return None,
        };
        let text = if letter.is_uppercase() { text.to_uppercase() } else { text };
        if self.width == 0 {
            return Some(text);
        }
        let gap = " "
            .repeat(self.width.saturating_sub(address::known(&text).ok()?.encode_utf16().count()));
        Some(if self.flags.contains('-') { text + &gap } else { gap + &text })
    }

    fn signed(&self, is_negative: bool, digits: &str) -> String {
        let mut digits = digits.to_owned();
        if self.flags.contains(',') {
            let whole = digits.find('.').unwrap_or(digits.len());
            (1..whole).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
        }
        let sign = match is_negative {
            true => "-",
            false if self.flags.contains('+') => "+",
            false => "",
        };
        let width = if self.flags.contains('0') { self.width - sign.len() } else { 0 };
        format!("{sign}{digits:0>width$}")
    }
}

pub(super) fn format(
    pattern: &str,
    values: &[Value],
    program: &Program,
    fuel: &mut u64,
) -> Result<Value, Trouble> {
    let (mut rest, mut values, mut written) =
        (address::known(pattern)?, values.iter(), String::new());
    while let Some((before, after)) = rest.split_once('%') {
        let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%');
        let specifier = end.map_or(after, |end| &after[..=end]);
        let mut convert = || {
            let (layout, letter) = specifier.split_at(end?);
            Layout::parse(layout)?.convert(letter.chars().next()?, values.next()?)
        };
        let piece = match specifier {
            "%" => Some("%".to_owned()),
            "n" => Some("\n".to_owned()),
            _ => convert(),
        };
        let shown = String::from_iter(specifier.chars().take(20).flat_map(char::escape_debug));
        let unknown =
            || Trouble::Refused(format!("the format `%{shown}` is not supported for this value"));
        let piece = piece.ok_or_else(unknown)?;
        program.reserve(2 * (before.len() + piece.len()))?;
        written.extend([before, &piece]);
        check_length(written.len())?;
        rest = &after[specifier.len()..];
    }
    written += rest;
    *fuel = fuel.saturating_sub(written.len() as u64 / 4);
    check_length(written.len()).map(|()| Value::text(&written))
}
