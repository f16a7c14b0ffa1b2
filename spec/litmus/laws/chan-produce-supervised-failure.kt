// CHAN-8: under supervision a producer's failure only closes the channel, after the buffered elements.
package laws.chan_produce_supervised_failure

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("handler ${e.message}") }
    supervisorScope {
        val rows = produce(handler, capacity = 4) { send("a"); send("b"); error("truncated") }
        delay(30)
        repeat(3) {
            rows.receiveCatching().onSuccess { println("row $it") }.onClosed { println("closed by ${it?.message}") }
        }
    }
    println("survived")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "row a"
// stdout: "row b"
// stdout: "closed by truncated"
// stdout: "survived"
// exit: 0
