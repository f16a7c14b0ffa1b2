//! Finds each memory ordering in a source file, and the ways to weaken it by one step.
//!
//! It reads tokens and not syntax, so that it also sees into macros.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

const STRONG: [&str; 4] = ["Acquire", "Release", "AcqRel", "SeqCst"];

/// One guarantee taken from one operation.
#[derive(Debug)]
pub struct Weakening {
    /// The function that holds the site.
    pub function: String,
    /// The function or method that is given the ordering.
    pub operation: String,
    /// `no-acquire`, `no-release` or `no-seqcst`, after `failure-` for an exchange's second ordering.
    pub loss: String,
    pub from: String,
    /// For a fence, `Relaxed` means that the fence is removed.
    pub to: &'static str,
    pub span: Range<usize>,
    pub replacement: String,
}

/// Every weakening, in the order of the source. Each call of one of `fence_functions` counts as a
/// `SeqCst` fence, which can be weakened apart from the other calls.
pub fn weakenings(source: &str, fence_functions: &[String]) -> Result<Vec<Weakening>> {
    let tokens: TokenStream = source.parse().map_err(|error| anyhow!("it is not Rust: {error}"))?;
    let mut scan = Scan { fence_functions, found: Vec::new() };
    scan.tokens(tokens, "", None)?;
    Ok(scan.found)
}

struct Scan<'a> {
    fence_functions: &'a [String],
    found: Vec<Weakening>,
}

/// The call whose arguments are being read.
struct Call {
    name: String,
    span: Range<usize>,
}

impl Scan<'_> {
    fn tokens(&mut self, tokens: TokenStream, outer: &str, call: Option<&Call>) -> Result<()> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let word = |index: usize| tokens.get(index).map(word_of).unwrap_or_default();
        // The function whose body is the next block.
        let mut declared = None;
        let (mut orderings, mut index) = (0, 0);
        while let Some(token) = tokens.get(index) {
            match (token, &*word(index), &*word(index + 1)) {
                (_, "use", next) if next != "<" => {
                    let import = tokens[index..].iter().take_while(|it| word_of(it) != ";");
                    index += import.clone().count();
                    refuse_renaming(import.cloned().collect())?;
                }
                (_, "mod", "tests") => index += 2,
                (_, "fn", name) if matches!(tokens.get(index + 1), Some(TokenTree::Ident(_))) => {
                    declared = Some(name.to_owned());
                    index += 1;
                    // Skip the parameters, which would be read as a call.
                    index +=
                        usize::from(matches!(tokens.get(index + 1), Some(TokenTree::Group(_))));
                }
                (_, "Relaxed", _) => orderings += 1,
                (_, order, _) if STRONG.contains(&order) => {
                    let span = path_start(&tokens, index)..token.span().byte_range().end;
                    self.ordering(outer, call, orderings > 0, order, span);
                    orderings += 1;
                }
                (TokenTree::Group(group), ..) => match (group.delimiter(), &tokens[..index]) {
                    (Delimiter::Parenthesis, [.., TokenTree::Ident(name)]) => {
                        let span = path_start(&tokens, index - 1)..group.span().byte_range().end;
                        let call = Call { name: name.to_string(), span };
                        if self.fence_functions.contains(&call.name) {
                            self.fence_call(outer, &call);
                        }
                        self.tokens(group.stream(), outer, Some(&call))?;
                    }
                    (Delimiter::Brace, _) => {
                        let function = declared.take();
                        self.tokens(group.stream(), function.as_deref().unwrap_or(outer), None)?;
                    }
                    _ => self.tokens(group.stream(), outer, call)?,
                },
                _ => {}
            }
            index += 1;
        }
        Ok(())
    }

    fn ordering(
        &mut self,
        function: &str,
        call: Option<&Call>,
        is_failure: bool,
        from: &str,
        span: Range<usize>,
    ) {
        let name = call.map_or("ordering", |call| &call.name);
        let steps: &[_] = match (from, name) {
            ("Acquire", _) => &[("acquire", "Relaxed")],
            ("Release", _) => &[("release", "Relaxed")],
            ("AcqRel", _) => &[("acquire", "Release"), ("release", "Acquire")],
            (_, "store") => &[("seqcst", "Release")],
            _ if is_failure || name == "load" => &[("seqcst", "Acquire")],
            _ => &[("seqcst", "AcqRel")],
        };
        for &(loses, to) in steps {
            let (span, replacement) = match call {
                // The fence is removed, since a relaxed one panics, and any check would catch that.
                Some(call) if name.ends_with("fence") && to == "Relaxed" => {
                    (call.span.clone(), String::new())
                }
                _ => (span.clone(), to.to_owned()),
            };
            let loss = format!("{}no-{loses}", if is_failure { "failure-" } else { "" });
            let [function, operation, from] = [function, name, from].map(str::to_owned);
            self.found.push(Weakening { function, operation, loss, from, to, span, replacement });
        }
    }

    fn fence_call(&mut self, function: &str, call: &Call) {
        self.found.push(Weakening {
            function: function.to_owned(),
            operation: "fence".to_owned(),
            loss: "no-seqcst".to_owned(),
            from: "SeqCst".to_owned(),
            to: "AcqRel",
            span: call.span.clone(),
            replacement: "crate::sys::fence(AcqRel)".to_owned(),
        });
    }
}

/// The text of a name or of punctuation. Other tokens give nothing.
fn word_of(token: &TokenTree) -> String {
    match token {
        TokenTree::Ident(_) | TokenTree::Punct(_) => token.to_string(),
        TokenTree::Group(_) | TokenTree::Literal(_) => String::new(),
    }
}

/// The first byte of the path, such as `a::b::c`, that ends with the token `last`.
fn path_start(tokens: &[TokenTree], mut last: usize) -> usize {
    while let [.., TokenTree::Ident(_), a, b] = &tokens[..last]
        && [a, b].map(word_of) == [":", ":"]
    {
        last -= 3;
    }
    tokens[last].span().byte_range().start
}

/// Refuses `use Acquire as X`, since the uses of `X` would not be found.
fn refuse_renaming(import: TokenStream) -> Result<()> {
    let mut previous = String::new();
    for token in import {
        let (word, line) = (word_of(&token), token.span().start().line);
        ensure!(word != "as" || !STRONG.contains(&&*previous), "line {line} renames `{previous}`");
        if let TokenTree::Group(group) = token {
            refuse_renaming(group.stream())?;
        }
        previous = word;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(source: &str) -> Vec<String> {
        let describe = |it: Weakening| {
            let Weakening { function, operation, loss, span, replacement, .. } = it;
            format!("{function} {operation} {loss}: {} > {replacement}", &source[span])
        };
        weakenings(source, &["barrier".into()]).unwrap().into_iter().map(describe).collect()
    }

    #[test]
    fn each_ordering_loses_one_guarantee_at_a_time() {
        let source = "fn f(é: fn(u8)) -> impl Sized + use<> {
            a.compare_exchange(b.load(Ordering::Acquire), 1, AcqRel, SeqCst);
            fn g() { assert!(a.swap(1, SeqCst)); }
            if x { a.store(1, SeqCst); a.fetch_update(Relaxed, Acquire, h) }
        }";
        let expected = [
            "f load no-acquire: Ordering::Acquire > Relaxed",
            "f compare_exchange no-acquire: AcqRel > Release",
            "f compare_exchange no-release: AcqRel > Acquire",
            "f compare_exchange failure-no-seqcst: SeqCst > Acquire",
            "g swap no-seqcst: SeqCst > AcqRel",
            "f store no-seqcst: SeqCst > Release",
            "f fetch_update failure-no-acquire: Acquire > Relaxed",
        ];
        assert_eq!(found(source), expected);
    }

    #[test]
    fn a_fence_is_weakened_or_removed_wherever_it_is_called() {
        let source =
            "fn barrier() { fence(SeqCst) } fn f() { m::barrier(); sync::fence(Release); }";
        let expected = [
            "barrier fence no-seqcst: SeqCst > AcqRel",
            "f fence no-seqcst: m::barrier() > crate::sys::fence(AcqRel)",
            "f fence no-release: sync::fence(Release) > ",
        ];
        assert_eq!(found(source), expected);
    }

    #[test]
    fn imports_comments_strings_and_tests_are_no_sites() {
        let source = r#"use Ordering::{Acquire, Release}; // Acquire
            /// a.load(Acquire)
            fn f() { g("Release"); a.load(Relaxed) }
            mod tests { fn t() { a.load(SeqCst) } }"#;
        assert_eq!(found(source), [""; 0]);
    }

    #[test]
    fn an_ordering_under_another_name_is_refused() {
        for source in ["\nuse Ordering::Acquire as A;", "\nuse Ordering::{Relaxed, Acquire as A};"]
        {
            let error = weakenings(source, &[]).unwrap_err();
            assert_eq!(error.to_string(), "line 2 renames `Acquire`");
        }
    }
}
