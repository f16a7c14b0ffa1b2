//! Properties, with their accessors and delegates.

use jobtree_eval::Value;

use super::{Lexeme, Parsed, Parser};
use crate::syntax::generated::{PROPERTY_TYPE, STATIC};
use crate::syntax::*;
use crate::unsupported;

impl<'a> Parser<'a> {
    pub(super) fn property(
        &mut self,
        modifiers: Modifiers<'a>,
        owner: Option<&str>,
    ) -> Parsed<Statement<'a>> {
        let mutable = self.sees("var");
        self.next += 1;
        let generics = self.generics()?;
        let (receiver, at, name) = self.declared_name()?;
        let mut property =
            Property { modifiers, mutable, ..Property::new(at, name, self.declared_type()?) };
        if self.eat("by") {
            property.backing = Backing::Delegate;
        }
        if property.backing == Backing::Delegate || self.eat("=") {
            property.value = Some(self.expression()?);
        }
        let before_accessors = self.next;
        while self.accessor(&mut property)? {}
        let has_field = property.value.is_some()
            || self.tokens[before_accessors..self.next]
                .iter()
                .any(|it| it.lexeme == Lexeme::Word("field"));
        let is_abstract = owner == Some("interface") || property.modifiers.has("abstract");
        if property.backing == Backing::Delegate {
            delegate_accessors(&mut property, owner.is_some() || receiver.is_some());
        } else if owner.is_some() && property.modifiers.has("const") {
            // A constant is known without its object, and so is computed wherever it is used.
            property.modifiers.0.push(STATIC);
            let body = property.value.take();
            property.getter = Some(getter(&property, body));
            property.backing = Backing::Nothing;
        } else if is_abstract && owner.is_some() {
            property.getter = property.getter.take().or_else(|| Some(getter(&property, None)));
            property.setter = property
                .setter
                .take()
                .or_else(|| mutable.then(|| setter(&property, "value", None)));
            property.backing = Backing::Nothing;
        } else if !has_field && property.getter.is_some() && (!mutable || property.setter.is_some())
        {
            property.backing = Backing::Nothing;
        } else if receiver.is_some() {
            return Err(unsupported(at, "an extension property without accessors"));
        } else if property.declared.is_none() && property.value.is_none() {
            return Err(self.expected("`=`"));
        }
        for accessor in [&mut property.getter, &mut property.setter].into_iter().flatten() {
            (accessor.generics, accessor.receiver) = (generics.clone(), receiver.clone());
            accessor.modifiers = property.modifiers.clone();
        }
        Ok(match property {
            Property { backing: Backing::Nothing, getter: Some(getter), setter: None, .. } => {
                Statement::Function(getter)
            }
            _ => Statement::Property(Box::new(property)),
        })
    }

    /// Reads a getter or setter, if one comes next.
    fn accessor(&mut self, property: &mut Property<'a>) -> Parsed<bool> {
        let found = self.attempt(|parser| {
            parser.eat(";");
            let has_modifiers = !parser.modifiers().ok()?.0.is_empty();
            // Without what follows, these could be calls in the next statement.
            let has_body = match parser.spelling(0) {
                "get" => parser.is(2, ")") && ["=", "{", ":"].contains(&parser.spelling(3)),
                "set" => {
                    parser.is(3, ":")
                        || parser.is(3, ")") && ["=", "{"].contains(&parser.spelling(4))
                }
                _ => return None,
            } && parser.is(1, "(");
            (has_body || has_modifiers && !parser.is(1, "(")).then_some(has_body)
        });
        let Some(has_body) = found else { return Ok(false) };
        let is_getter = self.sees("get");
        self.next += 1;
        if has_body && is_getter {
            self.next += 2;
            let mut read = getter(property, None);
            let declared = self.declared_type()?.or(read.result.take());
            (read.result, read.body) = self.function_body(declared)?;
            property.getter = Some(read);
        } else if has_body {
            let name = self.enclosed(["(", ")"], Self::pattern)?.name;
            let body = self.function_body(None)?.1;
            property.setter = Some(setter(property, name, body));
        }
        Ok(true)
    }
}

fn getter<'a>(property: &Property<'a>, body: Option<Expr<'a>>) -> Box<Function<'a>> {
    let is_typed_by_value = property.value.is_some() && property.backing == Backing::Value;
    let inferred = is_typed_by_value.then(|| TypeName::simple(property.at, PROPERTY_TYPE));
    let result = property.declared.clone().or(inferred);
    Box::new(Function {
        is_getter: true,
        result,
        ..Function::new(property.at, property.name, body)
    })
}

fn setter<'a>(
    property: &Property<'a>,
    parameter: &'a str,
    body: Option<Expr<'a>>,
) -> Box<Function<'a>> {
    let at = property.at;
    let ty = property.declared.clone().unwrap_or(TypeName::simple(at, PROPERTY_TYPE));
    Box::new(Function {
        parameters: vec![Parameter::new(parameter, ty)],
        result: Some(TypeName::of_library(at, "Unit", Vec::new())),
        ..Function::new(at, "set", body)
    })
}

/// Has the accessors call `getValue` and `setValue` on the delegate, which is their `field`.
fn delegate_accessors(property: &mut Property, has_receiver: bool) {
    let Property { at, name, .. } = *property;
    let call = |function, value: Option<_>| {
        let owner = if has_receiver { Form::This(None) } else { Form::Literal(Value::Null) };
        let described = Expr::library(at, "property named", vec![Expr::text(at, name)]);
        let arguments = [Expr { at, form: owner }, described].into_iter().chain(value).collect();
        Some(Expr::call(at, Some(Expr::name(at, "field")), function, arguments))
    };
    property.getter = Some(getter(property, call("getValue", None)));
    property.setter = property
        .mutable
        .then(|| setter(property, "value", call("setValue", Some(Expr::name(at, "value")))));
}
