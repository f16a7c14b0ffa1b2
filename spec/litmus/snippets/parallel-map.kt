// A generic extension that maps a list concurrently, and what one failure does to it.
import kotlinx.coroutines.*

suspend fun <A, B> List<A>.parallelMap(transform: suspend (A) -> B): List<B> = coroutineScope {
    map { async { transform(it) } }.awaitAll()
}

fun main() = runBlocking {
    val lengths = listOf("ccc", "a", "bb").parallelMap {
        delay(it.length * 100L)
        println("measured $it")
        it.length
    }
    println("$lengths sum=${lengths.sum()}")
    (1..3).toList().parallelMap { n ->
        try {
            delay(n * 100L)
            require(n != 2) { "no $n" }
        } finally {
            println("left $n")
        }
    }
    println("unreachable")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "measured a"
// stdout: "measured bb"
// stdout: "measured ccc"
// stdout: "[3, 1, 2] sum=6"
// stdout: "left 1"
// stdout: "left 2"
// stdout: "left 3"
// uncaught: "java.lang.IllegalArgumentException: no 2"
// exit: 1
