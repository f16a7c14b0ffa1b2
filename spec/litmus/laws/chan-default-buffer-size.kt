// CHAN-1: Channel.BUFFERED holds 64 elements, and a coroutine that sends one more to itself hangs.
package laws.chan_default_buffer_size

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val queue = Channel<Int>(Channel.BUFFERED)
    var accepted = 0
    while (queue.trySend(accepted).isSuccess) accepted++
    println("accepted $accepted, empty=${queue.isEmpty}")
    println("head ${queue.receive()}")
    queue.send(-1)
    println("refilled")
    queue.send(-2)
    println("unreachable")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "accepted 64, empty=false"
// stdout: "head 0"
// stdout: "refilled"
// exit: 3
