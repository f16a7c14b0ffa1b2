import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val scope = CoroutineScope(Dispatchers.Default)
    val altitude = flow {
        var metres = 0
        while (true) {
            delay(200)
            metres += 50
            emit(metres)
        }
    }
        .onStart { println("Altimeter on") }
        .onCompletion { println("Altimeter off") }
        .stateIn(scope, SharingStarted.WhileSubscribed(500), 0)

    altitude.take(3).collect { println("Altitude $it") }
    delay(1000)
    println("Last known: ${altitude.value}")
    scope.cancel()
}
