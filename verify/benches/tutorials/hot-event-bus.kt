import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

sealed class AppEvent
data class SignedIn(val user: String) : AppEvent()
data class Purchased(val item: String) : AppEvent()

object EventBus {
    private val _events = MutableSharedFlow<AppEvent>()
    val events = _events.asSharedFlow()
    suspend fun publish(event: AppEvent) = _events.emit(event)
    inline fun <reified T : AppEvent> on(): Flow<T> = events.filterIsInstance<T>()
}

fun main() = runBlocking {
    val jobs = listOf(
        launch { EventBus.on<SignedIn>().collect { println("Welcome ${it.user}") } },
        launch { EventBus.on<Purchased>().collect { println("Receipt for ${it.item}") } },
    )
    delay(10)
    EventBus.publish(SignedIn("Noor"))
    EventBus.publish(Purchased("kettle"))
    delay(10)
    jobs.forEach { it.cancel() }
}
