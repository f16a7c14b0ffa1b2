//! The binary that the scripts of `fuzz/` run, on the target that `JOBTREE_FUZZ_TARGET` names.
//!
//! One binary serves all targets, so that it is linked once. Built without libFuzzer, it checks the
//! files that it is given. With `JOBTREE_DESCRIBE` set, it prints inputs and does not run them.

#![cfg_attr(fuzzing, no_main)]

use std::env;
use std::fs::File;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use jobtree_fuzz::{BOTH_SEMANTICS, Passed, Target};
use jobtree_spec::job::Semantics;

// The sanitizers need their own allocator.
#[cfg(all(fuzzing, not(jt_sanitized)))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> libfuzzer_sys::Corpus {
    match run(bytes) {
        true => libfuzzer_sys::Corpus::Keep,
        false => libfuzzer_sys::Corpus::Reject,
    }
});

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    for path in env::args_os().skip(1) {
        run(&std::fs::read(path)?);
    }
    Ok(())
}

/// Panics on a finding, which is how libFuzzer learns of one. Tells whether the input is worth mutating.
fn run(bytes: &[u8]) -> bool {
    static TARGET: LazyLock<&Target> = LazyLock::new(|| {
        let name = env::var("JOBTREE_FUZZ_TARGET").unwrap_or_default();
        Target::named(&name).expect("JOBTREE_FUZZ_TARGET names a target")
    });
    static DESCRIBES: LazyLock<bool> = LazyLock::new(|| env::var_os("JOBTREE_DESCRIBE").is_some());
    static TOTALS: Mutex<Totals> = Mutex::new(Totals::NONE);

    if *DESCRIBES {
        println!("{}", (TARGET.describe)(bytes));
        return true;
    }
    keep_as_latest(bytes);
    let passed =
        (TARGET.check)(bytes, semantics_for(bytes)).unwrap_or_else(|finding| panic!("{finding}"));
    TOTALS.lock().expect("adding does not panic").add(passed);
    // The mutants of a scenario that cannot be judged seldom can be, and they are the slowest. But
    // a Kotlin file that is too large to judge still tests the reader.
    passed.is_judged || TARGET.name == "kotlin"
}

/// The two semantics share most of their code, so a new input shows more than the same one under the
/// other. While fuzzing, the bytes pick one. Any replay follows both.
fn semantics_for(bytes: &[u8]) -> &'static [Semantics] {
    if cfg!(all(fuzzing, not(jt_sanitized))) {
        let ones: u32 = bytes.iter().map(|byte| byte.count_ones()).sum();
        std::slice::from_ref(&BOTH_SEMANTICS[ones as usize % 2])
    } else {
        BOTH_SEMANTICS
    }
}

/// Writes the input's length on a line, and then the input, to the file that `JOBTREE_FUZZ_LATEST`
/// names. libFuzzer cannot save an input that overflows the stack, or gets the process killed.
fn keep_as_latest(bytes: &[u8]) {
    static LATEST: LazyLock<Option<File>> = LazyLock::new(|| {
        env::var_os("JOBTREE_FUZZ_LATEST").map(|path| File::create(path).expect("it can be made"))
    });
    #[cfg(unix)]
    if let Some(file) = &*LATEST {
        let record = [format!("{}\n", bytes.len()).as_bytes(), bytes].concat();
        std::os::unix::fs::FileExt::write_all_at(file, &record, 0).expect("it can be written");
    }
}

/// The sums of [`Passed`] over all inputs so far.
struct Totals {
    inputs: u64,
    operations: u64,
    runs: u64,
    with_threads: u64,
    undecided: u64,
    logged_at: Option<Instant>,
}

impl Totals {
    const NONE: Self =
        Self { inputs: 0, operations: 0, runs: 0, with_threads: 0, undecided: 0, logged_at: None };

    /// libFuzzer ends the process with no warning, so the sums are logged every so often.
    fn add(&mut self, passed: Passed) {
        self.inputs += 1;
        self.operations += passed.operations as u64;
        self.runs += passed.runs;
        self.with_threads += u64::from(passed.has_threads);
        self.undecided += u64::from(!passed.is_judged);
        let is_due = self.logged_at.get_or_insert_with(Instant::now).elapsed() > LOG_INTERVAL;
        if cfg!(fuzzing) && is_due {
            let Self { inputs, operations, runs, with_threads, undecided, .. } = self;
            eprintln!(
                "totals: inputs {inputs} operations {operations} runs {runs} \
                 with_threads {with_threads} undecided {undecided}"
            );
            self.logged_at = None;
        }
    }
}

const LOG_INTERVAL: Duration = Duration::from_millis(500);
