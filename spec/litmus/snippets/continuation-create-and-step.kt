// Without a dispatcher, createCoroutine runs nothing until resumed, and then runs inside each resume.
import kotlin.coroutines.*

var parked: Continuation<Int>? = null

suspend fun input(): Int = suspendCoroutine { parked = it }

fun main() {
    val adder: suspend () -> Int = {
        println("started")
        val first = input()
        println("first is $first")
        first + input()
    }
    val start = adder.createCoroutine(Continuation(EmptyCoroutineContext) { println("completed with $it") })
    println("created")
    start.resume(Unit)
    println("feeding")
    parked!!.resume(4)
    parked!!.resume(5)
    println(runCatching { start.resume(Unit) }.exceptionOrNull())
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "created"
// stdout: "started"
// stdout: "feeding"
// stdout: "first is 4"
// stdout: "completed with Success(9)"
// stdout: "java.lang.IllegalStateException: Already resumed"
// exit: 0
