import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun offers(): Flow<Pair<String, Int>> = channelFlow {
    launch(Dispatchers.IO) {
        delay(300)
        send("Rail" to 64)
    }
    launch(Dispatchers.IO) {
        delay(120)
        send("Coach" to 29)
    }
    send("Cached" to 70)
}

fun main() = runBlocking {
    val best = offers().onEach { println("Offer $it") }.toList().minBy { it.second }
    println("Cheapest: ${best.first}")
}
