//! Prints a race as a Kotlin program.

use std::collections::BTreeSet;

use jobtree_spec::protocol::race::{Call, Kind, Race};

/// The program prints what the calls returned, one line for each round. `explore` reads it too,
/// unless it has an on-cancelling handler.
pub fn print(race: &Race) -> String {
    let gated = race.calls().filter_map(|call| match *call {
        Call::New { job, kind, .. } if kind.is_coroutine() => Some(job),
        _ => None,
    });
    let deferred = race.calls().filter_map(|call| match *call {
        Call::New { job, kind: Kind::CompletableDeferred, .. } => Some(job),
        _ => None,
    });
    let printer = Printer { gated: gated.collect(), deferred: deferred.collect() };

    let mut round = Vec::new();
    for call in race.threads.iter().flatten() {
        round.extend(match *call {
            Call::New { job, kind, .. } => {
                Some(format!("var made{job}: {}? = null", type_of(kind)))
            }
            _ => None,
        });
    }
    round.extend(
        printer.gated.iter().map(|job| format!("val gate{job} = CompletableDeferred<Unit>()")),
    );
    round.push("val setup = mutableListOf<Any?>()".to_owned());
    round.extend(race.setup.iter().map(|call| printer.call(call, "setup")));
    let names: Vec<_> = (1..=race.threads.len()).map(|number| format!("thread{number}")).collect();
    round.extend(names.iter().map(|name| format!("val {name} = mutableListOf<Any?>()")));
    round.push("coroutineScope {".to_owned());
    let mut made = Vec::new();
    for (name, calls) in names.iter().zip(&race.threads) {
        round.push("    launch(Dispatchers.Default) {".to_owned());
        for call in calls {
            round.push(format!("        {}", printer.call(call, name)));
            if let Call::New { job, .. } = call {
                round.push(format!("        made{job} = j{job}"));
                made.push(format!("val j{job} = made{job}!!"));
            }
        }
        round.push("    }".to_owned());
    }
    round.push("}".to_owned());
    round.extend(made);
    round.push("val finish = mutableListOf<Any?>()".to_owned());
    round.extend(race.finish.iter().map(|call| printer.call(call, "finish")));
    let parts = ["setup"].into_iter().chain(names.iter().map(|it| &**it)).chain(["finish"]);
    let parts: Vec<_> = parts.map(|name| format!("{name} ${name}")).collect();
    round.push(format!("println(\"{}\")", parts.join(", ")));

    let round: String = round.iter().map(|line| format!("    {line}\n")).collect();
    let needed = [("exceptions(", EXCEPTIONS), ("onCancelling", OPT_IN)];
    let [exceptions, opt_in] =
        needed.map(|(sign, text)| if round.contains(sign) { text } else { "" });
    format!(
        "import kotlinx.coroutines.*\nimport java.io.IOException\n\n\
         // A race may need a million rounds to show.\nval rounds = 1\n\n\
         {exceptions}{opt_in}suspend fun round() {{\n{round}}}\n\n\
         fun main() = runBlocking {{ repeat(rounds) {{ round() }} }}\n"
    )
}

const OPT_IN: &str = "@OptIn(InternalCoroutinesApi::class)\n";

const EXCEPTIONS: &str = "fun exceptions(job: Job): List<String?> {
    val all = mutableListOf<Throwable>()
    if (job.isCompleted) job.invokeOnCompletion { e -> if (e != null) all.addAll(listOf(e) + e.suppressed.toList()) }
    return all.map { it.message }.filter { it != null }
}

";

fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Job | Kind::SupervisorJob => "CompletableJob",
        Kind::CompletableDeferred => "CompletableDeferred<Unit>",
        _ => "Job",
    }
}

struct Printer {
    /// The jobs that are coroutines. Each body waits for a `CompletableDeferred`, its gate, and so
    /// ends inside the call that completes the gate.
    gated: BTreeSet<u8>,
    deferred: BTreeSet<u8>,
}

impl Printer {
    /// The statement for a call, which adds its result to the list `log`.
    fn call(&self, call: &Call, log: &str) -> String {
        let job = call.job();
        let handler = |handler: u8, arguments: &str| {
            let reads: String =
                call.body().iter().map(|it| format!(" ${{{}}}", self.value(it))).collect();
            format!(
                "val h{handler} = j{job}.invokeOnCompletion{arguments} {{ e -> println(\"h{handler} ${{e?.message}}{reads}\") }}"
            )
        };
        match *call {
            Call::New { kind, parent, lazy, .. } => {
                format!("val j{job} = {}", builder(job, kind, parent, lazy))
            }
            Call::Cancel { cancellation, .. } => {
                format!("j{job}.cancel(CancellationException(\"e{cancellation}\"))")
            }
            Call::OnCompletion { handler: number, .. } => handler(number, ""),
            Call::OnCancelling { handler: number, .. } => handler(number, "(onCancelling = true)"),
            Call::Dispose { handler, .. } => format!("h{handler}.dispose()"),
            _ => format!("{log}.add({})", self.value(call)),
        }
    }

    fn value(&self, call: &Call) -> String {
        let job = call.job();
        let is_gated = self.gated.contains(&job);
        let ended = if is_gated { format!("gate{job}") } else { format!("j{job}") };
        match *call {
            Call::Start { .. } => format!("j{job}.start()"),
            Call::End { failure: Some(number), .. } => {
                format!("{ended}.completeExceptionally(IOException(\"e{number}\"))")
            }
            Call::End { .. } if is_gated || self.deferred.contains(&job) => {
                format!("{ended}.complete(Unit)")
            }
            Call::End { .. } => format!("{ended}.complete()"),
            Call::IsActive { .. } => format!("j{job}.isActive"),
            Call::IsCancelled { .. } => format!("j{job}.isCancelled"),
            Call::IsCompleted { .. } => format!("j{job}.isCompleted"),
            Call::Children { .. } => format!("j{job}.children.count()"),
            _ => format!("exceptions(j{job})"),
        }
    }
}

fn builder(job: u8, kind: Kind, parent: Option<u8>, lazy: bool) -> String {
    let parent = parent.map(|parent| format!("j{parent}"));
    let name = match kind {
        Kind::Job => "Job",
        Kind::SupervisorJob => "SupervisorJob",
        Kind::CompletableDeferred => "CompletableDeferred<Unit>",
        Kind::Launch => "launch",
        _ => "async",
    };
    if !kind.is_coroutine() {
        return format!("{name}({})", parent.unwrap_or_default());
    }
    let parent = parent.map_or(String::new(), |parent| parent + " + ");
    let mode = if lazy { "LAZY" } else { "ATOMIC" };
    format!(
        "GlobalScope.{name}({parent}Dispatchers.Unconfined, CoroutineStart.{mode}) \
         {{ withContext(NonCancellable) {{ gate{job}.await() }} }}"
    )
}
