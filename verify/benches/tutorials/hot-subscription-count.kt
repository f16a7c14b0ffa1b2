import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking<Unit> {
    val announcements = MutableSharedFlow<String>()
    repeat(3) { id ->
        launch {
            delay(100L * id)
            val text = announcements.onSubscription { println("Guest $id arrived") }.first()
            println("Guest $id heard: $text")
        }
    }
    announcements.subscriptionCount.first { it == 3 }
    announcements.emit("Dinner is served")
}
