import kotlinx.coroutines.*
import java.util.concurrent.ConcurrentHashMap

fun main() = runBlocking {
    val lines = listOf("red green red", "blue green", "red blue yellow")
    val counts = ConcurrentHashMap<String, Int>()
    lines.map { line ->
        launch(Dispatchers.Default) {
            line.split(' ').forEach { word -> counts.merge(word, 1) { a, b -> a + b } }
        }
    }.joinAll()
    println(counts.toSortedMap())
}
