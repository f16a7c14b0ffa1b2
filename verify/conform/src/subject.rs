//! The subject of a test: a runtime in this process, or an adapter in another.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jobtree_spec::protocol::{Answer, Hello, Request, Runtime, Task};

use super::Problem;

/// Why a scenario got no usable answer.
#[derive(Debug)]
pub struct Fault {
    /// The kind of fault.
    pub problem: Problem,
    /// What the subject did.
    pub message: String,
}

impl Fault {
    /// A fault with this message.
    pub fn new(problem: Problem, message: impl Into<String>) -> Fault {
        Fault { problem, message: message.into() }
    }
}

/// Answers the kit's scenarios.
pub trait Subject {
    /// The greeting, which says what the runtime supports.
    fn hello(&self) -> &Hello;

    /// Runs one scenario.
    fn ask(&mut self, task: &Task) -> Result<Answer, Fault>;

    /// Called after a fault, so that the subject can drop state that is no longer to be trusted.
    fn discard(&mut self) {}

    /// Whether the user has asked to stop. The kit then ignores the last answer.
    fn is_interrupted(&self) -> bool {
        false
    }
}

/// A runtime in this process.
pub struct InProcess<'a, R> {
    runtime: &'a mut R,
    hello: Hello,
}

impl<'a, R: Runtime> InProcess<'a, R> {
    pub fn new(runtime: &'a mut R) -> Self {
        InProcess { hello: runtime.hello(), runtime }
    }
}

impl<R: Runtime> Subject for InProcess<'_, R> {
    fn hello(&self) -> &Hello {
        &self.hello
    }

    fn ask(&mut self, task: &Task) -> Result<Answer, Fault> {
        let request = Request::new(0, task.clone());
        catch_unwind(AssertUnwindSafe(|| request.put_to(self.runtime))).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("with no message");
            Fault::new(Problem::Crash, format!("the runtime panicked: {text}"))
        })
    }
}
