import kotlin.coroutines.*

lateinit var paused: Continuation<Int>

fun main() {
    val body: suspend () -> String = {
        println("Need a number")
        val n = suspendCoroutine<Int> { paused = it }
        "Twice $n is ${n * 2}"
    }
    body.startCoroutine(object : Continuation<String> {
        override val context: CoroutineContext = EmptyCoroutineContext
        override fun resumeWith(result: Result<String>) = println("Completed: $result")
    })
    println("Back in main")
    paused.resume(21)
}
