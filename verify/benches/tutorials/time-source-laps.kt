import kotlinx.coroutines.*
import kotlin.time.TimeSource

fun main() = runBlocking {
    val start = TimeSource.Monotonic.markNow()
    var previous = start
    for ((lap, length) in listOf(310L, 280L, 450L).withIndex()) {
        delay(length)
        val now = TimeSource.Monotonic.markNow()
        println("Lap ${lap + 1}: ${(now - previous).inWholeMilliseconds} ms")
        previous = now
    }
    println("Total: ${start.elapsedNow()}")
}
