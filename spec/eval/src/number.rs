//! The primitives on numbers, `Char`s and durations.

use super::primitive::Primitive;
use super::{Class, Trouble, Value};

impl Primitive {
    pub(super) fn arithmetic(self, left: &Value, right: &Value) -> Result<Value, Trouble> {
        use Primitive::*;
        match (self, left, right) {
            (_, Value::Duration(i64::MAX), _) | (_, _, Value::Duration(i64::MAX)) => finite(None),
            (Add, Value::Duration(a), Value::Duration(b)) => finite(a.checked_add(*b)),
            (Subtract, Value::Duration(a), Value::Duration(b)) => finite(a.checked_sub(*b)),
            (Multiply, Value::Duration(millis), times) => {
                finite(millis.checked_mul(times.as_long()?))
            }
            (_, Value::Char(code), Value::Int(offset)) => {
                Ok(Value::Char(self.on_integers((*code).into(), (*offset).into())? as u16))
            }
            (_, Value::Double(_), _) | (_, _, Value::Double(_)) => {
                let (a, b) = (left.as_double()?, right.as_double()?);
                Ok(Value::double(match self {
                    Add => a + b,
                    Subtract => a - b,
                    Multiply => a * b,
                    Divide => a / b,
                    _ => a % b,
                }))
            }
            (_, Value::Int(a), Value::Int(b)) => {
                Ok(Value::Int(self.on_integers((*a).into(), (*b).into())? as i32))
            }
            _ => self.on_integers(left.as_long()?, right.as_long()?).map(Value::Long),
        }
    }

    fn on_integers(self, a: i64, b: i64) -> Result<i64, Trouble> {
        Ok(match self {
            Primitive::Add => a.wrapping_add(b),
            Primitive::Subtract => a.wrapping_sub(b),
            Primitive::Multiply => a.wrapping_mul(b),
            _ if b == 0 => {
                return Err(Trouble::Throw(Class::ARITHMETIC, Some("/ by zero".to_owned())));
            }
            Primitive::Divide => a.wrapping_div(b),
            _ => a.wrapping_rem(b),
        })
    }

    /// The result has the type of the left operand.
    pub(super) fn on_bits(self, left: &Value, right: &Value) -> Result<Value, Trouble> {
        let (a, b, is_int) = (left.as_long()?, right.as_long()?, matches!(left, Value::Int(_)));
        let distance = b & if is_int { 31 } else { 63 };
        let bits = match self {
            Primitive::And => a & b,
            Primitive::Or => a | b,
            Primitive::Xor => a ^ b,
            Primitive::ShiftLeft => a << distance,
            Primitive::ShiftRight => a >> distance,
            _ if is_int => (a as u32 >> distance).into(),
            _ => (a as u64 >> distance) as i64,
        };
        Ok(if is_int { Value::Int(bits as i32) } else { Value::Long(bits) })
    }

    pub(super) fn on_number(self, number: &Value) -> Result<Value, Trouble> {
        use Primitive::*;
        Ok(match (self, number) {
            (Negate, Value::Duration(millis)) => finite(millis.checked_neg())?,
            (Negate, Value::Double(_)) => Value::double(-number.as_double()?),
            (Negate, _) => Subtract.arithmetic(&Value::Int(0), number)?,
            (ToInt, Value::Char(code)) => Value::Int((*code).into()),
            // Like the JVM, Rust saturates these two, and turns NaN into 0.
            (ToInt, Value::Double(_)) => Value::Int(number.as_double()? as i32),
            (ToLong, Value::Double(_)) => Value::Long(number.as_double()? as i64),
            (ToInt, _) => Value::Int(number.as_long()? as i32),
            (ToLong, Value::Duration(millis)) => Value::Long(*millis),
            (ToLong, _) => Value::Long(number.as_long()?),
            (ToChar, _) => Value::Char(number.as_long()? as u16),
            (SquareRoot, _) => Value::double(number.as_double()?.sqrt()),
            (Floor, _) => Value::double(number.as_double()?.floor()),
            _ => Value::double(number.as_double()?),
        })
    }
}

pub(super) fn power(base: f64, exponent: f64) -> Result<Value, Trouble> {
    // A fused multiply-add gives what the rounding of a product has lost.
    let times_base = |so_far: f64, _| {
        let product = so_far * base;
        (so_far.mul_add(base, -product) == 0.0 && (product.is_normal() || base == 0.0))
            .then_some(product)
    };
    let is_small_and_whole = exponent.fract() == 0.0 && exponent.abs() < 1_000.0;
    let whole = is_small_and_whole.then(|| (0..exponent.abs() as u32).try_fold(1.0, times_base));
    let exact = match whole.flatten() {
        Some(power) if exponent < 0.0 => {
            Some(1.0 / power).filter(|it| it.mul_add(power, -1.0) == 0.0)
        }
        other => other,
    };
    let why = "a `pow` that must round is not supported: JVMs differ in its last digit";
    exact.map(Value::double).ok_or_else(|| Trouble::Refused(why.to_owned()))
}

/// The duration of `count` units of so many milliseconds.
pub(super) fn duration(count: &Value, unit: i64) -> Result<Value, Trouble> {
    let Value::Double(bits) = count else { return finite(count.as_long()?.checked_mul(unit)) };
    let nanos = (f64::from_bits(*bits) * (unit as f64 * 1e6)).round();
    if nanos % 1e6 != 0.0 || nanos.abs() > 1e18 {
        let why = "a duration that is no whole number of milliseconds is not supported";
        return Err(Trouble::Refused(why.to_owned()));
    }
    finite(Some(nanos as i64 / 1_000_000))
}

/// Kotlin saturates durations at half of `Long`'s range. A duration beyond that is refused.
fn finite(millis: Option<i64>) -> Result<Value, Trouble> {
    let millis = millis.filter(|millis| millis.unsigned_abs() < i64::MAX as u64 / 2);
    millis
        .map(Value::Duration)
        .ok_or_else(|| Trouble::Refused("arithmetic on infinite durations is not supported".into()))
}
