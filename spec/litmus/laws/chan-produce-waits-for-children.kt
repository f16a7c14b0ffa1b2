// CHAN-8: a producer's channel closes only when the producer's children have finished too.
package laws.chan_produce_waits_for_children

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val answers = produce {
        launch { delay(200); send("late") }
        launch { delay(80); send("early") }
        println("body returned")
    }
    answers.consumeEach { println(it) }
    println("closed")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "body returned"
// stdout: "early"
// stdout: "late"
// stdout: "closed"
// exit: 0
