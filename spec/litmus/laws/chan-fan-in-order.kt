// CHAN-2: three senders into one rendezvous channel interleave in the order of their queueing.
package laws.chan_fan_in_order

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val log = Channel<String>()
    val writers = listOf("x", "y", "z").map { who -> launch { repeat(3) { log.send("$who$it") } } }
    launch { writers.joinAll(); log.close() }
    println(log.toList())
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "[x0, x1, y0, z0, x2, y1, z1, y2, z2]"
// exit: 0
