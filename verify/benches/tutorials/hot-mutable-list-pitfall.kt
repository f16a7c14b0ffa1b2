import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val todos = MutableStateFlow(mutableListOf("water plants"))
    val job = launch { todos.collect { println("Render $it") } }
    delay(50)

    // Same instance, so the collector is never told
    todos.value.add("pay rent")
    todos.value = todos.value
    delay(50)

    todos.value = (todos.value + "call mum").toMutableList()
    delay(50)
    job.cancel()
}
