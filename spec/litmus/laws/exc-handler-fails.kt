// EXC-7: what a handler throws goes to the last resort, wrapped unless it is the failure that the handler was given.
package laws.exc_handler_fails

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    supervisorScope {
        launch(CoroutineExceptionHandler { _, _ -> error("handler's own") }) { throw IOException("first") }
        launch(CoroutineExceptionHandler { _, e -> throw e }) { throw IOException("second") }
    }
    println("still running")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "still running"
// uncaught: "java.lang.RuntimeException: Exception while trying to handle coroutine exception"
// uncaught: "java.io.IOException: second"
// exit: 0
