//! `jobtree laws`, and the ties between the laws and the rest of the project.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use jobtree_spec::{Law, Litmus};
use serde_json::{Value, json};

fn laws(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_jobtree")).arg("laws").args(arguments).output().unwrap()
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn all_laws() -> Vec<Value> {
    let mut answer: Value = serde_json::from_slice(&laws(&["--json"]).stdout).unwrap();
    serde_json::from_value(answer["laws"].take()).unwrap()
}

/// The words that look like the id of a law, without the letter of a case.
fn citations(text: &str) -> impl Iterator<Item = &str> {
    let is_group = |group| Law::ALL.iter().any(|law| law.id().split('-').next() == Some(group));
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words.map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_lowercase())).filter(
        move |word| {
            let parts = word.split_once('-');
            parts.is_some_and(|(group, number)| number.parse::<u32>().is_ok() && is_group(group))
        },
    )
}

/// Leaves out build output, hidden folders, and links, which lead to sources that are met anyway.
fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if entry.file_type().unwrap().is_dir() && name != "target" && !name.starts_with('.') {
            found.extend(sources(&path));
        } else if [".rs", ".md", ".kt", ".js", ".lean"].iter().any(|ending| name.ends_with(ending))
        {
            found.push(path);
        }
    }
    found
}

#[test]
fn one_law_comes_with_its_checks_tests_and_programs() {
    let text = String::from_utf8(laws(&["can-4"]).stdout).unwrap();
    assert!(text.starts_with("# CAN-4 Prompt cancellation\n\n**Portable.**"), "{text}");
    for part in ["- `jobtree verify laws-cancellation`\n", "program laws/can-prompt-cancellation"] {
        assert!(text.contains(part), "{part} in {text}");
    }
    assert!(!text.contains("laws-context"), "{text}");
    let text = String::from_utf8(laws(&["RUST-4"]).stdout).unwrap();
    assert!(text.contains("- the tests in verify/runtime-tests/tests/api/dropping.rs\n"), "{text}");
}

#[test]
fn a_law_says_what_is_proved_of_it() {
    let text = String::from_utf8(laws(&["JOB-6"]).stdout).unwrap();
    assert!(
        text.contains("## Proved of the spec\n\n- `JOB_6_at_most_once`: A handler runs"),
        "{text}"
    );
    let text = String::from_utf8(laws(&["QUEUE-1"]).stdout).unwrap();
    let sections = "## Proved of the spec\n\nNo.\n\n## Model-checked in the spec\n\nNo.\n\n\
                    ## Model-checked in the runtime\n\n- `jobtree verify queue-global`";
    assert!(text.contains(sections), "{text}");
}

#[test]
fn the_manual_has_the_table_of_what_backs_each_law() {
    let text = String::from_utf8(laws(&[]).stdout).unwrap();
    let (_, table) = text.split_once("## What backs each law\n\n").unwrap();
    let manual = fs::read_to_string(root().join("docs/evidence/verification.md")).unwrap();
    let (before, rest) = manual.split_once("| Law | Proved").unwrap();
    let now = format!("{before}{table}\n{}", rest.split_once("\n\n").unwrap().1);
    let proposal = concat!(env!("CARGO_TARGET_TMPDIR"), "/verification.md");
    fs::write(proposal, &now).unwrap();
    assert!(manual == now, "the table of laws is out of date: copy {proposal} to docs/evidence");
}

#[test]
fn an_unknown_law_is_refused_with_those_that_exist() {
    let output = laws(&["nonsense"]);
    assert_eq!(output.status.code(), Some(2));
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.contains("no law is called `nonsense`; the laws are JOB-1 to JOB-"), "{error}");
}

#[test]
fn every_law_is_covered_by_a_check_or_by_tests_that_cite_it() {
    let laws = all_laws();
    assert_eq!(laws.len(), Law::ALL.len());
    for law in laws {
        let id = law["id"].as_str().unwrap();
        assert!(law["checks"] != json!([]) || law["tests"] != json!([]), "nothing covers {id}");
        for file in law["tests"].as_array().unwrap().iter().map(|file| file.as_str().unwrap()) {
            let text = fs::read_to_string(root().join(file)).expect(file);
            assert!(text.contains("#[test]"), "{file} has no test");
            assert!(citations(&text).any(|cited| cited == id), "{file} does not cite {id}");
        }
    }
}

#[test]
fn every_law_that_the_project_cites_exists() {
    let mut count = 0;
    for path in sources(root()) {
        for cited in citations(&fs::read_to_string(&path).unwrap()) {
            assert!(Law::from_id(cited).is_some(), "{} cites {cited}", path.display());
            count += 1;
        }
    }
    assert!(count > Law::ALL.len());
}

#[test]
fn each_false_belief_names_a_program_or_test_that_exists() {
    let (_, section) = Law::document().split_once("## Common beliefs that are false").unwrap();
    let rows: Vec<_> = section.lines().filter(|line| line.starts_with("| ")).skip(1).collect();
    assert_eq!(rows.len(), 6);
    for row in rows {
        let evidence = row.trim_end_matches(" |").rsplit("| ").next().unwrap();
        let is_linked =
            |litmus: &Litmus| evidence.ends_with(&format!("(litmus/{}.kt)", litmus.name));
        let test = format!("#[test]\nfn {}()", evidence.trim_matches('`'));
        let is_test = include_str!("beliefs.rs").contains(&test);
        assert!(is_test || Litmus::all().iter().any(is_linked), "{evidence}");
    }
}
