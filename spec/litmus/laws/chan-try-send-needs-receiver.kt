// CHAN-2: on a rendezvous channel trySend and tryReceive succeed only when the other side already waits.
package laws.chan_try_send_needs_receiver

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val slot = Channel<Int>()
    launch { println("received ${slot.receive()}"); slot.send(7); println("replied") }
    println("too early: ${slot.trySend(1)}")
    yield()
    println("in time: ${slot.trySend(2).isSuccess}")
    println("too early: ${slot.tryReceive().isFailure}")
    yield()
    println("in time: ${slot.tryReceive()}")
    slot.close()
    println("closed: ${slot.tryReceive()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "too early: Value(Failed)"
// stdout: "in time: true"
// stdout: "too early: true"
// stdout: "received 2"
// stdout: "in time: Value(7)"
// stdout: "closed: Closed(null)"
// stdout: "replied"
// exit: 0
