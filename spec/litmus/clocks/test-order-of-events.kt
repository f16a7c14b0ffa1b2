// A test's timers go off in the order of their setting, ahead of the tasks of that instant.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*

fun main() = runTest {
    launch { delay(100); println("a"); launch { println("a's child") }; yield(); println("a again") }
    launch { println(withTimeoutOrNull(100) { delay(100); "b" }) }
    launch { delay(50); delay(50); println("c") }
    val cancelled = launch { delay(9_000) }
    println(withTimeout(8_000) { delay(200); "$currentTime" })
    cancelled.cancel()
    println(withTimeoutOrNull(10) { withTimeoutOrNull(20) { delay(30) }; "inner" })
    println(withTimeoutOrNull(0) { "no time" })
    withContext(Dispatchers.Default) { delay(10) }
    println(currentTime)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "a"
// stdout: "c"
// stdout: "a's child"
// stdout: "a again"
// stdout: "null"
// stdout: "200"
// stdout: "null"
// stdout: "null"
// stdout: "210"
// exit: 0
