// CHAN-3: an actor handles what was queued before close, and its failure on one message fails the parent.
package laws.chan_actor_drains_on_close

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val tally = actor<Int>(capacity = 8) {
        var sum = 0
        for (n in channel) {
            require(n > 0) { "not positive: $n" }
            sum += n
            println("sum $sum")
        }
    }
    listOf(4, 5, -1, 6).forEach { tally.send(it) }
    tally.close()
    println("queued")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "queued"
// stdout: "sum 4"
// stdout: "sum 9"
// uncaught: "java.lang.IllegalArgumentException: not positive: -1"
// exit: 1
