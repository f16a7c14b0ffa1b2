// Blocking work on IO goes on after cancel, and join waits for it.
import kotlinx.coroutines.*

fun main() = runBlocking {
    val job = launch(Dispatchers.IO) {
        repeat(3) {
            Thread.sleep(200)
            println("chunk $it, active=$isActive")
        }
        ensureActive()
        println("unreachable")
    }
    delay(300)
    println("cancel")
    job.cancelAndJoin()
    println("joined")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "chunk 0, active=true"
// stdout: "cancel"
// stdout: "chunk 1, active=false"
// stdout: "chunk 2, active=false"
// stdout: "joined"
// exit: 0
