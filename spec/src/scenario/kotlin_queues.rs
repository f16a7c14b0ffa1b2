//! Prints the statements on locks and channels, and `select`. They call the functions of `queues.kt`.

use super::kotlin::{Printer, thrown};
use super::{Action, Channel, Clause, DropPolicy, Hook, Id, LockCall, Thrown};

const DONE: &str = "\"status done\"";

impl Printer {
    /// Prints all but the last line of the statement, and returns that.
    pub(super) fn queue_statement(&mut self, id: Id, action: &Action) -> String {
        let report = |call: String| format!("report({id}) {{ {call} }}");
        let wait = |call: String| report(self.wait("", call));
        match *action {
            Action::NewSemaphore { permits } => format!("val l{id} = Semaphore({permits})"),
            Action::NewMutex => {
                self.mutexes.insert(id);
                format!("val l{id} = Mutex()")
            }
            Action::Acquire(call) => {
                let undo = self.lock_call(call, "release", "unlock");
                let acquire = self.lock_call(call, "acquire", "lock");
                report(self.wait(&undo, format!("{acquire}; {DONE}")))
            }
            Action::TryAcquire(call) => {
                let call = self.lock_call(call, "tryAcquire", "tryLock");
                report(format!("if ({call}) {DONE} else \"status failed\""))
            }
            Action::Release(call) => {
                report(format!("{}; {DONE}", self.lock_call(call, "release", "unlock")))
            }
            Action::WithLock { lock, ref body } => {
                let [acquire, release] = [Action::Acquire, Action::Release]
                    .map(|call| self.queue_statement(id, &call(LockCall { lock, owner: None })));
                self.line(&acquire);
                self.block("try {", &[], body, None);
                self.block("} finally {", &[release], &[], None);
                "}".into()
            }
            Action::NewChannel(channel) => format!("val c{id} = {}", constructor(id, channel)),
            Action::Send { channel } => wait(format!("c{channel}.send({id}); {DONE}")),
            Action::Receive { channel } => wait(format!("\"received ${{c{channel}.receive()}}\"")),
            Action::ReceiveCatching { channel } => {
                wait(format!("eventOf(c{channel}.receiveCatching())"))
            }
            Action::TrySend { channel } => report(format!("eventOf(c{channel}.trySend({id}))")),
            Action::TryReceive { channel } => report(format!("eventOf(c{channel}.tryReceive())")),
            Action::Close { channel, cause } => {
                let cause = cause.map(|cause| thrown(id, cause)).unwrap_or_default();
                format!("println(\"{id} returned ${{c{channel}.close({cause})}}\")")
            }
            Action::CancelChannel { channel } => {
                // `CHAN-4`: only Kotlin says that the cause is a cancellation.
                self.portable_line(&format!("if (coin()) c{channel}.close()"));
                format!("c{channel}.cancel({})", thrown(id, Thrown::Cancellation))
            }
            Action::Select { ref clauses } => {
                let clauses = clauses.iter().enumerate().map(|(index, it)| clause(id, index, *it));
                wait(format!("select<String> {{ {} }}", Vec::from_iter(clauses).join("; ")))
            }
            _ => unreachable!("`statement` prints the rest"),
        }
    }

    fn wait(&self, undo: &str, call: String) -> String {
        if self.is_portable { format!("waitLoosely({{ {undo} }}) {{ {call} }}") } else { call }
    }

    fn lock_call(&self, call: LockCall, of_semaphore: &str, of_mutex: &str) -> String {
        let method = if self.mutexes.contains(&call.lock) { of_mutex } else { of_semaphore };
        let owner = call.owner.map(|owner| format!("Owner.{owner:?}")).unwrap_or_default();
        format!("l{}.{method}({owner})", call.lock)
    }
}

fn constructor(id: Id, Channel { capacity, drops, hook }: Channel) -> String {
    let capacity = capacity.map_or("Channel.UNLIMITED".into(), |it| it.to_string());
    let drops = match drops {
        None => "",
        Some(DropPolicy::Oldest) => ", BufferOverflow.DROP_OLDEST",
        Some(DropPolicy::Latest) => ", BufferOverflow.DROP_LATEST",
    };
    let hook = hook.map(|hook| {
        let then =
            (hook == Hook::Throw).then(|| format!("; throw {}", thrown(id, Thrown::Failure)));
        format!(" {{ println(\"{id} undelivered $it\"){} }}", then.unwrap_or_default())
    });
    format!("Channel<Int>({capacity}{drops}){}", hook.unwrap_or_default())
}

fn clause(id: Id, index: usize, clause: Clause) -> String {
    let (call, value) = match clause {
        Clause::Send(channel) => (format!("c{channel}.onSend({id})"), "null"),
        Clause::Receive(channel) => (format!("c{channel}.onReceive"), "$it"),
        Clause::ReceiveCatching(channel) => {
            (format!("c{channel}.onReceiveCatching"), "${it.getOrNull()}")
        }
        Clause::Join(job) => (format!("j{job}.onJoin"), "null"),
        Clause::Await(job) => (format!("j{job}.onAwait"), "$it"),
        Clause::Timeout(millis) => (format!("onTimeout({millis}L)"), "null"),
    };
    format!("{call} {{ \"selected {index} {value}\" }}")
}
