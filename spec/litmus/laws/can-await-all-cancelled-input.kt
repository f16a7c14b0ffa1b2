// CAN-11: awaitAll starts every input before it throws, and a cancelled input makes it throw in an active caller.
package laws.can_await_all_cancelled_input

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val dead = CompletableDeferred<Int>()
    dead.cancel(CancellationException("dead"))
    val lazy = async(start = CoroutineStart.LAZY) {
        println("lazy input runs")
        1
    }
    try {
        awaitAll(dead, lazy)
    } catch (e: CancellationException) {
        println("threw ${e.message}, caller active $isActive, lazy input active ${lazy.isActive}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "threw dead, caller active true, lazy input active true"
// stdout: "lazy input runs"
// exit: 0
