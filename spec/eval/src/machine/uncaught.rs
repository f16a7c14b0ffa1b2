//! The text of an exception that nothing caught. Its class may compute that text.

use super::{Machine, Mode, Step};
use crate::{Access, Exception, Program, Request, Value, address};

/// The most instructions that an exception's own `toString` may take here.
const FUEL: u64 = 100_000;

impl Program {
    /// How an outcome's `uncaught` lists an exception, or why that cannot be told.
    ///
    /// An overridden `toString` or `message` runs here, in one step. It may only read: `read` answers
    /// each such request, and gives `None` for any other.
    pub fn uncaught_text(
        &self,
        exception: &Exception,
        read: impl Fn(Access) -> Option<Value>,
    ) -> Result<String, String> {
        let Exception { details, .. } = exception;
        if details.is_cancellation(&self.classes) {
            return Ok("CancellationException".to_owned());
        }
        let own = self.classes.to_string.filter(|_| details.class.is_declared());
        let text = match own.and_then(|it| self.classes.function(Some(details.class), it)) {
            Some(function) => self.compute_text(function, exception, read),
            None => self.classes.name(details.class).map(|_| details.text(&self.classes)),
        };
        text.map(|text| address::shown(&text).into()).ok_or_else(|| {
            let name = self.classes.simple_name(details.class);
            format!(
                "the text of this uncaught `{name}` is not supported: \
                 its class is local, or its `toString` does more than read"
            )
        })
    }

    fn compute_text(
        &self,
        function: u32,
        exception: &Exception,
        read: impl Fn(Access) -> Option<Value>,
    ) -> Option<String> {
        let stack = vec![Value::Unit, Value::Exception(exception.clone())];
        let (mut machine, mut fuel) = (Machine::start(self, function, stack, Mode::Running), FUEL);
        loop {
            match machine.run(self, &mut fuel).ok()? {
                Step::Done(Ok(Value::Text(text))) => return Some(text.to_string()),
                Step::Request(Request::Access(access)) => machine.resume(Ok(read(access)?)),
                _ => return None,
            }
        }
    }
}
