//! Whatever answers the kit's scenarios.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jobtree_spec::protocol::{Answer, Hello, Request, Runtime, Task};

use super::Problem;

/// Why a scenario got no usable answer.
#[derive(Debug)]
pub struct Fault {
    pub problem: Problem,
    pub message: String,
}

impl Fault {
    pub fn new(problem: Problem, message: impl Into<String>) -> Fault {
        Fault { problem, message: message.into() }
    }
}

pub trait Subject {
    fn hello(&self) -> &Hello;

    fn ask(&mut self, task: &Task) -> Result<Answer, Fault>;

    /// Is told that its last answer made no sense, so its state is not to be trusted.
    fn discard(&mut self) {}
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
