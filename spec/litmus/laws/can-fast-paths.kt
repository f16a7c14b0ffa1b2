// CAN-6: in a cancelled caller, delay(0) and await on a finished Deferred return, while join, awaitAll and yield throw.
package laws.can_fast_paths

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val done = CompletableDeferred<Int>()
    done.complete(7)
    launch {
        cancel()
        delay(0)
        println("delay(0) returns")
        println("await returns ${done.await()}")
        try {
            done.join()
        } catch (e: CancellationException) {
            println("join throws")
        }
        try {
            awaitAll(done)
        } catch (e: CancellationException) {
            println("awaitAll throws")
        }
        try {
            yield()
        } catch (e: CancellationException) {
            println("yield throws")
        }
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "delay(0) returns"
// stdout: "await returns 7"
// stdout: "join throws"
// stdout: "awaitAll throws"
// stdout: "yield throws"
// exit: 0
