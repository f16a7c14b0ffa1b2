// CAN-5: an exception already on its way to a coroutine arrives in spite of a later cancel; if the cancel comes first, it wins.
package laws.can_exception_dominates

import kotlinx.coroutines.*
import java.io.IOException

suspend fun attempt(name: String, source: Deferred<Int>) {
    try {
        source.await()
    } catch (e: Exception) {
        println("$name: ${e.message}")
    }
}

fun main() = runBlocking<Unit> {
    val source = CompletableDeferred<Int>()
    val early = launch { attempt("cancelled before", source) }
    val late = launch { attempt("cancelled after", source) }
    yield()
    early.cancel(CancellationException("stop"))
    source.completeExceptionally(IOException("boom"))
    late.cancel(CancellationException("stop"))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancelled before: stop"
// stdout: "cancelled after: boom"
// exit: 0
