// A loop that yields while another coroutine works does not wait for the clock.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    var done = false
    launch { repeat(3_000) { yield() }; done = true }
    println(withTimeoutOrNull(1_000) { while (!done) yield(); "in time" })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "in time"
// exit: 0
