//! Small Kotlin programs, each with what kotlinx.coroutines did. `litmus/README.md` gives the format.

use std::sync::LazyLock;

use crate::Law;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/litmus_files.rs"));
const RESULT_HEADING: &str = "// Result, format 1, of kotlinx.coroutines ";

/// A program and its recorded result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Litmus {
    /// Its path below `litmus/`, without `.kt`.
    pub name: &'static str,
    /// The whole file, which is a Kotlin program: the result is a comment at its end.
    pub source: &'static str,
    /// The laws that it shows.
    pub laws: Vec<Law>,
    /// The lettered cases among those, such as `EXC-8b`.
    pub cases: Vec<&'static str>,
    /// The version of kotlinx.coroutines that ran it.
    pub recorded_with: &'static str,
    /// The lines that it printed.
    pub stdout: Vec<String>,
    /// What reached the last-resort handler, then what `main` threw.
    pub uncaught: Vec<String>,
    /// 0 if `main` returned, 1 if it threw, 3 if it never finishes.
    pub exit: u8,
}

impl Litmus {
    /// Every litmus program, by name.
    pub fn all() -> &'static [Litmus] {
        static ALL: LazyLock<Vec<Litmus>> = LazyLock::new(|| {
            let parse = |&(name, source)| {
                Litmus::parse(name, source)
                    .unwrap_or_else(|fault| panic!("litmus/{name}.kt: {fault}"))
            };
            FILES.iter().map(parse).collect()
        });
        &ALL
    }

    /// The programs that show `law`.
    pub fn showing(law: Law) -> impl Iterator<Item = &'static Litmus> {
        Self::all().iter().filter(move |litmus| litmus.laws.contains(&law))
    }

    fn parse(name: &'static str, source: &'static str) -> Result<Litmus, String> {
        let (_, result) =
            source.rsplit_once(RESULT_HEADING).ok_or("no result: run litmus/record")?;
        let mut lines = result.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let recorded_with = lines.next().unwrap_or_default();
        let (mut stdout, mut uncaught, mut exit) = (Vec::new(), Vec::new(), None);
        for line in lines {
            let unreadable = |fault| format!("`{line}`: {fault}");
            match line.split_once(": ") {
                Some(("// stdout", text)) => {
                    stdout.push(serde_json::from_str(text).map_err(unreadable)?)
                }
                Some(("// uncaught", text)) => {
                    uncaught.push(serde_json::from_str(text).map_err(unreadable)?)
                }
                Some(("// exit", status)) => {
                    exit = Some(serde_json::from_str(status).map_err(unreadable)?)
                }
                _ => return Err(format!("`{line}` is no part of a result")),
            }
        }
        let exit = exit.ok_or("the result has no `exit` line")?;
        let (mut laws, mut cases) = (Vec::new(), Vec::new());
        for label in labels(source) {
            let id = label.trim_end_matches(|letter: char| letter.is_ascii_lowercase());
            laws.push(Law::from_id(id).ok_or_else(|| format!("no law is called {label}"))?);
            cases.extend((id != label).then_some(label));
        }
        laws.dedup();
        Ok(Litmus { name, source, laws, cases, recorded_with, stdout, uncaught, exit })
    }
}

/// The ids in a first line such as `// JOB-3, EXC-8b: what it shows`.
fn labels(source: &str) -> impl Iterator<Item = &str> {
    let looks_like_id = |label: &str| {
        label.split_once('-').is_some_and(|(group, number)| {
            group.chars().all(|letter| letter.is_ascii_uppercase())
                && number.starts_with(|digit: char| digit.is_ascii_digit())
        })
    };
    let first_line = source.lines().next().and_then(|line| line.strip_prefix("// "));
    let list = first_line.and_then(|line| line.split_once(':')).map(|(list, _)| list);
    list.filter(|list| looks_like_id(list)).into_iter().flat_map(|list| list.split(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_embedded_and_readable() {
        let hang = Litmus::all()
            .iter()
            .find(|litmus| litmus.name == "reports/kx-1545-unstarted-lazy-child");
        let hang = hang.expect("a file in a subfolder");
        assert_eq!(hang.stdout, ["served from cache", "download active=false completed=false"]);
        assert_eq!((hang.exit, &hang.laws[..]), (3, &[Law::Job3][..]));
    }

    #[test]
    fn labels_and_result_survive_crlf() {
        let source = "// JOB-3, EXC-8b: x\r\n\r\n// Result, format 1, of kotlinx.coroutines 1.11.0\r\n\
                      // stdout: \"a: \\\"b\\\" \"\r\n// uncaught: \"E\"\r\n// exit: 1";
        let litmus = Litmus::parse("x", source).unwrap();
        assert_eq!((litmus.laws, litmus.cases), (vec![Law::Job3, Law::Exc8], vec!["EXC-8b"]));
        assert_eq!(
            (litmus.stdout, litmus.uncaught),
            (vec!["a: \"b\" ".to_owned()], vec!["E".to_owned()])
        );
        assert_eq!((litmus.recorded_with, litmus.exit), ("1.11.0", 1));
    }

    #[test]
    fn a_first_line_that_only_looks_like_labels_is_prose() {
        for line in ["// UTF-eight: x", "// step-1: x"] {
            assert_eq!(labels(line).count(), 0, "{line}");
        }
    }

    #[test]
    fn a_faulty_file_is_refused_with_the_reason() {
        let fault = |first: &str, last: &str| {
            Litmus::parse("x", format!("{first}\n{RESULT_HEADING}1.11.0\n{last}").leak())
                .unwrap_err()
        };
        assert_eq!(fault("// LAW-1: x", "// exit: 0"), "no law is called LAW-1");
        assert_eq!(fault("", "// stdout: \"a\""), "the result has no `exit` line");
        assert_eq!(fault("", "// stdot: \"a\""), "`// stdot: \"a\"` is no part of a result");
        assert_eq!(
            Litmus::parse("x", "fun main() {}").unwrap_err(),
            "no result: run litmus/record"
        );
    }
}
