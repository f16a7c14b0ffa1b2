//! The manual lists every place where the source tells the checked build from the shipped one.

use std::collections::BTreeSet;
use std::fs;

use walkdir::WalkDir;

use super::root;

const SWITCH: &str = "jt_checked";

/// Uses of std that share state between threads, where the checkers cannot see it.
const UNSEEN: [&str; 4] =
    ["std::sync::", "std::thread", "std::time::Instant", "std::cell::UnsafeCell"];
const HARMLESS: [&str; 2] = ["std::sync::atomic::Ordering", "std::thread::available_parallelism"];

/// Each file of the library by its path below `src/`, with its lines less the comments.
fn sources() -> Vec<(String, Vec<String>)> {
    let folder = root().join("src");
    let entries = WalkDir::new(&folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|it| it.file_type().is_file() && it.file_name() != "tests.rs");
    let read = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(&folder).unwrap().to_str().unwrap().replace('\\', "/");
        let text = fs::read_to_string(file.path()).unwrap();
        let code = text.lines().map(str::trim).filter(|line| !line.starts_with("//"));
        (name, code.map(str::to_owned).collect())
    };
    files.map(read).collect()
}

/// For each row of the table under a heading, what its first cell has in backticks.
fn listed(heading: &str) -> Vec<Vec<String>> {
    let manual = fs::read_to_string(root().join("docs/evidence/checked-build.md")).unwrap();
    let section = manual.split_once(&format!("\n## {heading}\n")).unwrap().1;
    let lines = section.lines().take_while(|line| !line.starts_with("## "));
    let cells =
        lines.filter(|line| line.starts_with("| `")).map(|row| row.split('|').nth(1).unwrap());
    cells.map(|cell| cell.split('`').skip(1).step_by(2).map(str::to_owned).collect()).collect()
}

/// Each line with the switch. An attribute or an opening brace comes with the line that it governs.
fn sites(lines: &[String]) -> Vec<String> {
    let site = |(index, line): (usize, &String)| {
        let is_whole = !line.starts_with("#[") && !line.ends_with('{');
        let governed = lines[index + 1..].iter().find(|next| !next.starts_with("#["));
        format!("{line} {}", governed.filter(|_| !is_whole).map_or("", |next| next))
    };
    lines.iter().enumerate().filter(|(_, line)| line.contains(SWITCH)).map(site).collect()
}

#[test]
fn each_use_of_the_switch_is_listed() {
    let mut unlisted: Vec<(String, String)> = (sources().into_iter())
        .flat_map(|(file, lines)| sites(&lines).into_iter().map(move |site| (file.clone(), site)))
        .collect();
    for row in listed("Where the source differs") {
        let (file, quotations) = row.split_first().unwrap();
        for quoted in quotations {
            // One quotation stands for one site, and for its twin under `not`.
            let before = unlisted.len();
            for is_negated in [false, true] {
                let found = unlisted.iter().position(|(its_file, site)| {
                    let negates = site.contains(&format!("not({SWITCH})"));
                    its_file == file && site.contains(quoted) && negates == is_negated
                });
                found.map(|index| unlisted.remove(index));
            }
            assert!(unlisted.len() < before, "src/{file} has no `{SWITCH}` at `{quoted}`");
        }
    }
    assert!(unlisted.is_empty(), "docs/evidence/checked-build.md must quote each of {unlisted:#?}");
}

#[test]
fn each_file_that_goes_round_sync_is_listed() {
    let is_unseen = |line: &String| {
        let line = HARMLESS.iter().fold(line.clone(), |line, it| line.replace(it, ""));
        UNSEEN.iter().any(|path| line.contains(path))
    };
    let found: BTreeSet<_> = (sources().into_iter())
        .filter(|(file, lines)| !file.starts_with("sys/") && lines.iter().any(is_unseen))
        .map(|(file, _)| file)
        .collect();
    let listed: BTreeSet<_> =
        listed("What the checkers do not see").into_iter().flatten().collect();
    let wrong: Vec<_> = found.symmetric_difference(&listed).collect();
    assert!(
        wrong.is_empty(),
        "docs/evidence/checked-build.md and src/ disagree on who uses std: {wrong:?}"
    );
}
