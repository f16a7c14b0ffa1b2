// CONT-3: suspendCoroutine gives its value to a cancelled coroutine, even past a timeout.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun main() = runBlocking<Unit> {
    lateinit var saved: Continuation<Int>
    launch { delay(300); saved.resume(7); println(runCatching { saved.resume(8) }.exceptionOrNull()) }
    val result = withTimeoutOrNull(100) { println("got ${suspendCoroutine<Int> { saved = it }}, active: $isActive") }
    println(result)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "java.lang.IllegalStateException: Already resumed"
// stdout: "got 7, active: false"
// stdout: "null"
// exit: 0
