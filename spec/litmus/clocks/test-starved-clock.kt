// A ticker lets a test's clock move on, but a loop that yields keeps it still.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*
import kotlin.time.Duration.Companion.seconds

fun main() = runTest(timeout = 1.seconds) {
    val job = launch { while (true) delay(1) }
    delay(25)
    job.cancel()
    println("cancelled")
    var done = false
    launch { delay(1); done = true }
    while (!done) yield()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancelled"
// uncaught: "kotlinx.coroutines.test.UncompletedCoroutinesError: After waiting for 1s, the test body did not run to completion"
// exit: 1
