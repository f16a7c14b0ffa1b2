// CAN-7, CTX-3: withContext given a Job takes that Job as its parent, so the caller's cancellation no longer reaches the block.
package laws.can_with_context_job

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val other = Job()
    val caller = launch {
        try {
            withContext(other) { awaitCancellation() }
        } catch (e: CancellationException) {
            println("block stopped by ${e.message}")
        }
    }
    yield()
    caller.cancel(CancellationException("caller"))
    delay(100)
    println("caller completed ${caller.isCompleted}, children ${caller.children.count()}")
    other.cancel(CancellationException("other"))
    caller.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "caller completed false, children 0"
// stdout: "block stopped by other"
// exit: 0
