// CHAN-1: a conflated channel hands the first element to a waiting receiver and keeps only the last of the rest.
package laws.chan_conflated_waiting_receiver

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val position = Channel<Int>(Channel.CONFLATED)
    launch { for (x in position) println("drawn at $x") }
    yield()
    for (x in 1..5) position.send(x)
    println("moved five times")
    delay(30)
    for (x in 6..7) position.send(x)
    position.close()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "moved five times"
// stdout: "drawn at 1"
// stdout: "drawn at 5"
// stdout: "drawn at 6"
// stdout: "drawn at 7"
// exit: 0
