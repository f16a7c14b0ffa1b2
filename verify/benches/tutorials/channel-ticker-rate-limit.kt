import kotlinx.coroutines.*
import kotlinx.coroutines.channels.ticker
import kotlin.time.TimeSource

@OptIn(ObsoleteCoroutinesApi::class)
fun main() = runBlocking {
    val permits = ticker(delayMillis = 250, initialDelayMillis = 0)
    val mark = TimeSource.Monotonic.markNow()
    for (request in 1..5) {
        permits.receive()
        println("Request $request sent after ${mark.elapsedNow().inWholeMilliseconds} ms")
    }
    permits.cancel()
}
