// Durations as limits, and as text.
import kotlinx.coroutines.*
import kotlin.time.Duration.Companion.seconds
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.Duration.Companion.minutes
import kotlin.time.Duration

val LIMIT: Duration = 1.seconds - 700.milliseconds

fun main() = runBlocking {
    println("$LIMIT ${90.seconds} ${1500.milliseconds} ${2.minutes * 31} ${Duration.ZERO} ${LIMIT.inWholeMilliseconds} ${LIMIT < 1.seconds}")
    println(withTimeoutOrNull(LIMIT) { delay(100.milliseconds); "quick" })
    try {
        withTimeout(LIMIT) { delay(Duration.INFINITE) }
    } catch (e: TimeoutCancellationException) {
        println(e)
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "300ms 1m 30s 1.5s 1h 2m 0s 300 true"
// stdout: "quick"
// stdout: "kotlinx.coroutines.TimeoutCancellationException: Timed out waiting for 300 ms"
// exit: 0
