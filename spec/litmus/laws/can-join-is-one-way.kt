// CAN-6: join never throws the target's failure, and cancelling a waiter leaves the target running.
package laws.can_join_is_one_way

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val target = CompletableDeferred<Int>()
    val waiter = launch { target.await() }
    yield()
    waiter.cancelAndJoin()
    println("target active ${target.isActive}")
    launch { target.completeExceptionally(Exception("boom")) }
    target.join()
    println("join returned, target cancelled ${target.isCancelled}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "target active true"
// stdout: "join returned, target cancelled true"
// exit: 0
