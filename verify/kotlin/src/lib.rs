//! Reads a subset of Kotlin into a program that the evaluator runs.
//!
//! `lex` and `parse` build the syntax, `entry` finds where it starts, and `lower` resolves every
//! name against `prelude/`, which is the whole library that a program can use.

mod entry;
mod lex;
mod lower;
mod parse;
mod source;
mod syntax;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use jobtree_eval::{Fault, Position, Program};

pub use source::Source;

/// The largest file, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 20;
/// How deep code may nest. Each link of a chain of operators or calls counts as a level.
const MAX_NESTING: usize = 1_000;

const PRELUDE: &[&str] = &[
    include_str!("prelude/standard.kt"),
    include_str!("prelude/objects.kt"),
    include_str!("prelude/numbers.kt"),
    include_str!("prelude/strings.kt"),
    include_str!("prelude/time.kt"),
    include_str!("prelude/random.kt"),
    include_str!("prelude/jvm.kt"),
    include_str!("prelude/collections.kt"),
    include_str!("prelude/lists.kt"),
    include_str!("prelude/aggregates.kt"),
    include_str!("prelude/maps.kt"),
    include_str!("prelude/sets.kt"),
    include_str!("prelude/sequences.kt"),
    include_str!("prelude/generators.kt"),
    include_str!("prelude/contexts.kt"),
    include_str!("prelude/coroutines.kt"),
    include_str!("prelude/continuations.kt"),
    include_str!("prelude/locks.kt"),
    include_str!("prelude/channels.kt"),
    include_str!("prelude/select.kt"),
    include_str!("prelude/assertions.kt"),
];

/// The prelude is parsed only once, since that takes longer than reading most programs.
static PARSED_PRELUDE: LazyLock<Vec<syntax::Statement>> = LazyLock::new(|| {
    let parsed = |part| parse::file(part).expect("the prelude parses").statements;
    PRELUDE.iter().copied().flat_map(parsed).collect()
});

/// Enough stack for the deepest recursion that the limits allow, even unoptimised. Untouched pages cost nothing.
const STACK_SIZE: usize = 512 << 20;

/// Reads a program, or says what it refuses and where.
pub fn read(text: &str) -> Result<Program, Fault> {
    read_with_notes(text).map(|(program, _)| program)
}

fn read_with_notes(text: &str) -> Result<(Program, Vec<String>), Fault> {
    if text.len() > MAX_FILE_SIZE {
        return Err(too_large());
    }
    let text = source::normalise(text);
    on_large_stack(|| {
        let unit = entry::find(parse::file(&text)?)?;
        let program = Program::new(lower::program(&PARSED_PRELUDE, &unit)?);
        Ok((program, unit.notes))
    })
}

/// Runs `work` on a thread of its own, so that the limits hold whatever the caller's stack.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        thread
            .expect("a thread can start")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn too_large() -> Fault {
    Fault::limit(
        Position::START,
        format!("the file is larger than the limit of {MAX_FILE_SIZE} bytes"),
    )
}

fn unsupported(at: Position, construct: &str) -> Fault {
    Fault::refused(at, format!("{construct} is not supported"))
}
