import kotlinx.coroutines.*
import kotlin.concurrent.thread
import kotlin.system.measureNanoTime

const val N = 1_000

fun main() {
    val threads = measureNanoTime {
        List(N) { thread { } }.forEach(Thread::join)
    }
    val coroutines = measureNanoTime {
        runBlocking { repeat(N) { launch { } } }
    }
    println("Per thread: ${threads / N} ns")
    println("Per coroutine: ${coroutines / N} ns")
}
