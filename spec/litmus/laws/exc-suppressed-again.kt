// EXC-2: repeats are dropped job by job, so two jobs that share a winner and a loser list that loser twice.
package laws.exc_suppressed_again

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val winner = IOException("winner")
    val loser = IOException("loser")
    try {
        coroutineScope {
            launch {
                launch(start = CoroutineStart.ATOMIC) { throw loser }
                launch(start = CoroutineStart.ATOMIC) { throw loser }
                throw winner
            }
            launch(start = CoroutineStart.ATOMIC) { throw loser }
        }
    } catch (e: IOException) {
        println("${e.message} ${e.suppressed.contentToString()}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "winner [java.io.IOException: loser, java.io.IOException: loser]"
// exit: 0
