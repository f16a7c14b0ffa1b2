// EXC-1, EXC-3: a failure beats an earlier cancellation, but the parent hears of it only when the job finishes.
package laws.exc_failure_after_cancellation

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val parent = Job()
    val child = async(parent, start = CoroutineStart.ATOMIC) {
        launch(start = CoroutineStart.ATOMIC) { withContext(NonCancellable) { delay(300) } }
        throw IOException("boom")
    }
    child.cancel()
    delay(100)
    println("body has failed, parent active ${parent.isActive}")
    child.invokeOnCompletion { e -> println("child ends with $e, parent active ${parent.isActive}") }
    parent.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "body has failed, parent active true"
// stdout: "child ends with java.io.IOException: boom, parent active false"
// exit: 0
