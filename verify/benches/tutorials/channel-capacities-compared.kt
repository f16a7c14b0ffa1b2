import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun demo(label: String, channel: Channel<Int>) {
    val accepted = (1..6).count { channel.trySend(it).isSuccess }
    channel.close()
    println("$label accepted $accepted and holds ${channel.toList()}")
}

fun main() = runBlocking {
    demo("rendezvous", Channel())
    demo("capacity 3", Channel(3))
    demo("unlimited", Channel(Channel.UNLIMITED))
    demo("conflated", Channel(Channel.CONFLATED))
    demo("drop latest", Channel(2, BufferOverflow.DROP_LATEST))
}
