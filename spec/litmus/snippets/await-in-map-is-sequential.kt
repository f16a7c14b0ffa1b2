// Awaiting inside map runs the requests one after another.
import kotlinx.coroutines.*
import kotlin.system.measureTimeMillis

suspend fun request(id: Int) = id.also { println("start $it"); delay(100L * it); println("end $it") }

inline fun <T> labelled(label: String, block: () -> T): T {
    println(label)
    return block()
}

fun main() = runBlocking {
    var results = emptyList<Int>()
    val time = measureTimeMillis {
        results += labelled("sequential") { (1..2).map { async { request(it) }.await() } }
        results += labelled("concurrent") { (1..2).map { async { request(it) } }.map { it.await() } }
    }
    println("$results took at least 500 ms: ${time >= 500}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "sequential"
// stdout: "start 1"
// stdout: "end 1"
// stdout: "start 2"
// stdout: "end 2"
// stdout: "concurrent"
// stdout: "start 1"
// stdout: "start 2"
// stdout: "end 1"
// stdout: "end 2"
// stdout: "[1, 2, 1, 2] took at least 500 ms: true"
// exit: 0
