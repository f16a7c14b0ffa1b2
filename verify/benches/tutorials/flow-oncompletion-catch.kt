import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    listOf("4", "15", "sixteen", "23").asFlow()
        .map { it.toInt() }
        .onCompletion { println("Upstream ended with ${it?.javaClass?.simpleName}") }
        .catch { e ->
            println("Recovering from: ${e.message}")
            emit(0)
        }
        .onCompletion { println("Downstream ended with $it") }
        .collect { println("Number $it") }
}
