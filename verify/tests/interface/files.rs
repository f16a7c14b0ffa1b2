//! What every command does with input that is too large or not text, and output that cannot be written.

use std::fs::{self, File};
use std::process::Output;

use tempfile::TempDir;

use super::{PROGRAM, jobtree, printed};

/// Each argument that names a file to read, as `FILE`, and its limit in bytes.
const READERS: &[(&[&str], u64, &str)] = &[
    (&["run", "FILE"], 1 << 20, "1,048,576"),
    (&["explore", "FILE"], 1 << 20, "1,048,576"),
    (&["explore", PROGRAM, "--output", "FILE"], 32 << 20, "33,554,432"),
    (&["merge", "FILE"], 256 << 20, "268,435,456"),
    (&["conform", "--deviations", "FILE", "--", "true"], 64 << 10, "65,536"),
    (&["conform", "--replay", "FILE", "--", "true"], 64 << 10, "65,536"),
];

fn naming<'a>(arguments: &[&'a str], file: &'a str) -> Vec<&'a str> {
    arguments.iter().map(|&word| if word == "FILE" { file } else { word }).collect()
}

#[track_caller]
fn assert_fails(arguments: &[&str], output: Output, why: &str) {
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(errors.contains(why), "{arguments:?} says\n{errors}");
    assert_eq!(output.status.code(), Some(2), "{arguments:?}");
}

#[test]
fn input_past_its_limit_is_refused_from_a_file_a_device_or_a_pipe() {
    let folder = TempDir::new().unwrap();
    let large = folder.path().join("large");
    for &(arguments, limit, shown) in READERS {
        File::create(&large).unwrap().set_len(limit + 1).unwrap();
        let large = large.to_str().unwrap();
        for (file, name) in [(large, large), ("/dev/zero", "/dev/zero"), ("-", "<stdin>")] {
            let (arguments, endless) = (naming(arguments, file), File::open("/dev/zero").unwrap());
            let why = format!("cannot read {name}: it is larger than the limit of {shown} bytes");
            assert_fails(&arguments, jobtree(&arguments).stdin(endless).output().unwrap(), &why);
        }
    }
}

#[test]
fn input_of_just_the_limit_is_read() {
    let folder = TempDir::new().unwrap();
    let (file, program) = (folder.path().join("full.kt"), "fun main() { println(1) }");
    fs::write(&file, "\n".repeat((1 << 20) - program.len()) + program).unwrap();
    assert_eq!(jobtree(&["run", file.to_str().unwrap()]).output().unwrap().stdout, b"1\n");
}

#[test]
fn expected_output_as_windows_saves_it_gives_the_same_verdict() {
    let folder = TempDir::new().unwrap();
    let (file, seen) = (folder.path().join("seen output.txt"), printed(&["run", PROGRAM]));
    for text in [seen.trim_end().to_owned(), format!("\u{feff}{}", seen.replace('\n', "\r\n"))] {
        fs::write(&file, text).unwrap();
        let output = jobtree(&["explore", PROGRAM, "--output", file.to_str().unwrap()]).output();
        assert_eq!(output.unwrap().status.code(), Some(0));
    }
}

#[test]
fn a_file_in_another_encoding_is_refused_with_the_remedy() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("latin");
    fs::write(&file, b"first\r\ncaf\xe9\r\n").unwrap();
    for (arguments, ..) in READERS {
        let why = match arguments {
            ["run" | "explore", "FILE"] => "latin:2:4",
            _ => "latin: line 2 is not UTF-8: save the file as UTF-8",
        };
        let arguments = naming(arguments, file.to_str().unwrap());
        assert_fails(&arguments, jobtree(&arguments).output().unwrap(), why);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_fails_the_command() {
    let full = || File::options().write(true).open("/dev/full").unwrap();
    let commands: &[&[&str]] = &[
        &["--help"],
        &["--version"],
        &["completions", "bash"],
        &["laws", "JOB-1"],
        &["verify", "--quick", "job-r6"],
        &["merge", "verify/tests/stored/report-v1.json"],
        &["mutate", "--list"],
        &["conform", "--schema"],
        &["explore", PROGRAM],
        &["explore", "--json", PROGRAM],
        &["run", PROGRAM],
        &["run", "--real", PROGRAM],
        &["run", "--json", PROGRAM],
    ];
    for arguments in commands {
        let output = jobtree(arguments).stdout(full()).output().unwrap();
        assert_fails(arguments, output, "error: cannot write to standard output: No space left");
    }
    let page = ["explore", PROGRAM, "--html", "/dev/full"];
    assert_fails(&page, jobtree(&page).output().unwrap(), "cannot write /dev/full: No space left");

    // Output with no line end is still in a buffer when the program ends.
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("program.kt");
    let run = ["run", file.to_str().unwrap()];
    fs::write(&file, "fun main() { print(1) }").unwrap();
    assert_fails(&run, jobtree(&run).stdout(full()).output().unwrap(), "cannot write");
    // An uncaught exception is output too.
    fs::write(&file, "fun main() { error(\"boom\") }").unwrap();
    assert_eq!(jobtree(&run).output().unwrap().status.code(), Some(1));
    assert_eq!(jobtree(&run).stderr(full()).output().unwrap().status.code(), Some(2));
}
