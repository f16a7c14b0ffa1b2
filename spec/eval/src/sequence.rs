//! The primitives on lists, arrays and ranges.

use super::equality::{compare, position};
use super::list::{SLOT, check_length};
use super::primitive::Primitive;
use super::{Class, List, Program, Shape, Trouble, Value, string};
use std::cmp::Ordering;
use std::collections::HashSet;

impl Primitive {
    pub(super) fn on_list(
        self,
        list: &List,
        rest: &[Value],
        program: &Program,
        fuel: &mut u64,
    ) -> Result<Value, Trouble> {
        let (shape, items) = match (self, rest) {
            (Primitive::Size, []) => {
                return Ok(Value::Int(i32::try_from(length(list)?).unwrap_or(i32::MAX)));
            }
            (Primitive::At, [_, changes]) if list.changes as i32 != changes.as_int()? => {
                return Err(Trouble::Throw(Class::CONCURRENT_MODIFICATION, None));
            }
            (Primitive::At, [index] | [index, _]) => {
                return element(list, index.as_int()? as usize);
            }
            (Primitive::Changes, []) => return Ok(Value::Int(list.changes as i32)),
            (Primitive::IndexOf, [wanted, from]) => {
                let from = from.as_int()? as usize;
                let rest = list.items().get(from..).unwrap_or_default();
                let found = rest.iter().position(|it| it.first_field() == Some(wanted));
                *fuel = fuel.saturating_sub(found.unwrap_or(rest.len()) as u64 / 16);
                return Ok(Value::Int(found.map_or(-1, |at| (from + at) as i32)));
            }
            (Primitive::Spell, []) => return string::spell(&elements(&[list], program, fuel)?),
            (Primitive::Contains, [wanted]) => {
                return contains(list, wanted, fuel).map(Value::Bool);
            }
            (Primitive::JoinTexts, [separator]) => {
                return join(&elements(&[list], program, fuel)?, separator, program, fuel);
            }
            (Primitive::Reshape(shape), []) => (shape, elements(&[list], program, fuel)?),
            (Primitive::Concatenate, others) => {
                let lists = [Ok(list)].into_iter().chain(others.iter().map(Value::as_list));
                (Shape::List, elements(&lists.collect::<Result<Vec<_>, _>>()?, program, fuel)?)
            }
            (Primitive::Without, [other]) => {
                let unwanted =
                    HashSet::<_>::from_iter(elements(&[other.as_list()?], program, fuel)?);
                let mut items = elements(&[list], program, fuel)?;
                items.retain(|item| !unwanted.contains(item));
                (Shape::List, items)
            }
            (Primitive::Sorted, []) => {
                let mut items = elements(&[list], program, fuel)?;
                // Being comparable is an equivalence, so one pass shows that the sort cannot fail.
                items.iter().try_for_each(|item| compare(&items[0], item, fuel).map(drop))?;
                items.sort_unstable_by(|a, b| compare(a, b, fuel).unwrap_or(Ordering::Equal));
                (Shape::List, items)
            }
            _ => return Err(Value::List(list.clone()).is_not("a String")),
        };
        List::new(shape, items).map(Value::List)
    }
}

fn contains(list: &List, wanted: &Value, fuel: &mut u64) -> Result<bool, Trouble> {
    let length = length(list)?;
    if list.shape != Shape::Range {
        return Ok(position(list.items(), wanted, fuel)?.is_some());
    }
    let (Value::Int(_) | Value::Long(_)) = wanted else { return Ok(false) };
    let [first, last, step] = bounds(list)?;
    let offset = i128::from(wanted.as_long()?) - first;
    Ok(length > 0 && offset % step == 0 && (0..=(last - first) / step).contains(&(offset / step)))
}

fn join(
    texts: &[Value],
    separator: &Value,
    program: &Program,
    fuel: &mut u64,
) -> Result<Value, Trouble> {
    let separator = separator.as_text()?;
    let size = texts.iter().map(|text| text.text_size() + separator.len()).sum();
    *fuel = fuel.saturating_sub(size as u64 / 16);
    check_length(size)?;
    program.reserve(2 * size)?;
    let mut joined = String::with_capacity(size);
    for (index, text) in texts.iter().enumerate() {
        joined += if index > 0 { separator } else { "" };
        joined += text.as_text()?;
    }
    Ok(Value::text(&joined))
}

/// First, last and step.
pub(super) fn bounds(range: &List) -> Result<[i128; 3], Trouble> {
    let bound = |index| range.items().get(index).map_or(Ok(1), Value::as_long).map(i128::from);
    Ok([bound(0)?, bound(1)?, bound(2)?])
}

pub(super) fn length(list: &List) -> Result<usize, Trouble> {
    match list.shape {
        Shape::List | Shape::Array => Ok(list.items().len()),
        Shape::Range => {
            let [first, last, step] = bounds(list)?;
            let count = ((last - first) * step.signum())
                .checked_div_euclid(step.abs())
                .map_or(0, |steps| steps + 1);
            Ok(count.clamp(0, usize::MAX as i128) as usize)
        }
        _ => Err(Value::List(list.clone()).is_not("a List")),
    }
}

fn element(list: &List, index: usize) -> Result<Value, Trouble> {
    if index >= length(list)? {
        // The prelude checks bounds first, so another thread has shortened the list since.
        return Err(Trouble::Throw(Class::CONCURRENT_MODIFICATION, None));
    }
    if list.shape != Shape::Range {
        return Ok(list.items()[index].clone());
    }
    let [first, _, step] = bounds(list)?;
    let value = first + step * index as i128;
    Ok(if is_long(list) { Value::Long(value as i64) } else { Value::Int(value as i32) })
}

pub(super) fn is_long(range: &List) -> bool {
    range.items().iter().any(|bound| matches!(bound, Value::Long(_)))
}

/// The elements of all these lists, arrays or ranges.
fn elements(lists: &[&List], program: &Program, fuel: &mut u64) -> Result<Vec<Value>, Trouble> {
    let total = lists.iter().try_fold(0, |sum, list| Ok(length(list)?.saturating_add(sum)))?;
    check_length(total)?;
    program.reserve(SLOT * total)?;
    *fuel = fuel.saturating_sub(total as u64 * 2);
    let mut items = Vec::with_capacity(total);
    for list in lists {
        for index in 0..length(list)? {
            items.push(element(list, index)?);
        }
    }
    Ok(items)
}
