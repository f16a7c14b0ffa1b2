//! Finds where a file starts: `main`, a `@Test` method, or its bare statements.

use std::collections::HashMap;

use jobtree_eval::{Fault, Position};

use super::syntax::*;
use super::{other_class, unsupported};

/// A file's declarations, and the expression that runs it.
pub struct Unit<'a> {
    pub imports: Vec<Vec<&'a str>>,
    /// Each with the prefix of its name on the JVM.
    pub declarations: Vec<(String, Statement<'a>)>,
    pub start: Expr<'a>,
    /// What the author should know of how it is run.
    pub notes: Vec<String>,
}

pub fn find(file: File<'_>) -> Result<Unit<'_>, Fault> {
    let package: String = file.package.iter().map(|part| format!("{part}.")).collect();
    let mut declarations = Vec::new();
    for statement in file.statements {
        match statement {
            Statement::Class(class)
                if functions(&class.members).any(|function| function.modifiers.has("Test")) =>
            {
                if class.keyword != "class"
                    || !class.parents.is_empty()
                    || !class.parameters.is_empty()
                {
                    return Err(unsupported(
                        class.at,
                        "a test class with a superclass or parameters",
                    ));
                }
                let prefix = format!("{package}{}$", class.name);
                declarations
                    .extend(class.members.into_iter().map(|member| (prefix.clone(), member)));
            }
            other => declarations.push((package.clone(), other)),
        }
    }
    let declared: Vec<&Function> =
        functions(declarations.iter().map(|(_, statement)| statement)).collect();
    let (start, notes) = match main(&declared).map(Ok).or_else(|| test(&declared)).transpose()? {
        Some(start) => (start, Vec::new()),
        None => {
            let notes = never_called(&declared, &file.first_uses);
            (script(&mut declarations, &file.first_uses)?, notes)
        }
    };
    Ok(Unit { imports: file.imports, declarations, start, notes })
}

/// A note for each function that nothing calls. In a file with no entry, its author may expect it to run.
fn never_called(functions: &[&Function], first_uses: &HashMap<&str, Position>) -> Vec<String> {
    let is_called_by_name =
        |it: &&&Function| !it.modifiers.has("operator") && !it.modifiers.has("infix");
    let unused =
        functions.iter().filter(is_called_by_name).filter(|it| !first_uses.contains_key(it.name));
    unused
        .map(|it| {
            format!(
                "nothing calls `{}` at line {}, so it does not run.",
                it.name.escape_debug(),
                it.at.line
            )
        })
        .collect()
}

fn functions<'s, 'a: 's>(
    statements: impl IntoIterator<Item = &'s Statement<'a>>,
) -> impl Iterator<Item = &'s Function<'a>> {
    statements.into_iter().filter_map(|statement| {
        if let Statement::Function(function) = statement { Some(&**function) } else { None }
    })
}

fn call<'a>(function: &Function<'a>) -> Expr<'a> {
    let no_arguments = |_| Expr::call(function.at, None, "emptyArray", Vec::new());
    let given = function.parameters.iter().filter(|parameter| !parameter.modifiers.has("vararg"));
    Expr::call(function.at, None, function.name, given.map(no_arguments).collect())
}

/// Runs `body` under one of the prelude's entries.
fn enter<'a>(entry: &'a str, body: Expr<'a>) -> Expr<'a> {
    let at = body.at;
    Expr::call(
        at,
        None,
        entry,
        vec![Expr::lambda(Lambda { at, label: Some("runBlocking"), parameters: None, body })],
    )
}

fn main<'a>(functions: &[&Function<'a>]) -> Option<Expr<'a>> {
    let mains =
        functions.iter().filter(|function| function.name == "main" && function.receiver.is_none());
    let main =
        mains.filter(|main| main.parameters.len() < 2).max_by_key(|main| main.parameters.len())?;
    Some(if main.modifiers.has("suspend") { enter("suspend main", call(main)) } else { call(main) })
}

fn test<'a>(functions: &[&Function<'a>]) -> Option<Result<Expr<'a>, Fault>> {
    let marked = |names: &'static [&str]| {
        functions.iter().filter(|function| names.iter().any(|name| function.modifiers.has(name)))
    };
    let calls = |names| {
        marked(names).map(|function| Statement::Expression(call(function))).collect::<Vec<_>>()
    };
    let at = marked(&["Test"]).next()?.at;
    if let Some(second) = marked(&["Test"]).nth(1) {
        return Some(Err(Fault::refused(
            second.at,
            "a second `@Test` is not supported: keep only the one to run",
        )));
    }
    let mut body = calls(&["Before", "BeforeEach", "BeforeTest"]);
    body.extend(calls(&["Test"]));
    let finally = Some(Expr::block(at, calls(&["After", "AfterEach", "AfterTest"])).into());
    Some(Ok(Expr {
        at,
        form: Form::Try { body: Expr::block(at, body).into(), catches: Vec::new(), finally },
    }))
}

/// Takes the bare statements out of `declarations`, with the functions and properties among them.
fn script<'a>(
    declarations: &mut Vec<(String, Statement<'a>)>,
    first_uses: &HashMap<&str, Position>,
) -> Result<Expr<'a>, Fault> {
    // A local function cannot be used above its declaration. If any is, all functions stay top-level.
    let hoisted = functions(declarations.iter().map(|(_, it)| it))
        .any(|it| first_uses.get(it.name).is_some_and(|used| *used < it.at));
    let stays = |statement: &Statement| match statement {
        Statement::Class(_) | Statement::Alias(..) => true,
        Statement::Function(_) => hoisted,
        Statement::Expression(_) | Statement::Property(_) => false,
    };
    let body: Vec<Statement> =
        declarations.extract_if(.., |(_, statement)| !stays(statement)).map(|(_, it)| it).collect();
    let Some(first) = body.iter().find(|statement| !matches!(statement, Statement::Function(_)))
    else {
        if let Some(class) = declarations.iter().find_map(|(_, it)| match it {
            Statement::Class(class) if !class.members.is_empty() => Some(class),
            _ => None,
        }) {
            return Err(other_class(class.at, class.keyword, class.name));
        }
        return Err(Fault::refused(
            Position::START,
            "nothing to run: there is no `fun main`, `@Test` method or statement",
        ));
    };
    let enters = |expression: &Expr| matches!(&expression.form, Form::Use(call) if ["runBlocking", "runTest"].contains(&call.name));
    let has_entry = body.iter().any(|statement| match statement {
        Statement::Expression(expression) => enters(expression),
        Statement::Property(property) => property.value.as_ref().is_some_and(enters),
        _ => false,
    });
    let block = Expr::block(first.at(), body);
    Ok(if has_entry { block } else { enter("bare statements", block) })
}
