import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

suspend fun service(name: String, period: Long, out: SendChannel<String>) {
    repeat(3) {
        delay(period)
        out.send("[$name] heartbeat $it")
    }
}

fun main() = runBlocking {
    val logs = Channel<String>()
    launch {
        coroutineScope {
            launch { service("auth", 110, logs) }
            launch { service("billing", 170, logs) }
            launch { service("search", 290, logs) }
        }
        logs.close()
    }
    logs.consumeEach(::println)
}
