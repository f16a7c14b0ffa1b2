//! Small races on a channel or a lock, as Kotlin programs.
//!
//! A waiter joins the queue first. Then main and one or two coroutines on Default each make their calls.
//! Main prints the results once all have ended, so an outcome does not depend on the order of prints.

const RENDEZVOUS: &str = "val c = Channel<Int>(0) { lost.addAndGet(it) }";
const EMPTY: &str = "val c = Channel<Int>(1) { lost.addAndGet(it) }";
const FULL: &str = "val c = Channel<Int>(1) { lost.addAndGet(it) }; c.trySend(8)";
const DROPPING: &str =
    "val c = Channel<Int>(1, BufferOverflow.DROP_OLDEST) { lost.addAndGet(it) }; c.trySend(8)";
const TWO_CHANNELS: &str =
    "val c = Channel<Int>(0) { lost.addAndGet(it) }; val d = Channel<Int>(0)";
const NO_PERMIT: &str = "val s = Semaphore(1, 1)";
const LOCKED: &str = "val m = Mutex(true)";

const NOBODY: &str = "Unit";
const SEND: &str = "c.send(4)";
const RECEIVE: &str = "c.receive()";
const TRY_SEND: &str = "c.trySend(1).isSuccess";
const TRY_SEND_OTHER: &str = "c.trySend(2).isSuccess";
const TRY_RECEIVE: &str = "c.tryReceive().getOrNull()";
const CLOSE: &str = "c.close()";
const CANCEL: &str = "c.cancel()";
const CANCEL_WAITER: &str = "waiter.cancel()";
const RECEIVE_EITHER: &str = "select<Int> { c.onReceive { it }; d.onReceive { -it } }";
const SEND_OR_RECEIVE: &str = "select<Int> { c.onSend(4) { 0 }; d.onReceive { -it } }";
const TRY_SEND_TO_D: &str = "d.trySend(2).isSuccess";
const ACQUIRE: &str = "s.acquire()";
const RELEASE: &str = "s.release()";
const TRY_ACQUIRE: &str = "s.tryAcquire()";

/// What is made, the waiter's call, and the calls of each racer.
const RACES: &[(&str, &str, &[&[&str]])] = &[
    (RENDEZVOUS, RECEIVE, &[&[TRY_SEND], &[TRY_SEND_OTHER]]),
    (RENDEZVOUS, RECEIVE, &[&[TRY_SEND], &[CANCEL_WAITER]]),
    (RENDEZVOUS, RECEIVE, &[&[TRY_SEND], &[CLOSE]]),
    (RENDEZVOUS, RECEIVE, &[&[TRY_SEND], &[CANCEL]]),
    (RENDEZVOUS, RECEIVE, &[&[CLOSE], &[CANCEL_WAITER]]),
    (RENDEZVOUS, RECEIVE, &[&[TRY_SEND], &[TRY_SEND_OTHER, CANCEL_WAITER]]),
    (RENDEZVOUS, RECEIVE, &[&[TRY_SEND], &[TRY_SEND_OTHER], &[CANCEL_WAITER]]),
    (RENDEZVOUS, SEND, &[&[TRY_RECEIVE], &[TRY_RECEIVE]]),
    (RENDEZVOUS, SEND, &[&[TRY_RECEIVE], &[CANCEL_WAITER]]),
    (RENDEZVOUS, SEND, &[&[TRY_RECEIVE], &[CLOSE]]),
    (RENDEZVOUS, SEND, &[&[TRY_RECEIVE], &[CANCEL]]),
    (RENDEZVOUS, SEND, &[&[CANCEL], &[CANCEL_WAITER]]),
    (RENDEZVOUS, SEND, &[&[TRY_RECEIVE], &[TRY_RECEIVE, CANCEL_WAITER]]),
    (RENDEZVOUS, NOBODY, &[&[SEND], &[RECEIVE]]),
    (RENDEZVOUS, NOBODY, &[&[SEND], &[CANCEL]]),
    (RENDEZVOUS, NOBODY, &[&[RECEIVE], &[TRY_SEND, CLOSE]]),
    (EMPTY, RECEIVE, &[&[TRY_SEND], &[TRY_RECEIVE]]),
    (EMPTY, RECEIVE, &[&[TRY_SEND], &[CANCEL_WAITER]]),
    (EMPTY, RECEIVE, &[&[TRY_SEND], &[TRY_SEND_OTHER, CANCEL_WAITER]]),
    (EMPTY, NOBODY, &[&[TRY_SEND], &[CLOSE, TRY_RECEIVE]]),
    (EMPTY, NOBODY, &[&[SEND], &[CANCEL]]),
    (EMPTY, NOBODY, &[&[TRY_SEND], &[TRY_SEND_OTHER, TRY_RECEIVE]]),
    (FULL, SEND, &[&[TRY_RECEIVE], &[CANCEL_WAITER]]),
    (FULL, SEND, &[&[TRY_RECEIVE], &[TRY_SEND]]),
    (FULL, SEND, &[&[TRY_RECEIVE], &[CANCEL]]),
    (FULL, NOBODY, &[&[TRY_RECEIVE], &[TRY_RECEIVE, TRY_SEND]]),
    (DROPPING, NOBODY, &[&[TRY_SEND], &[TRY_RECEIVE]]),
    (DROPPING, NOBODY, &[&[TRY_SEND], &[TRY_SEND_OTHER]]),
    (TWO_CHANNELS, RECEIVE_EITHER, &[&[TRY_SEND], &[TRY_SEND_TO_D]]),
    (TWO_CHANNELS, RECEIVE_EITHER, &[&[TRY_SEND], &[CANCEL_WAITER]]),
    (TWO_CHANNELS, RECEIVE_EITHER, &[&[CLOSE], &[TRY_SEND_TO_D]]),
    (TWO_CHANNELS, SEND_OR_RECEIVE, &[&[TRY_RECEIVE], &[TRY_SEND_TO_D]]),
    (TWO_CHANNELS, SEND_OR_RECEIVE, &[&[TRY_RECEIVE], &[CANCEL_WAITER]]),
    (TWO_CHANNELS, NOBODY, &[&[RECEIVE_EITHER], &[SEND]]),
    (TWO_CHANNELS, NOBODY, &[&[RECEIVE_EITHER], &[SEND_OR_RECEIVE]]),
    (NO_PERMIT, ACQUIRE, &[&[RELEASE], &[CANCEL_WAITER]]),
    (NO_PERMIT, ACQUIRE, &[&[RELEASE], &[TRY_ACQUIRE]]),
    (NO_PERMIT, ACQUIRE, &[&[RELEASE], &[CANCEL_WAITER, TRY_ACQUIRE]]),
    (NO_PERMIT, NOBODY, &[&[RELEASE], &[RELEASE]]),
    (NO_PERMIT, NOBODY, &[&[RELEASE], &[ACQUIRE]]),
    (LOCKED, "m.lock()", &[&["m.unlock()"], &[CANCEL_WAITER]]),
    (LOCKED, "m.lock()", &[&["m.unlock()"], &[CANCEL_WAITER, "m.tryLock()"]]),
];

const HEAD: &str = r#"import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import kotlinx.coroutines.selects.*
import kotlinx.coroutines.sync.*

inline fun shown(call: () -> Any?): String =
    try { "${call()}" } catch (e: CancellationException) { "cancelled" } catch (e: Exception) { "threw" }

fun main() = runBlocking<Unit> {
    // The sum of the elements that the hook is given. Each is a power of two.
    val lost = AtomicInteger()
"#;

/// Each race's name and program.
pub fn all() -> Vec<(String, String)> {
    let named = |(number, &(made, wait, racers)): (usize, &(&str, &str, &[&[&str]]))| {
        let calls = Vec::from_iter(racers.iter().map(|calls| calls.join(", ")));
        (format!("{number}: {wait} | {}", calls.join(" | ")), program(made, wait, racers))
    };
    RACES.iter().enumerate().map(named).collect()
}

fn program(made: &str, wait: &str, racers: &[&[&str]]) -> String {
    let results = |calls: &[&str]| {
        let each = Vec::from_iter(calls.iter().map(|call| format!("shown {{ {call} }}")));
        format!("listOf({})", each.join(", "))
    };
    let (own, others) = racers.split_last().expect("a race has racers");
    let left = match made {
        NO_PERMIT => "s.availablePermits",
        LOCKED => "m.isLocked",
        _ => TRY_RECEIVE,
    };
    let mut lines = vec![
        made.to_owned(),
        "var waited = \"\"".to_owned(),
        format!(
            "val waiter = launch(Dispatchers.Default, CoroutineStart.UNDISPATCHED) {{ waited = shown {{ {wait} }} }}"
        ),
    ];
    for (index, calls) in others.iter().enumerate() {
        lines.push(format!(
            "val racer{index} = async(Dispatchers.Default) {{ {} }}",
            results(calls)
        ));
    }
    lines.push(format!("val own = {}", results(own)));
    lines.extend((0..others.len()).map(|index| format!("println(racer{index}.await())")));
    lines.extend([
        "println(own)".to_owned(),
        // The clock moves only once every thread is idle, so this cancels no waiter that was served.
        "delay(1000); waiter.cancelAndJoin()".to_owned(),
        format!("println(\"waiter $waited, left ${{{left}}}, lost ${{lost.get()}}\")"),
    ]);
    format!("{HEAD}    {}\n}}\n", lines.join("\n    "))
}
