// EXC-8a: nobody sees the later failure among awaitAll's inputs, one whose awaiter has left, or one given to a root Job.
package laws.exc_lost_unawaited

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    supervisorScope {
        val first = async { throw IOException("first") }
        val second = async { throw IOException("lost") }
        try {
            awaitAll(first, second)
        } catch (e: IOException) {
            println("caught ${e.message} ${e.suppressed.contentToString()}")
        }
        val slow = async {
            delay(300)
            throw IOException("lost too")
        }
        println("awaiter left with ${withTimeoutOrNull(100) { slow.await() }}")
    }
    println("root took it ${Job().completeExceptionally(IOException("lost as well"))}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "caught first []"
// stdout: "awaiter left with null"
// stdout: "root took it true"
// exit: 0
