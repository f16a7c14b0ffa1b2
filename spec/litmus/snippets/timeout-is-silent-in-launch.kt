// A timeout that nobody catches ends a launch without a trace.
import kotlinx.coroutines.*

fun main() = runBlocking {
    val job = launch(CoroutineExceptionHandler { _, e -> println("handler: $e") }) {
        withTimeout(100) { delay(1_000) }
        println("unreachable")
    }
    job.invokeOnCompletion { println("ended with ${it?.javaClass?.simpleName}: ${it?.message}") }
    job.join()
    println("parent active: $isActive")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "ended with TimeoutCancellationException: Timed out waiting for 100 ms"
// stdout: "parent active: true"
// exit: 0
