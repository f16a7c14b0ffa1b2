import kotlinx.coroutines.*

fun main() = runBlocking {
    val poller = launch {
        var round = 1
        while (true) {
            println("Checking inbox (#${round++})")
            delay(300)
        }
    }
    delay(1000)
    println("User logged out")
    poller.cancel()
    poller.join()
    println("Poller stopped")
}
