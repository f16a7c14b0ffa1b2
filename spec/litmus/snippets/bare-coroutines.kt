// Coroutines with no job: where their exceptions go, and how they use the library.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun <T> show(label: String, context: CoroutineContext = EmptyCoroutineContext) = Continuation<T>(context) { println("$label: $it") }

suspend fun answer(): Int = 42

fun main() = runBlocking<Unit> {
    var parked: Continuation<Int>? = null
    suspend { 1 / suspendCoroutine<Int> { parked = it } }.startCoroutine(Continuation(EmptyCoroutineContext) { it.getOrThrow() })
    println(runCatching { parked!!.resume(0) })
    suspend { println("never") }.createCoroutine(show("failed start")).resumeWithException(IllegalStateException("no"))
    ::answer.startCoroutine(show("reference"))
    val greet: suspend String.() -> Int = { length }
    greet.startCoroutine("four", show("receiver"))

    val loop = coroutineContext.minusKey(Job)
    suspend { yield(); coroutineScope { async { 1 }.await() } }.startCoroutine(show("on the loop", loop))
    suspend { yield(); withTimeoutOrNull(100) { awaitCancellation() } }.startCoroutine(show("no dispatcher"))
    suspend { suspendCancellableCoroutine<Int> { it.cancel(ArithmeticException("own")) } }.startCoroutine(show("cancelled"))
    suspend { yield(); sequence { yield(1) }.first() + suspendCoroutine<Int> { parked = it } }.startCoroutine(show("late"))
    println("started")
    delay(300)
    parked!!.resume(2)
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Failure(java.lang.ArithmeticException: / by zero)"
// stdout: "failed start: Failure(java.lang.IllegalStateException: no)"
// stdout: "reference: Success(42)"
// stdout: "receiver: Success(4)"
// stdout: "cancelled: Failure(java.lang.ArithmeticException: own)"
// stdout: "started"
// stdout: "on the loop: Success(1)"
// stdout: "no dispatcher: Success(null)"
// stdout: "late: Success(3)"
// stdout: "end"
// exit: 0
