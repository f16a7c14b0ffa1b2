// Callers share one Deferred, and cancelling the first spares the rest.
import kotlinx.coroutines.*

var inFlight: Deferred<Int>? = null
var loads = 0
val appScope = CoroutineScope(SupervisorJob() + Dispatchers.Default.limitedParallelism(1))

suspend fun token(): Int {
    val request = inFlight ?: appScope.async { delay(300); ++loads * 11 }.also { inFlight = it }
    return request.await()
}

fun main() = runBlocking {
    val callers = List(3) { index -> launch { println("caller $index got ${token()}") } }
    delay(100)
    callers.first().cancel()
    callers.joinAll()
    println("loads=$loads")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "caller 1 got 11"
// stdout: "caller 2 got 11"
// stdout: "loads=1"
// exit: 0
