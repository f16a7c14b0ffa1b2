import kotlinx.coroutines.*
import kotlinx.coroutines.channels.*

fun main() = runBlocking<Unit> {
    val start = System.currentTimeMillis()
    fun log(s: String) = println("${System.currentTimeMillis() - start} ms  $s")
    val belt = Channel<Int>(capacity = 2)
    launch {
        repeat(6) {
            belt.send(it)
            log("loaded bag $it")
        }
        belt.close()
    }
    launch {
        belt.consumeEach {
            delay(300)
            log("scanned bag $it")
        }
    }
}
