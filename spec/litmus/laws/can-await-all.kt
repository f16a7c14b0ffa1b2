// CAN-11: awaitAll throws the earliest failure and cancels nothing; joinAll waits for all and starts lazy jobs one at a time.
package laws.can_await_all

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    supervisorScope {
        val slow = async {
            delay(300)
            println("slow ends")
        }
        val bad = async {
            delay(100)
            error("bad")
        }
        try {
            awaitAll(slow, bad)
        } catch (e: IllegalStateException) {
            println("caught ${e.message}, slow active ${slow.isActive}")
        }
        joinAll(bad, slow)
    }
    val a = launch(start = CoroutineStart.LAZY) {
        yield()
        println("a ends")
    }
    val b = launch(start = CoroutineStart.LAZY) { println("b starts") }
    joinAll(a, b)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "caught bad, slow active true"
// stdout: "slow ends"
// stdout: "a ends"
// stdout: "b starts"
// exit: 0
