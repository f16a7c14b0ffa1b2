//! A race that is written once, and both runs on the runtime and is explored by the spec.
//!
//! Each [`Step`] is a call of the Rust API together with the Kotlin that means the same. The checkers
//! run the calls. The spec explores the Kotlin, and so says which outcomes the race may have.
//!
//! Steps name their jobs, executors and lists of notes. An outcome is the text of each list at the end.

mod env;
pub mod steps;

use std::collections::BTreeSet;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use jobtree_checked::Result;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::Explorer;
use jobtree_spec::job::Semantics;

pub use env::Env;

/// The text of Kotlin's `Unit`, which a step gives if it has no value.
pub const UNIT: &str = "kotlin.Unit";

type Running = Pin<Box<dyn Future<Output = Result<String>> + Send>>;

/// An expression, which gives some text or throws.
///
/// Steps are made before an execution and copied during it. A search of states could not undo a change
/// to a reference count of theirs, so they have none, and are never freed.
#[derive(Clone, Copy)]
pub struct Step {
    /// The job, executor and notes called `x` are the variables `job_x`, `executor_x` and `notes_x`.
    kotlin: &'static str,
    run: &'static (dyn Fn(Env) -> Running + Send + Sync),
}

impl Step {
    /// A call that may suspend or throw.
    pub fn new<F: Future<Output = Result<String>> + Send + 'static>(
        kotlin: impl Into<String>,
        run: impl Fn(Env) -> F + Send + Sync + 'static,
    ) -> Self {
        let run = Box::leak(Box::new(move |env| Box::pin(run(env)) as Running));
        Self { kotlin: kotlin.into().leak(), run }
    }

    /// A call that returns a value at once.
    pub fn query<T: ToString>(
        kotlin: impl Into<String>,
        run: impl Fn(&Env) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::new(kotlin, move |env| std::future::ready(Ok(run(&env).to_string())))
    }

    /// A call that returns nothing.
    pub fn command(kotlin: impl Into<String>, run: impl Fn(&Env) + Send + Sync + 'static) -> Self {
        Self::query(kotlin, move |env| {
            run(env);
            UNIT
        })
    }

    /// A call that takes this step as its argument. It stands in for the `#` in `kotlin`.
    pub fn inside<F: Future<Output = Result<String>> + Send + 'static>(
        self,
        kotlin: &str,
        run: impl Fn(Env, Step) -> F + Send + Sync + 'static,
    ) -> Self {
        Self::new(kotlin.replace('#', self.kotlin), move |env| run(env, self))
    }

    /// Makes the call, where it may not suspend or throw.
    fn run_to_end(&self, env: &Env) {
        let polled = env.run(self).as_mut().poll(&mut Context::from_waker(Waker::noop()));
        assert!(matches!(polled, Poll::Ready(Ok(_))), "`{}` gave {polled:?}", self.kotlin);
    }
}

/// The steps in turn. The value is that of the last.
impl<const N: usize> From<[Step; N]> for Step {
    fn from(steps: [Step; N]) -> Self {
        let lines = steps.map(|step| step.kotlin).join("\n");
        let steps: &[Step] = Box::leak(Box::new(steps));
        Self::new(format!("run {{\n{lines}\n}}"), move |env| async move {
            let mut value = UNIT.to_owned();
            for step in steps {
                value = env.run(step).await?;
            }
            Ok(value)
        })
    }
}

/// One thread sets up, some threads race, and the first thread finishes.
pub struct Race {
    before: Step,
    threads: Vec<Step>,
    after: Step,
    executors: BTreeSet<String>,
    notes: BTreeSet<String>,
}

impl Race {
    pub fn new(
        before: impl Into<Step>,
        threads: impl Into<Vec<Step>>,
        after: impl Into<Step>,
    ) -> Self {
        let (before, threads, after) = (before.into(), threads.into(), after.into());
        let all = || threads.iter().chain([&before, &after]);
        let (executors, notes) = (names("executor_", all()), names("notes_", all()));
        Self { before, threads, after, executors, notes }
    }

    /// Runs it once, under a checker, and gives its outcome.
    pub fn run(&self) -> String {
        let env = Env::new(&self.executors, &self.notes);
        self.before.run_to_end(&env);
        jobtree_engines::race(self.threads.len(), |thread| self.threads[thread].run_to_end(&env));
        self.after.run_to_end(&env);
        env.drop_jobs();
        let show = |name: &String| format!("{name}: {}", env.notes(name).text());
        Vec::from_iter(self.notes.iter().map(show)).join("; ")
    }

    /// Every outcome that the spec allows, or why it cannot say.
    pub fn allowed(&self, semantics: Semantics) -> Result<BTreeSet<String>, String> {
        let explore = || {
            let program = jobtree_kotlin::read(&self.to_kotlin()).map_err(|it| it.to_string())?;
            let explorer = Explorer::new(&program, Freedom::default()).under(semantics);
            let found = explorer.without_one_step_completion().explore();
            let found = found.map_err(|fault| fault.to_string())?;
            match found.cut {
                Some(limit) => Err(limit.to_string()),
                None => Ok(found.outcomes.iter().map(|it| it.stdout.join("; ")).collect()),
            }
        };
        // A checker's threads have small stacks.
        jobtree_kotlin::on_large_stack(explore)
    }

    pub fn to_kotlin(&self) -> String {
        let all = self.threads.iter().chain([&self.before, &self.after]);
        let each = |names: &BTreeSet<String>, line: &str| -> String {
            names.iter().map(|name| line.replace('#', name)).collect()
        };
        let drained = names("drain(executor_", self.threads.iter());
        let threads = self.threads.iter().map(|step| format!("{{ {}; Unit }},\n", step.kotlin));
        [
            include_str!("prelude.kt"),
            "fun main() {\nval scope = GlobalScope\n",
            &each(&names("job_", all), "var job_#: Job? = null\n"),
            &each(&self.executors, "val executor_# = newExecutor()\n"),
            &each(&self.notes, "val notes_# = mutableListOf<String>()\n"),
            self.before.kotlin,
            "\nrace(listOf<CoroutineDispatcher>(",
            &each(&drained, "executor_#, "),
            "), listOf<() -> Unit>(\n",
            &threads.collect::<String>(),
            "))\n",
            self.after.kotlin,
            &each(&self.notes, "\nprintln(\"#: \" + notes_#.joinToString())"),
            "\n}\n",
        ]
        .concat()
    }
}

/// The words that follow `prefix` in the Kotlin of these steps.
fn names<'a>(prefix: &str, steps: impl Iterator<Item = &'a Step>) -> BTreeSet<String> {
    let word = |rest: &str| rest.chars().take_while(char::is_ascii_alphanumeric).collect();
    steps.flat_map(|step| step.kotlin.split(prefix).skip(1).map(word)).collect()
}
