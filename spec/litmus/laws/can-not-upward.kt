// CAN-3: a child that ends with any CancellationException, even a timeout or someone else's, leaves its parent and siblings alone.
package laws.can_not_upward

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val sibling = launch {
        delay(300)
        println("sibling ends")
    }
    val thrown = launch { throw CancellationException("own") }
    val timedOut = launch { withTimeout(100) { awaitCancellation() } }
    val dead = CompletableDeferred<Int>()
    dead.cancel()
    val borrowed = launch { dead.await() }
    joinAll(thrown, timedOut, borrowed, sibling)
    println("${thrown.isCancelled} ${timedOut.isCancelled} ${borrowed.isCancelled}, parent active $isActive")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "sibling ends"
// stdout: "true true true, parent active true"
// exit: 0
