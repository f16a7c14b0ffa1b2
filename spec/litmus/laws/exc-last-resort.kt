// EXC-7: with no handler in its context a failure goes to the last resort, and the program carries on.
package laws.exc_last_resort

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    supervisorScope {
        launch { throw IOException("nobody listens") }
    }
    println("still running")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "still running"
// uncaught: "java.io.IOException: nobody listens"
// exit: 0
