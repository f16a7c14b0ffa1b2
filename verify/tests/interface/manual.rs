//! The commands, outputs, links and paths of the manual.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::crates::ARROWS;
use super::{is_understood, jobtree, root};

const SOURCE_ENDINGS: [&str; 7] = [".rs", ".kt", ".lean", ".toml", ".txt", ".md", ".jsonl"];

/// The beginnings of paths that a checkout lacks until the user makes them.
const MADE_BY_THE_USER: [&str; 5] =
    ["target/", "fuzz/corpus", "fuzz/artifacts", "spec/lean/.lake", "spec/litmus/laws/new.kt"];

fn pages() -> Vec<(PathBuf, String)> {
    let in_docs = WalkDir::new(root().join("docs")).into_iter().map(|it| it.unwrap().into_path());
    let others = ["README.md", "spec/laws.md", "spec/litmus/README.md"].map(|it| root().join(it));
    let paths = in_docs.chain(others).filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let opening = format!("{language}\n");
    let pages = pages();
    let fenced = pages.iter().flat_map(|(_, page)| page.split("```").skip(1).step_by(2));
    fenced.filter_map(|block| block.strip_prefix(&opening)).map(str::to_owned).collect()
}

/// A report of `verify` without its times, or its numbers of states and executions, which depend on
/// the compiler.
fn without_costs(report: &str) -> String {
    let line = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let is_cost = |at: usize| {
            let mut next = words[at + 1..].iter().take(3);
            let is_number = words[at].starts_with(|it: char| it.is_ascii_digit());
            is_number && next.any(|it| ["s", "and", "executions"].contains(it))
        };
        let kept = (0..words.len()).filter(|&at| !is_cost(at));
        kept.map(|at| words[at]).collect::<Vec<_>>().join(" ") + "\n"
    };
    report.lines().map(line).collect()
}

/// A line `...` stands for any number of lines.
#[test]
fn each_session_is_what_the_command_prints() {
    let sessions = blocks("console");
    assert!(sessions.len() >= 6);
    for session in sessions {
        let (command, shown) = session.split_once('\n').unwrap();
        let arguments: Vec<_> = command.strip_prefix("$ jobtree ").unwrap().split(' ').collect();
        let output = jobtree(&arguments).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let comparable = if arguments[0] == "verify" { without_costs } else { str::to_owned };
        let (printed, shown) = (comparable(&printed), comparable(shown));
        let (mut rest, mut parts) = (&*printed, shown.split("...\n"));
        let differs =
            |part| -> ! { panic!("{command} prints\n{printed}\nand the manual has\n{part}") };
        let first = parts.next().unwrap();
        rest = rest.strip_prefix(first).unwrap_or_else(|| differs(first));
        for part in parts {
            rest = rest.split_once(part).unwrap_or_else(|| differs(part)).1;
        }
        assert!(rest.is_empty() || shown.ends_with("...\n"), "{command} also prints\n{rest}");
    }
}

#[test]
fn each_command_is_understood_and_each_script_exists() {
    let (blocks, mut commands) = (blocks("sh"), 0);
    for line in blocks.iter().flat_map(|block| block.lines()) {
        let calls = ["jobtree ", "./jobtree ", "cargo run --release -- "];
        if let Some(arguments) = calls.iter().find_map(|call| line.strip_prefix(call)) {
            assert!(is_understood(arguments), "{line}");
            commands += 1;
        }
        let is_ours =
            |word: &&str| ["spec/", "verify/", "fuzz/"].iter().any(|it| word.starts_with(it));
        let is_made_by_the_user =
            |path: &&str| MADE_BY_THE_USER.iter().any(|it| path.starts_with(it));
        for path in line.split([' ', '"']).filter(is_ours).filter(|path| !is_made_by_the_user(path))
        {
            assert!(root().join(path).exists(), "{line}");
        }
    }
    assert!(commands >= 20, "{commands}");
}

/// A page without its blocks of code.
fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = prose(&fs::read_to_string(page).unwrap()).to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#'));
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let mut titles = headings.map(|heading| heading.chars().filter(is_kept).collect::<String>());
    titles.any(|title| title.trim().replace(' ', "-") == anchor)
}

fn links(page: &str) -> Vec<String> {
    let text = prose(page);
    let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    links.filter(|link| !link.starts_with("https://")).map(str::to_owned).collect()
}

#[test]
fn each_link_leads_somewhere() {
    let mut broken = Vec::new();
    for (page, text) in pages() {
        for link in links(&text) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !(target.exists() && (anchor.is_empty() || has_heading(&target, anchor))) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_each_page() {
    let index = root().join("docs/README.md");
    let listed = links(&fs::read_to_string(&index).unwrap());
    for (page, _) in pages().iter().filter(|(page, _)| *page != index) {
        let Ok(name) = page.strip_prefix(root().join("docs")) else { continue };
        assert!(listed.iter().any(|link| name == link), "the index lacks {}", name.display());
    }
}

#[test]
fn the_page_of_crates_has_the_arrows_that_are_enforced() {
    let page = fs::read_to_string(root().join("docs/internals/crates.md")).unwrap();
    let rows = page.lines().filter(|line| line.starts_with('|')).skip(2);
    let cells = rows.map(|row| Vec::from_iter(row.split('|').map(str::trim)));
    let shown = Vec::from_iter(cells.map(|cells| (cells[1], cells[3].replace(',', ""))));
    assert_eq!(shown, Vec::from_iter(ARROWS.iter().map(|&(name, used)| (name, used.to_owned()))));
}

/// A path that begins with a top-level folder is taken from the root. Any other name of a source
/// file, such as `job/mod.rs`, must be the end of some file's path.
#[test]
fn each_path_in_backticks_exists() {
    let is_source = |entry: &DirEntry| {
        !["target", ".git", ".lake", "corpus", "artifacts"]
            .iter()
            .any(|it| entry.file_name() == *it)
    };
    let entries = WalkDir::new(root()).into_iter().filter_entry(is_source);
    let files: Vec<_> = entries.map(|entry| entry.unwrap().into_path()).collect();
    let (mut missing, mut count) = (Vec::new(), 0);
    for (page, text) in pages() {
        for path in prose(&text).split('`').skip(1).step_by(2).filter(|it| !it.contains(' ')) {
            let begins = |starts: &[&str]| starts.iter().any(|it| path.starts_with(it));
            let exists = if begins(&MADE_BY_THE_USER) {
                continue;
            } else if begins(&["src/", "spec/", "verify/", "fuzz/", "docs/", ".ci/"]) {
                root().join(path).exists()
            } else if SOURCE_ENDINGS.iter().any(|it| path.ends_with(it) && path != *it) {
                files.iter().any(|file| file.ends_with(path))
            } else {
                continue;
            };
            count += 1;
            missing.extend((!exists).then(|| format!("{}: {path}", page.display())));
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
    assert!(count >= 50, "{count}");
}
