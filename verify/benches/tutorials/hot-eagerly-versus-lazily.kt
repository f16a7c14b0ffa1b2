import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*

fun main() = runBlocking {
    val source = ('a'..'h').asFlow().onEach { delay(100) }
    val scope = CoroutineScope(coroutineContext + Job())
    val eager = source.shareIn(scope, SharingStarted.Eagerly, replay = 1)
    val lazy = source.shareIn(scope, SharingStarted.Lazily, replay = 1)
    delay(350)
    println("Eagerly: ${eager.first()}")
    println("Lazily: ${lazy.first()}")
    scope.cancel()
}
