import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel

class Handle(val id: Int) : AutoCloseable {
    override fun close() = println("Handle $id closed")
}

fun main() = runBlocking {
    val handles = Channel<Handle>(3, onUndeliveredElement = { it.close() })
    repeat(3) { handles.send(Handle(it)) }
    handles.receive().use { println("Using handle ${it.id}") }
    handles.cancel()
}
