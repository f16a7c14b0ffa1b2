// CHAN-1, CHAN-6: DROP_OLDEST never suspends, and reports each evicted element for send and trySend alike.
package laws.chan_drop_oldest

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val recent = Channel<Int>(2, BufferOverflow.DROP_OLDEST) { println("evicted $it") }
    for (n in 1..3) recent.send(n)
    println("trySend ${recent.trySend(4).isSuccess}")
    println("got ${recent.receive()}")
    recent.send(5)
    recent.send(6)
    recent.cancel()
    println("done")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "evicted 1"
// stdout: "evicted 2"
// stdout: "trySend true"
// stdout: "got 3"
// stdout: "evicted 4"
// stdout: "evicted 6"
// stdout: "evicted 5"
// stdout: "done"
// exit: 0
