// EXC-8f, CAN-5: a failure that resumes a suspension just after a cancel did is dropped.
package laws.exc_lost_slot_filled

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val source = CompletableDeferred<Int>()
    val waiter = launch {
        try {
            awaitAll(source)
        } catch (e: Exception) {
            println("waiter got ${e.message}, cause ${e.cause}")
        }
    }
    source.invokeOnCompletion { waiter.cancel(CancellationException("stop")) }
    yield()
    source.completeExceptionally(IOException("lost"))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "waiter got stop, cause null"
// exit: 0
