//! Instances of classes, and `hashCode`.

use super::list::{Items, SLOT};
use super::{Class, Classes, List, Program, Shape, Trouble, Value, address};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::Arc;

/// An instance of a class. Like every value it never changes: a field that can is a cell.
///
/// Two are the same object just if they are equal, since a constructor gives each at least one new cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub(super) class: Class,
    /// Those of the superclass come first.
    pub(super) fields: Arc<Items>,
}

impl Object {
    /// An object with no fields yet. A constructor starts from it.
    pub fn empty(class: Class) -> Value {
        Value::Object(Object { class, fields: Arc::default() })
    }

    pub(super) fn with_first(&self, first: &[Value], program: &Program) -> Result<Object, Trouble> {
        program.reserve(SLOT * (first.len() + self.fields.values.len() + 3))?;
        let fields = Items::new([first, &self.fields.values].concat());
        fields.check().map(|()| Object { class: self.class, fields })
    }
}

impl Value {
    pub(super) fn field(
        &self,
        class: Class,
        index: u32,
        classes: &Classes,
    ) -> Result<&Value, Trouble> {
        let fields = self.class().filter(|own| classes.is_a(*own, class)).and(self.parts());
        let field = fields.and_then(|fields| fields.values.get(index as usize));
        field.ok_or_else(|| self.is_not(&format!("a `{}`", classes.simple_name(class))))
    }

    pub(super) fn first_field(&self) -> Option<&Value> {
        self.parts()?.values.first()
    }
}

pub(super) fn class_of(value: &Value, classes: &Classes) -> Result<Value, Trouble> {
    let unknown = || {
        Trouble::Refused(format!(
            "the class of {} that the library makes is not supported",
            value.kind()
        ))
    };
    let is_real = |class: &Class| classes.declaration(*class).is_none_or(|it| !it.is_stand_in);
    let class = value.class().filter(is_real).ok_or_else(unknown)?;
    let simple_name = Some(classes.simple_name(class)).filter(|name| !name.is_empty());
    let [name, simple_name] =
        [classes.name(class), simple_name].map(|it| it.map_or(Value::Null, Value::text));
    List::new(Shape::Class, vec![Value::Int(class.number()), name, simple_name]).map(Value::List)
}

/// The hash that the JVM specifies for this value, if it does.
fn specified_hash(value: &Value, fuel: &mut u64) -> Result<Option<i32>, Trouble> {
    let fold = |bits: u64| (bits ^ bits >> 32) as i32;
    Ok(Some(match value {
        Value::Null => 0,
        Value::Bool(true) => 1231,
        Value::Bool(false) => 1237,
        Value::Int(value) => *value,
        Value::Char(code) => (*code).into(),
        Value::Long(value) => fold(*value as u64),
        Value::Double(bits) if !f64::from_bits(*bits).is_nan() => fold(*bits),
        Value::Text(text) => {
            *fuel = fuel.saturating_sub(text.len() as u64 / 4);
            let units = address::known(text)?.encode_utf16();
            units.fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
        }
        _ => return Ok(None),
    }))
}

pub(super) fn hash_code(value: &Value, fuel: &mut u64) -> Result<i32, Trouble> {
    specified_hash(value, fuel)?.ok_or_else(|| {
        let kind = value.kind();
        Trouble::Refused(format!(
            "the hash code of {kind} is not supported: the JVM may make it from an address"
        ))
    })
}

pub(super) fn key_hash(value: &Value, fuel: &mut u64) -> Result<i32, Trouble> {
    Ok(specified_hash(value, fuel)?.unwrap_or_else(|| match value {
        Value::Object(_) | Value::Exception(_) | Value::Job(_) | Value::Duration(_) => {
            FxBuildHasher.hash_one(value) as i32
        }
        // Two of these may be equal although their states differ, so `equals` must decide.
        _ => 0,
    }))
}
