//! Kotlin's order, `==` and `===`.

use super::sequence::{bounds, is_long, length};
use super::{Closure, Key, List, Shape, Trouble, Value, address};
use std::cmp::Ordering;

pub(super) fn compare(left: &Value, right: &Value, fuel: &mut u64) -> Result<Ordering, Trouble> {
    match (left, right) {
        (Value::Duration(left), Value::Duration(right)) => Ok(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => {
            *fuel = fuel.saturating_sub(left.len().max(right.len()) as u64 / 4);
            Ok(address::known(left)?.encode_utf16().cmp(address::known(right)?.encode_utf16()))
        }
        (Value::Bool(left), Value::Bool(right)) => Ok(left.cmp(right)),
        (Value::Char(left), Value::Char(right)) => Ok(left.cmp(right)),
        (Value::Double(_), _) | (_, Value::Double(_)) => {
            let (left, right) = (left.as_double()?, right.as_double()?);
            left.partial_cmp(&right)
                .filter(|order| *order == left.total_cmp(&right))
                .ok_or_else(special_double)
        }
        _ => Ok(left.as_long()?.cmp(&right.as_long()?)),
    }
}

/// A boxed NaN equals itself, and a boxed -0.0 is below 0.0. For unboxed ones, neither holds.
fn special_double() -> Trouble {
    Trouble::Refused(
        "comparing NaN, or 0.0 with -0.0, is supported only for operands of type Double".into(),
    )
}

/// `compareTo` of a boxed value. For text it is a difference, and not just a sign.
pub(super) fn compare_to(left: &Value, right: &Value, fuel: &mut u64) -> Result<i32, Trouble> {
    let order = compare(left, right, fuel)?;
    Ok(match (left, right) {
        (Value::Char(left), Value::Char(right)) => i32::from(*left) - i32::from(*right),
        (Value::Text(left), Value::Text(right)) => {
            let (left, right) = (left.encode_utf16(), right.encode_utf16());
            match left.clone().zip(right.clone()).find(|(a, b)| a != b) {
                Some((a, b)) => i32::from(a) - i32::from(b),
                None => left.count() as i32 - right.count() as i32,
            }
        }
        _ => order as i32,
    })
}

/// Kotlin's `==`, unless an instance's own `equals` must decide.
pub(super) fn equal(left: &Value, right: &Value, fuel: &mut u64) -> Result<bool, Trouble> {
    match (left, right) {
        _ if left.is_instance() => Err(left.is_not("a value of a built-in type")),
        (Value::Double(a), Value::Double(b)) => {
            let (left, right) = (f64::from_bits(*a), f64::from_bits(*b));
            let is_special = left.is_nan() && right.is_nan() || left == right && a != b;
            if is_special { Err(special_double()) } else { Ok(a == b) }
        }
        (Value::List(a), Value::List(b)) if [a.shape, b.shape] == [Shape::Range; 2] => {
            equal_ranges(a, b)
        }
        (Value::List(a), Value::List(b))
            if a.shape == b.shape && !matches!(a.shape, Shape::Array | Shape::Opaque) =>
        {
            *fuel = fuel.saturating_sub(a.items().len() as u64);
            let mut alike = a.items().len() == b.items().len();
            for (a, b) in a.items().iter().zip(b.items()) {
                alike = alike && equal(a, b, fuel)?;
            }
            Ok(alike)
        }
        (Value::List(a), Value::List(b)) if a.shape != b.shape => Ok(false),
        (Value::Context(_), Value::Context(_)) if !left.is_plain() && !right.is_plain() => {
            Err(Trouble::Refused(
                "comparing contexts that hold the program's own elements is not supported".into(),
            ))
        }
        (Value::Context(a), Value::Context(b)) => Ok(a.elements().len() == b.elements().len()
            && a.elements().iter().all(|element| b.elements().contains(element))),
        (Value::MutableList(_), Value::List(_) | Value::MutableList(_))
        | (Value::List(_), Value::MutableList(_)) => Err(Trouble::Refused(
            "comparing a MutableList inside another value is not supported".into(),
        )),
        (Value::Text(a), Value::Text(b)) => {
            *fuel = fuel.saturating_sub(a.len().max(b.len()) as u64 / 64);
            address::equal(a, b)
        }
        (Value::Int(_) | Value::Long(_) | Value::Char(_) | Value::Duration(_), _) => {
            Ok(left == right)
        }
        _ => same(left, right),
    }
}

/// All empty ranges of a type are equal. In Kotlin `1..2 step 1 == 1..2`, but not the reverse.
fn equal_ranges(left: &List, right: &List) -> Result<bool, Trouble> {
    Ok(is_long(left) == is_long(right)
        && left.items().len() >= right.items().len()
        && (bounds(left)? == bounds(right)? || (length(left)?, length(right)?) == (0, 0)))
}

/// The index of the first item that is equal to `wanted`.
pub(super) fn position(
    items: &[Value],
    wanted: &Value,
    fuel: &mut u64,
) -> Result<Option<usize>, Trouble> {
    for (index, item) in items.iter().enumerate() {
        *fuel = fuel.saturating_sub(1);
        if equal(wanted, item, fuel)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Kotlin's `===`, refused where it depends on an identity that values here do not have.
pub(super) fn same(left: &Value, right: &Value) -> Result<bool, Trouble> {
    let lacks_identity = match (left, right) {
        (Value::List(_), Value::List(_)) | (Value::Text(_), Value::Text(_)) => true,
        // Whether equal numbers share a box depends on where the compiler boxes them.
        (
            Value::Int(_) | Value::Long(_) | Value::Double(_) | Value::Char(_) | Value::Duration(_),
            _,
        ) => left == right,
        (Value::Closure(a), Value::Closure(b))
            if [a.identity, b.identity] == [Closure::REFERENCE; 2] =>
        {
            true
        }
        (Value::Closure(a), Value::Closure(b)) if a.function == b.function => {
            // The JVM may make just one instance of a lambda that captures nothing.
            let may_be_one = a.identity != b.identity && a.captures.values.is_empty();
            a.identity.is_none() || b.identity.is_none() || may_be_one
        }
        (Value::Scope(a), Value::Scope(b)) => a == b && !a.elements().is_empty(),
        (Value::Context(a), Value::Context(b)) => {
            a == b && (a.elements().len() > 1 || a.get(Key::Name).is_some())
        }
        (Value::Exception(a), Value::Exception(b)) => return Ok(a.id == b.id),
        _ => false,
    };
    if lacks_identity {
        return Err(Trouble::Refused(format!("the identity of {} is not supported", left.kind())));
    }
    Ok(left == right)
}
