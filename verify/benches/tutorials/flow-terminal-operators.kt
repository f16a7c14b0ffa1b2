import kotlinx.coroutines.flow.*
import kotlinx.coroutines.runBlocking

fun main() = runBlocking {
    val scores = flowOf(12, 7, 30, 7, 18)
    println("first over 15 = ${scores.first { it > 15 }}")
    println("count = ${scores.count()}")
    println("set = ${scores.toSet()}")
    println("max = ${scores.reduce { a, b -> maxOf(a, b) }}")
    println("sum = ${scores.fold(0) { a, b -> a + b }}")
    println("running = ${scores.scan(0) { a, b -> a + b }.toList()}")
    println("single = ${scores.singleOrNull()}")
}
