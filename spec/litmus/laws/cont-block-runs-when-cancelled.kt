// CONT-1, CONT-2: in a cancelled job the block of suspendCancellableCoroutine still runs, and its handler is called at once.
import kotlinx.coroutines.*
import kotlin.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    launch {
        cancel()
        try {
            suspendCancellableCoroutine<Unit> {
                println("block runs, active=${it.isActive}")
                it.invokeOnCancellation { println("handler") }
                println("block ends")
            }
        } catch (e: CancellationException) {
            println("then it throws")
        }
        println("plain form gives ${suspendCoroutine<Int> { it.resume(8) }}")
        val thrown = runCatching { suspendCoroutine<Int> { throw IOException("from the block") } }
        println(thrown.exceptionOrNull()?.message)
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "block runs, active=false"
// stdout: "handler"
// stdout: "block ends"
// stdout: "then it throws"
// stdout: "plain form gives 8"
// stdout: "from the block"
// exit: 0
