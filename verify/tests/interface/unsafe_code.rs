//! The library keeps `unsafe` in a few files, each of which states what it relies on.

use std::fs;

use walkdir::WalkDir;

use super::root;

const MOST_FILES: usize = 21;

/// The path and text of each file of the library that has `unsafe` code.
fn unsafe_files() -> Vec<(String, String)> {
    let entries = WalkDir::new(root().join("src")).sort_by_file_name().into_iter();
    let files = entries.map(Result::unwrap).filter(|it| it.file_type().is_file());
    let read = |file: walkdir::DirEntry| {
        (file.path().display().to_string(), fs::read_to_string(file.path()).unwrap())
    };
    let is_unsafe = |line: &str| !line.trim().starts_with("//") && line.contains("unsafe ");
    files.map(read).filter(|(_, text)| text.lines().any(is_unsafe)).collect()
}

#[test]
fn few_files_have_unsafe_code() {
    let files: Vec<_> = unsafe_files().into_iter().map(|(path, _)| path).collect();
    assert!((1..=MOST_FILES).contains(&files.len()), "{files:#?}");
}

#[test]
fn each_safety_comment_cites_an_invariant_that_its_file_states() {
    for (path, text) in unsafe_files() {
        assert!(text.contains("\n//! 1. "), "{path} states no invariant");
        for comment in text.lines().filter_map(|line| line.trim().strip_prefix("// SAFETY: ")) {
            let mut words =
                comment.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
            let (word, number) = (words.next().unwrap(), words.next().unwrap_or(""));
            let is_of_another_file = comment.contains(&format!("{number} of "));
            let is_stated = is_of_another_file || text.contains(&format!("\n//! {number}. "));
            assert!(word.starts_with("invariant") && is_stated, "{path}: {comment}");
        }
    }
}
