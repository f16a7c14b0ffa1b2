// CONT-1, CONT-2: each order of two calls on a continuation, from outside its block and from inside, dispatched and unconfined.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun act(call: Char, waiting: CancellableContinuation<Int>, job: Job, log: MutableList<String>) {
    try {
        when (call) {
            'v' -> waiting.resume(1)
            'r' -> waiting.resume(2) { cause, value, _ -> log.add("release $value ${cause.message}") }
            'x' -> waiting.resumeWithException(ArithmeticException("x"))
            'c' -> log.add("cancel ${waiting.cancel(IllegalArgumentException("own"))}")
            'j' -> job.cancel(CancellationException("job"))
            'h' -> waiting.invokeOnCancellation { log.add("handler ${it?.message}") }
        }
    } catch (e: IllegalStateException) {
        log.add("$call refused")
    }
}

suspend fun attempt(calls: String, inside: Int, context: CoroutineContext): String = coroutineScope {
    val log = mutableListOf<String>()
    lateinit var saved: CancellableContinuation<Int>
    val job = launch(context) {
        val own = coroutineContext.job
        val result = runCatching {
            suspendCancellableCoroutine<Int> { waiting ->
                saved = waiting
                for (call in calls.take(inside)) act(call, waiting, own, log)
            }
        }
        log.add("got ${result.getOrNull() ?: result.exceptionOrNull()?.message}")
    }
    yield()
    for (call in calls.drop(inside)) act(call, saved, job, log)
    log.add("${saved.isActive} ${saved.isCancelled}")
    yield()
    act('h', saved, job, log)
    job.cancelAndJoin()
    "$log"
}

fun main() = runBlocking<Unit> {
    val all = "vrxcjh"
    for (a in all) for (b in all) {
        val calls = "$a$b"
        println("$calls ${attempt(calls, 0, EmptyCoroutineContext)} ${attempt(calls, 2, EmptyCoroutineContext)} ${attempt(calls, 0, Dispatchers.Unconfined)}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "vv [v refused, false false, got 1] [v refused, got 1, false false] [got 1, v refused, false false]"
// stdout: "vr [r refused, false false, got 1] [r refused, got 1, false false] [got 1, r refused, false false]"
// stdout: "vx [x refused, false false, got 1] [x refused, got 1, false false] [got 1, x refused, false false]"
// stdout: "vc [cancel false, false false, got 1] [cancel false, got 1, false false] [got 1, cancel false, false false]"
// stdout: "vj [false false, got job, handler job] [got job, false false, handler job] [got 1, false false]"
// stdout: "vh [false false, got 1, h refused] [got 1, false false, h refused] [got 1, false false, h refused]"
// stdout: "rv [v refused, false false, got 2] [v refused, got 2, false false] [got 2, v refused, false false]"
// stdout: "rr [r refused, false false, got 2] [r refused, got 2, false false] [got 2, r refused, false false]"
// stdout: "rx [x refused, false false, got 2] [x refused, got 2, false false] [got 2, x refused, false false]"
// stdout: "rc [cancel false, false false, got 2] [cancel false, got 2, false false] [got 2, cancel false, false false]"
// stdout: "rj [false false, release 2 job, got job, handler job] [release 2 job, got job, false false, handler job] [got 2, false false]"
// stdout: "rh [false false, got 2, h refused] [got 2, false false, h refused] [got 2, false false, h refused]"
// stdout: "xv [v refused, false false, got x] [v refused, got x, false false] [got x, v refused, false false]"
// stdout: "xr [r refused, false false, got x] [r refused, got x, false false] [got x, r refused, false false]"
// stdout: "xx [x refused, false false, got x] [x refused, got x, false false] [got x, x refused, false false]"
// stdout: "xc [cancel false, false false, got x] [cancel false, got x, false false] [got x, cancel false, false false]"
// stdout: "xj [false false, got x] [got x, false false] [got x, false false]"
// stdout: "xh [false false, got x, h refused] [got x, false false, h refused] [got x, false false, h refused]"
// stdout: "cv [cancel true, false true, got own, handler own] [cancel true, got own, false true, handler own] [got own, cancel true, false true, handler own]"
// stdout: "cr [cancel true, release 2 own, false true, got own, handler own] [cancel true, release 2 own, got own, false true, handler own] [got own, cancel true, release 2 own, false true, handler own]"
// stdout: "cx [cancel true, false true, got own, handler own] [cancel true, got own, false true, handler own] [got own, cancel true, false true, handler own]"
// stdout: "cc [cancel true, cancel false, false true, got own, handler own] [cancel true, cancel false, got own, false true, handler own] [got own, cancel true, cancel false, false true, handler own]"
// stdout: "cj [cancel true, false true, got own, handler own] [cancel true, got own, false true, handler own] [got own, cancel true, false true, handler own]"
// stdout: "ch [cancel true, handler own, false true, got own, h refused] [cancel true, handler own, got own, false true, h refused] [got own, cancel true, handler own, false true, h refused]"
// stdout: "jv [false true, got job, handler job] [got job, false true, handler job] [got job, false true, handler job]"
// stdout: "jr [release 2 job, false true, got job, handler job] [release 2 job, got job, false true, handler job] [got job, release 2 job, false true, handler job]"
// stdout: "jx [false true, got job, handler job] [got job, false true, handler job] [got job, false true, handler job]"
// stdout: "jc [cancel false, false true, got job, handler job] [cancel false, got job, false true, handler job] [got job, cancel false, false true, handler job]"
// stdout: "jj [false true, got job, handler job] [got job, false true, handler job] [got job, false true, handler job]"
// stdout: "jh [handler job, false true, got job, h refused] [handler job, got job, false true, h refused] [got job, handler job, false true, h refused]"
// stdout: "hv [false false, got 1, h refused] [got 1, false false, h refused] [got 1, false false, h refused]"
// stdout: "hr [false false, got 2, h refused] [got 2, false false, h refused] [got 2, false false, h refused]"
// stdout: "hx [false false, got x] [got x, false false] [got x, false false]"
// stdout: "hc [handler own, cancel true, false true, got own, h refused] [handler own, cancel true, got own, false true, h refused] [handler own, got own, cancel true, false true, h refused]"
// stdout: "hj [handler job, false true, got job, h refused] [handler job, got job, false true, h refused] [handler job, got job, false true, h refused]"
// stdout: "hh [h refused, true false, h refused, handler StandaloneCoroutine was cancelled, got StandaloneCoroutine was cancelled] [h refused, true false, h refused, handler StandaloneCoroutine was cancelled, got StandaloneCoroutine was cancelled] [h refused, true false, h refused, handler StandaloneCoroutine was cancelled, got StandaloneCoroutine was cancelled]"
// exit: 0
