import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun messages(room: String) = flow {
    for (n in 1..100) {
        emit("#$room message $n")
        delay(120)
    }
}.onCompletion { println("Left #$room") }

@OptIn(ExperimentalCoroutinesApi::class)
fun main() = runBlocking {
    val selected = MutableStateFlow<String?>(null)
    val job = selected.filterNotNull().flatMapLatest(::messages).onEach(::println).launchIn(this)
    selected.value = "general"
    delay(300)
    selected.value = "random"
    delay(300)
    job.cancel()
}
