import kotlinx.coroutines.*

suspend fun main() = coroutineScope {
    val squares = (1L..10_000L).map { n ->
        async {
            delay(100)
            n * n
        }
    }
    println("Sum of squares: ${squares.sumOf { it.await() }}")
}
