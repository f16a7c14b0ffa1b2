// A resource acquired inside a timeout is released only if it was stored outside.
import kotlinx.coroutines.*

fun main() = runBlocking {
    var open = 0
    fun acquire() = ++open
    runCatching { withTimeout(100) { withContext(NonCancellable) { delay(300); acquire() }.also { yield() } }.also { open-- } }
    println("leaked $open")
    var held: Int? = null
    try {
        withTimeout(100) { withContext(NonCancellable) { delay(300); held = acquire() }; yield() }
    } catch (e: TimeoutCancellationException) {
        println(e.message)
    } finally {
        if (held != null) open--
    }
    println("leaked $open")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "leaked 1"
// stdout: "Timed out waiting for 100 ms"
// stdout: "leaked 1"
// exit: 0
