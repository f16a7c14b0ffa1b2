// EXC-8c: a scope's failure turns into plain cancellation when it returns in place to a cancelled Unconfined caller; a dispatched caller keeps it.
package laws.exc_lost_unconfined_return

import kotlinx.coroutines.*

suspend fun attempt(name: String, home: CoroutineScope) {
    try {
        coroutineScope {
            home.launch(coroutineContext.job) {
                try {
                    awaitCancellation()
                } finally {
                    error("cleanup")
                }
            }
        }
    } catch (e: Exception) {
        println("$name sees cancellation ${e is CancellationException}, cause present ${e.cause != null}")
    }
}

fun main() = runBlocking<Unit> {
    val home = CoroutineScope(coroutineContext)
    val dispatched = launch { attempt("dispatched", home) }
    val unconfined = launch(Dispatchers.Unconfined) { attempt("unconfined", home) }
    delay(200)
    dispatched.cancelAndJoin()
    unconfined.cancelAndJoin()
    println("main active $isActive")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "dispatched sees cancellation false, cause present false"
// stdout: "unconfined sees cancellation true, cause present false"
// stdout: "main active true"
// exit: 0
