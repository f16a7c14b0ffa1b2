// Coroutines on Default count with atomics.
import kotlinx.coroutines.*
import java.util.concurrent.atomic.*

fun main() = runBlocking {
    val hits = AtomicInteger(0)
    val elected = AtomicBoolean(false)
    val winners = AtomicLong()
    withContext(Dispatchers.Default) {
        repeat(2) {
            launch {
                hits.incrementAndGet()
                if (elected.compareAndSet(false, true)) winners.getAndIncrement()
            }
        }
    }
    println("${hits.get()} ${winners.get()} ${hits.getAndSet(7)} ${hits.decrementAndGet()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "2 1 2 6"
// exit: 0
