// Under runTest a timeout is virtual and a delay on another dispatcher is real, so the timeout wins.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*

suspend fun read(dispatcher: CoroutineDispatcher) = withContext(dispatcher) { delay(400); "value" }

fun main() = runTest {
    try {
        withTimeout(5_000) { read(Dispatchers.IO) }
    } catch (e: TimeoutCancellationException) {
        println(e.message)
    }
    try {
        withContext(CoroutineName("loader")) { withTimeout(90_500) { read(Dispatchers.Unconfined) } }
    } catch (e: TimeoutCancellationException) {
        println(e.message)
    }
    println("${withTimeoutOrNull(1_000) { read(Dispatchers.Default.limitedParallelism(1)) }} at $currentTime")
    withContext(Dispatchers.Default) { println(withTimeout(5_000) { read(Dispatchers.IO) }) }
    println("still $currentTime")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "Timed out after 5s of _virtual_ (kotlinx.coroutines.test) time. To use the real time, wrap 'withTimeout' in 'withContext(Dispatchers.Default.limitedParallelism(1))'"
// stdout: "Coroutine \"loader\" timed out after 1m 30.5s of _virtual_ (kotlinx.coroutines.test) time. To use the real time, wrap 'withTimeout' in 'withContext(Dispatchers.Default.limitedParallelism(1))'"
// stdout: "null at 96500"
// stdout: "value"
// stdout: "still 96500"
// exit: 0
