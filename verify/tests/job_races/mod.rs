//! Races in which the smallest steps of Kotlin's jobs show. One test holds the spec to their outputs,
//! and another real Kotlin.

pub struct Race {
    set_up: &'static str,
    /// Runs on another thread than `own`.
    rival: &'static str,
    own: &'static str,
    /// Sorted, each with its lines joined by spaces.
    pub outputs: &'static [&'static str],
}

impl Race {
    pub fn source(&self) -> String {
        let Race { set_up, rival, own, .. } = self;
        format!(
            "fun main() = runBlocking<Unit> {{\n{set_up}\nGlobalScope.launch {{ {rival} }}\n{own}\n}}"
        )
    }
}

const fn race(
    set_up: &'static str,
    (rival, own): (&'static str, &'static str),
    outputs: &'static [&'static str],
) -> Race {
    Race { set_up, rival, own, outputs }
}

const LAZY: &str = "val j = GlobalScope.launch(start = CoroutineStart.LAZY) { }";
const TWO_CHILDREN: &str = "val p = Job(); val c = Job(p); val d = Job(p)";
const COMPLETE_OR_CANCEL: (&str, &str) = ("j.complete()", "j.cancel(); println(j.isActive)");
const COUNT: &str = "println(p.children.count())";

pub const RACES: &[Race] = &[
    // JOB-2: a New job reads as active while it is being cancelled, but not after any cancel.
    race(LAZY, ("j.cancel()", "println(j.isActive)"), &["false", "true"]),
    race(LAZY, ("j.cancel()", "j.cancel(); println(j.isActive)"), &["false"]),
    race(LAZY, ("j.cancel()", "println(j.start() || j.isCancelled)"), &["false", "true"]),
    // JOB-3: only a job with no list completes in one step.
    race("val j = Job()", COMPLETE_OR_CANCEL, &["false"]),
    race("val j = Job(); j.invokeOnCompletion { }", COMPLETE_OR_CANCEL, &["false", "true"]),
    race("val j = Job(); Job(j).complete()", COMPLETE_OR_CANCEL, &["false"]),
    race(
        "val j = Job(); val h = j.invokeOnCompletion { }; Job(j).complete(); h.dispose()",
        COMPLETE_OR_CANCEL,
        &["false", "true"],
    ),
    race(
        "val d = CompletableDeferred<Int>()",
        ("d.complete(1)", "println(\"${d.complete(2)} ${d.isCompleted}\")"),
        &["false true", "true true"],
    ),
    // JOB-4: `children` is no snapshot, and a child can be left to the cancelling walk.
    race(TWO_CHILDREN, ("c.complete(); Job(p)", COUNT), &["1", "2", "3"]),
    race(TWO_CHILDREN, ("d.complete(); Job(p)", COUNT), &["1", "2"]),
    race("val p = Job(); val c = Job(p)", ("c.complete(); Job(p)", COUNT), &["0", "1"]),
    race(
        "val p = GlobalScope.launch(start = CoroutineStart.UNDISPATCHED) {
            withContext(NonCancellable) { awaitCancellation() }
        }",
        ("p.cancel()", "println(p.isCancelled && Job(p).isActive)"),
        &["false", "true"],
    ),
];
