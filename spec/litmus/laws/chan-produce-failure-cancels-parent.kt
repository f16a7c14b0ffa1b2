// CHAN-8: a producer's failure cancels its consumer's scope, so the consumer sees a cancellation and no elements.
package laws.chan_produce_failure_cancels_parent

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    try {
        coroutineScope {
            val frames = produce(capacity = 4) { send(1); send(2); throw IOException("bad frame") }
            try {
                for (frame in frames) println("frame $frame")
            } catch (e: Exception) {
                println("loop ended, by cancellation=${e is CancellationException}")
            }
            println("scope active=$isActive")
        }
    } catch (e: IOException) {
        println("scope threw ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "loop ended, by cancellation=true"
// stdout: "scope active=false"
// stdout: "scope threw bad frame"
// exit: 0
