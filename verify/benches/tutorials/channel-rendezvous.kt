import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel

fun main() = runBlocking {
    val hatch = Channel<String>()
    launch {
        for (dish in listOf("soup", "risotto", "tart")) {
            println("Chef holds out $dish")
            hatch.send(dish)
        }
        hatch.close()
    }
    for (dish in hatch) {
        println("Waiter carries $dish")
        delay(200)
    }
    println("Kitchen closed")
}
