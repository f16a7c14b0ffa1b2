import kotlinx.coroutines.*
import kotlin.time.measureTime

fun main() {
    val blocking = measureTime {
        runBlocking { repeat(3) { launch { Thread.sleep(400); println("slept $it") } } }
    }
    val suspending = measureTime {
        runBlocking { repeat(3) { launch { delay(400); println("delayed $it") } } }
    }
    println("Thread.sleep took $blocking, delay took $suspending")
}
