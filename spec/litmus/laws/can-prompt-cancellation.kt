// CAN-4: a value already on its way to a coroutine is dropped if the coroutine is cancelled before it runs.
package laws.can_prompt_cancellation

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val d = CompletableDeferred<Int>()
    val j = launch {
        try {
            println("got ${d.await()}")
        } catch (e: CancellationException) {
            println("cancelled although completed is ${d.isCompleted}")
        }
    }
    yield()
    d.complete(1)
    j.cancel()
    j.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancelled although completed is true"
// exit: 0
