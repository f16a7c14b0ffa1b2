//! The commands and their flags, and how they treat a pipe.

use std::collections::BTreeSet;
use std::io::pipe;

use super::{PROGRAM, assert_lines_are_stored, is_understood, jobtree, printed};

/// The first column of each entry under a heading of a help page.
fn entries<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    let section = help.split_once(&format!("\n{heading}:\n")).map_or("", |(_, rest)| rest);
    let lines = section.lines().take_while(|line| !line.is_empty());
    lines.map(|line| line.trim_start().split("  ").next().unwrap())
}

fn commands() -> Vec<String> {
    entries(&printed(&["-h"]), "Commands")
        .filter(|name| *name != "help")
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_commands_and_flags_are_those_that_are_stored() {
    let mut lines: BTreeSet<_> = entries(&printed(&["-h"]), "Options").map(str::to_owned).collect();
    for command in commands() {
        let help = printed(&[&command, "-h"]);
        let all = entries(&help, "Arguments").chain(entries(&help, "Options"));
        lines.extend(all.map(|entry| format!("{command} {entry}")));
    }
    assert_lines_are_stored("command-line.txt", &lines);
}

#[test]
fn each_command_has_examples_whose_arguments_it_takes() {
    for command in commands() {
        let help = printed(&[&command, "--help"]);
        let examples: Vec<_> =
            help.lines().filter_map(|line| line.strip_prefix("  jobtree ")).collect();
        assert!(!examples.is_empty(), "{help}");
        for example in examples {
            assert!(is_understood(example), "{example}");
        }
    }
}

#[test]
fn the_version_is_the_crate_s() {
    assert_eq!(printed(&["--version"]), concat!("jobtree ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn completions_name_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(printed(&["completions", shell]).contains("any-timing"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_the_other_stream() {
    let commands: [&[&str]; 10] = [
        &["laws"],
        &["laws", "nonsense"],
        &["verify", "--list"],
        &["completions", "bash"],
        &["conform", "--schema"],
        &["run", PROGRAM],
        &["run", "--json", "missing.kt"],
        &["run", "README.md"],
        &["explore", PROGRAM],
        &["explore", "README.md"],
    ];
    let closed = || pipe().unwrap().1;
    for arguments in commands {
        let open = jobtree(arguments).output().unwrap();
        let no_output = jobtree(arguments).stdout(closed()).output().unwrap();
        assert_eq!(
            (no_output.status, &no_output.stderr),
            (open.status, &open.stderr),
            "{arguments:?}"
        );
        let no_errors = jobtree(arguments).stderr(closed()).output().unwrap();
        assert_eq!(
            (no_errors.status, &no_errors.stdout),
            (open.status, &open.stdout),
            "{arguments:?}"
        );
        assert!(![open.stdout, open.stderr].concat().contains(&0x1b), "{arguments:?} has colour");
    }
}
