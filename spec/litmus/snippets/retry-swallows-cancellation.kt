// A loop that catches Exception goes on spinning after it is cancelled.
import kotlinx.coroutines.*

fun main() = runBlocking {
    var spins = 0
    val poller = launch {
        while (spins < 4) {
            try {
                delay(1_000)
                println("polled")
            } catch (e: Exception) {
                println("retry ${++spins}: ${e.message}")
            }
        }
    }
    yield()
    poller.cancelAndJoin()
    println("spins=$spins")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "retry 1: StandaloneCoroutine was cancelled"
// stdout: "retry 2: StandaloneCoroutine was cancelled"
// stdout: "retry 3: StandaloneCoroutine was cancelled"
// stdout: "retry 4: StandaloneCoroutine was cancelled"
// stdout: "spins=4"
// exit: 0
