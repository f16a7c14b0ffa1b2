// CHAN-1, CHAN-6: DROP_LATEST calls a dropped trySend a success, and reports only what send drops.
package laws.chan_drop_latest

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val clicks = Channel<String>(1, BufferOverflow.DROP_LATEST, onUndeliveredElement = { println("lost $it") })
    clicks.send("one")
    clicks.send("two")
    println("trySend ${clicks.trySend("three").isSuccess}")
    println("got ${clicks.receive()}")
    println("then ${clicks.tryReceive().getOrNull()}")
    clicks.close()
    println(runCatching { clicks.send("four") }.isFailure)
    println(clicks.trySend("five").isClosed)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "lost two"
// stdout: "trySend true"
// stdout: "got one"
// stdout: "then null"
// stdout: "lost four"
// stdout: "true"
// stdout: "true"
// exit: 0
