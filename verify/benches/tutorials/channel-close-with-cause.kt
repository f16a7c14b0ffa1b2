import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val readings = Channel<Double>(4)
    readings.send(36.6)
    readings.close(IllegalStateException("probe unplugged"))
    println(readings.receive())
    readings.receiveCatching()
        .onSuccess { println("Got $it") }
        .onClosed { println("Closed: ${it?.message}") }

    val done = Channel<Int>().apply { close() }
    try {
        done.send(1)
    } catch (e: ClosedSendChannelException) {
        println("Cannot send: ${e.message}")
    }
}
