import kotlinx.coroutines.*
import kotlin.concurrent.thread
import kotlin.system.measureTimeMillis

const val COUNT = 2_000

fun main() {
    val threads = measureTimeMillis {
        List(COUNT) { thread { Thread.sleep(500) } }.forEach { it.join() }
    }
    val coroutines = measureTimeMillis {
        runBlocking { repeat(COUNT) { launch { delay(500) } } }
    }
    println("$COUNT threads: $threads ms")
    println("$COUNT coroutines: $coroutines ms")
}
