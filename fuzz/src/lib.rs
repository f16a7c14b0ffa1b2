//! What the fuzz targets check. `docs/evidence/fuzzing.md` is the manual.
//!
//! Each target is a module with an `Input`, which any bytes decode to, and a `check` of one input.

pub mod job;
pub mod kotlin;
pub mod misuse;
pub mod queue;
pub mod reprint;
pub mod scenario;

use std::fmt::Debug;

use arbitrary::{Arbitrary, Unstructured};

/// How thoroughly an input that shows no fault was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// Every oracle has accepted it.
    Judged,
    /// Some oracle could not decide, as the input is too large or outside what it models.
    InPart,
}

/// The result of a check. An error is a finding.
pub type Verdict = Result<Passed, String>;

/// Decodes `bytes` as libFuzzer's entry point does, and checks them.
pub fn replay<'a, I: Arbitrary<'a>>(bytes: &'a [u8], check: fn(I) -> Verdict) -> Verdict {
    check(decode(bytes))
}

fn decode<'a, I: Arbitrary<'a>>(bytes: &'a [u8]) -> I {
    I::arbitrary_take_rest(Unstructured::new(bytes)).expect("any bytes are an input")
}

/// Does for a target what libFuzzer's entry point must: describes the input, or panics on a finding.
pub fn fuzz<'a, I: Arbitrary<'a> + Debug>(bytes: &'a [u8], check: fn(I) -> Verdict) {
    static DESCRIBES: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::env::var_os("JOBTREE_DESCRIBE").is_some());
    if *DESCRIBES {
        println!("{:#?}", decode::<I>(bytes));
    } else if let Err(finding) = replay(bytes, check) {
        panic!("{finding}");
    }
}

/// Makes a binary of a target. Built without libFuzzer, it checks the files that it is given.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $crate::fuzz(bytes, $crate::$name::check));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            for path in std::env::args_os().skip(1) {
                $crate::fuzz(&std::fs::read(path)?, $crate::$name::check);
            }
            Ok(())
        }
    };
}
