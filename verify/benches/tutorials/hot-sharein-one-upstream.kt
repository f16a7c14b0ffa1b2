import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    var connections = 0
    val goals = flow {
        connections++
        for (score in listOf("1-0", "1-1", "2-1")) {
            delay(200)
            emit(score)
        }
    }.shareIn(this, SharingStarted.Lazily)

    listOf("phone", "watch", "tv").map { device ->
        launch { goals.take(3).collect { println("$device: $it") } }
    }.joinAll()

    println("Connections opened: $connections")
    coroutineContext.cancelChildren()
}
