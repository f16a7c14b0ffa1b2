//! `Thread.sleep`. On a virtual clock one thread plays all, so it cannot simply block.

use std::sync::atomic::Ordering::SeqCst;

use jobtree_spec::program::Dispatcher;

use super::job::Record;
use super::machine::duration;
use super::runtime::{self, JobKind};
use super::{Halt, Host, Served};
use crate::run::Clock;

fn needs_real_threads(what: &str) -> Halt {
    Halt::Refused(format!(
        "{what} is not supported on the virtual clock: use `--real` or `explore`"
    ))
}

/// Whether suspending this body would show: to a timeout around it, or to a caller whose thread it runs on.
fn must_keep_stack(mut body: &Record) -> bool {
    loop {
        match body.caller.get() {
            Some((_, Some(_))) => return true,
            Some(_) if body.job.kind() == JobKind::WithDispatcher => return false,
            Some((caller, None)) => body = caller,
            None => return body.job.kind() != JobKind::Blocking && !body.is_made.load(SeqCst),
        }
    }
}

impl Host {
    /// Other threads' work runs inside this call, so two such sleeps must nest.
    pub(super) fn sleep(&self, millis: i64) -> Served<()> {
        let _busy = self.monitor.busy();
        let end = self.now().saturating_add(millis);
        runtime::sleep_blocking(duration(millis));
        if self.clock != Clock::Real && self.now() > end {
            return Err(needs_real_threads("a `Thread.sleep` that ends during another thread's"));
        }
        Ok(())
    }

    /// A pool has as many threads as tasks, so there a sleep is a delay that ignores cancellation.
    pub(super) async fn sleep_in(&self, body: &Record, millis: i64) -> Served<()> {
        let context = runtime::current_context();
        let Some(dispatcher) =
            context.get::<runtime::Dispatcher>().filter(|_| self.clock != Clock::Real)
        else {
            return self.sleep(millis);
        };
        let name = format!("{dispatcher:?}");
        if name.contains("limitedParallelism") && !name.contains("limitedParallelism(1)") {
            return Err(needs_real_threads("`Thread.sleep` under a limit of several threads"));
        }
        if matches!(self.program_dispatcher(dispatcher)?, Dispatcher::Default | Dispatcher::Io)
            && !must_keep_stack(body)
        {
            return Ok(runtime::non_cancellable(|_| runtime::delay(duration(millis))).await?);
        }
        self.sleep(millis)
    }
}
