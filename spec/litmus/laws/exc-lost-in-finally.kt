// EXC-8d: a finally block that suspends while cancelled replaces the failure in flight, and a cancellation's cause is no failure.
package laws.exc_lost_in_finally

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val replaced = launch {
        try {
            cancel()
            throw IOException("lost")
        } finally {
            delay(100)
        }
    }
    replaced.invokeOnCompletion { e -> println("cancellation ${e is CancellationException}, cause ${e?.cause}") }
    val carried = launch {
        val failed = Job()
        failed.completeExceptionally(IOException("only a cause"))
        withContext(failed) { }
    }
    carried.invokeOnCompletion { e -> println("cancellation ${e is CancellationException}, cause ${e?.cause}") }
    joinAll(replaced, carried)
    println("parent active $isActive")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancellation true, cause null"
// stdout: "cancellation true, cause java.io.IOException: only a cause"
// stdout: "parent active true"
// exit: 0
