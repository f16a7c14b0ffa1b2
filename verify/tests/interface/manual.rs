//! The commands, outputs and links of the manual.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{is_understood, jobtree, root};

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
        let is_made_by_the_user = |path: &&str| path.contains(".lake") || path.ends_with("new.kt");
        for path in line.split([' ', '"']).filter(is_ours).filter(|path| !is_made_by_the_user(path))
        {
            assert!(root().join(path).exists(), "{line}");
        }
    }
    assert!(commands >= 20, "{commands}");
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#'));
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    let mut titles = headings.map(|heading| heading.chars().filter(is_kept).collect::<String>());
    titles.any(|title| title.trim().replace(' ', "-") == anchor)
}

#[test]
fn each_link_leads_somewhere() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let leads = target.exists() && (anchor.is_empty() || has_heading(&target, anchor));
            assert!(leads, "{}: {link}", page.display());
        }
    }
}
