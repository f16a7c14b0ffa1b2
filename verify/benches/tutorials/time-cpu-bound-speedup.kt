import kotlinx.coroutines.*
import kotlin.time.measureTime

fun fib(n: Int): Long = if (n < 2) n.toLong() else fib(n - 1) + fib(n - 2)

fun main() = runBlocking {
    val inputs = listOf(32, 33, 34, 35)
    val single = measureTime { println(inputs.map { async { fib(it) } }.awaitAll()) }
    val parallel = measureTime {
        println(inputs.map { async(Dispatchers.Default) { fib(it) } }.awaitAll())
    }
    println("One thread: $single, Default: $parallel")
}
