// A test's delays leave the wall clock alone, and real waits leave the test's clock alone.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*

fun main() = runTest {
    val start = System.currentTimeMillis()
    launch(Dispatchers.Default) { delay(300); println("real 300 ms") }
    delay(3_600_000)
    println("virtual hour: $currentTime, real under a second: ${System.currentTimeMillis() - start < 1_000}")
    Thread.sleep(100)
    println("slept: $currentTime, real at least 100: ${System.currentTimeMillis() - start >= 100}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "virtual hour: 3600000, real under a second: true"
// stdout: "slept: 3600000, real at least 100: true"
// stdout: "real 300 ms"
// exit: 0
