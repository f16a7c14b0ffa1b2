// A timeout cannot interrupt a sleep, and is noticed only at a suspension or on the way back.
import kotlinx.coroutines.*

fun main() = runBlocking {
    println(withTimeoutOrNull(100) { Thread.sleep(300); "late, active=$isActive" })
    println(withTimeoutOrNull(100) { Thread.sleep(300); yield(); "unreachable" })
    println(withTimeoutOrNull(100) { withContext(Dispatchers.IO) { Thread.sleep(300); println("slept"); "lost" } })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "late, active=false"
// stdout: "null"
// stdout: "slept"
// stdout: "null"
// exit: 0
