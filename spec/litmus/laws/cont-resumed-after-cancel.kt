// CONT-1, CONT-2: a cancelled continuation ignores one resume, its own cancel spares the job, and a handler's throw is reported.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun main() = runBlocking<Unit> {
    lateinit var saved: CancellableContinuation<Int>
    val handler = CoroutineExceptionHandler { context, e -> println("${context[CoroutineName]}: ${e::class.simpleName} of ${e.cause?.message}") }
    val waiter = launch(handler + CoroutineName("waiter")) {
        try {
            suspendCancellableCoroutine<Int> { waiting ->
                saved = waiting
                waiting.invokeOnCancellation { cause -> println("handler: $cause"); error("from the handler") }
            }
        } catch (e: CancellationException) {
            println("throws, and the job is active: $isActive")
        }
    }
    yield()
    println(runCatching { saved.invokeOnCancellation { } }.exceptionOrNull() is IllegalStateException)
    println("${saved.cancel()} ${saved.cancel()} ${saved.isCancelled}")
    saved.resume(1) { _, value, _ -> println("released $value") }
    println(runCatching { saved.resume(2) }.exceptionOrNull())
    waiter.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "true"
// stdout: "handler: null"
// stdout: "CoroutineName(waiter): CompletionHandlerException of from the handler"
// stdout: "true false true"
// stdout: "released 1"
// stdout: "java.lang.IllegalStateException: Already resumed, but proposed with update 2"
// stdout: "throws, and the job is active: true"
// exit: 0
