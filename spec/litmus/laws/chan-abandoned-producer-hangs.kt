// CHAN-8: breaking out of a loop leaves the producer suspended, and its parent waits for it for good.
package laws.chan_abandoned_producer_hangs

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val ids = produce { for (id in 1..9) { println("making $id"); send(id) } }
    for (id in ids) {
        if (id == 3) break
        println("using $id")
    }
    println("body ends")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "making 1"
// stdout: "making 2"
// stdout: "using 1"
// stdout: "using 2"
// stdout: "making 3"
// stdout: "making 4"
// stdout: "body ends"
// exit: 3
