//! Prints a scenario as a Kotlin file. Each line that the program prints begins with its statement's id.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{self, Need};
use super::{
    Action, Catch, Class, Context, Coroutine, Dispatcher, Handler, Id, JobKind, Parent, Receiver,
    Scenario, ScopeKind, Start, Statement, Strictness, Thrown,
};

impl Scenario {
    /// A whole Kotlin file, within the subset that `jobtree run` reads.
    pub fn to_kotlin(&self) -> String {
        self.to_kotlin_for(Strictness::Exact)
    }

    /// The program whose outcomes are those that `strictness` allows the scenario.
    #[doc(hidden)]
    pub fn to_kotlin_for(&self, strictness: Strictness) -> String {
        let is_portable = strictness == Strictness::Portable;
        let mut printer = Printer {
            text: String::new(),
            depth: 0,
            kinds: BTreeMap::new(),
            mutexes: BTreeSet::new(),
            is_portable,
        };
        let entry = if is_portable { "portably" } else { "runBlocking<Unit>" };
        printer.body(&format!("fun main() = {entry}"), Id::ROOT, &self.body, false);
        let declarations = strictness.declarations(&printer.text) + &printer.text;
        let import =
            if declarations.contains("IOException") { "import java.io.IOException\n" } else { "" };
        format!("import kotlinx.coroutines.*\n{import}\n{declarations}")
    }
}

pub(super) struct Printer {
    text: String,
    depth: usize,
    /// The bodiless jobs so far.
    kinds: BTreeMap<Id, JobKind>,
    /// The mutexes so far.
    pub mutexes: BTreeSet<Id>,
    /// Whether to call the functions of `portable.kt`, which leave open what the portable laws do.
    pub is_portable: bool,
}

impl Printer {
    pub fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    /// Prints `opening`, then the statements between the `first` and `last` lines. The caller closes the brace.
    pub fn block(
        &mut self,
        opening: &str,
        first: &[String],
        block: &[Statement],
        last: Option<String>,
    ) {
        self.line(opening);
        self.depth += 1;
        first.iter().for_each(|line| self.line(line));
        block.iter().for_each(|statement| self.statement(statement));
        last.iter().for_each(|line| self.line(line));
        self.depth -= 1;
    }

    /// The body of a coroutine or scope, which names its own job and scope only if it uses them.
    fn body(&mut self, call: &str, id: Id, body: &[Statement], has_value: bool) {
        let own = [
            (Need::Job, format!("val j{id} = coroutineContext.job")),
            (Need::Scope, format!("val s{id} = CoroutineScope(coroutineContext)")),
        ];
        let own: Vec<_> = own
            .into_iter()
            .filter(|(need, _)| names::is_used(body, id, *need))
            .map(|(_, line)| line)
            .collect();
        let (open, close) = if self.is_portable { ("{ loosely {", "} }") } else { ("{", "}") };
        self.block(&format!("{call} {open}"), &own, body, has_value.then(|| id.to_string()));
        self.line(close);
    }

    /// Prints a line that only the portable program has.
    pub fn portable_line(&mut self, line: &str) {
        if self.is_portable {
            self.line(line);
        }
    }

    fn coroutine(&mut self, name: &str, id: Id, coroutine: &Coroutine) {
        let mut start = coroutine.start;
        if let Receiver::Enclosing(scope) = coroutine.on {
            self.portable_line(&format!("mayRefuse(s{scope})"));
        }
        if self.is_portable && start == Start::Default {
            start = Start::Atomic;
        }
        self.body(&builder(name, id, coroutine, start), id, &coroutine.body, name == "async");
        self.portable_line("pause()");
    }

    fn statement(&mut self, Statement { id, action }: &Statement) {
        let id = *id;
        let print =
            |what: &str, expression: String| format!("println(\"{id} {what} ${{{expression}}}\")");
        let result = |call: String| print("returned", call);
        // The portable program has its own form of each call that waits for jobs.
        let loosely = if self.is_portable { "Loosely" } else { "" };
        match action {
            Action::Delay { .. } | Action::Yield | Action::AwaitCancellation => {
                self.portable_line("if (!isActive) pause()");
            }
            _ if action.suspends() => self.portable_line("pause()"),
            _ => {}
        }
        let line = match action {
            Action::Launch(coroutine) => return self.coroutine("launch", id, coroutine),
            Action::Async(coroutine) => return self.coroutine("async", id, coroutine),
            Action::Try { body, catch, finally } => {
                return self.try_statement(id, body, *catch, finally);
            }
            Action::Scope { kind, body } => {
                let call = scope(id, *kind, loosely);
                if self.is_portable && kind.is_non_cancellable() {
                    self.body(&format!("val v{id} = shielded {{ {call}"), id, body, true);
                    self.line("}");
                } else {
                    self.body(&format!("val v{id} = {call}"), id, body, true);
                }
                self.portable_line("mayCheck()");
                format!("println(\"{id} returned $v{id}\")")
            }
            Action::OnCompletion { job, body } if self.is_portable => {
                let opening = format!("val h{id} = afterCompletion(j{job}) {{ shown ->");
                self.block(&opening, &[print("completed", "shown".into())], body, None);
                "}".into()
            }
            Action::OnCompletion { job, body } => {
                let opening = format!("val h{id} = j{job}.invokeOnCompletion {{ e ->");
                self.block(&opening, &[print("completed", "show(e)".into())], body, None);
                "}".into()
            }
            Action::NewJob { kind, parent } => {
                self.kinds.insert(id, *kind);
                format!("val j{id} = {}", constructor(*kind, *parent))
            }
            Action::Print => format!("println(\"{id} active $isActive\")"),
            Action::PrintName => print("name", "coroutineContext[CoroutineName]?.name".into()),
            Action::PrintContext => print("context", "keys(coroutineContext)".into()),
            Action::Inspect { job } => {
                let fields = ["isActive", "isCancelled", "isCompleted", "children.count()"];
                let fields = fields.map(|field| format!("${{j{job}.{field}}}"));
                let shown = if self.is_portable { &fields[..3] } else { &fields };
                format!("println(\"{id} state {}\")", shown.join(" "))
            }
            Action::Delay { millis } => format!("delay({millis})"),
            Action::Yield => "yield()".into(),
            Action::AwaitCancellation => "awaitCancellation()".into(),
            Action::EnsureActive => "ensureActive()".into(),
            Action::Start { job } => result(format!("j{job}.start()")),
            Action::Cancel { job, named: false } => format!("j{job}.cancel()"),
            Action::Cancel { job, named: true } => {
                format!("j{job}.cancel({})", thrown(id, Thrown::Cancellation))
            }
            Action::CancelChildren { job } => format!("j{job}.cancelChildren()"),
            Action::CancelAndJoin { job } => format!("j{job}.cancelAndJoin{loosely}()"),
            Action::Join { job } => format!("j{job}.join{loosely}()"),
            Action::JoinAll { jobs } => format!("joinAll{loosely}({})", list(jobs)),
            Action::Await { job } => result(format!("j{job}.await{loosely}()")),
            Action::AwaitAll { jobs } => result(format!("awaitAll{loosely}<Int>({})", list(jobs))),
            Action::Complete { job } => {
                let value =
                    (self.kinds[job] == JobKind::CompletableDeferred).then(|| id.to_string());
                result(format!("j{job}.complete({})", value.unwrap_or_default()))
            }
            Action::CompleteExceptionally { job, exception } => {
                result(format!("j{job}.completeExceptionally({})", thrown(id, *exception)))
            }
            Action::Dispose { handler } => format!("h{handler}.dispose()"),
            Action::Throw { exception } => format!("throw {}", thrown(id, *exception)),
            Action::NewSemaphore { .. }
            | Action::NewMutex
            | Action::Acquire(_)
            | Action::TryAcquire(_)
            | Action::Release(_)
            | Action::WithLock { .. }
            | Action::NewChannel(_)
            | Action::Send { .. }
            | Action::TrySend { .. }
            | Action::Receive { .. }
            | Action::ReceiveCatching { .. }
            | Action::TryReceive { .. }
            | Action::Close { .. }
            | Action::CancelChannel { .. }
            | Action::Select { .. } => self.queue_statement(id, action),
        };
        self.line(&line);
    }

    fn try_statement(
        &mut self,
        id: Id,
        body: &[Statement],
        catch: Option<Catch>,
        finally: &[Statement],
    ) {
        self.block("try {", &[], body, None);
        if let Some(Catch { class, rethrow }) = catch {
            let class = match class {
                Class::Any => "Throwable",
                Class::Failure => "IOException",
                Class::Cancellation => "CancellationException",
                Class::Timeout => "TimeoutCancellationException",
            };
            let print = format!("println(\"{id} caught ${{show(e)}}\")");
            self.block(
                &format!("}} catch (e: {class}) {{"),
                &[print],
                &[],
                rethrow.then(|| "throw e".into()),
            );
        }
        // MUTANT: spec-prints-a-bare-try
        if catch.is_none() || !finally.is_empty() {
            self.block("} finally {", &[], finally, None);
        }
        self.line("}");
    }
}

fn builder(name: &str, id: Id, coroutine: &Coroutine, start: Start) -> String {
    let receiver = match coroutine.on {
        Receiver::Current => String::new(),
        Receiver::Enclosing(scope) => format!("s{scope}."),
        Receiver::Global => "GlobalScope.".into(),
    };
    let mode = match start {
        Start::Default => None,
        Start::Lazy => Some("LAZY"),
        Start::Atomic => Some("ATOMIC"),
        Start::Undispatched => Some("UNDISPATCHED"),
    };
    let start = mode.map(|mode| format!("start = CoroutineStart.{mode}"));
    let arguments: Vec<_> = context(id, coroutine.context).into_iter().chain(start).collect();
    let arguments =
        if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) };
    format!("val j{id} = {receiver}{name}{arguments}")
}

fn scope(id: Id, kind: ScopeKind, loosely: &str) -> String {
    match kind {
        ScopeKind::CoroutineScope => "coroutineScope".into(),
        ScopeKind::SupervisorScope => "supervisorScope".into(),
        ScopeKind::WithContext(added) => {
            format!(
                "withContext({})",
                context(id, added).unwrap_or_else(|| "coroutineContext".into())
            )
        }
        ScopeKind::WithTimeout(millis) => format!("withTimeout({millis})"),
        ScopeKind::WithTimeoutOrNull(millis) => format!("withTimeoutOrNull{loosely}({millis})"),
    }
}

fn context(id: Id, Context { parent, dispatcher, handler, named }: Context) -> Option<String> {
    let parent = parent.map(|parent| match parent {
        Parent::Job(job) => format!("j{job}"),
        Parent::NonCancellable => "NonCancellable".into(),
    });
    let dispatcher = dispatcher.map(|dispatcher| match dispatcher {
        Dispatcher::Unconfined => "Dispatchers.Unconfined".into(),
        Dispatcher::Default => "Dispatchers.Default".into(),
        Dispatcher::Io => "Dispatchers.IO".into(),
        Dispatcher::Serial => "serial".into(),
        Dispatcher::Main => "Dispatchers.Main".into(),
    });
    let handler = handler.map(|handler| {
        let then = match handler {
            Handler::Return => String::new(),
            Handler::Rethrow => "; throw e".into(),
            Handler::Throw => format!("; throw {}", thrown(id, Thrown::Failure)),
        };
        format!(
            "CoroutineExceptionHandler {{ _, e -> println(\"{id} handled ${{show(e)}}\"){then} }}"
        )
    });
    let name = named.then(|| format!("CoroutineName(\"n{id}\")"));
    [parent, dispatcher, name, handler]
        .into_iter()
        .flatten()
        .reduce(|sum, element| format!("{sum} + {element}"))
}

fn constructor(kind: JobKind, parent: Option<Id>) -> String {
    let parent = parent.map(|parent| format!("j{parent}"));
    match kind {
        JobKind::Job => format!("Job({})", parent.unwrap_or_default()),
        JobKind::SupervisorJob => format!("SupervisorJob({})", parent.unwrap_or_default()),
        JobKind::CompletableDeferred => {
            format!("CompletableDeferred<Int>({})", parent.unwrap_or_default())
        }
    }
}

pub(super) fn thrown(id: Id, thrown: Thrown) -> String {
    match thrown {
        Thrown::Failure => format!("IOException(\"e{id}\")"),
        Thrown::SharedFailure => "shared".into(),
        Thrown::Cancellation => format!("CancellationException(\"e{id}\")"),
    }
}

fn list(jobs: &[Id]) -> String {
    jobs.iter().map(|job| format!("j{job}")).collect::<Vec<_>>().join(", ")
}
