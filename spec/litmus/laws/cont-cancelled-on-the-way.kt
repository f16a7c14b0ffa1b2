// CONT-2: a cancel after the resume takes a value back when the waiter runs, and leaves an exception alone.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun main() = runBlocking<Unit> {
    for (fails in listOf(false, true)) {
        lateinit var saved: CancellableContinuation<String>
        val waiter = launch {
            val result = runCatching {
                suspendCancellableCoroutine<String> { waiting ->
                    saved = waiting
                    waiting.invokeOnCancellation { println("handler: ${it?.message}") }
                }
            }
            println("waiter: ${result.exceptionOrNull()?.message}")
        }
        yield()
        if (fails) saved.resumeWithException(ArithmeticException("failure"))
        else saved.resume("file") { _, value, _ -> println("released: $value") }
        waiter.cancel(CancellationException("stop"))
        println("cancelled")
        waiter.join()
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancelled"
// stdout: "handler: stop"
// stdout: "released: file"
// stdout: "waiter: stop"
// stdout: "cancelled"
// stdout: "waiter: failure"
// exit: 0
