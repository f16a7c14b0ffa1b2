//! The members that Kotlin generates for a class, written out as syntax.

use std::collections::HashSet;

use jobtree_eval::{Position, Value};

use super::class::positional;
use super::declaration::COMPONENTS;
use crate::syntax::generated::{DERIVED, LAMBDA_CLASS, OWN_CLASS, STATIC};
use crate::syntax::*;

/// The hash by which a map files a key. See `Any` in the prelude.
const KEY_HASH: &str = "key hash";

/// Declares a property for each `val` and `var` of the primary constructor.
pub fn parameter_properties(class: &mut Class) {
    let is_property = |it: &&Parameter| it.modifiers.has("val") || it.modifiers.has("var");
    let properties = class.primary_parameters().iter().filter(is_property).map(|parameter| {
        let Parameter { at, name, ref modifiers, .. } = *parameter;
        let mut declared = parameter.declared.clone();
        if modifiers.has("vararg") {
            declared = TypeName::of_library(at, "Array", vec![declared]);
        }
        Statement::Property(Box::new(Property {
            modifiers: modifiers.clone(),
            mutable: modifiers.has("var"),
            backing: Backing::Parameter,
            ..Property::new(at, name, Some(declared))
        }))
    });
    class.members = properties.collect();
}

/// Adds the rest, once the body has been read. `declared` gains their names.
pub fn members<'a>(class: &mut Class<'a>, declared: &mut HashSet<&'a str>) {
    let (at, mut made) = (class.at, Vec::new());
    // With its own `equals` and the default hash, a key's fate depends on its address. That stops the program.
    if declares(class, "hashCode") || declares(class, "equals") {
        made.push(overriding(at, KEY_HASH, Expr::call(at, Some(this(at)), "hashCode", Vec::new())));
    }
    if class.modifiers.has("data") || class.modifiers.has("value") {
        made.extend(data_members(class));
    } else if class.modifiers.has("enum") {
        made.extend(enum_members(class));
    } else if class.modifiers.has("fun") {
        class.members.extend(lambda_class(class).map(|it| Statement::Class(Box::new(it))));
    }
    for function in made {
        if !function.modifiers.has("override") || !declares(class, function.name) {
            declared.insert(function.name);
            class.members.push(Statement::Function(Box::new(function)));
        }
    }
}

/// Whether the class overrides this member of `Any`.
fn declares(class: &Class, name: &str) -> bool {
    let arity = usize::from(name == "equals");
    class.members.iter().any(|member| {
        matches!(member, Statement::Function(it) if it.name == name && it.modifiers.has("override") && it.parameters.len() == arity)
    })
}

fn this<'a>(at: Position) -> Expr<'a> {
    Expr { at, form: Form::This(None) }
}

fn library_type(at: Position, name: &str) -> TypeName<'_> {
    TypeName::of_library(at, name, Vec::new())
}

/// An override of a member of `Any`. The parameter of `equals` is called `other`.
fn overriding<'a>(at: Position, name: &'a str, body: Expr<'a>) -> Function<'a> {
    let result = match name {
        "toString" => "String",
        "equals" => "Boolean",
        _ => "Int",
    };
    let other = || Parameter::new("other", TypeName { nullable: true, ..library_type(at, "Any") });
    Function {
        modifiers: Modifiers(vec!["override", DERIVED]),
        parameters: Vec::from_iter((name == "equals").then(other)),
        result: Some(library_type(at, result)),
        ..Function::new(at, name, Some(body))
    }
}

fn data_members<'a>(class: &Class<'a>) -> Vec<Function<'a>> {
    let (at, parameters) = (class.at, class.primary_parameters());
    if class.keyword == "object" {
        return vec![overriding(at, "toString", Expr::text(at, class.name))];
    }
    let own = |it: &Parameter<'a>| Expr::member(this(at), it.name);
    let mut text = vec![Expr::text(at, &format!("{}(", class.name))];
    for (index, parameter) in parameters.iter().enumerate() {
        let comma = if index > 0 { ", " } else { "" };
        text.extend([Expr::text(at, &format!("{comma}{}=", parameter.name)), own(parameter)]);
    }
    text.push(Expr::text(at, ")"));

    // A block of early returns, since a chain of `&&` would nest as deep as the class has properties.
    let (other, answer) =
        (|| Expr::name(at, "other"), |it| Expr { at, form: Form::Literal(Value::Bool(it)) });
    let exit = |condition: Expr<'a>, result| {
        let then = Expr { at, form: Form::Return(None, Some(answer(result).into())) };
        Statement::Expression(Expr { at, form: Form::If(condition.into(), then.into(), None) })
    };
    let not = |test: Expr<'a>| Expr { at, form: Form::Prefix("!", test.into()) };
    let mut equals = vec![
        exit(Expr { at, form: Form::Binary("===", this(at).into(), other().into()) }, true),
        exit(
            not(Expr { at, form: Form::Is(other().into(), TypeName::simple(at, OWN_CLASS)) }),
            false,
        ),
    ];
    equals.extend(parameters.iter().map(|it| {
        exit(
            not(Expr::library(at, "are equal", vec![own(it), Expr::member(other(), it.name)])),
            false,
        )
    }));
    equals.push(exit(answer(true), true));

    let hash = |name, of_all| {
        overriding(at, name, Expr::library(at, of_all, parameters.iter().map(own).collect()))
    };
    let mut made = vec![
        overriding(at, "toString", Expr { at, form: Form::Template(text) }),
        overriding(at, "equals", Expr::block(at, equals)),
        hash("hashCode", "hash of all"),
        hash(KEY_HASH, "key hash of all"),
    ];
    if class.modifiers.has("data") {
        let copied = Expr::call(
            at,
            None,
            OWN_CLASS,
            parameters.iter().map(|it| Expr::name(at, it.name)).collect(),
        );
        let kept = |it: &Parameter<'a>| Parameter {
            default: Some(own(it)),
            ..Parameter::new(it.name, it.declared.clone())
        };
        made.push(Function {
            parameters: parameters.iter().map(kept).collect(),
            result: Some(TypeName::simple(at, OWN_CLASS)),
            ..Function::new(at, "copy", Some(copied))
        });
        made.extend(parameters.iter().zip(COMPONENTS).map(|(it, name)| Function {
            result: Some(it.declared.clone()),
            ..Function::new(at, name, Some(own(it)))
        }));
    }
    made
}

/// Also makes it a subclass of `Enum`, to which each constructor passes on a name and an ordinal.
fn enum_members<'a>(class: &mut Class<'a>) -> Vec<Function<'a>> {
    const HIDDEN: [(&str, &str); 2] = [("name of entry", "String"), ("ordinal of entry", "Int")];
    let at = class.at;
    let of_own = |name| TypeName::of_library(at, name, vec![TypeName::simple(at, OWN_CLASS)]);
    class.parents.insert(0, Parent { ty: of_own("Enum"), delegate: None });
    for Constructor { parameters, arguments, .. } in &mut class.constructors {
        parameters.splice(..0, HIDDEN.map(|(name, ty)| Parameter::new(name, library_type(at, ty))));
        arguments.splice(..0, positional(HIDDEN.map(|(name, _)| Expr::name(at, name))));
    }
    let all = |collection| {
        Expr::library(
            at,
            collection,
            class.entries.iter().map(|(name, _)| Expr::name(at, name)).collect(),
        )
    };
    let member = |name, result, body| Function {
        modifiers: Modifiers(vec![STATIC]),
        result: Some(result),
        ..Function::new(at, name, Some(body))
    };
    let own_class = Expr::call(at, Some(Expr::name(at, OWN_CLASS)), "::class", Vec::new());
    let named =
        Expr::library(at, "entry named", vec![all("listOf"), Expr::name(at, "value"), own_class]);
    vec![
        Function { is_getter: true, ..member("entries", of_own("List"), all("listOf")) },
        member("values", of_own("Array"), all("arrayOf")),
        Function {
            parameters: vec![Parameter::new("value", library_type(at, "String"))],
            ..member("valueOf", TypeName::simple(at, OWN_CLASS), named)
        },
    ]
}

/// The class that implements a `fun interface` by calling the lambda in its first field.
fn lambda_class<'a>(interface: &Class<'a>) -> Option<Class<'a>> {
    const LAMBDA: &str = "the lambda";
    let at = interface.at;
    let method = interface.members.iter().find_map(|member| match member {
        Statement::Function(it) if it.body.is_none() => Some(it),
        _ => None,
    })?;
    let inputs = method.receiver.iter().chain(method.parameters.iter().map(|it| &it.declared));
    let form = TypeForm::Function {
        suspend: method.modifiers.has("suspend"),
        receiver: method.receiver.is_some(),
        types: inputs.chain(&method.result).cloned().collect(),
    };
    let lambda = Parameter {
        modifiers: Modifiers(vec!["val"]),
        ..Parameter::new(LAMBDA, TypeName { at, nullable: false, form })
    };
    let arguments = interface.generics.iter().map(|it| TypeName::simple(at, it.name)).collect();
    let ty =
        TypeName { at, nullable: false, form: TypeForm::Named(vec![interface.name], arguments) };
    let mut class = Class {
        generics: interface.generics.clone(),
        constructors: vec![Constructor::primary(at, vec![lambda])],
        parents: vec![Parent { ty, delegate: None }],
        ..Class::new(at, "class", LAMBDA_CLASS)
    };
    parameter_properties(&mut class);
    let passed = method
        .receiver
        .iter()
        .map(|_| this(at))
        .chain(method.parameters.iter().map(|it| Expr::name(at, it.name)));
    let call = Function {
        modifiers: Modifiers([&method.modifiers.0[..], &["override"]].concat()),
        receiver: method.receiver.clone(),
        parameters: method
            .parameters
            .iter()
            .map(|it| Parameter::new(it.name, it.declared.clone()))
            .collect(),
        result: method.result.clone(),
        ..Function::new(
            at,
            method.name,
            Some(Expr::call(at, Some(Expr::name(at, LAMBDA)), "invoke", passed.collect())),
        )
    };
    let equals = overriding(
        at,
        "equals",
        Expr::library(at, "are one wrapper", vec![this(at), Expr::name(at, "other")]),
    );
    let hash = overriding(at, KEY_HASH, Expr { at, form: Form::Literal(Value::Int(0)) });
    class.members.extend([call, equals, hash].map(|it| Statement::Function(Box::new(it))));
    Some(class)
}
