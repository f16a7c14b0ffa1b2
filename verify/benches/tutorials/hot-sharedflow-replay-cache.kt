import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

@OptIn(ExperimentalCoroutinesApi::class)
fun main() = runBlocking {
    val chat = MutableSharedFlow<String>(replay = 2)
    listOf("hi", "anyone here?", "lunch at 1").forEach { chat.emit(it) }
    println("Cache: ${chat.replayCache}")
    chat.take(2).collect { println("Newcomer reads: $it") }
    chat.resetReplayCache()
    println("After reset: ${withTimeoutOrNull(200) { chat.first() }}")
}
