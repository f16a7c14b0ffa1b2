import kotlinx.coroutines.*
import kotlinx.coroutines.channels.BufferOverflow
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val frames = MutableSharedFlow<Int>(
        extraBufferCapacity = 2,
        onBufferOverflow = BufferOverflow.DROP_OLDEST
    )
    val viewer = launch {
        frames.collect {
            println("Drawing frame $it")
            delay(170)
        }
    }
    repeat(10) {
        delay(40)
        frames.tryEmit(it)
    }
    delay(600)
    viewer.cancelAndJoin()
}
