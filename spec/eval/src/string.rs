//! The primitives on strings. A string is kept as UTF-8, and an index counts UTF-16 units.

use super::list::{SLOT, check_length};
use super::primitive::Primitive;
use super::{List, Program, Shape, Trouble, Value, address};

impl Primitive {
    pub(super) fn on_text(
        self,
        text: &str,
        rest: &[Value],
        program: &Program,
        fuel: &mut u64,
    ) -> Result<Value, Trouble> {
        use Primitive::*;
        let recased = |recase: fn(&str) -> String| {
            program.reserve(2 * text.len())?;
            let text = recase(text);
            check_length(text.len()).map(|()| Value::text(&text))
        };
        let units = || {
            program.reserve(2 * text.len())?;
            Ok::<_, Trouble>(Vec::from_iter(address::known(text)?.encode_utf16()))
        };
        let outside = || Trouble::Refused("an index outside a string is not supported".to_owned());
        *fuel = fuel.saturating_sub(text.len() as u64 / 4);
        Ok(match (self, rest) {
            (Size, []) => Value::Int(address::known(text)?.encode_utf16().count() as i32),
            (Contains, [part]) => Value::Bool(address::contains(text, part.as_text()?)?),
            (StartsWith, [part]) => Value::Bool(address::starts_with(text, part.as_text()?)?),
            (EndsWith, [part]) => Value::Bool(address::ends_with(text, part.as_text()?)?),
            (Uppercase, []) => recased(str::to_uppercase)?,
            (Lowercase, []) => recased(str::to_lowercase)?,
            (At, [index]) => {
                let unit = address::known(text)?.encode_utf16().nth(index.as_int()? as usize);
                Value::Char(unit.ok_or_else(outside)?)
            }
            (Substring, [from, to]) => {
                let (units, range) = (units()?, from.as_int()? as usize..to.as_int()? as usize);
                Value::text(&from_units(units.get(range).ok_or_else(outside)?)?)
            }
            (IndexOf, [part, from]) => {
                let (units, from) = (units()?, from.as_int()?.max(0) as usize);
                let from = from.min(units.len());
                let rest = from_units(&units[from..])?;
                let found = rest.find(address::known(part.as_text()?)?);
                Value::Int(found.map_or(-1, |at| (from + rest[..at].encode_utf16().count()) as i32))
            }
            (Characters, []) => {
                program.reserve(SLOT * text.len())?;
                Value::List(List::new(
                    Shape::List,
                    units()?.into_iter().map(Value::Char).collect(),
                )?)
            }
            (Split, [separator]) => {
                let parts = address::known(text)?.split(address::known(separator.as_text()?)?);
                program.reserve(text.len() + 2 * SLOT * parts.clone().count())?;
                Value::List(List::new(Shape::List, parts.map(Value::text).collect())?)
            }
            (ParseDouble, []) => parse_double(address::known(text)?)?,
            _ => return Err(Value::text("").is_not("a List")),
        })
    }
}

pub(super) fn from_units(units: &[u16]) -> Result<String, Trouble> {
    let text = String::from_utf16(units).ok().filter(|text| !text.contains(address::MARKS));
    let why = "a string with half of a surrogate pair, or with U+FDD0 or U+FDD1, is not supported";
    text.ok_or_else(|| Trouble::Refused(why.to_owned()))
}

pub(super) fn spell(characters: &[Value]) -> Result<Value, Trouble> {
    let unit =
        |it: &Value| if let Value::Char(unit) = it { Ok(*unit) } else { Err(it.is_not("a Char")) };
    let units = characters.iter().map(unit).collect::<Result<Vec<_>, _>>()?;
    Ok(Value::text(&from_units(&units)?))
}

fn parse_double(text: &str) -> Result<Value, Trouble> {
    let text = text.trim_matches(|c| c <= ' ');
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if unsigned.starts_with("0x") || unsigned.starts_with("0X") {
        return Err(Trouble::Refused("a hexadecimal Double is not supported".to_owned()));
    }
    // Rust also takes such words as `inf`, and the JVM also takes a suffix.
    let number = match unsigned {
        "NaN" | "Infinity" => text,
        _ if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => "",
        _ => text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text),
    };
    Ok(number.parse().map_or(Value::Null, Value::double))
}
