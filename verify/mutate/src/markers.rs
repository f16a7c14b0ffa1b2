//! Finds the markers in the source, and the code that each one marks.
//!
//! A marker is a line `// MUTANT: name`. It marks the statement, match arm or field of a struct
//! expression that follows it, and so ties a mutant to that code wherever the code goes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Arm, Expr, FieldValue, Pat, Stmt};

use super::checkout::Source;
use super::pattern::{Syntax, tokenize};

/// How a marker's line begins.
pub const PREFIX: &str = "// MUTANT:";

pub struct Marker<'a> {
    pub source: &'a Source,
    /// The syntax of the whole file.
    pub syntax: Rc<Syntax>,
    pub code: MarkedCode,
}

/// A statement, arm or field. Each range is in bytes of the file.
#[derive(Clone)]
pub struct MarkedCode {
    pub span: Range<usize>,
    /// The expression of a `let`, an arm or a field. For any other statement, the statement itself.
    pub value: Option<Range<usize>>,
    /// The condition of an `if` or a `while`, or the guard of an arm.
    pub condition: Option<Range<usize>>,
}

impl Marker<'_> {
    /// The file and line of the marked code.
    pub fn place(&self) -> String {
        self.source.place(self.code.span.start)
    }

    /// Whether `span` of `source` is part of the marked code.
    pub fn covers(&self, source: &Source, span: &Range<usize>) -> bool {
        let marked = &self.code.span;
        self.source.path == source.path && marked.start <= span.start && span.end <= marked.end
    }
}

/// The markers that no mutant has taken yet, by name.
pub struct Markers<'a>(BTreeMap<&'a str, Vec<Marker<'a>>>);

impl<'a> Markers<'a> {
    pub fn find(sources: &'a [Source]) -> Result<Self> {
        let mut markers = Self(BTreeMap::new());
        for source in sources.iter().filter(|source| source.text.contains(PREFIX)) {
            markers.add_those_in(source)?;
        }
        Ok(markers)
    }

    fn add_those_in(&mut self, source: &'a Source) -> Result<()> {
        let file = syn::parse_file(&source.text).map_err(|error| {
            anyhow!("{} is not Rust: {error}", source.place(error.span().byte_range().start))
        })?;
        let mut nodes = Nodes::default();
        nodes.visit_file(&file);
        let Nodes { markable, expressions, patterns } = nodes;
        let syntax = Rc::new(Syntax { tokens: tokenize(&source.text)?, expressions, patterns });

        let mut line_end = 0;
        for line in source.text.split_inclusive('\n') {
            line_end += line.len();
            let Some(name) = line.trim().strip_prefix(PREFIX).map(str::trim) else { continue };
            let next = syntax.tokens.iter().find(|token| token.span.end > line_end);
            let code =
                next.and_then(|next| markable.iter().find(|it| it.span.start == next.span.start));
            let code = code.cloned().with_context(|| {
                format!(
                    "{}: the marker `{name}` is not above a statement, arm or field outside a macro",
                    source.place(line_end - 1)
                )
            })?;
            self.0.entry(name).or_default().push(Marker { source, syntax: syntax.clone(), code });
        }
        Ok(())
    }

    /// Removes the markers with this name, of which there must be one at least.
    pub fn take(&mut self, name: &str) -> Result<Vec<Marker<'a>>> {
        self.0.remove(name).with_context(|| {
            format!("the source has no line `{PREFIX} {name}`: put it above the code to be broken")
        })
    }

    /// Refuses a marker that is left over, since it would promise a mutant that does not exist.
    pub fn finish(self) -> Result<()> {
        match self.0.first_key_value() {
            Some((name, markers)) => {
                bail!("{}: no defect or ordering uses the marker `{name}`", markers[0].place())
            }
            None => Ok(()),
        }
    }
}

/// The byte ranges of a file's syntax. A node comes before the nodes inside it.
#[derive(Default)]
struct Nodes {
    markable: Vec<MarkedCode>,
    expressions: Vec<Range<usize>>,
    patterns: Vec<Range<usize>>,
}

fn bytes(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

fn condition_of(expression: &Expr) -> Option<Range<usize>> {
    match expression {
        Expr::If(it) => Some(bytes(&it.cond)),
        Expr::While(it) => Some(bytes(&it.cond)),
        _ => None,
    }
}

impl Visit<'_> for Nodes {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let span = bytes(statement);
        let (value, condition) = match statement {
            Stmt::Local(local) => match &local.init {
                Some(init) => (Some(bytes(&init.expr)), condition_of(&init.expr)),
                None => (None, None),
            },
            Stmt::Expr(expression, _) => (Some(span.clone()), condition_of(expression)),
            Stmt::Macro(_) => (Some(span.clone()), None),
            Stmt::Item(_) => (None, None),
        };
        self.markable.push(MarkedCode { span, value, condition });
        visit::visit_stmt(self, statement);
    }

    fn visit_arm(&mut self, arm: &Arm) {
        let condition = if let Pat::Guard(it) = &arm.pat { Some(bytes(&it.guard)) } else { None };
        let value = Some(bytes(&arm.body));
        self.markable.push(MarkedCode { span: bytes(arm), value, condition });
        visit::visit_arm(self, arm);
    }

    fn visit_field_value(&mut self, field: &FieldValue) {
        let value = field.colon_token.as_ref().map(|_| bytes(&field.expr));
        let condition = condition_of(&field.expr);
        self.markable.push(MarkedCode { span: bytes(field), value, condition });
        visit::visit_field_value(self, field);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        self.expressions.push(bytes(expression));
        visit::visit_expr(self, expression);
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        self.patterns.push(bytes(pattern));
        visit::visit_pat(self, pattern);
    }
}
