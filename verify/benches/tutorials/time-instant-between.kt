import kotlinx.coroutines.*
import java.time.Duration
import java.time.Instant

fun main() {
    val started = Instant.now()
    println("Started at $started")
    runBlocking {
        repeat(50) { launch { delay(1000) } }
    }
    val elapsed = Duration.between(started, Instant.now())
    println("50 one-second waits took ${elapsed.toMillis()} ms")
}
