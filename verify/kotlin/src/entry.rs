//! Finds where a file starts: `main`, a `@Test` method, or its bare statements.

use std::collections::HashMap;

use jobtree_eval::{Fault, Position};

use super::syntax::*;
use super::unsupported;

/// A file's declarations, and the expression that runs it.
pub struct Unit<'a> {
    pub imports: Vec<Vec<&'a str>>,
    /// What the JVM's name of each class starts with.
    pub package: String,
    pub declarations: Vec<Statement<'a>>,
    pub mentions: Mentions<'a>,
    pub start: Expr<'a>,
    /// What the author should know of how it is run.
    pub notes: Vec<String>,
}

pub fn find(file: File<'_>) -> Result<Unit<'_>, Fault> {
    let package: String = file.package.iter().map(|part| format!("{part}.")).collect();
    let File { imports, statements: mut declarations, mentions, .. } = file;
    let declared: Vec<&Function> = functions(&declarations).collect();
    let (start, notes) =
        match main(&declared).map(Ok).or_else(|| test(&declarations)).transpose()? {
            Some(start) => (start, Vec::new()),
            None => {
                let notes = never_called(&declared, &mentions.first_uses);
                (script(&mut declarations, &mentions.first_uses)?, notes)
            }
        };
    Ok(Unit { imports, package, declarations, mentions, start, notes })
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

fn call<'a>(function: &Function<'a>, receiver: Option<Expr<'a>>) -> Expr<'a> {
    let no_arguments = |_| Expr::call(function.at, None, "emptyArray", Vec::new());
    let given = function.parameters.iter().filter(|parameter| !parameter.modifiers.has("vararg"));
    Expr::call(function.at, receiver, function.name, given.map(no_arguments).collect())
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
    Some(if main.modifiers.has("suspend") {
        enter("suspend main", call(main, None))
    } else {
        call(main, None)
    })
}

/// Runs the one `@Test` method on a new instance of its class, if it has a class.
fn test<'a>(declarations: &[Statement<'a>]) -> Option<Result<Expr<'a>, Fault>> {
    const INSTANCE: &str = "the test";
    let classes = || {
        declarations
            .iter()
            .filter_map(|it| if let Statement::Class(it) = it { Some(&**it) } else { None })
    };
    let bodies =
        classes().map(|class| (Some(class), &*class.members)).chain([(None, declarations)]);
    let mut tests = bodies.flat_map(|(class, members)| {
        marked(members, &["Test"]).map(move |it| (class, members, it))
    });
    let (class, members, test) = tests.next()?;
    let at = test.at;
    if let Some((.., second)) = tests.next() {
        let why = "a second `@Test` is not supported: keep only the one to run";
        return Some(Err(Fault::refused(second.at, why)));
    }
    let is_inherited =
        |other: &&Class| class.is_some_and(|own| !own.parents.is_empty() && own.at != other.at);
    let mut inherited =
        classes().filter(is_inherited).flat_map(|it| marked(&it.members, AROUND.as_flattened()));
    if let Some(method) = inherited.next() {
        return Some(Err(unsupported(
            method.at,
            "a `@Before…` or `@After…` method outside the test's own class",
        )));
    }
    let run =
        |function| Statement::Expression(call(function, class.map(|_| Expr::name(at, INSTANCE))));
    let body = Expr::block(at, marked(members, &AROUND[0]).chain([test]).map(run).collect()).into();
    let finally = Some(Expr::block(at, marked(members, &AROUND[1]).map(run).collect()).into());
    let instance =
        class.map(|class| Expr::call(class.at, None, class.name, Vec::new()).bind(INSTANCE, None));
    let tried =
        Statement::Expression(Expr { at, form: Form::Try { body, catches: Vec::new(), finally } });
    Some(Ok(Expr::block(at, instance.into_iter().chain([tried]).collect())))
}

/// The annotations of the methods that run before a test, and of those that run after it.
const AROUND: [[&str; 3]; 2] =
    [["Before", "BeforeEach", "BeforeTest"], ["After", "AfterEach", "AfterTest"]];

fn marked<'s, 'a>(
    members: &'s [Statement<'a>],
    annotations: &'static [&str],
) -> impl Iterator<Item = &'s Function<'a>> {
    functions(members).filter(|function| annotations.iter().any(|it| function.modifiers.has(it)))
}

/// Takes the bare statements out of `declarations`, with the functions and properties among them.
fn script<'a>(
    declarations: &mut Vec<Statement<'a>>,
    first_uses: &HashMap<&str, Position>,
) -> Result<Expr<'a>, Fault> {
    // A local function cannot be used above its declaration. If any is, all functions stay top-level.
    // So they do if a class may call one, as classes stay top-level too.
    let is_in_class = |used: Position| {
        let enclosing = declarations[..declarations.partition_point(|it| it.at() <= used)].last();
        matches!(enclosing, Some(Statement::Class(_)))
    };
    let hoisted = functions(&*declarations)
        .any(|it| first_uses.get(it.name).is_some_and(|used| *used < it.at || is_in_class(*used)));
    let stays = |statement: &Statement| match statement {
        Statement::Class(_) | Statement::Alias(..) => true,
        Statement::Function(_) => hoisted,
        Statement::Expression(_) | Statement::Property(_) => false,
    };
    let body: Vec<Statement> = declarations.extract_if(.., |statement| !stays(statement)).collect();
    let Some(first) = body.iter().find(|statement| !matches!(statement, Statement::Function(_)))
    else {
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
