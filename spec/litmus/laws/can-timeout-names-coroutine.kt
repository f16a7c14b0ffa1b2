// CAN-9: the timeout's message gives the limit, and the coroutine's name if it has one.
package laws.can_timeout_names_coroutine

import kotlinx.coroutines.*

suspend fun attempt(limit: Long) {
    try {
        withTimeout(limit) { awaitCancellation() }
    } catch (e: TimeoutCancellationException) {
        println(e.message)
    }
}

fun main() = runBlocking<Unit> {
    attempt(100)
    withContext(CoroutineName("loader")) {
        attempt(100)
        attempt(0)
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Timed out waiting for 100 ms"
// stdout: "Coroutine \"loader\" timed out waiting for 100 ms"
// stdout: "Timed out immediately"
// exit: 0
