import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel

fun main() = runBlocking {
    val first = Channel<Int>()
    var last = first
    repeat(1_000) {
        val from = last
        val to = Channel<Int>()
        launch { to.send(from.receive() + 1) }
        last = to
    }
    first.send(0)
    println("The baton changed hands ${last.receive()} times")
}
