// CHAN-3: a loop over a channel that nobody closes outlives its sender and never ends.
package laws.chan_never_closed_hangs

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val scores = Channel<Int>()
    launch { listOf(3, 4).forEach { scores.send(it) } }.invokeOnCompletion { println("sender finished") }
    var total = 0
    for (score in scores) { total += score; println("total $total") }
    println("unreachable")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "total 3"
// stdout: "total 7"
// stdout: "sender finished"
// exit: 3
