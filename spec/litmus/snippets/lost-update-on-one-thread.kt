// A read and a write with a suspension between them lose updates even on one thread.
import kotlinx.coroutines.*
import java.util.concurrent.atomic.*

var balance = 0
val safe = AtomicInteger()

fun main() = runBlocking {
    (1..5).map {
        launch {
            val seen = balance
            yield()
            balance = seen + 10
            safe.addAndGet(10)
        }
    }.joinAll()
    var sum = 0
    coroutineScope { repeat(3) { launch { sum += async { 1 }.await() } } }
    println("balance=$balance safe=$safe sum=$sum")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "balance=10 safe=50 sum=1"
// exit: 0
