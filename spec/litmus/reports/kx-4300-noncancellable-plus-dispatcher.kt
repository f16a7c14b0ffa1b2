// CAN-8: NonCancellable protects the block, but a dispatcher change makes the way back cancellable.
// Situation of Kotlin/kotlinx.coroutines#4300, written from scratch.
package kx4300

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val gate = Job()
    val same = launch {
        val receipt = withContext(NonCancellable) {
            gate.join()
            println("same dispatcher: committed")
            1
        }
        println("same dispatcher: receipt $receipt")
    }
    val switched = launch {
        try {
            val receipt = withContext(NonCancellable + Dispatchers.Unconfined) {
                gate.join()
                println("switched: committed")
                2
            }
            println("switched: receipt $receipt")
        } catch (e: CancellationException) {
            println("switched: receipt lost")
        }
    }
    yield()
    same.cancel()
    switched.cancel()
    gate.complete()
    joinAll(same, switched)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "switched: committed"
// stdout: "same dispatcher: committed"
// stdout: "same dispatcher: receipt 1"
// stdout: "switched: receipt lost"
// exit: 0
