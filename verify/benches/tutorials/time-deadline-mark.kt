import kotlinx.coroutines.*
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.Duration.Companion.seconds
import kotlin.time.TimeSource

fun main() = runBlocking {
    val closingTime = TimeSource.Monotonic.markNow() + 1.seconds
    var customers = 0
    while (closingTime.hasNotPassedNow()) {
        delay(220.milliseconds)
        println("Served customer ${++customers}")
    }
    println("Closed")
}
