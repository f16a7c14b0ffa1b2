import kotlinx.coroutines.*
import java.util.concurrent.atomic.AtomicBoolean

fun main() = runBlocking {
    val buzzed = AtomicBoolean(false)
    listOf("Yara", "Ben", "Kofi").forEach { player ->
        launch(Dispatchers.Default) {
            delay(100)
            if (buzzed.compareAndSet(false, true)) println("$player was first!")
            else println("$player was too slow")
        }
    }
}
