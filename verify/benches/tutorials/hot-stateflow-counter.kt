import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

class LikeCounter {
    private val _likes = MutableStateFlow(0)
    val likes: StateFlow<Int> = _likes.asStateFlow()
    fun like() = _likes.update { it + 1 }
}

fun main() = runBlocking {
    val counter = LikeCounter()
    val ui = launch { counter.likes.collect { println("Likes: $it") } }
    repeat(3) {
        delay(100)
        counter.like()
    }
    delay(100)
    ui.cancel()
}
