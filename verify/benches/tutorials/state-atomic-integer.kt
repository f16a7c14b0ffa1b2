import kotlinx.coroutines.*
import java.util.concurrent.atomic.AtomicInteger

fun main() = runBlocking {
    val likes = AtomicInteger()
    withContext(Dispatchers.Default) {
        repeat(100) {
            launch {
                repeat(500) { likes.incrementAndGet() }
            }
        }
    }
    println("Likes: ${likes.get()}")
}
