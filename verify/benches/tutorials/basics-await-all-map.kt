import kotlinx.coroutines.*

suspend fun <T, R> Iterable<T>.parallelMap(transform: suspend (T) -> R): List<R> = coroutineScope {
    map { async { transform(it) } }.awaitAll()
}

fun main() = runBlocking {
    val words = listOf("pomegranate", "fig", "apricot", "plum")
    val shouted = words.parallelMap { word ->
        delay(word.length * 50L)
        println("finished $word")
        word.uppercase()
    }
    println(shouted.joinToString(" | "))
}
