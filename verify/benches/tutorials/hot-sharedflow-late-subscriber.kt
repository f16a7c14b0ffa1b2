import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val radio = MutableSharedFlow<String>()
    launch { radio.collect { println("Early listener: $it") } }
    launch {
        delay(250)
        radio.collect { println("Late listener: $it") }
    }
    for (show in listOf("news", "weather", "sport", "music")) {
        delay(100)
        radio.emit(show)
    }
    delay(50)
    coroutineContext.cancelChildren()
}
