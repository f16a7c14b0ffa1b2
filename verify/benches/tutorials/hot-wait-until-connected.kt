import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlin.concurrent.thread
import kotlin.time.Duration.Companion.seconds

enum class Link { OFFLINE, PAIRING, CONNECTED }

fun main() = runBlocking {
    val link = MutableStateFlow(Link.OFFLINE)
    thread {
        Thread.sleep(200)
        link.value = Link.PAIRING
        Thread.sleep(200)
        link.compareAndSet(Link.PAIRING, Link.CONNECTED)
    }
    withTimeout(3.seconds) {
        link.onEach { println("Status: $it") }.first { it == Link.CONNECTED }
    }
    println("Playing audio")
}
